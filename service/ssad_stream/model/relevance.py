"""The kernel's metric: how much each column counts."""

import numpy as np

from ssad_stream.model.arrays import Vectors

BANDWIDTH = 0.45  # the kernel halves at this share of the mean squared distance between ordinary events
MOST_TRUST = 0.75  # the rest of the weight stays equal, for kinds of anomaly that have no label yet
DOUBT = 5  # labelled anomalies at which half of that trust is reached
SAMPLE = 100
SHARPNESS = 2.0  # of the kernel that compares one column


def column_weights(ordinary: Vectors, anomalies: Vectors) -> Vectors:
    """Factors for the columns, larger where the anomalies differ from the ordinary events. Both are shuffled."""
    weights = np.ones(ordinary.shape[1])
    if len(anomalies):
        relevance = _discrepancy(ordinary[: 2 * SAMPLE], anomalies[:SAMPLE]) + 1e-4
        trust = MOST_TRUST * len(anomalies) / (len(anomalies) + DOUBT)
        weights = trust * relevance / relevance.mean() + 1 - trust
    # The floor is for a window of one repeated event.
    mean_squared_distance = max(2 * float(weights @ ordinary.var(axis=0)), 0.5)
    return np.sqrt(weights / (BANDWIDTH * mean_squared_distance)).astype(np.float32)


def _discrepancy(ordinary: Vectors, anomalies: Vectors) -> Vectors:
    """Each column's maximum mean discrepancy, which sees a change of place, of spread or of shape."""
    among_ordinary = _similarity(ordinary[: SAMPLE // 2], ordinary[-SAMPLE:])
    count = len(anomalies)
    among_anomalies = (count * _similarity(anomalies, anomalies) - 1) / (count - 1) if count > 1 else among_ordinary
    return np.maximum(among_ordinary + among_anomalies - 2 * _similarity(anomalies, ordinary), 0)


def _similarity(left: Vectors, right: Vectors) -> Vectors:
    """The mean kernel between the two samples, column by column."""
    means: Vectors = np.mean([(1 / (1 + SHARPNESS * (right - row) ** 2)).mean(axis=0) for row in left], axis=0)
    return means
