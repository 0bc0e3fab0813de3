"""The paper's strategies: ask about the event with the least δ × margin + (1 − δ) × cluster.

margin   |f(x)| / max |f|, here measured from the alert threshold
cluster  Σ (ȳ + 1) / 2k over the k nearest neighbours, with ȳ = +1 for normal, −1 for anomaly, 0 for no label
"""

from collections.abc import Iterator

import numpy as np

from ssad_stream.active.pool import Pool
from ssad_stream.model.arrays import NORMAL, Rows, Vectors
from ssad_stream.model.kernels import gram
from ssad_stream.records import Why

MOST_EVENTS = 6000  # in the neighbour graph, whose cost is quadratic
TILE = 256


def by_margin_and_cluster(
    pool: Pool, delta: float, neighbours: int, rng: np.random.Generator
) -> Iterator[tuple[int, Why]]:
    rows = np.argsort(-pool.margins, kind="stable")  # so that the many ties go to the higher score
    if len(rows) > MOST_EVENTS:
        top, rest = np.split(rows, [MOST_EVENTS // 2])
        rows = np.append(top, rest[np.sort(rng.choice(len(rest), MOST_EVENTS // 2, replace=False))])
    distances = np.abs(pool.margins[rows])
    margin = distances / (distances.max() or 1)
    labels = np.append(np.zeros(len(rows)), pool.signs)
    vectors = np.concatenate([pool.vectors[rows], pool.labelled])
    graph = _nearest(vectors, len(rows), min(neighbours, len(vectors) - 1) if delta < 1 else 0)
    for _ in rows:
        cluster = (1 + labels[graph].sum(axis=1) / neighbours) / 2
        criterion = np.where(labels[: len(rows)], np.inf, delta * margin + (1 - delta) * cluster)
        best = int(criterion.argmin())
        # A pick is named for the term that puts it farther ahead of the average event.
        borderline = delta * (margin.mean() - margin[best]) > (1 - delta) * (cluster.mean() - cluster[best])
        yield int(rows[best]), "borderline" if delta == 1 or borderline else "unexplored"
        labels[best] = NORMAL


def _nearest(vectors: Vectors, count: int, neighbours: int) -> Rows:
    """(count, neighbours) for the first `count` rows."""
    graph = np.empty((count, neighbours), np.intp)
    for start in range(0, count if neighbours else 0, TILE):
        rows = np.arange(start, min(start + TILE, count))
        likeness = gram("cauchy", vectors[rows], vectors)
        likeness[rows - start, rows] = 0
        graph[rows] = np.argpartition(likeness, -neighbours, axis=1)[:, -neighbours:]
    return graph
