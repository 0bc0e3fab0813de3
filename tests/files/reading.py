"""Reading bytes as a user's file."""

import json

from ssad_stream.settings.files import FileSettings
from ssad_stream.transport.files import open_source


def records(folder, content, name="events", **settings):
    """Every record, in order, as (value, refusal)."""
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_source(str(path), FileSettings(**settings)) as source:
        return [(value, batch.refused.get(row)) for batch in source.batches() for row, value in enumerate(batch.values)]


def events(folder, content, name="events", **settings):
    """Every record, in order: the event, or why the reader refused it."""
    return [why.detail if why else json.loads(value) for value, why in records(folder, content, name, **settings)]
