"""SSAD's sphere in kernel space, with its centre in the span of a few landmarks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssad_stream.model import landmarks
from ssad_stream.model.arrays import Floats, Vectors
from ssad_stream.model.kernels import Kernel, finish, gram, lift_left, lift_right
from ssad_stream.model.solver import Problem, solve

TILE = 128  # rows at a time, so that their similarities stay in the cache


@dataclass(frozen=True)
class Sphere:
    kernel: Kernel
    landmarks: Vectors
    coefficients: Vectors  # (landmarks,) the centre is Σ coefficient × φ(landmark)
    offset: float
    margin: float

    def outside(self, vectors: Vectors) -> Floats:
        """Half of |φ(x) − c|² − R² for each row: positive outside the sphere."""
        count = len(vectors)
        # BLAS rounds by the shape of a product. With whole tiles, later rows change no bit of an earlier result.
        lifted = lift_left(vectors.astype(np.float32, copy=False), padding=-count % TILE)
        products = np.empty((TILE, len(self.landmarks)), np.float32)
        closeness = np.empty(len(lifted), np.float32)
        for start in range(0, count, TILE):
            np.matmul(lifted[start : start + TILE], self._lifted_landmarks, out=products)
            np.matmul(finish(self.kernel, products), self.coefficients, out=closeness[start : start + TILE])
        return self.offset - closeness[:count].astype(np.float64)

    @cached_property
    def _lifted_landmarks(self) -> Vectors:
        return np.ascontiguousarray(lift_right(self.kernel, self.landmarks))


def fit_sphere(vectors: Vectors, problem: Problem, candidates: Vectors, kernel: Kernel = "cauchy") -> Sphere:
    """Solve the problem on (n, d) `vectors`, with landmarks from `candidates`: the labelled events and a sample.

    >>> sphere = fit_sphere(x, Problem.of(signs, nu=0.05, kappa=1), x[(signs != 0) | sampled], "rbf")
    >>> anomalous = sphere.outside(x) > 0
    """
    rows, whitening = landmarks.choose(kernel, candidates)
    chosen = candidates[rows]
    solution = solve(gram(kernel, vectors, chosen) @ whitening.astype(vectors.dtype), problem)
    coefficients = (whitening @ solution.centre).astype(np.float32)
    return Sphere(kernel, chosen.astype(np.float32), coefficients, solution.offset, solution.margin)
