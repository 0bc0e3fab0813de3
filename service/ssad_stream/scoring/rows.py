"""Which event each scored row of a batch is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import msgspec
import numpy as np

from ssad_stream.model.arrays import Floats, Rows
from ssad_stream.records import Batch, Event
from ssad_stream.scoring.window import Integers, priorities

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ReadRows:
    ids: list[str]
    payloads: list[bytes]
    offsets: list[int]
    partitions: Sequence[int | None]
    times: Floats
    priorities: Integers  # for a place in the window

    @classmethod
    def of(
        cls, batch: Batch, rows: Rows, times: Floats, seed: int, ids: Sequence[str | None] | None = None
    ) -> "ReadRows":
        """An event with no id of its own is named by its position."""
        offsets = pick(batch.offsets, rows)
        partitions: Sequence[int | None] = pick(batch.partitions, rows) if batch.partitions else [None] * len(rows)
        runs = [(partition, len(list(run))) for partition, run in groupby(partitions)]
        if ids is None:
            ids = _positions(batch.source, runs, offsets)
        elif None in ids:
            ids = [own or other for own, other in zip(ids, _positions(batch.source, runs, offsets), strict=True)]
        numbers, counts = np.array([(partition or 0, count) for partition, count in runs], np.int64).reshape(-1, 2).T
        ranks = priorities(seed, numbers.repeat(counts), np.fromiter(offsets, np.int64, len(offsets)))
        return cls(ids, pick(batch.values, rows), offsets, partitions, times, ranks)  # type: ignore[arg-type]

    def events_at(self, rows: Rows) -> list[Event]:
        times = [moment if moment == moment else None for moment in self.times[rows].tolist()]
        columns = pick(self.ids, rows), pick(self.payloads, rows), pick(self.offsets, rows)
        return list(map(Event, *columns, [self.partitions[row] for row in rows.tolist()], times))


def pick(column: list[T], rows: Rows) -> list[T]:
    """`rows` rise, so as many rows as the column has are the column."""
    return column if len(rows) == len(column) else [column[row] for row in rows.tolist()]


def _positions(source: str, runs: list[tuple[int | None, int]], offsets: list[int]) -> list[str]:
    """`source:partition:offset`. The offsets of a run are written as one text, and that is cut up."""
    names: list[str] = []
    for partition, count in runs:
        prefix = f"{source}:" if partition is None else f"{source}:{partition}:"
        digits = msgspec.json.encode(offsets[len(names) : len(names) + count])[1:-1].decode()
        names += (prefix + digits.replace(",", "\0" + prefix)).split("\0")
    return names
