"""How fast the page is answered while a scorer is at full load, with 10,000 labels stored.

The scorer reads a pipe, which is the hardest case: it shares one interpreter with the server. On Kafka it does not.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from itertools import count

import httpx
import numpy as np

from benchmarks import shapes
from benchmarks.report import table
from tests.broker import free_port
from tests.plant import SSAD
from tests.waiting import until

LABELS = 10_000
VIEWS = {
    "Alerts": "incidents",
    "Overview": "overview",
    "Models": "models",
    "Labels": "labels?limit=50",
    "Labels, searching": "labels?limit=50&text=kind-2",
}
# Its own process, so that feeding takes no time from the requests that are being timed.
FEEDER = "import sys; lines = open(sys.argv[1], 'rb').read()\nwhile True: sys.stdout.buffer.write(lines)"


def review(api: httpx.Client, seconds: float) -> dict[str, list[float]]:
    """Milliseconds by request, for a reviewer who answers once a second and keeps every other view open."""
    times = defaultdict(list)

    def timed(name: str, path: str, body: object = None, **query: str) -> dict:
        start = time.perf_counter()
        response = api.request("POST" if body else "GET", path, json=body, params=query or None).raise_for_status()
        times[name].append(1000 * (time.perf_counter() - start))
        return response.json()

    end = time.monotonic() + seconds
    for turn in count():
        if time.monotonic() > end:
            break
        timed("status", "status")
        for question in timed("next questions", "queue/claim", {"reviewer": "bench", "count": 3})["questions"][:1]:
            timed("an event's context", "context", id=question["id"])
            timed("a label", "labels", {"id": question["id"], "label": "normal" if turn % 5 else "anomaly"})
        for name, path in VIEWS.items():
            timed(name, path)
        time.sleep(1 - time.monotonic() % 1)
    return times


def measure(api: httpx.Client, events: shapes.Events, seconds: float) -> None:
    def asking() -> bool:
        with suppress(httpx.TransportError):
            return bool((api.get("status").json()["learner"] or {}).get("queue"))
        return False

    until(asking)
    for start in range(0, LABELS, 1000):
        some = enumerate(events[start : start + 1000], start)
        given = [{"id": f"old-{at}", "label": "normal" if at % 20 else "anomaly", "event": one} for at, one in some]
        api.post("labels", json=given).raise_for_status()
    before = api.get("status").json()
    times = review(api, seconds)
    after = api.get("status").json()

    rate = (after["events"] - before["events"]) / (after["time"] - before["time"])
    models = after["learner"]["model"] - before["learner"]["model"]
    times["all"] = [took for some in times.values() for took in some]
    table(
        f"The page's requests beside {rate:,.0f} events a second and {models} new models, with {LABELS:,} labels",
        ("request", "count", "median", "p95"),
        [(name, len(some), *(f"{ms:.0f} ms" for ms in np.percentile(some, [50, 95]))) for name, some in times.items()],
    )


def run(seconds: float = 30) -> None:
    events, port = shapes.flat(2 * LABELS), free_port()
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/events", "wb") as file:
            file.writelines(value + b"\n" for value in shapes.encoded(events))
        command = [*SSAD, "run", "-", "--state", folder, "--port", str(port), "--log-level", "error"]
        with (
            subprocess.Popen([sys.executable, "-c", FEEDER, file.name], stdout=subprocess.PIPE) as feeder,
            subprocess.Popen(command, stdin=feeder.stdout, stdout=subprocess.DEVNULL) as service,
            httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=120) as api,
        ):
            try:
                measure(api, events, seconds)
            finally:
                service.terminate()
                feeder.terminate()
