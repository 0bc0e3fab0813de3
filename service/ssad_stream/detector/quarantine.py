"""Which events of the window a fit must not learn as ordinary. Without this, an incident would teach itself away."""

import numpy as np

from ssad_stream.detector.detector import Detector, Scored
from ssad_stream.model.arrays import ANOMALY, UNLABELLED, Mask, Signs, Vectors
from ssad_stream.model.kernels import gram

LEAST_COSINE = 0.3
RECENT = 0.5
ON = 1


def quarantined(previous: Detector, scored: Scored, signs: Signs, window: int) -> Mask:
    """Of the first `window` rows, those that `previous` flags and that are like a labelled anomaly, or recent.

    So an alert that nobody answers is learned once it reaches the older half of the window, and one that is
    like a labelled normal event is learned at once.
    """
    held = np.zeros(window, bool)
    if not ON:
        return held
    alerts = np.flatnonzero(scored.scores[:window] > 1)
    labelled = signs != UNLABELLED
    middle = previous.peers.mean(axis=0)
    verdicts = _kindred_signs(scored.vectors[alerts] - middle, scored.vectors[labelled] - middle, signs[labelled])
    held[alerts] = (verdicts == ANOMALY) | ((verdicts == UNLABELLED) & (alerts >= window * RECENT))
    return held


def _kindred_signs(alerts: Vectors, labelled: Vectors, signs: Signs) -> Signs:
    """The sign of the nearest label, if it departs from the ordinary in roughly the same direction."""
    if not len(labelled):
        return np.full(len(alerts), UNLABELLED, np.int8)
    nearest = gram("cauchy", alerts, labelled).argmax(axis=1)
    lengths = np.linalg.norm(alerts, axis=1) * np.linalg.norm(labelled[nearest], axis=1)
    alike = np.einsum("ij,ij->i", alerts, labelled[nearest]) > LEAST_COSINE * lengths
    return np.where(alike, signs[nearest], UNLABELLED).astype(np.int8)
