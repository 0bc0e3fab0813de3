"""Which events of the window a fit must not learn as ordinary. Without this, an incident would teach itself away."""

import numpy as np

from ssad_stream.detector.detector import Detector, Scored
from ssad_stream.model.arrays import ANOMALY, UNLABELLED, Mask, Signs, Vectors
from ssad_stream.model.calibration import THRESHOLD
from ssad_stream.model.kernels import gram

# An incident has members below the threshold too. These are the least scores of such suspects.
SUSPECT = 0.7
SURGING_SUSPECT = 0.35
SURGE = 1.5
BURST = 10  # alerts
LEAST_COSINE = 0.3


def quarantined(previous: Detector, scored: Scored, signs: Signs, window: int) -> Mask:
    """Of the first `window` rows, those that were strange to `previous` and are like a labelled anomaly or recent.

    So alerts that nobody answers are learned once they reach the older half of the window, and alerts like an
    event that is labelled normal are learned at once.
    """
    recent = np.arange(window) >= window // 2
    scores = scored.scores[:window]
    departures = scored.vectors - previous.peers.mean(axis=0)
    labelled = np.flatnonzero(signs != UNLABELLED)
    kin = np.full(window, -1)  # for each row, the labelled event that it is like; −1 for none
    if len(labelled):
        rows = np.flatnonzero(scores > SURGING_SUSPECT)
        nearest = gram("cauchy", departures[rows], departures[labelled]).argmax(axis=1)
        least = np.where((scores[rows] > THRESHOLD) & (signs[labelled[nearest]] == ANOMALY), 0, LEAST_COSINE)
        kin[rows] = np.where(_cosines(departures[rows], departures[labelled[nearest]]) > least, nearest, -1)
    verdicts = np.append(signs[labelled], UNLABELLED)[kin]
    lately, earlier = (np.bincount(kin[half] + 1, minlength=len(labelled) + 1)[kin + 1] for half in (recent, ~recent))
    surging = recent & (lately > SURGE * earlier + BURST)
    held: Mask = (verdicts == ANOMALY) & ((scores > SUSPECT) | surging)

    unanswered = (verdicts == UNLABELLED) & recent & (scores > SUSPECT)
    alerts = unanswered & (scores > THRESHOLD)
    if alerts.sum() >= BURST:
        alerts |= unanswered & (
            _cosines(departures[:window], departures[:window][alerts].mean(axis=0, keepdims=True)) > LEAST_COSINE
        )
    held |= alerts
    return held


def _cosines(these: Vectors, those: Vectors) -> Vectors:
    """Row by row, how nearly they depart from the ordinary in the same direction."""
    lengths = np.linalg.norm(these, axis=1) * np.linalg.norm(those, axis=1)
    cosines: Vectors = (these * those).sum(axis=1) / (lengths + 1e-12)
    return cosines
