"""Stopping in good order."""

import signal
from threading import Event


def stop_on_signal() -> Event:
    """Set at the first SIGTERM or Ctrl-C. A second one ends the process at once."""
    stop = Event()

    def request(number: int, frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, request)
    return stop
