"""The fitted sphere."""

from dataclasses import dataclass

import numpy as np

from ssad_stream.model.arrays import Floats, Vectors


@dataclass(frozen=True)
class Sphere:
    landmarks: Vectors
    coefficients: Vectors

    def outside(self, vectors: Vectors) -> Floats:
        return -(cauchy(vectors, self.landmarks) @ self.coefficients).astype(np.float64)


def cauchy(left: Vectors, right: Vectors) -> Vectors:
    squared = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T
    similarity: Vectors = 1 / (1 + np.maximum(squared, 0))
    return similarity
