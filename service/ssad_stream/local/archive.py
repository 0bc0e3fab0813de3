"""Without an alerts topic to look in, the latest alerts are held, so that they can be labelled by id."""

from collections import deque
from collections.abc import Sequence

import msgspec

from ssad_stream.records import Alert, Event, LabelRequest

HELD = 10_000
HELD_BYTES = 32 * 2**20


class RecentAlerts:
    def __init__(self, stored: bytes | None) -> None:
        self._events = deque(msgspec.msgpack.decode(stored, type=list[Event]) if stored else ())
        self._bytes = sum(len(event.payload) for event in self._events)

    def add(self, alerts: Sequence[Alert]) -> None:
        events = [Event(alert.id, bytes(alert.event), alert.offset, time=alert.time) for alert in alerts]
        self._events += events
        self._bytes += sum(len(event.payload) for event in events)
        while len(self._events) > HELD or self._bytes > HELD_BYTES:
            self._bytes -= len(self._events.popleft().payload)

    def find(self, requests: Sequence[LabelRequest]) -> list[Event | None]:
        by_id = {event.id: event for event in self._events.copy()}
        return [by_id.get(str(request.id)) for request in requests]

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(list(self._events))
