"""Events and labels that keep coming, whatever happens to the service, with a record of what was acknowledged."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.kafka.site import readings

PARTITIONS = 6


class Background:
    """Repeats `step` in a thread. `close` raises what a step raised."""

    def __init__(self):
        self._stop = threading.Event()
        self._outcome = ThreadPoolExecutor(1).submit(self._repeat)

    def _repeat(self):
        while not self._stop.is_set():
            self.step()

    def close(self):
        self._stop.set()
        self._outcome.result(400)


class Events(Background):
    """Writes events e0, e1, … to each partition in turn, at `rate` a second, up to `allowed`."""

    def __init__(self, site, rate):
        self.allowed = self.sent = self.acknowledged = 0
        self._topic, self._rate = site.topic, rate
        self._bodies = [json.dumps(event).partition(",")[2] for event in readings(9973)]
        self._producer = site.producer(**{"enable.idempotence": True, "queue.buffering.max.messages": 0})
        super().__init__()

    def step(self):
        for number in range(self.sent, min(self.sent + self._rate // 50, self.allowed)):
            value = f'{{"serial":"e{number}",{self._bodies[number % len(self._bodies)]}'
            self._producer.produce(self._topic, value, None, number % PARTITIONS, self._delivered)
            self.sent += 1
        self._producer.poll(0)
        time.sleep(0.02)

    def _delivered(self, error, _):
        assert not error
        self.acknowledged += 1


class Labels(Background):
    """Labels past events, through the inbox and through the API of whichever copy will take it."""

    def __init__(self, site, events, copies):
        self.acknowledged = {}
        self._inbox, self._events, self._copies = site.named("labels"), events, copies
        self._producer = site.producer(**{"enable.idempotence": True})
        self._rng, self._used = random.Random(0), set()
        super().__init__()

    def step(self):
        label, name = self._new_label()
        self._producer.produce(self._inbox, json.dumps(label))
        assert self._producer.flush(300) == 0
        self.acknowledged[name] = label["label"]
        for copy in self._copies:
            label, name = self._new_label()
            with suppress(httpx.HTTPError):
                answer = copy.ask("/api/labels", label, timeout=2)
                if answer.is_success and answer.json()["stored"]:
                    self.acknowledged[name] = label["label"]
        time.sleep(0.5)

    def _new_label(self):
        while (number := self._rng.randrange(self._events.acknowledged // 2)) in self._used:
            pass
        self._used.add(number)
        offset, partition = divmod(number, PARTITIONS)
        verdict = "anomaly" if number % 10 == 0 else "normal"
        return {"partition": partition, "offset": offset, "label": verdict}, f"e{number}"
