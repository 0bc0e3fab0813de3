"""Secrets whose name is spread over an object and its member."""

import pytest

from ssad_stream.features import Redactor, infer_schema
from ssad_stream.settings.fields import FieldSettings


@pytest.mark.parametrize(
    "payload",
    [
        b'{"order":{"number":7},"card":{"expiry":{"year":30},"number":"5500"},"size":1}',
        b'{"order":{"number":7},"api":[{"key":"5500"}],"size":1}',
        b'{"order":{"number":7},"card.0.number":5500,"size":1}',
    ],
)
def test_they_are_no_features_and_are_masked_even_in_a_broken_record(payload):
    redactor = Redactor(FieldSettings())
    for kept in (redactor.event(payload), redactor.raw(payload[:-3])):
        assert b"5500" not in kept and b'"number":7' in kept
    assert [field.kind for field in infer_schema([payload] * 9, FieldSettings()).fields].count("redacted") == 1
