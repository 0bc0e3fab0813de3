"""A fitted detector, and what it makes of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ssad_stream.detector import storage
from ssad_stream.detector.blame import blame
from ssad_stream.detector.reasons import Explainer
from ssad_stream.features import Schema, Table
from ssad_stream.features.encoding import Encoding
from ssad_stream.model.arrays import Floats, Mask, Rows, Vectors
from ssad_stream.model.calibration import THRESHOLD
from ssad_stream.model.guard import fence_in, lift
from ssad_stream.model.ranker import Ranker
from ssad_stream.records import Event, Reason


@dataclass(frozen=True)
class Scored:
    """One row for each row of the table."""

    table: Table
    scores: Floats
    flagged: Mask
    times: Floats  # event time; NaN where there is none
    columns: Vectors  # as encoded
    fenced: Vectors
    weights: Vectors

    @cached_property
    def vectors(self) -> Vectors:
        """In the kernel's space, where two ordinary events are about 1.3 apart."""
        return self.fenced * self.weights


@dataclass(frozen=True)
class Detector:
    """A score is 0 for the median ordinary event and 1 where alerts begin, unless a budget moves the threshold."""

    schema: Schema
    encoding: Encoding
    ranker: Ranker
    peers: Vectors  # a sample of ordinary events, in the kernel's space
    threshold: float = THRESHOLD

    def score(self, payloads: Sequence[bytes | None], times: Sequence[float] | None = None) -> Scored:
        """Score JSON objects. `times`, one for each payload, stand in where the schema's clock gives none."""
        return self.score_table(self.schema.read(payloads), times)

    def score_events(self, events: Sequence[Event]) -> Scored:
        return self.score([event.payload for event in events], times_of(events))

    def score_table(self, table: Table, times: Sequence[float] | None = None) -> Scored:
        """Score a table whose columns are those of this detector's schema."""
        resolved = event_times(table, times)
        columns = self.encoding.encode(table, resolved)
        fenced, excess = fence_in(columns, self.encoding.fences)
        scores = lift(self.ranker.scores(fenced), excess)
        return Scored(table, scores, scores > self.threshold, resolved, columns, fenced, self.ranker.weights)

    def reasons(self, scored: Scored, rows: Rows) -> list[list[Reason]]:
        """For each of these rows, the one to three fields most to blame, the worst first."""
        shares = blame(scored.columns[rows], scored.fenced[rows], self.ranker.weights, self.peers)
        return self._explainer.reasons(scored.table, scored.times, rows, shares)

    def usual(self) -> dict[str, str]:
        """What each field usually holds, in words."""
        return self._explainer.usual

    def with_threshold(self, threshold: float) -> "Detector":
        return replace(self, threshold=float(threshold))

    def to_bytes(self) -> bytes:
        return storage.pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Detector":
        """Raises DamagedModel."""
        return storage.unpack(data, cls)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.schema, self.encoding)


def times_of(events: Sequence[Event]) -> list[float]:
    return [np.nan if event.time is None else event.time for event in events]


def event_times(table: Table, fallback: Sequence[float] | None) -> Floats:
    if fallback is None:
        return table.times
    return np.where(np.isnan(table.times), np.asarray(fallback, np.float64)[table.rows], table.times)
