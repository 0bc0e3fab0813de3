"""Events to columns: which fields there are, how each is taken, and what is kept of an event."""

from ssad_stream.features.inference import infer_schema
from ssad_stream.features.paths import flatten, value_of
from ssad_stream.features.payloads import refusal
from ssad_stream.features.redaction import Redactor
from ssad_stream.features.schema import Field, FieldKind, Schema
from ssad_stream.features.table import Table

__all__ = ["Field", "FieldKind", "Redactor", "Schema", "Table", "flatten", "infer_schema", "refusal", "value_of"]
