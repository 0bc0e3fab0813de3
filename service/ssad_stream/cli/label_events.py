"""Finding the events that labels name, in the file or the topic that they came from."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from ssad_stream.errors import Unfit, UserError
from ssad_stream.features import Schema, infer_schema
from ssad_stream.features.payloads import load
from ssad_stream.records import Batch, LabelRequest
from ssad_stream.settings.commands import ImportSettings
from ssad_stream.settings.fields import FieldSettings
from ssad_stream.settings.files import FileSettings
from ssad_stream.transport.files import open_source


def locate(requests: list[LabelRequest], id_field: str | None, settings: ImportSettings) -> list[LabelRequest]:
    """Add its event or its position to each request that is found. The service may still hold the others."""
    if settings.events:
        return _in_file(requests, id_field, settings.events, settings)
    if settings.topic:
        from ssad_stream.cli import kafka

        return kafka.locate(settings, id_field, requests)
    return requests


def _in_file(
    requests: Sequence[LabelRequest], id_field: str | None, path: str, settings: FileSettings
) -> list[LabelRequest]:
    located = list(requests)
    wanted: dict[str | int | None, list[int]] = defaultdict(list)  # by id, or else by offset
    for at, request in enumerate(requests):
        if request.event is None:
            wanted[request.offset if request.id is None else str(request.id)].append(at)

    schema = None
    # The two files may share their habits, but not their layout.
    habits = FileSettings.model_validate(settings.model_dump(include={"encoding", "decimal"}))
    with open_source(path, habits) as source:
        for batch in source.batches():
            payloads = batch.payloads
            if id_field and any(payloads):
                schema = schema or _schema(payloads, id_field, path)
            for row, name in enumerate(_ids(batch, payloads, schema)):
                offset = batch.offsets[row]
                if (name in wanted or offset in wanted) and (event := load(payloads[row] or b"")) is not None:
                    for at in (*wanted.get(name, ()), *wanted.get(offset, ())):
                        located[at] = replace(requests[at], id=name, offset=offset, event=event)
    return located


def _schema(payloads: list[bytes | None], id_field: str, path: str) -> Schema:
    """Of the id alone, found and read as a scorer does it."""
    try:
        schema = infer_schema(list(filter(None, payloads)), FieldSettings.model_validate({"id": id_field}))
    except Unfit as cause:
        raise UserError(f"--events {path}: {cause}") from None
    if not schema.id:
        raise UserError(f"--events {path}: its events have no field {id_field!r}, which is the service's --id")
    return Schema(tuple(field for field in schema.fields if field.name == schema.id), id=schema.id)


def _ids(batch: Batch, payloads: list[bytes | None], schema: Schema | None) -> list[str]:
    own: dict[int, str | None] = {}
    if schema:
        table = schema.read(payloads)
        own = dict(zip(table.rows.tolist(), table.ids or (), strict=True))
    return [own.get(row) or f"{batch.source}:{offset}" for row, offset in enumerate(batch.offsets)]
