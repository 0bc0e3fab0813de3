"""The interfaces that need no broker, timed from outside as a user would."""

import csv
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx

from benchmarks import shapes
from benchmarks.report import table
from benchmarks.rig import SSAD, started, until
from tests.broker import free_port


def wall_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def ssad(*words: object) -> Callable[[], object]:
    return lambda: subprocess.run([*SSAD, *words], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def write(folder: Path, events: shapes.Events, count: int) -> tuple[Path, Path]:
    lines, cells = folder / f"{count}.jsonl", folder / f"{count}.csv"
    with lines.open("wb") as file:
        file.writelines(value + b"\n" for value in islice(cycle(shapes.encoded(events)), count))
    with cells.open("w", newline="") as file:
        csv.writer(file).writerows([events[0], *islice(cycle(event.values() for event in events), count)])
    return lines, cells


def rows(folder: Path, count: int) -> Iterator[tuple[str, str]]:
    events = shapes.flat(shapes.POOL)
    (small, _), (lines, cells) = write(folder, events, 2000), write(folder, events, count)
    yield "`ssad --help`", f"{wall_seconds(ssad('--help'), 9):.2f} s"
    yield "`ssad run --help`", f"{wall_seconds(ssad('run', '--help'), 9):.2f} s"
    yield "`ssad run` on 2,000 events", f"{wall_seconds(ssad('run', small, '--state', folder / 'state'), 1):.1f} s"
    yield f"`ssad run` on {count:,} events", f"{wall_seconds(ssad('run', lines), 1):.1f} s"
    for kind, path in (("JSON Lines", lines), ("CSV", cells)):
        yield (
            f"`ssad replay` on {count:,} rows of {kind}",
            f"{wall_seconds(ssad('replay', path, '--out', folder), 1):.1f} s",
        )

    port = free_port()
    with (
        started([*SSAD, "review", "--state", folder / "state", "--port", port]),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"Content-Type": "application/json"}) as api,
    ):

        def listening() -> bool:
            with suppress(httpx.TransportError):
                return api.get("/healthz").is_success
            return False

        until(listening)
        for size in (1, 1000):
            body = b"[%b]" % b",".join(shapes.encoded(events[:size]))
            took = wall_seconds(lambda body=body: api.post("/api/score", content=body).raise_for_status(), 101)
            yield f"`POST /api/score` with {size:,}", f"{1000 * took:.1f} ms"


def run(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table("Without a broker, on events of 41 fields", ("call", "wall time"), rows(Path(folder), count))
