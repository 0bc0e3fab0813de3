"""Which events of the window a fit must not learn as ordinary. Without this, an incident would teach itself away."""

import numpy as np

from ssad_stream.detector.detector import Detector, Scored
from ssad_stream.model.arrays import ANOMALY, UNLABELLED, Floats, Mask, Rows, Signs, Vectors
from ssad_stream.model.calibration import THRESHOLD
from ssad_stream.model.kernels import gram

# An incident has members below the threshold too. These are the least scores of such suspects.
SUSPECT, RECENT_SUSPECT = 0.7, 0.35
BURST = 10  # alerts
SURGE = 1.5  # events like one label, in the newer half of the window over the older
FLOOD = 0.05  # events like one label, as a share of the window
LEAST_COSINE = 0.3
EXPLAINED = 0.85  # the share of a shift that is like a labelled anomaly, if it is that anomaly
STEADY, STEADY_SURGE = 0.15, 2.5  # at most this share of the window, and this many times more lately


def quarantined(previous: Detector, scored: Scored, signs: Signs, window: int) -> Mask:
    """Of the first `window` rows, those that were strange to `previous` and are like a labelled anomaly or recent.

    So alerts that nobody answers are learned once they reach the older half of the window, and alerts like an
    event that is labelled normal are learned at once.
    """
    departures = scored.vectors - previous.peers.mean(axis=0)
    labelled = signs != UNLABELLED
    scores, recent = scored.scores[:window], np.arange(window) >= window // 2
    kin = _kin(departures[:window], scores, departures[labelled], signs[labelled])
    verdicts = np.append(signs[labelled], UNLABELLED)[kin]
    answered = (verdicts == ANOMALY) & ((scores > THRESHOLD) | _in_incident(kin, scores, recent))
    flagged = scores > THRESHOLD
    if 2 * flagged.sum() > window and answered[flagged].mean() < EXPLAINED:
        answered &= recent  # part of any shift resembles a label by chance, and must not stop all learning
    held: Mask = answered | _in_burst(departures[:window], scores, recent & (verdicts == UNLABELLED))
    if previous.schema.texts and _is_steady(held, recent):
        # A kind of text that is kept out of the counts grows more surprising, and so would be kept out for ever.
        held &= (scored.columns[:window] != scored.fenced[:window]).any(axis=1)
    return held


def _is_steady(held: Mask, recent: Mask) -> bool:
    """Whether these are the everyday alerts and no incident."""
    return bool(held.sum() <= STEADY * len(held) and held[recent].sum() <= STEADY_SURGE * held[~recent].sum() + BURST)


def _kin(departures: Vectors, scores: Floats, labelled: Vectors, signs: Signs) -> Rows:
    """For each suspect, the nearest label if that is alike. Any other row has `len(labelled)`."""
    kin = np.full(len(departures), len(labelled), np.intp)
    if len(labelled):
        rows = np.flatnonzero(scores > RECENT_SUSPECT)
        nearest = gram("cauchy", departures[rows], labelled).argmax(axis=1)
        # Even a few members of a labelled incident, if learned, would wear its label down.
        least = np.where((scores[rows] > THRESHOLD) & (signs[nearest] == ANOMALY), 0, LEAST_COSINE)
        alike = _cosines(departures[rows], labelled[nearest]) > least
        kin[rows[alike]] = nearest[alike]
    return kin


def _in_incident(kin: Rows, scores: Floats, recent: Mask) -> Mask:
    """The suspects whose label has many of them. Near other labels, the window has to hold the boundary in place."""
    lately, earlier = (np.bincount(kin[half], minlength=kin.max(initial=0) + 1)[kin] for half in (recent, ~recent))
    surging = recent & (lately > SURGE * earlier + BURST)
    return np.logical_or(surging, (scores > SUSPECT) & (lately + earlier > FLOOD * len(kin)))


def _in_burst(departures: Vectors, scores: Floats, unanswered: Mask) -> Mask:
    """The alerts, and where they are many, the suspects that are like them."""
    alerts = unanswered & (scores > THRESHOLD)
    if alerts.sum() >= BURST:
        alike = _cosines(departures, departures[alerts].mean(axis=0, keepdims=True)) > LEAST_COSINE
        alerts |= unanswered & alike & (scores > SUSPECT)
    return alerts


def _cosines(these: Vectors, those: Vectors) -> Vectors:
    """Row by row, how nearly they depart from the ordinary in the same direction."""
    lengths = np.linalg.norm(these, axis=1) * np.linalg.norm(those, axis=1)
    cosines: Vectors = (these * those).sum(axis=1) / (lengths + 1e-12)
    return cosines
