import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from ssad_stream.errors import TryLater, UserError
from ssad_stream.records import Batch
from ssad_stream.settings.kafka import KafkaSettings
from ssad_stream.transport.kafka.registry import Registry
from tests.kafka.servers import SchemaRegistry, avro


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": field, "type": kind} for field, kind in fields.items()]}


ORDER = record("Order", amount="double")


def decoded(registry, *values, **settings):
    decoder = Registry(KafkaSettings(topic="orders", registry=registry.url, **settings))
    return decoder.to_json(Batch("orders", list(values), list(range(len(values)))))


def test_each_record_is_read_by_its_own_schema_which_is_fetched_once(registry):
    newer = record("Order", amount="double", coupon=["null", "string"])
    old = registry.register(ORDER) + avro(ORDER, {"amount": 1.5})
    new = registry.register(newer) + avro(newer, {"amount": 2.5, "coupon": "SPRING"})
    as_json = registry.register({"type": "object"}, schemaType="JSON") + b'{"amount":3}'
    batch = decoded(registry, old, new, old, as_json, b'{"amount":4}', None)
    assert [value and json.loads(value) for value in batch.values] == [
        {"amount": 1.5},
        {"amount": 2.5, "coupon": "SPRING"},
        {"amount": 1.5},
        {"amount": 3},
        {"amount": 4},
        None,
    ]
    assert (batch.refused, len(registry.paths)) == ({}, 3)


def test_logical_types_and_references(registry):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    price = record("Price", net=money)
    registry.register(price, subject="price")
    moment = {"type": "long", "logicalType": "timestamp-millis"}
    references = [{"name": "Price", "subject": "price", "version": 1}]
    header = registry.register(record("Sale", price="Price", at=moment, ratio="double"), references=references)
    sale = {"price": {"net": Decimal("9.99")}, "at": datetime(2026, 1, 2, tzinfo=UTC), "ratio": float("nan")}
    (value,) = decoded(registry, header + avro(record("Sale", price=price, at=moment, ratio="double"), sale)).values
    assert json.loads(value) == {"price": {"net": 9.99}, "at": "2026-01-02T00:00:00Z", "ratio": None}


def test_records_that_can_never_be_decoded_are_refused_and_keep_their_bytes(registry):
    whole = registry.register(ORDER) + avro(ORDER, {"amount": 1.5})
    protobuf = registry.register("message Order {}", schemaType="PROTOBUF")
    unknown = b"\0\0\0\1\0"
    values = [whole[:-1], whole + b"more", b"\0\0", protobuf, registry.register({"type": "nonsense"}), unknown, unknown]
    batch = decoded(registry, *values)
    assert batch.values == values
    assert [refusal.cause for refusal in batch.refused.values()] == ["bad_encoding"] * len(values)
    assert registry.paths.count("/schemas/ids/256") == 1


@pytest.mark.parametrize("status", [200, 404, 429, 500])
def test_an_answer_that_is_not_the_registrys_own_is_a_passing_failure(registry, status):
    registry.outage = status
    with pytest.raises(TryLater):
        decoded(registry, registry.register(ORDER))


def test_a_registry_that_is_down_is_a_passing_failure():
    with SchemaRegistry() as registry:
        header = registry.register(ORDER)
    with pytest.raises(TryLater, match="cannot reach"):
        decoded(registry, header)


def test_credentials(registry):
    registry.credentials = "ssad:right"
    value = registry.register(ORDER) + avro(ORDER, {"amount": 1.5})
    assert decoded(registry, value, registry_auth="ssad:right").values == [b'{"amount":1.5}']
    with pytest.raises(UserError, match="refuses the credentials") as refusal:
        decoded(registry, value, registry_auth="ssad:mistaken")
    assert "mistaken" not in str(refusal.value)
