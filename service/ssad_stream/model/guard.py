"""The guard. Labels teach the kernel to overlook most fields, and it must not overlook a wild value in one of them."""

import numpy as np

from ssad_stream.model.arrays import Floats, Vectors
from ssad_stream.model.calibration import THRESHOLD

LEAST_LIFT = 0.01
LIFT = 0.1


def fence_in(columns: Vectors, fences: Vectors) -> tuple[Vectors, Floats]:
    """Return the columns held within their (2, columns) fences, and how far each row went beyond them."""
    fenced = np.maximum(columns, fences[0])
    np.minimum(fenced, fences[1], out=fenced)
    beyond = np.flatnonzero(columns != fenced)
    excesses = np.abs(columns.take(beyond) - fenced.take(beyond))
    return fenced, np.bincount(beyond // columns.shape[1], excesses, len(columns)).astype(np.float64)


def lift(scores: Floats, excess: Floats) -> Floats:
    """Put what is beyond a fence above the threshold. The kernel stops at the fence, so this keeps the order there."""
    return np.where(excess > 0, np.maximum(scores, THRESHOLD) + LEAST_LIFT + LIFT * np.log(1 + excess), scores)
