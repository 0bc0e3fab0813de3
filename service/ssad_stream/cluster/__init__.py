"""The two roles on Kafka: the learner in a thread of this process, and each scorer in a process of its own."""

import signal
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssad_stream.settings.kafka import ClusterSettings
    from ssad_stream.web import Service


def run(settings: "ClusterSettings", service: "Service") -> None:
    """Serve until SIGTERM or SIGINT, then drain. Call it from the main thread."""
    # Imported here, so that scorers' processes load neither the learner nor the web server.
    from ssad_stream.cluster.supervisor import serve

    stop = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    serve(settings, service, stop)
