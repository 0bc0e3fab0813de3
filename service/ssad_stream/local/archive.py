"""Without an alerts topic to look in, the latest alerts are held, so that they can be labelled by id."""

from collections import deque
from collections.abc import Sequence

from ssad_stream.records import Alert, Event, LabelRequest

HELD = 10_000


class RecentAlerts:
    def __init__(self) -> None:
        self.alerts: deque[Alert] = deque(maxlen=HELD)

    def find(self, requests: Sequence[LabelRequest]) -> list[Event | None]:
        by_id = {alert.id: alert for alert in self.alerts.copy()}
        found = [by_id.get(str(request.id)) for request in requests]
        return [Event(one.id, bytes(one.event), one.offset, time=one.time) if one else None for one in found]
