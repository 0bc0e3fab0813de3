"""The whole service on Kafka, on other shapes of event and in other modes."""

import io
from collections.abc import Callable

import fastavro
import httpx

from benchmarks import shapes
from benchmarks.report import table
from benchmarks.rig import Rig, service_command, serving, until
from benchmarks.throughput import measure
from tests.kafka.servers import SchemaRegistry

HISTORY = 5000


def pause(api: httpx.Client) -> None:
    """Otherwise the storm would soon be the new normal."""
    api.post("/api/models/pause").raise_for_status()


def label(api: httpx.Client) -> None:
    events = shapes.flat(10_000, seed=0)
    for start in range(0, len(events), 1000):
        part = events[start : start + 1000]
        body = [{"label": "normal", "event": event} for event in part[:900]]
        body += [{"label": "anomaly", "event": event | {"mean_bytes_5": 1700}} for event in part[900:]]
        api.post("/api/labels", json=body).raise_for_status()
    until(
        lambda: (learner := api.get("/api/status").json()["learner"])["learned_revision"] == learner["label_revision"]
    )


def as_avro(events: shapes.Events, registry: SchemaRegistry) -> list[bytes]:
    kinds = {str: "string", int: "long", float: "double"}
    fields = [{"name": name, "type": kinds[type(value)]} for name, value in events[0].items()]
    schema = {"type": "record", "name": "Connection", "fields": fields}
    header, parsed, values = registry.register(schema), fastavro.parse_schema(schema), []
    for event in events:
        fastavro.schemaless_writer(datum := io.BytesIO(), parsed, event)
        values.append(header + datum.getvalue())
    return values


def run(address: str, count: int) -> None:
    usual = shapes.encoded(shapes.flat(shapes.POOL))
    usual_bytes = sum(map(len, usual)) / len(usual)

    def row(
        case: str, values: list[bytes], *options: str, first: Callable[[httpx.Client], None] | None = None
    ) -> tuple:
        size = sum(map(len, values)) / len(values)
        with Rig(address) as rig:
            name = rig.new_run()
            if first:
                rig.fill(usual, HISTORY)
                with serving(rig, name) as (_, api):
                    until(lambda: api.get("/api/status").json()["learner"]["window"] >= HISTORY)
                    first(api)
            rig.fill(values, max(int(count * min(2, usual_bytes / size)), 4 * HISTORY))
            cost = measure(rig, name, service_command(rig, name, *options))
        return case, f"{size:.0f}", f"{cost.cpu:.1f}", f"{1000 * cost.cpu / size:.1f}", f"{1e6 / cost.wall:,.0f}"

    def rows():
        for shape, make in shapes.SHAPES.items():
            yield row(shape, shapes.encoded(make()))
        with SchemaRegistry() as registry:
            yield row("41 fields, Avro", as_avro(shapes.flat(shapes.POOL), registry), "--registry", registry.url)
        yield row("41 fields, `--exactly-once`", usual, "--exactly-once")
        yield row("41 fields, 10,000 labels", usual, first=label)
        yield row("41 fields, half of them alerts", shapes.encoded(shapes.storm(shapes.POOL)), first=pause)

    table(
        "The service on Kafka, one run each",
        ("case", "bytes", "CPU µs an event", "ns a byte", "events a second"),
        rows(),
    )
