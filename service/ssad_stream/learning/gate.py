"""The check that a candidate passes before it replaces the last model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssad_stream.detector import Detector
from ssad_stream.records import Snapshot

# After this many rejections in a row, the world has changed rather than the fit gone wrong.
PATIENCE = 3
TRIAL_EVENTS = 1000


@dataclass(frozen=True)
class Trial:
    """How a model does on the window and on the labels."""

    scores: NDArray[np.float64]  # of unlabelled events, oldest first
    alert_share: float
    mistakes: int
    labels: int

    @classmethod
    def of(cls, detector: Detector, snapshot: Snapshot) -> "Trial":
        labelled = {label.event.id for label in snapshot.labels}
        window = [event for event in snapshot.window if event.id not in labelled] or snapshot.window
        sampled = detector.score_events(window[:: -(-len(window) // TRIAL_EVENTS)])
        labels = snapshot.labels[-TRIAL_EVENTS:]
        judged = detector.score_events([label.event for label in labels])
        anomalous = np.array([label.verdict == "anomaly" for label in labels], bool)[judged.table.rows]
        return cls(sampled.scores, float(sampled.flagged.mean()), int((judged.flagged != anomalous).sum()), len(labels))

    @property
    def drift(self) -> float:
        """The Kolmogorov–Smirnov distance between the scores of the newest fifth and of the rest."""
        older, newer = (np.sort(part) for part in np.split(self.scores, [len(self.scores) * 4 // 5]))
        if not len(older):
            return 0.0
        below = [np.searchsorted(part, self.scores, "right") / len(part) for part in (older, newer)]
        return float(np.abs(below[0] - below[1]).max())


def judge(candidate: Trial, current: Trial | None, rejections: int) -> tuple[bool, str]:
    """Whether to promote the candidate, and what there is against it."""
    if not np.isfinite(candidate.scores).all():
        return False, "its scores are not finite"
    objection = _objection(candidate, current) if current else ""
    if objection and rejections >= PATIENCE:
        return True, f"promoted after {rejections} rejections in a row, although {objection}"
    return not objection, objection


def _objection(candidate: Trial, current: Trial) -> str:
    if not np.ptp(candidate.scores) and np.ptp(current.scores):
        return "it gives every event the same score"
    if candidate.mistakes > current.mistakes + max(3, candidate.labels // 5):
        return f"it gets {candidate.mistakes} of {candidate.labels} labels wrong, against {current.mistakes}"
    # More alerts are right when they are what the labels asked for.
    if candidate.alert_share > 3 * current.alert_share + 0.05 and candidate.mistakes >= current.mistakes:
        return f"it flags {candidate.alert_share:.1%} of the window, against {current.alert_share:.1%}"
    return ""
