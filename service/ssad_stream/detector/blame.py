"""Which columns set an event apart from the ordinary events that are most like it."""

import numpy as np

from ssad_stream.model.arrays import Vectors
from ssad_stream.model.guard import fence_in
from ssad_stream.model.kernels import gram

POWER = 3
WP = 1


def blame(columns: Vectors, fences: Vectors, weights: Vectors, peers: Vectors) -> Vectors:
    """(n, columns): the square is a column's part in the score, and the sign says whether it is high or low."""
    fenced, _ = fence_in(columns, fences)
    vectors = fenced * weights
    likeness = gram("cauchy", vectors, peers)
    likeness /= likeness.max(axis=1, keepdims=True, initial=0)
    for _ in range(POWER):
        likeness *= likeness
    differences = vectors - (likeness @ peers) / likeness.sum(axis=1, keepdims=True)
    differences *= weights ** (WP - 1)
    # A fence that is passed flags the event by itself, so it comes before all else.
    beyond = columns - fenced
    worst = np.abs(differences).max(axis=1, keepdims=True, initial=1e-6)
    found: Vectors = np.where(beyond != 0, worst * (3 + np.abs(beyond)), differences)
    return found
