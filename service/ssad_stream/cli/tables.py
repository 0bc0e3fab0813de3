"""Columns for a terminal."""

from collections.abc import Iterable, Sequence

from ssad_stream.logs import printable


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(aligned([[name.upper() for name in header], *rows]))


def aligned(rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def print_facts(facts: Iterable[tuple[str, object]]) -> None:
    for name, value in facts:
        print(f"{name:14}{printable(str(value))}")
