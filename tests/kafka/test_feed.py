"""An order of errors that a broker gives only now and then."""

from ssad_stream.records import Batch
from ssad_stream.transport.kafka import feed
from ssad_stream.transport.kafka.client import Corrupt, OutOfRange


class Scripted:
    topic = "events"

    def __init__(self, *errors):
        self._errors, self.positions = list(errors), {}

    def seek(self, positions):
        self.positions = dict(positions)

    def read(self, timeout, limit):
        if self._errors:
            raise self._errors.pop(0)
        return Batch(self.topic, [b"{}"] * len(self.positions), list(self.positions.values()))


def test_a_late_error_about_a_corrupt_read_does_not_lose_the_place(monkeypatch):
    # librdkafka reads on through a corrupt batch, takes junk for an offset, and then reports that as out of range.
    now = [1.0]
    monkeypatch.setattr(feed, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    events, handled = feed.Feed(Scripted(Corrupt("bad checksum"), OutOfRange())), []
    events.start({0: 7})
    for _ in range(3):
        events.pass_on(handled.append, 0, 10)
    assert (events.problem, handled) == ("bad checksum", [])
    now[0] += feed.RETRY_SECONDS
    events.pass_on(handled.append, 0, 10)
    assert (events.problem, [batch.offsets for batch in handled]) == (None, [[7]])
