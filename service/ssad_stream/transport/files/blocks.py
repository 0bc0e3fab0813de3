"""Bytes to lines, and what every format makes of them. A block is whatever one read gave, so a pipe never waits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ssad_stream.features.limits import MAX_RECORD_BYTES
from ssad_stream.records import Refusal


class Unreadable(Exception):
    """The rest of the input cannot be read. The message says why, and the source adds the file's name."""


@dataclass(slots=True)
class Block:
    """Consecutive records: JSON, or the original bytes of those that are refused."""

    values: list[bytes] = field(default_factory=list)
    refused: dict[int, Refusal] = field(default_factory=dict)

    def refuse(self, original: bytes, refusal: Refusal) -> None:
        self.refused[len(self.values)] = refusal
        self.values.append(original)


def split_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield the lines that each chunk completes. A line over the limit is cut just past it, to bound memory."""
    unfinished, after_return = b"", False
    for chunk in chunks:
        lines = (chunk.removeprefix(b"\n") if after_return else chunk).splitlines()
        after_return = chunk.endswith(b"\r")
        if not lines:
            continue
        if len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += lines[0]
        lines[0] = unfinished
        unfinished = b"" if chunk.endswith((b"\n", b"\r")) else lines.pop()
        if lines:
            yield lines
    if unfinished:
        yield [unfinished]


def after_names(names: Iterable[str], row: bytes) -> bytes:
    """The form in which a broken row is refused: a line of the names that its values should have, then the row.

    Its values may have shifted, so none can be matched with a name. If any name is secret, the redactor finds
    no clear end to its value in this form, and masks the whole row.
    """
    return ", ".join(f"{name}=?" for name in names).encode() + b"\n" + row
