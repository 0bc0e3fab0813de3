"""The default strategy: ask about the event that speaks for the most doubtful events that no label speaks for yet.

Asking for the highest scores finds lone oddities and the same incident again. This finds the middle of a
suspicious cluster, then moves on to the next.
"""

from collections.abc import Iterator

import numpy as np

from ssad_stream.active.pool import Pool
from ssad_stream.model.arrays import ANOMALY, Floats, Rows
from ssad_stream.model.kernels import gram
from ssad_stream.records import Why

CONSIDERED = 400
DOUBTFUL_SHARE = 0.02  # doubt halves at this rank among the scores
WIDENING = 0.3
CERTAINTY = 3  # how fast doubt falls above the threshold, once labels have set that
REACH = 4  # an event speaks for another by this power of the kernel
DUPLICATE = 0.999
BORDER = 0.25


def by_coverage(pool: Pool, count: int, rng: np.random.Generator) -> Iterator[tuple[int, Why]]:
    known = gram("cauchy", pool.vectors, pool.labelled).max(axis=1, initial=0)  # likeness to the nearest label
    middle = pool.vectors.mean(axis=0, keepdims=True)
    # An alert that is more like the bulk of the events than like any label is in new ground, whatever its score.
    unexplained = (pool.margins > 0) & (known < gram("cauchy", pool.vectors, middle)[:, 0])
    doubt = np.where(unexplained, 1, _doubt(pool))
    rows, weights = _draw(doubt, max(CONSIDERED, count), rng)
    vectors, margins = pool.vectors[rows], pool.margins[rows]
    likeness = gram("cauchy", vectors, vectors)
    speaks_for = likeness**REACH
    known = known[rows]
    borderline = (np.abs(margins) <= BORDER) & ~unexplained[rows]
    while (fresh := known < DUPLICATE).any():
        gain = np.maximum(speaks_for - known**REACH, 0) @ weights.astype(np.float32)
        best = int(np.where(fresh, doubt[rows] * (1 - known) ** 2 * np.sqrt(gain), -1).argmax())
        yield int(rows[best]), "borderline" if borderline[best] else "unexplored"
        known = np.maximum(known, likeness[best])
        known[best] = 1


def _doubt(pool: Pool) -> Floats:
    """From 0 to 1, by the rank of the score."""
    count, anomalies = len(pool.margins), int((pool.signs == ANOMALY).sum())
    ranks = np.empty(count)
    ranks[np.argsort(-pool.margins, kind="stable")] = (np.arange(count) + 0.5) / count
    # Where the strangest events keep turning out normal, the anomalies are farther down.
    share = DOUBTFUL_SHARE * (1 + WIDENING * (len(pool.signs) - anomalies) / (1 + anomalies) ** 2)
    doubt = share / (ranks + share)
    return doubt / (1 + CERTAINTY * np.maximum(pool.margins, 0)) if anomalies else doubt


def _draw(doubt: Floats, count: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
    """A sample that favours doubt, and how much of the pool's doubt each of its events stands for."""
    rates = doubt**2
    arrivals = rng.exponential(size=len(doubt)) / rates
    rows = np.argsort(arrivals, kind="stable")[:count]
    chances = -np.expm1(-rates[rows] * arrivals[rows[-1]])
    return rows, doubt[rows] / chances
