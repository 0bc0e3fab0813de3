"""From the kernel's space to the two dimensions of the map."""

from dataclasses import dataclass

import numpy as np

from ssad_stream.model.arrays import Floats, Mask, Vectors

ITERATIONS = 12
STRANGE_SHARE, MOST_WEIGHT = 0.2, 30


@dataclass(frozen=True)
class Projection:
    """The first two principal components, by subspace iteration, which stays cheap with thousands of columns."""

    centre: Floats
    axes: Floats  # (columns, 2), scaled to give unit spread

    @classmethod
    def of(cls, vectors: Vectors, strange: Mask) -> "Projection":
        """`strange` events count many times over, or the axes would show only how ordinary ones differ."""
        weights = np.where(strange, np.clip(STRANGE_SHARE * len(vectors) / max(strange.sum(), 1), 1, MOST_WEIGHT), 1)
        centre = vectors.sum(axis=0, dtype=np.float64) / max(len(vectors), 1)
        centred = vectors - centre
        axes = np.random.default_rng(0).normal(size=(vectors.shape[1], 2))
        for _ in range(ITERATIONS):
            axes = np.linalg.qr(centred.T @ (weights[:, None] * (centred @ axes))).Q
        axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
        places = centred @ axes
        spread = np.sqrt((places**2).sum(axis=0) / max(len(vectors), 1))
        # The long tail goes right and up, so that the map does not flip from one model to the next.
        return cls(centre, axes * np.where((places**3).sum(axis=0) < 0, -1, 1) / np.maximum(spread, 1e-9))

    def place(self, vectors: Vectors) -> Floats:
        """(rows, 2). Far events are drawn in, or one of them would squeeze all others into a dot."""
        places: Floats = np.arcsinh((vectors - self.centre) @ self.axes / 2)
        return places
