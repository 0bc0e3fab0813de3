"""The labelling queue."""

from collections.abc import Sequence

import numpy as np

from ssad_stream.detector import Detector
from ssad_stream.records import Event, Question, Snapshot
from ssad_stream.settings.detection import DetectionSettings


def ask(
    detector: Detector, snapshot: Snapshot, candidates: Sequence[Event], count: int, settings: DetectionSettings
) -> list[Question]:
    labelled = {label.event.id for label in snapshot.labels}
    events = list({event.id: event for event in (*snapshot.window, *candidates) if event.id not in labelled}.values())
    scored = detector.score([event.payload for event in events])
    rows = np.argsort(-scored.scores, kind="stable")[:count]
    return [
        Question(events[scored.table.rows[row]], float(scored.scores[row]), "borderline", reasons)
        for row, reasons in zip(rows, detector.reasons(scored, rows), strict=True)
    ]
