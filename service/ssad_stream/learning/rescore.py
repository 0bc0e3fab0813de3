"""Scoring events that were kept."""

from collections.abc import Sequence
from math import nan

from ssad_stream.detector import Detector, Scored
from ssad_stream.records import Event


def rescore(detector: Detector, events: Sequence[Event]) -> Scored:
    times = [nan if event.time is None else event.time for event in events]
    return detector.score([event.payload for event in events], times)
