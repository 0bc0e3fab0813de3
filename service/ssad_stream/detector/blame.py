"""Which columns set an event apart from the ordinary events that are most like it."""

import numpy as np

from ssad_stream.model.arrays import Vectors
from ssad_stream.model.kernels import gram


def blame(columns: Vectors, fenced: Vectors, weights: Vectors, peers: Vectors) -> Vectors:
    """(n, columns) each column's part, not yet as a share, in how strange each event is."""
    vectors = fenced * weights
    # A sharper likeness would pick the peers that share the odd value, and blame the other fields.
    likeness = np.square(gram("cauchy", vectors, peers))
    parts = np.square(vectors - (likeness @ peers) / likeness.sum(axis=1, keepdims=True))
    # A fence that is passed flags the event by itself, so it comes before all else.
    beyond = np.abs(columns - fenced)
    outweighing = parts.sum(axis=1, keepdims=True) * (2 + beyond) + 1
    blamed: Vectors = np.where(beyond > 0, outweighing, parts)
    return blamed
