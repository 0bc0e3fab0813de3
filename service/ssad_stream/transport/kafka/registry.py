"""Avro and JSON Schema events, in a Schema Registry's wire format: a zero byte, a schema id, the datum."""

import io
import json
import time
from collections.abc import Callable
from dataclasses import replace
from http.client import HTTPException
from importlib.util import find_spec
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import urlopen

import msgspec

from ssad_stream.errors import TryLater, UserError
from ssad_stream.records import Batch, Refusal
from ssad_stream.settings.kafka import KafkaSettings
from ssad_stream.transport.kafka.security import basic_request

HEADER_BYTES = 5
SCHEMA_NOT_FOUND = 40403
# An id that the registry does not know is asked about again after this long, not for each record.
UNKNOWN_SECONDS = 10

Decoder = Callable[[bytes], bytes]
_to_json = msgspec.json.Encoder(decimal_format="number").encode


class Undecodable(Exception):
    """No later attempt could decode this record."""


class Registry:
    """Turns records into JSON, each by the schema that it was written with. Plain JSON passes as it is."""

    def __init__(self, settings: KafkaSettings) -> None:
        if settings.registry and not find_spec("fastavro"):
            raise UserError("--registry needs fastavro: install this package with its `registry` extra")
        self._url = (settings.registry or "").rstrip("/")
        self._credentials = settings.registry_auth.get_secret_value() if settings.registry_auth else None
        self._timeout = settings.kafka_timeout
        self._decoders: dict[bytes, Decoder] = {}
        self._unusable: dict[bytes, str] = {}
        self._forget_at = 0.0

    def to_json(self, batch: Batch) -> Batch:
        """Raise `TryLater` if a schema is needed and the registry is away."""
        if not self._url:
            return batch
        values, refused = list(batch.values), {}
        for row, value in enumerate(values):
            if value and value[0] == 0:
                header = value[:HEADER_BYTES]
                try:
                    values[row] = (self._decoders.get(header) or self._learn(header))(value[HEADER_BYTES:])
                except Undecodable as error:
                    refused[row] = Refusal("bad_encoding", str(error))
        return replace(batch, values=values, refused=refused)

    def _learn(self, header: bytes) -> Decoder:
        if len(header) < HEADER_BYTES:
            raise Undecodable("the record ends inside its schema id")
        if time.monotonic() > self._forget_at:
            self._unusable, self._forget_at = {}, time.monotonic() + UNKNOWN_SECONDS
        if header not in self._unusable:
            try:
                self._decoders[header] = self._decoder(int.from_bytes(header[1:], signed=True))
                return self._decoders[header]
            except Undecodable as error:
                self._unusable[header] = str(error)
        raise Undecodable(self._unusable[header])

    def _decoder(self, schema_id: int) -> Decoder:
        import fastavro

        entry = self._get(f"/schemas/ids/{schema_id}")
        kind = entry.get("schemaType", "AVRO")
        if kind == "JSON":
            return bytes
        if kind != "AVRO":
            raise Undecodable(f"schema {schema_id} is {kind}, which is not supported")
        schema = self._parse(entry, named={})

        def decode(datum: bytes) -> bytes:
            stream = io.BytesIO(datum)
            try:
                event = _to_json(fastavro.schemaless_reader(stream, schema, None))
            except Exception:  # damaged input raises nearly every kind
                raise Undecodable(f"the record does not fit schema {schema_id}") from None
            if stream.tell() != len(datum):
                raise Undecodable(f"the record is longer than schema {schema_id} allows")
            return event

        return decode

    def _parse(self, entry: dict[str, Any], named: dict[str, Any]) -> Any:
        import fastavro

        for reference in entry.get("references", ()):
            if reference["name"] not in named:
                subject = quote(reference["subject"], safe="")
                self._parse(self._get(f"/subjects/{subject}/versions/{reference['version']}"), named)
        try:
            return fastavro.parse_schema(json.loads(entry["schema"]), named)
        except Exception as error:
            raise Undecodable(f"the record's schema cannot be parsed ({type(error).__name__})") from None

    def _get(self, path: str) -> dict[str, Any]:
        try:
            with urlopen(basic_request(self._url + path, self._credentials), timeout=self._timeout) as response:
                entry = _json_object(response.read())
        except HTTPError as error:
            if error.code in {401, 403}:
                raise UserError(f"the registry at {self._url} refuses the credentials in SSAD_REGISTRY_AUTH") from None
            # Only the registry's own word counts: a proxy in front of it may answer 404 while it is away.
            if _json_object(error.read()).get("error_code") == SCHEMA_NOT_FOUND:
                raise Undecodable(f"the registry has no {path}") from None
            raise TryLater(f"the registry at {self._url} answers {error.code} to {path}") from None
        except (OSError, HTTPException) as error:
            raise TryLater(f"cannot reach the registry at {self._url}: {error}") from None
        if "schema" not in entry:
            raise TryLater(f"the registry at {self._url} answers {path} with no schema")
        return entry


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}
