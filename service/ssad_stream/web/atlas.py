"""What one model makes of the kept events: their scores, their places, and what is usual in each field."""

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock

import numpy as np

from ssad_stream.detector import Detector, Scored
from ssad_stream.learning import Learner
from ssad_stream.model.arrays import Floats, Vectors
from ssad_stream.records import Event
from ssad_stream.web.projection import Projection

WINDOW_EVENTS = 1500
LABELLED_EVENTS = 1000
CANDIDATE_EVENTS = 300
# An atlas is drawn again for a new model, but not more often than this, and in any case after a while.
YOUNGEST_SECONDS, OLDEST_SECONDS = 2, 15
# After this long with nobody looking, a new one is worth the wait.
STALE_SECONDS = 120


@dataclass(frozen=True)
class Atlas:
    model: int
    detector: Detector
    events: list[Event]  # a sample of the window first, then labelled and strange ones
    sampled: int  # how many are of the window
    scores: Floats
    vectors: Vectors
    projection: Projection
    ranges: dict[str, tuple[float, float]]  # of each number, all but the hundredth at either end
    shares: dict[str, dict[str | None, float]]  # of each category's values

    @classmethod
    def draw(cls, model: int, detector: Detector, window: Sequence[Event], others: Sequence[Event]) -> "Atlas":
        sample = window[:: -(-len(window) // WINDOW_EVENTS) or 1]
        ids = {event.id for event in sample}
        events = [*sample, *{event.id: event for event in others if event.id not in ids}.values()]
        scored = detector.score_events(events)
        sampled = int((scored.table.rows < len(sample)).sum())
        return cls(
            model,
            detector,
            [events[row] for row in scored.table.rows.tolist()],
            sampled,
            scored.scores,
            scored.vectors,
            Projection.of(scored.vectors, scored.flagged),
            _ranges(detector, scored, sampled),
            _shares(detector, scored, sampled),
        )


def _ranges(detector: Detector, scored: Scored, sampled: int) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name, column in zip(detector.schema.numbers, scored.table.numbers[:sampled].T, strict=True):
        if len(known := np.sort(column[~np.isnan(column)])):
            ranges[name] = float(known[len(known) // 100]), float(known[-1 - len(known) // 100])
    return ranges


def _shares(detector: Detector, scored: Scored, sampled: int) -> dict[str, dict[str | None, float]]:
    return {
        name: {value: count / sampled for value, count in Counter(column[:sampled]).items()}
        for name, column in zip(detector.schema.categories, scored.table.categories, strict=True)
    }


class Atlases:
    """Every label brings a new model. So that no request waits for its atlas, the last one serves meanwhile."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._thread = ThreadPoolExecutor(1, "atlas")
        self._atlas: Atlas | None = None
        self._next: Future[Atlas] | None = None
        self._started = 0.0

    def current(self, learner: Learner) -> Atlas | None:
        """None until there is a model."""
        if not (serving := learner.history.serving):
            return None
        with self._lock:
            if time.monotonic() - self._started > STALE_SECONDS:
                self._atlas = self._next = None
            patience = OLDEST_SECONDS if self._atlas and self._atlas.model == serving.version else YOUNGEST_SECONDS
            if not self._next and (not self._atlas or time.monotonic() - self._started > patience):
                self._next, self._started = self._thread.submit(_draw, learner), time.monotonic()
            if self._next and (self._next.done() or not self._atlas):
                drawn, self._next = self._next, None
                self._atlas = drawn.result()
            return self._atlas


def _draw(learner: Learner) -> Atlas:
    with learner.lock:
        serving, detector = learner.history.serving, learner.history.detector
        window, candidates = learner.window.events(), learner.window.candidates()[-CANDIDATE_EVENTS:]
        labelled = [label.event for label in learner.labels.newest(LABELLED_EVENTS)]
    assert serving and detector
    return Atlas.draw(serving.version, detector, window, labelled + candidates)
