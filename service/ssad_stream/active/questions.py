"""The labelling queue: from events to questions."""

from collections.abc import Sequence

import numpy as np

from ssad_stream.active.pool import Pool
from ssad_stream.active.strategies import choose
from ssad_stream.detector import Detector
from ssad_stream.detector.fitting import chosen_labels, sign_of
from ssad_stream.records import Event, Question, Snapshot
from ssad_stream.settings.detection import DetectionSettings


def ask(
    detector: Detector, snapshot: Snapshot, candidates: Sequence[Event], count: int, settings: DetectionSettings
) -> list[Question]:
    """Up to `count` unlabelled events of the window and the candidates, the best first."""
    labelled = {label.event.id for label in snapshot.labels}
    events = list({event.id: event for event in (*snapshot.window, *candidates) if event.id not in labelled}.values())
    labels = chosen_labels(snapshot.labels)
    scored, known = detector.score_events(events), detector.score_events([label.event for label in labels])
    signs = np.array([sign_of(label) for label in labels], np.int8)[known.table.rows]
    pool = Pool(scored.vectors, scored.scores - detector.threshold, known.vectors, signs)
    rows, whys = choose(pool, count, settings)
    return [
        Question(events[scored.table.rows[row]], float(scored.scores[row]), why, reasons)
        for row, why, reasons in zip(rows, whys, detector.reasons(scored, rows), strict=True)
    ]
