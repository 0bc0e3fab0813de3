"""A small stream of sensor readings, and the roles around it, for tests that need no broker."""

import json
import random
import subprocess
import sys

from ssad_stream.learning import InlineRetrainer, Learner
from ssad_stream.local.engine import Engine
from ssad_stream.records import Batch
from ssad_stream.settings.learning import LearningSettings

SSAD = [sys.executable, "-m", "ssad_stream"]


def readings(count, seed=0, **fixed):
    rng = random.Random(seed)
    return [
        {"heat": rng.gauss(60, 2), "flow": rng.gauss(12, 1), "load": rng.gauss(0, 5), "line": rng.choice("ab")} | fixed
        for _ in range(count)
    ]


def batch(events, start=0, **columns):
    values = [event if event is None or isinstance(event, bytes) else json.dumps(event).encode() for event in events]
    return Batch("plant", values, list(range(start, start + len(values))), **columns)


def write_events(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def ssad(*words, **options):
    return subprocess.run([*SSAD, *map(str, words)], capture_output=True, text=True, timeout=120, **options)


class MemoryStore:
    def __init__(self):
        self.data, self.notices, self.broken = {}, [], False

    def load(self):
        return dict(self.data)

    def write(self, changes, notices=()):
        if self.broken:
            raise OSError("the disk is full")
        self.data = {key: value for key, value in (self.data | dict(changes)).items() if value is not None}
        self.notices += notices


class Plant:
    """An engine with a store that outlives it, and a clock that the test turns."""

    def __init__(self, store=None, retrainer=None, **settings):
        self.settings, self.store, self.now = LearningSettings(**settings), store or MemoryStore(), 1e9
        self.results, self.outputs = [], []
        retrainer = retrainer or InlineRetrainer(self.settings)
        self.learner = Learner(self.settings, self.store, retrainer, "plant", clock=lambda: self.now)
        self.engine = Engine(self.learner, self._emit)

    def _emit(self, output):
        self.outputs.append(output)
        self.results += output.results

    def feed(self, events, **columns):
        """Return the results that came of it."""
        before = len(self.results)
        self.engine.feed(batch(events, self.engine.seen, **columns))
        self.engine.digest()
        return self.results[before:]

    def settle(self):
        """Step the learner until it has nothing more to do."""
        self.learner.step()
        while self.learner._running:
            self.learner._running.outcome.result()
            self.learner.step()
        self.engine.tick()
