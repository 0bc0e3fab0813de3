"""Which events to ask about, on plain arrays. A pick counts as labelled for the next, so a batch is varied."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ssad_stream.active.coverage import by_coverage
from ssad_stream.active.paper import by_margin_and_cluster
from ssad_stream.active.pool import Pool
from ssad_stream.model.arrays import Rows
from ssad_stream.records import Why
from ssad_stream.settings.detection import DetectionSettings


class Choice(NamedTuple):
    rows: Rows  # of the pool, the best first
    whys: list[Why]


def choose(pool: Pool, count: int, settings: DetectionSettings) -> Choice:
    if not len(pool.vectors):
        return Choice(np.empty(0, np.intp), [])
    # The draws hold still between labels, so that the queue does not churn.
    rng = np.random.default_rng([settings.seed, len(pool.signs)])
    picks = list(islice(_picks(pool, count, settings, rng), min(count, len(pool.vectors))))
    return Choice(np.array([row for row, _ in picks], np.intp), [why for _, why in picks])


def _picks(pool: Pool, count: int, settings: DetectionSettings, rng: np.random.Generator) -> Iterator[tuple[int, Why]]:
    if settings.strategy == "auto":
        return by_coverage(pool, count, rng)
    if settings.strategy == "random":
        return ((row, "unexplored") for row in rng.permutation(len(pool.vectors)).tolist())
    delta = {"margin": 1.0, "cluster": 0.0, "combined": settings.delta}[settings.strategy]
    return by_margin_and_cluster(pool, delta, settings.neighbours, rng)
