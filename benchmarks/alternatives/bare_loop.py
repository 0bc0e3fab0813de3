"""The floor: consume, decode, and produce a constant score. Usage: BROKER TOPIC NAME CLIENT typed|orjson"""

import gc
import sys
import time

import msgspec
import orjson

broker, topic, name, client, decoder = sys.argv[1:]
output = f"{name}.scores"


def confluent():
    from confluent_kafka import Consumer, Producer

    tuning = {"enable.auto.commit": False, "check.crcs": True, "fetch.queue.backoff.ms": 5}
    consumer = Consumer({"bootstrap.servers": broker, "group.id": name, "auto.offset.reset": "earliest"} | tuning)
    producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True, "queue.buffering.max.messages": 0})
    consumer.subscribe([topic])

    def read():
        producer.poll(0)
        return [(one.value(), one.key(), one.offset()) for one in consumer.consume(2000, 0.1)]

    return read, producer.produce, producer.flush, lambda: consumer.commit(asynchronous=False)


def python():
    from kafka import KafkaConsumer, KafkaProducer

    options = {"enable_auto_commit": False, "auto_offset_reset": "earliest", "max_poll_records": 2000}
    consumer = KafkaConsumer(topic, bootstrap_servers=broker, group_id=name, **options)
    producer = KafkaProducer(bootstrap_servers=broker, linger_ms=5, batch_size=1 << 18)

    def read():
        return [(one.value, one.key, one.offset) for part in consumer.poll(100).values() for one in part]

    return read, producer.send, producer.flush, consumer.commit


def typed_decoder(value):
    """The fastest decoder there is, for someone who knows the fields in advance."""
    kinds = {key: str if isinstance(example, str) else float for key, example in orjson.loads(value).items()}
    fields = {f"f{number}": key for number, key in enumerate(kinds)}
    shape = msgspec.defstruct("Event", list(zip(fields, kinds.values(), strict=True)), rename=fields, gc=False)
    return msgspec.json.Decoder(shape).decode


read, produce, flush, commit = confluent() if client == "confluent-kafka" else python()
decode, committed_at = orjson.loads if decoder == "orjson" else None, time.monotonic()
gc.freeze()
gc.set_threshold(50_000)
while True:
    if records := read():
        decode = decode or typed_decoder(records[0][0])
        for value, key, offset in records:
            decode(value)
            produce(output, b'{"offset":%d,"score":0.0,"anomaly":false}' % offset, key)
        if time.monotonic() - committed_at > 1:
            flush()
            commit()
            committed_at = time.monotonic()
