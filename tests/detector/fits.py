"""Detectors from lists of dicts."""

import json

import numpy as np

from ssad_stream.detector import fit
from ssad_stream.records import Event, Label, Snapshot
from ssad_stream.settings.detection import DetectionSettings


def payloads(events):
    return [json.dumps(event).encode() for event in events]


def kept(events, prefix="event"):
    return [Event(f"{prefix}-{row}", payload, row) for row, payload in enumerate(payloads(events))]


def snapshot(window, normals=(), anomalies=()):
    verdicts = {"normal": normals, "anomaly": anomalies}
    labels = [Label(event, verdict, "test", 0) for verdict, some in verdicts.items() for event in kept(some, verdict)]
    return Snapshot(kept(window), labels)


def fitted(window, normals=(), anomalies=(), previous=None, **settings):
    return fit(snapshot(window, normals, anomalies), DetectionSettings(**settings), previous)


def score(detector, events):
    return detector.score(payloads(events))


def first_reasons(detector, events):
    """Of the events that are flagged."""
    scored = score(detector, events)
    return [reasons[0] for reasons in detector.reasons(scored, np.flatnonzero(scored.flagged))]


def searches(count, seed=0):
    """Requests with a query string of fixed keys and free values."""
    rng = np.random.default_rng(seed)

    def word():
        return "".join(rng.choice(list("abcdefghijklmnop"), rng.integers(3, 9)))

    return [
        {"url": f"/shop/search?q={word()}+{word()}&page={rng.integers(1, 99)}&sort=price", "ms": rng.normal(50, 5)}
        for _ in range(count)
    ]
