"""Numbers as spreadsheets show them: 1.234,5 or (12.50) or $1,200 or 35 ms."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from ssad_stream.settings.files import DecimalMark

_SYMBOL = "[$€£¥₹₽₩%‰°]"
_CELL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?P<before>{_SYMBOL})? ?(?P<late_sign>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d{1,3})?(?P<last_sign>-)?"
    rf"(?P<after> ?{_SYMBOL}[CF]?| [^\W\d][^\s()]{{0,7}}|[mμun]?s|[kKMG]i?B|[kcm]m|kg)?(?(open)\))",
    re.ASCII,
)
_DIGITS: dict[DecimalMark, re.Pattern[str]] = {
    # Thousands, lakhs or no groups, then the decimals.
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?"),
}
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_NO_NUMBER = re.compile(r"0\d+|\d{1,3}(?:\.\d{1,3}){3}")  # a padded code, or a network address


class Reading(NamedTuple):
    """What a cell may mean."""

    literals: dict[DecimalMark, str]  # the JSON number, for each decimal mark under which the cell is one
    unit: str


def read_number(cell: str) -> Reading | None:
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    match = _CELL.fullmatch(text) if len(text) < 100 else None
    if not match or _NO_NUMBER.fullmatch(text):
        return None
    negative = match["open"] or "-" in (match["sign"], match["late_sign"], match["last_sign"])
    literals = {}
    for mark, shape in _DIGITS.items():
        if digits := shape.fullmatch(match["digits"]):
            whole = re.sub(r"\D", "", digits[1]).lstrip("0") or "0"
            decimals = f".{digits[2]}" if digits[2] else ""
            literals[mark] = ("-" if negative else "") + whole + decimals + (match["exponent"] or "")
    return Reading(literals, (match["before"] or "") + (match["after"] or "").strip()) if literals else None


def evident_mark(readings: Iterable[Reading]) -> DecimalMark | None:
    """The mark that most cells need, among those that are a number under one mark only."""
    needed = [mark for reading in readings if len(reading.literals) == 1 for mark in reading.literals]
    return max(_DIGITS, key=needed.count) if needed else None
