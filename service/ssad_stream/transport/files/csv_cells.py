"""Columns of cells to JSON literals."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring

import msgspec

from ssad_stream.features.values import MISSING_NUMBER
from ssad_stream.settings.files import DecimalMark
from ssad_stream.transport.files.blocks import Unreadable
from ssad_stream.transport.files.csv_numbers import evident_mark, read_number

log = logging.getLogger(__name__)

_LITERALS = {"": "null"} | {form: word for word in ("true", "false") for form in (word, word.title(), word.upper())}
_NULLS = dict.fromkeys(MISSING_NUMBER, "null")
_decode_numbers = msgspec.json.Decoder(list[float | None]).decode


class TextColumn:
    def literals(self, cells: Sequence[str], lines: Sequence[int]) -> Sequence[str]:
        return [_LITERALS.get(cell) or encode_basestring(cell) for cell in cells]


@dataclass
class NumberColumn:
    name: str
    mark: DecimalMark | None
    unit: str
    # A column that starts empty may turn out to hold words, which is no cause for a warning.
    expects_numbers: bool
    warned: bool = False

    def literals(self, cells: Sequence[str], lines: Sequence[int]) -> Sequence[str]:
        return (
            self._plain(cells)
            or (self.expects_numbers and self._plain(list(map(_NULLS.get, cells, cells))))
            or [self._literal(cell, line) for cell, line in zip(cells, lines, strict=True)]
        )

    def _plain(self, cells: Sequence[str]) -> Sequence[str] | None:
        """Check a whole column in one call, for the usual case that its cells are JSON numbers already."""
        joined = "\n".join(cells)
        if "." in joined and self.mark != "point":
            return None
        if self.mark == "comma":
            joined = joined.replace(",", ".")
        try:
            if "," in joined or len(_decode_numbers("[" + joined.replace("\n", ",") + "]")) != len(cells):
                return None
        except msgspec.DecodeError:
            return None
        return joined.split("\n") if self.mark == "comma" else cells

    def _literal(self, cell: str, line: int) -> str:
        if not cell or (self.expects_numbers and cell.strip() in MISSING_NUMBER):
            return "null"
        reading = read_number(cell)
        if reading and reading.unit in ("", self.unit):
            meanings = {literal for mark, literal in reading.literals.items() if self.mark in (mark, None)}
            if len(meanings) > 1:
                raise Unreadable(
                    f"line {line}, column {self.name!r}: in a number such as 1,234 or 1.234 the mark may set off "
                    "thousands or decimals; say which is the decimal mark with --decimal point or --decimal comma"
                )
            if meanings:
                return meanings.pop()
        if self.expects_numbers and not self.warned and not cell.strip().isdecimal():
            self.warned = True
            log.warning(
                "line %d, column %r: not a number like those above it; such cells count as missing", line, self.name
            )
        return _LITERALS.get(cell) or encode_basestring(cell)


def type_columns(
    names: Sequence[str], rows: Sequence[Sequence[str]], decimal: DecimalMark | None, delimiter: str
) -> list[TextColumn | NumberColumn]:
    """Judge each column by the first rows, so that an id such as 12e345 stays what it is among its like."""
    stated = [[row[index] for row in rows if row[index].strip() not in MISSING_NUMBER] for index in range(len(names))]
    readings = [list(filter(None, map(read_number, cells))) for cells in stated]
    units = [Counter(reading.unit for reading in column).most_common(1) or [("", 0)] for column in readings]
    numeric = [count >= 0.8 * len(cells) for [(_, count)], cells in zip(units, stated, strict=True)]
    in_file = evident_mark(one for column, wanted in zip(readings, numeric, strict=True) if wanted for one in column)
    usual: DecimalMark | None = in_file or ("point" if delimiter == "," else None)
    return [
        NumberColumn(name, decimal or evident_mark(column) or usual, unit, expects_numbers=bool(column))
        if is_numeric
        else TextColumn()
        for name, column, [(unit, _)], is_numeric in zip(names, readings, units, numeric, strict=True)
    ]
