import json
import random
from contextlib import closing

import msgspec
import pytest

from ssad_stream.errors import TryLater, UserError
from ssad_stream.records import SERVING, Notice, Published
from ssad_stream.store.kafka import KafkaStore, ModelFollower
from ssad_stream.transport.kafka.stretch import jumping
from ssad_stream.transport.kafka.topics import prepare
from tests.kafka.site import either_client
from tests.waiting import until

LARGE = random.Random(0).randbytes(3_200_000)


@pytest.fixture
def open_store(site, opened):
    def open_store():
        if site.topic not in site.topics():
            site.create()
            prepare(site.client(), site.settings(role="learner"))
        store = opened(KafkaStore(site.client(), site.settings()))
        return store, store.load()

    return open_store


def follow(site, opened):
    return ModelFollower(opened(site.client().consumer(jumping(site.named("models"), site.name))), 60)


def serving(version, data):
    return {SERVING: msgspec.msgpack.encode(Published(version, data))}


def live_keys(site, purpose):
    latest = {record.key(): record.value() for record in site.records(purpose)}
    return [key for key, value in latest.items() if value is not None]


def test_entries_of_any_size_and_number_come_back(open_store):
    store, found = open_store()
    assert found == {}
    entries = {f"window/{number}": b"%d" % number for number in range(10_000)}
    entries |= {"model/1": LARGE, "empty": b"", "label/" + "é" * 600_000: b"long key", **serving(1, LARGE)}
    store.write(entries)
    store.write({"window/7": None, "window/8": b"changed", "never written": None})
    del entries["window/7"]
    assert open_store()[1] == entries | {"window/8": b"changed"}


@either_client
def test_a_successor_clears_the_parts_that_an_entry_no_longer_needs(site, open_store):
    open_store()[0].write({"shrinks": LARGE, "goes": LARGE})
    open_store()[0].write({"shrinks": b"small", "goes": None})
    assert live_keys(site, "state") == [b"shrinks"]


def test_a_fenced_store_writes_nothing(site, open_store):
    old, _ = open_store()
    old.write({"owner": b"old"})
    new, found = open_store()
    assert found == {"owner": b"old"}
    new.write({"owner": b"new"}, [Notice("queue", "q", b'{"by":"new"}')])
    for _ in range(2):
        with pytest.raises(TryLater):
            old.write({"owner": b"stale", **serving(9, b"stale")}, [Notice("queue", "q", None)])
    assert open_store()[1] == {"owner": b"new"}
    assert site.queue() == [{"by": "new"}]


@either_client
def test_a_notice_too_large_for_kafka_loses_its_largest_member(site, open_store):
    notice = Notice("incidents", "7", json.dumps({"id": 7, "examples": "x" * 2_000_000}).encode())
    open_store()[0].write({}, [notice])
    until(lambda: site.objects("incidents") == [{"id": 7, "examples": None, "truncated": True}])


@either_client
def test_a_foreign_record_in_the_state_is_refused(site, open_store):
    open_store()
    site.write([b"somebody else's"], "state", key=b"key")
    with pytest.raises(UserError, match=site.named("state")):
        open_store()


def test_a_follower_starts_on_the_newest_model_and_gets_large_ones(site, open_store, opened):
    store, _ = open_store()
    for version in range(1, 6):
        store.write(serving(version, b"small"))
    open_store()[0].write(serving(6, b"small"))
    until(lambda: len(site.records("models")) == 6)
    follower = follow(site, opened)
    assert [model.version for model in follower.poll()] == [6, 5, 4]
    assert not follower.poll()
    open_store()[0].write(serving(7, LARGE))
    assert until(follower.poll) == [Published(7, LARGE)]


def test_compaction_bounds_the_topics_and_keeps_the_state(site, opened):
    eager = {
        "cleanup.policy": "compact",
        "segment.ms": "1",
        "delete.retention.ms": "1",
        "min.cleanable.dirty.ratio": "0",
    }
    for purpose in "state", "models":
        site.create(purpose, config=eager)
    with closing(KafkaStore(site.client(), site.settings())) as store:
        for version in range(1, 11):
            store.write({"kept": b"%d" % version, "gone": None, **serving(version, LARGE[:600_000])})

    def compacted(purpose, keys):
        site.write([None], purpose, key=b"gone")  # starts a segment, as the newest is never compacted
        return sum(record.key() != b"gone" for record in site.records(purpose)) == keys

    until(lambda: compacted("state", 1) and compacted("models", 2))
    assert opened(KafkaStore(site.client(), site.settings())).load() == {"kept": b"10", **serving(10, LARGE[:600_000])}
    assert follow(site, opened).poll() == [Published(10, LARGE[:600_000])]
