"""`ssad inspect`: how each field would be taken."""

from itertools import chain, islice

from ssad_stream.cli.run import check_one_source
from ssad_stream.cli.tables import print_table
from ssad_stream.errors import Unfit, UserError
from ssad_stream.features import Redactor, infer_schema
from ssad_stream.learning.schedule import WARM_UP_EVENTS
from ssad_stream.settings.commands import InspectSettings
from ssad_stream.transport.files import open_source


def inspect(settings: InspectSettings, path: str | None) -> None:
    check_one_source(settings, path)
    if path:
        with open_source(path, settings) as source:
            values = chain.from_iterable(batch.payloads for batch in source.batches())
            _describe([value or b"" for value in islice(values, WARM_UP_EVENTS)], settings)
    else:
        from ssad_stream.cli import kafka

        payloads = kafka.sample(settings, WARM_UP_EVENTS)
        if payloads:
            _describe(payloads, settings)
        else:
            print(f"The topic {settings.topic} holds no events yet.")
        print(f"\n{kafka.needs(settings)}")


def _describe(payloads: list[bytes], settings: InspectSettings) -> None:
    redactor = Redactor(settings)
    readable = [payload for payload in payloads if redactor.event(payload)]
    if not readable:
        raise UserError(f"none of the first {len(payloads)} records is readable" if payloads else "there are no events")
    try:
        schema = infer_schema(readable, settings)
    except Unfit as cause:
        raise UserError(str(cause)) from None
    print_table(("field", "taken as", "why"), [(field.name, field.kind, field.why) for field in schema.fields])
    unreadable = f", of which {len(payloads) - len(readable)} are unreadable" if len(readable) < len(payloads) else ""
    print(f"\nFrom {len(payloads)} records{unreadable}. To take a field otherwise, pass --field NAME=KIND.")
    print(f"Event time: {schema.clock}." if schema.clock else "No field gives the event time.")
    for warning in schema.warnings:
        print(f"Warning: {warning}")
