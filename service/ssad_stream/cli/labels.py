"""`ssad labels`: import, export and withdraw."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from tqdm import tqdm

from ssad_stream.cli.client import Client, connect
from ssad_stream.cli.label_events import locate
from ssad_stream.cli.label_rows import LabelRows, Row, Stream
from ssad_stream.errors import UserError
from ssad_stream.features import Field
from ssad_stream.logs import printable
from ssad_stream.records import LabelRequest
from ssad_stream.settings.commands import ExportSettings, ImportSettings, WithdrawSettings
from ssad_stream.transport.files import open_source

# Few enough that reviewers and fits get their turn between two requests.
LABELS_AT_ONCE = 1000
BYTES_AT_ONCE = 4 * 2**20


def import_file(settings: ImportSettings, path: str) -> None:
    with connect(settings) as client:
        fields = msgspec.convert(client.call("GET", "fields")["fields"], list[Field])
        stream = Stream(client.learner_status()["id_field"], fields)
        rows, unlabelled = _read(path, settings, stream)
        problems = {row.number: row.request for row in rows if isinstance(row.request, str)}
        readable = {row.number: row.request for row in rows if isinstance(row.request, LabelRequest)}
        requests = locate(list(readable.values()), stream.id_field, settings)
        unmatched = {
            number: f"{_name(request)}: {detail}"
            for number, request, detail in zip(readable, requests, _send(client, requests), strict=True)
            if detail
        }
    failures = [f"row {number}: {printable(cause)}" for number, cause in sorted((problems | unmatched).items())]
    sys.stdout.writelines(f"{failure}\n" for failure in failures)
    skipped = f"; skipped {unlabelled:,} with no label" if unlabelled else ""
    print(f"Imported {len(readable) - len(unmatched):,} of {len(rows):,} labels{skipped}.", flush=True)
    if failures:
        searched = settings.events or settings.topic or not unmatched
        hint = "" if searched else "; to find older events, name their source with --events FILE or --topic"
        raise UserError(f"{len(failures):,} not imported, the first being {failures[0]}{hint}")


def export(settings: ExportSettings, path: str | None) -> None:
    form = "csv" if settings.csv or (path or "").lower().endswith(".csv") else "jsonl"
    with connect(settings) as client:
        chunks = client.stream("GET", "labels/export", format=form, source=settings.source)
        if path in (None, "-"):
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        else:
            # Whole before it is written, so that a failure leaves the last export as it was.
            Path(str(path)).write_bytes(b"".join(chunks))


def withdraw(settings: WithdrawSettings, event_id: str | None) -> None:
    if (event_id is None) == (settings.source is None):
        raise UserError("give either an event's id or --source")
    with connect(settings) as client:
        if event_id is None:
            count = client.call("DELETE", "labels", source=settings.source)["withdrawn"]
        else:
            count = client.call("POST", "labels", LabelRequest(None, _text(event_id), source="command"))["withdrawn"]
    if not count:
        raise UserError(f"no label has the {f'id {event_id!r}' if event_id else f'source {settings.source!r}'}")
    print(f"Withdrew {count:,} label{'s' * (count > 1)}.")


def _read(path: str, settings: ImportSettings, stream: Stream) -> tuple[list[Row], int]:
    """The whole file, so that nothing is imported from one that breaks off. Also count the rows with no label."""
    rows: list[Row] = []
    reader = None
    name = _text(settings.source or ("import" if path == "-" else Path(path).name))
    with open_source(path, settings) as source:
        for batch in filter(len, source.batches()):
            reader = reader or LabelRows(batch, settings, stream, name)
            rows += reader.of(batch)
    if not (reader and rows):
        raise UserError(f"{'standard input' if path == '-' else path} holds no labels")
    return rows, reader.unlabelled


def _send(client: Client, requests: Sequence[LabelRequest]) -> Iterator[str]:
    """For each request why it was not stored, or nothing."""
    with tqdm(total=len(requests), unit=" labels", disable=None, leave=False) as progress:
        for part in _parts(requests):
            yield from (receipt["detail"] for receipt in client.call("POST", "labels", part)["receipts"])
            progress.update(len(part))


def _parts(requests: Sequence[LabelRequest]) -> Iterator[list[msgspec.Raw]]:
    part: list[msgspec.Raw] = []
    size = 0
    for request in requests:
        part.append(msgspec.Raw(msgspec.json.encode(request)))
        size += len(part[-1])
        if len(part) == LABELS_AT_ONCE or size > BYTES_AT_ONCE:
            yield part
            part, size = [], 0
    if part:
        yield part


def _name(request: LabelRequest) -> str:
    if request.id is not None:
        return f"id {request.id}"
    place = f"partition {request.partition}, " if request.partition is not None else ""
    return "no id" if request.offset is None else f"{place}offset {request.offset}"


def _text(argument: str) -> str:
    """An argument may hold bytes that are no UTF-8, which JSON cannot carry."""
    return os.fsencode(argument).decode(errors="replace")
