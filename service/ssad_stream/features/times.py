"""Timestamps, however they are written, as seconds since the epoch. A time without a zone is UTC."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssad_stream.features.values import Column, as_numbers
from ssad_stream.settings.fields import DateOrder

# A format is one of these two, or one for `strptime`.
EPOCH = "epoch"
ISO = "iso"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d(?= )"
    rf"|(?:[a-z]+,? )?(?:\d\d?[-/ ]{_MONTH}[-/ ]\d{{2,4}}|{_MONTH} +\d\d?(?:,? \d{{4}})?)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[a-z]{1,3}t|[-+]\d\d:?(?:\d\d)?))*(?: \d{4})?"
TIMESTAMP = re.compile(rf"(?:{_DATE})(?:(?:[t:]|,? +){_TIME})?|{_TIME}|\d{{8}}t\d{{6}}\S*", re.IGNORECASE)

_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_UNAMBIGUOUS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%a, %d %b %Y", "%d/%b/%Y"),
)
_TIMES = (
    *("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %I:%M:%S %p", ", %H:%M:%S"),
    *(" %H:%M:%S %z", " %H:%M:%S %Z", " %H:%M:%S.%f %Z", ":%H:%M:%S %z"),
)
_START = datetime(1970, 1, 1)
_YEAR_2000, _YEAR_2100, _YEAR_3000 = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2000, 2100, 3000))


def as_times(column: Column, written: str) -> NDArray[np.float64]:
    """Return seconds since the epoch, with NaN for whatever is no time in that format."""
    if written == EPOCH:
        return _in_seconds(as_numbers([column], len(column))[:, 0])
    if written == ISO:
        return np.array([_seconds(value, ISO) for value in column], dtype=np.float64)
    # `strptime` is slow, and neighbours often share their time.
    seconds = {text: _seconds(text, written) for text in {value for value in column if type(value) is str}}
    return np.array([seconds[value] if type(value) is str else math.nan for value in column], dtype=np.float64)


def are_recent(numbers: NDArray[np.float64]) -> bool:
    """Whether nearly all these numbers, taken as epoch times, fall in this century."""
    seconds = _in_seconds(numbers)
    return bool(np.mean((seconds > _YEAR_2000) & (seconds < _YEAR_2100)) >= 0.9)


def formats(texts: Sequence[str], order: DateOrder | None) -> list[str]:
    """Return the formats that read nearly all the texts. There are two where day and month could be swapped."""
    examples = [*texts[:: max(1, len(texts) // 20)], texts[-1]]

    def misses(written: str) -> int:
        return int(np.isnan(as_times(examples, written)).sum())

    if misses(ISO) <= len(examples) // 10:
        return [ISO]
    dates = _UNAMBIGUOUS + _DAY_FIRST * (order != "month-first") + _MONTH_FIRST * (order != "day-first")
    typical = examples[len(examples) // 2]
    found = {
        date + time: misses(date + time)
        for date in dates
        for time in _TIMES
        if time.count(":") - ("%z" in time) <= typical.count(":") and not math.isnan(_seconds(typical, date + time))
    }
    fewest = min([*found.values(), len(examples) // 10])
    best = [written for written, missed in found.items() if missed == fewest]
    # "May" is both the short and the full name, which is no ambiguity.
    return best[:1] if any("%b" in written for written in best) else best


def _in_seconds(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Seconds, milliseconds, microseconds and nanoseconds are told apart by their size."""
    for _ in range(3):
        numbers = np.where(numbers > _YEAR_3000, numbers / 1000, numbers)
    return np.where(np.abs(numbers) > _YEAR_3000, np.nan, numbers)


def _seconds(value: Any, written: str) -> float:
    try:
        moment = datetime.fromisoformat(value.strip()) if written == ISO else datetime.strptime(value.strip(), written)
    except (AttributeError, ValueError):
        return math.nan
    return moment.timestamp() if moment.tzinfo else (moment - _START).total_seconds()
