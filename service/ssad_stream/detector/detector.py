"""A fitted detector, and what it makes of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssad_stream.detector import storage
from ssad_stream.features import Schema
from ssad_stream.features.encoding import Encoding
from ssad_stream.features.table import Table
from ssad_stream.model.arrays import Floats, Mask, Rows, Vectors
from ssad_stream.model.sphere import Sphere
from ssad_stream.records import Reason


@dataclass(frozen=True, slots=True)
class Scored:
    """One row for each row of the table."""

    table: Table
    scores: Floats
    flagged: Mask
    times: Floats  # event time; NaN where there is none
    vectors: Vectors  # in the kernel's space: near means similar


@dataclass(frozen=True)
class Detector:
    schema: Schema
    encoding: Encoding
    sphere: Sphere
    threshold: float

    def score(self, payloads: Sequence[bytes | None], times: Sequence[float] | None = None) -> Scored:
        """Score JSON objects. `times`, one for each payload, stand in where the schema's clock gives none."""
        table = self.schema.read(payloads)
        resolved = table.times
        if times is not None:
            resolved = np.where(np.isnan(resolved), np.asarray(times, np.float64)[table.rows], resolved)
        vectors = self.encoding.encode(table)
        scores = 1 + self.sphere.outside(vectors)
        return Scored(table, scores, scores > self.threshold, resolved, vectors)

    def reasons(self, scored: Scored, rows: Rows) -> list[list[Reason]]:
        names = [*self.schema.numbers, *self.schema.categories, *self.schema.texts]
        worst = np.abs(scored.vectors[rows]).argmax(axis=1)
        return [[Reason(names[column], None, "", "combination", 1.0)] for column in worst]

    def with_threshold(self, threshold: float) -> "Detector":
        return replace(self, threshold=float(threshold))

    def to_bytes(self) -> bytes:
        return storage.pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Detector":
        return storage.unpack(data, cls)
