"""Landmarks: the few events whose span holds the centre, so that scoring costs the same for any amount of data."""

import numpy as np

from ssad_stream.model.arrays import Floats, Rows, Vectors
from ssad_stream.model.kernels import Kernel, gram

# Closer than this to the span of the others, a landmark would add little but rounding error.
LEAST_NOVELTY = 1e-3


def choose(kernel: Kernel, candidates: Vectors, most: int | None = None) -> tuple[Rows, Floats]:
    """Pick the candidates that span the rest best, by pivoted Cholesky, which passes over duplicates.

    Return their rows, and the matrix W for which `gram(x, landmarks) @ W` are orthonormal coordinates of φ(x).
    """
    from scipy.linalg import lapack  # a scorer never loads scipy

    exact = candidates.astype(np.float64)
    factor, pivots, rank, _ = lapack.dpstrf(gram(kernel, exact, exact), tol=LEAST_NOVELTY)
    count = min(rank, most or rank)
    whitening, _ = lapack.dtrtri(np.triu(factor[:count, :count]))
    return (pivots[:count] - 1).astype(np.intp), whitening
