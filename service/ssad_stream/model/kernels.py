"""Kernels with k(x, x) = 1, which is what makes SSAD convex. Scale the vectors to set a bandwidth."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

# "linear" has k(x, x) = 1 only on vectors of unit length.
Kernel = Literal["cauchy", "rbf", "linear"]


def gram(kernel: Kernel, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """The (left, right) similarities, in the precision of the arguments."""
    return finish(kernel, lift_left(left) @ lift_right(kernel, right))


def lift_left(vectors: NDArray[Any], padding: int = 0) -> NDArray[Any]:
    """(n + padding, d + 2) rows [x, |x|², 1], so that one matrix product gives any kernel's argument."""
    count, width = vectors.shape
    lifted = np.empty((count + padding, width + 2), vectors.dtype)
    lifted[:count, :-2], lifted[count:] = vectors, 0
    lifted[:count, -2], lifted[:, -1] = np.einsum("ij,ij->i", vectors, vectors), 1
    return lifted


def lift_right(kernel: Kernel, vectors: NDArray[Any]) -> NDArray[Any]:
    """(d + 2, m) columns whose product with a lifted row is 1 + d², −d² or x·y."""
    norms = np.einsum("ij,ij->i", vectors, vectors)
    ones = np.ones_like(norms)
    if kernel == "cauchy":
        return np.vstack([-2 * vectors.T, ones, 1 + norms])
    if kernel == "rbf":
        return np.vstack([2 * vectors.T, -ones, -norms])
    return np.vstack([vectors.T, 0 * ones, 0 * ones])


def finish(kernel: Kernel, products: NDArray[Any]) -> NDArray[Any]:
    """Turn products of lifted vectors into similarities, in place."""
    if kernel == "cauchy":
        np.divide(1, products, out=products)
    elif kernel == "rbf":
        np.exp(products, out=products)
    return products
