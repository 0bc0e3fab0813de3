"""From blame on columns to reasons that a person can read: the field, its value, and what is usual."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np

from ssad_stream.features import Schema, Table
from ssad_stream.features.encoding import Encoding
from ssad_stream.features.encoding.categories import Category
from ssad_stream.model.arrays import Floats, Rows, Vectors
from ssad_stream.records import Deviation, Reason

MOST_REASONS = 3
LEAST_SHARE = 0.1  # for any but the first
LONGEST_VALUE = 200  # characters of a text
RARE_SHARE = 0.02
KINDS: tuple[Deviation, ...] = ("combination", "low", "high", "missing")


class Explainer:
    def __init__(self, schema: Schema, encoding: Encoding) -> None:
        self._encoding = encoding
        self._names = (*schema.numbers, *schema.categories, *schema.texts)
        self._booleans = {field.name for field in schema.fields if field.kind == "boolean"}
        self._by_field = np.argsort(encoding.owners, kind="stable")
        self._field_starts = np.searchsorted(encoding.owners[self._by_field], np.arange(len(self._names)))
        ranges = map(encoding.numbers.range, range(len(schema.numbers)))
        usual = [
            self._span(name, one.usual_low, one.usual_high) for name, one in zip(schema.numbers, ranges, strict=True)
        ]
        usual += map(_commonest, encoding.categories)
        usual += ["familiar text of {} to {} characters".format(*text.usual_lengths) for text in encoding.texts]
        self.usual = dict(zip(self._names, usual, strict=True))

    def reasons(self, table: Table, times: Floats, rows: Rows, blame: Vectors) -> list[list[Reason]]:
        """`blame` has a row for each of the table's `rows`. The work is done field by field, not event by event."""
        shares = np.add.reduceat(blame[:, self._by_field], self._field_starts, axis=1) + np.float32(1e-12)
        shares /= shares.sum(axis=1, keepdims=True)
        events = np.arange(len(rows))
        reasons: list[list[Reason]] = [[] for _ in events]
        for place in range(min(MOST_REASONS, len(self._names))):
            fields = shares[events].argmax(axis=1)
            if place:
                enough = shares[events, fields] >= LEAST_SHARE
                events, fields = events[enough], fields[enough]
            for field in np.unique(fields).tolist():
                group = events[fields == field]
                rounded = shares[group, field].astype(np.float64).round(2).tolist()
                found = self._explain(field, table, times, rows[group], rounded)
                for event, reason in zip(group.tolist(), found, strict=True):
                    reasons[event].append(reason)
            shares[events, fields] = -1
        return reasons

    def _explain(self, field: int, table: Table, times: Floats, rows: Rows, shares: list[float]) -> Iterable[Reason]:
        name, encoding = self._names[field], self._encoding
        category = field - len(encoding.numbers.ranges)
        text = category - len(encoding.categories)
        if category < 0:
            return self._explain_number(field, table.numbers[rows, field], times[rows], shares)
        column = table.categories[category] if text < 0 else table.texts[text]
        values: list[Any] = list(map(column.__getitem__, rows.tolist()))
        usual = repeat(self.usual[name])
        if text < 0:
            common = set(encoding.categories[category].common(RARE_SHARE))
            kinds: list[Deviation] = [
                "missing" if value is None else "combination" if value in common else "rare" for value in values
            ]
            return map(Reason, repeat(name), values, usual, kinds, shares)
        quotes = encoding.texts[text].strangest_parts(values)
        shortened = [value[:LONGEST_VALUE] for value in values]
        text_kind: Deviation = "text"
        return map(
            Reason, repeat(name), shortened, usual, repeat(text_kind), shares, repeat(None), repeat(None), quotes
        )

    def _explain_number(self, field: int, values: Floats, times: Floats, shares: list[float]) -> Iterable[Reason]:
        name, numbers, seasonal = self._names[field], self._encoding.numbers, self._encoding.seasonal
        span = numbers.range(field)
        lows, highs = np.full(len(values), span.usual_low), np.full(len(values), span.usual_high)
        usual = [self.usual[name]] * len(values)
        if seasonal and field in seasonal.cycles.fields:
            timed = np.flatnonzero(np.isfinite(times))
            lows[timed], highs[timed] = numbers.decode(field, seasonal.cycles.usual(field, times[timed]))
            for row in timed.tolist():
                usual[row] = f"{self._span(name, lows[row], highs[row])} at this time"
        missing = np.isnan(values)
        kinds = map(KINDS.__getitem__, ((values < lows) + 2 * (values > highs) + 3 * missing).tolist())
        shown = values.astype(object)
        whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
        shown[whole] = values[whole].astype(np.int64)
        if name in self._booleans:
            shown[values == 0], shown[values == 1] = False, True
        shown[missing] = None
        if np.isnan(span.usual_low):
            return map(Reason, repeat(name), shown.tolist(), usual, kinds, shares)
        return map(Reason, repeat(name), shown.tolist(), usual, kinds, shares, lows.tolist(), highs.tolist())

    def _span(self, name: str, low: float, high: float) -> str:
        if np.isnan(low):
            return "missing"
        if name in self._booleans:
            return "true or false" if low != high else "true" if low else "false"
        if low == high:
            return f"{low:.15g}"
        # Enough digits to tell the ends apart, also at 1.7e12 ± 5.
        digits = 3 + max(0, int(np.log10(max(abs(low), abs(high)) / min(high - low, 1e308))))
        return " to ".join(f"{float(f'{end:.{digits}g}'):.15g}" for end in (low, high))


def _commonest(category: Category) -> str:
    common = category.common(RARE_SHARE)
    if not common:
        return "many different values"
    listed = [f"{value or 'missing'} ({share:.0%})" for value, share in zip(common[:3], category.shares, strict=False)]
    return ", ".join(listed) + (", …" if len(common) > 3 else "")
