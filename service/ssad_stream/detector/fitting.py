"""From a window and labels to a detector."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ssad_stream.detector.backfill import backfill
from ssad_stream.detector.detector import Detector, Scored, event_times, times_of
from ssad_stream.detector.quarantine import quarantined
from ssad_stream.errors import Unfit
from ssad_stream.features import Schema, Table, infer_schema
from ssad_stream.features.encoding import Groups, fit_encoding
from ssad_stream.model.arrays import ANOMALY, NORMAL, UNLABELLED, Floats, Signs
from ssad_stream.model.guard import fence_in
from ssad_stream.model.ranker import fit_ranker
from ssad_stream.records import Label, Snapshot
from ssad_stream.settings.detection import DetectionSettings

MOST_LABELS = 1000
PEERS = 128
LEAST_ORDINARY = 0.4  # of the window


def fit(snapshot: Snapshot, settings: DetectionSettings, previous: Detector | None) -> Detector:
    """The same arguments always give the same detector. Raises Unfit."""
    schema = infer_schema([event.payload for event in snapshot.window], settings, previous.schema if previous else None)
    signs_by_id = {label.event.id: sign_of(label) for label in chosen_labels(snapshot.labels)}
    passed_over = {label.event.id for label in snapshot.labels if label.verdict == "anomaly"} - signs_by_id.keys()
    window = [event for event in snapshot.window if event.id not in passed_over]
    outside = signs_by_id.keys() - {event.id for event in window}
    events = window + [label.event for label in snapshot.labels if label.event.id in outside]

    table = schema.read([event.payload for event in events])
    signs = np.array([signs_by_id.get(event.id, UNLABELLED) for event in events], np.int8)[table.rows]
    times = times_of(events)
    in_window = int(np.searchsorted(table.rows, len(window)))
    before = None
    if previous:
        same = _features(previous.schema) == _features(schema)
        before = previous, previous.score_table(table, times) if same else previous.score_events(events)
    return _fit(schema, table, event_times(table, times), signs, in_window, settings.seed, before)


def fit_table(schema: Schema, table: Table, signs: Signs | None = None, seed: int = 0) -> Detector:
    """Fit on a table as a window, oldest first. `signs` has one for each row. Raises Unfit."""
    signs = np.zeros(len(table), np.int8) if signs is None else signs
    return _fit(schema, table, table.times, signs, len(table), seed, None)


def sign_of(label: Label) -> int:
    return NORMAL if label.verdict == "normal" else ANOMALY


def chosen_labels(labels: Sequence[Label]) -> list[Label]:
    """A bounded choice in which no feed crowds out another: of each source and verdict, the newest and a spread."""
    if len(labels) <= MOST_LABELS:
        return list(labels)
    groups = defaultdict(list)
    for label in labels:
        groups[label.source, label.verdict].append(label)
    chosen: list[Label] = []
    for left, group in zip(range(len(groups), 0, -1), sorted(groups.values(), key=len), strict=True):
        room = min(len(group), (MOST_LABELS - len(chosen)) // left)
        older = len(group) - room // 2
        chosen += [group[row] for row in np.linspace(0, older - 1, room - room // 2).astype(int)] + group[older:]
    return chosen


def _features(schema: Schema) -> object:
    return schema.numbers, schema.categories, schema.texts, schema.clock


def _fit(
    schema: Schema,
    table: Table,
    times: Floats,
    signs: Signs,
    window: int,
    seed: int,
    before: tuple[Detector, Scored] | None,
) -> Detector:
    """The first `window` rows are the window, and the others are labelled events from outside it."""
    unsuspected = signs[:window] != ANOMALY
    if before:
        unsuspected &= ~quarantined(*before, signs, window)
        if unsuspected.sum() < LEAST_ORDINARY * window or not window:
            return before[0]  # an incident fills the window, and only the last model knows what is ordinary
    if not unsuspected.any():
        raise Unfit("there is no event to learn from that is not labelled an anomaly")

    rng = np.random.default_rng(seed)
    groups = Groups(np.flatnonzero(unsuspected), np.flatnonzero(signs == NORMAL), np.flatnonzero(signs == ANOMALY))
    encoding, columns = fit_encoding(table, times, groups, rng)
    columns = backfill(columns, encoding.owners, table, groups.ordinary, window, rng)
    fenced, excess = fence_in(columns, encoding.fences)
    within = groups.ordinary[excess[groups.ordinary] == 0]
    ordinary, normals, anomalies = (
        fenced[rng.permutation(rows)] for rows in (within if len(within) else groups.ordinary, *groups[1:])
    )
    ranker = fit_ranker(ordinary, normals, anomalies)
    return Detector(schema, encoding, ranker, ordinary[:PEERS] * ranker.weights)
