"""A hand-tuned batch script: an isolation forest, fitted once. Usage: BROKER TOPIC NAME"""

import gc
import sys
import time
from itertools import chain
from operator import itemgetter

import numpy as np
import orjson
from confluent_kafka import Consumer, Producer
from sklearn.ensemble import IsolationForest

broker, topic, name = sys.argv[1:]
output = f"{name}.scores"
tuning = {"enable.auto.commit": False, "check.crcs": True, "fetch.queue.backoff.ms": 5}
consumer = Consumer({"bootstrap.servers": broker, "group.id": name, "auto.offset.reset": "earliest"} | tuning)
producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True, "queue.buffering.max.messages": 0})
consumer.subscribe([topic])


def vectoriser(events):
    numbers = [key for key, value in events[0].items() if not isinstance(value, str)]
    strings = [key for key in events[0] if key not in numbers]
    codes = {key: {value: code for code, value in enumerate({event[key] for event in events})} for key in strings}

    def vectorise(events):
        columns = [
            np.array([known.get(event[key], -1) for event in events], np.float32) for key, known in codes.items()
        ]
        if numbers:
            values = chain.from_iterable(map(itemgetter(*numbers), events))
            columns.append(np.fromiter(values, np.float32, len(events) * len(numbers)).reshape(len(events), -1))
        return np.column_stack(columns)

    return vectorise


forest, committed_at = None, time.monotonic()
gc.freeze()
gc.set_threshold(50_000)
while True:
    # Large batches spread the forest's fixed cost for each call.
    if not (messages := consumer.consume(5000, 1)):
        continue
    events = [orjson.loads(message.value()) for message in messages]
    if not forest:
        vectorise = vectoriser(events)
        forest = IsolationForest(random_state=0).fit(vectorise(events))
    scores = (-forest.score_samples(vectorise(events))).tolist()
    for message, score in zip(messages, scores, strict=True):
        result = {"offset": message.offset(), "score": score, "anomaly": score > 0.6}
        producer.produce(output, orjson.dumps(result), message.key())
    producer.poll(0)
    if time.monotonic() - committed_at > 1:
        producer.flush()
        consumer.commit(asynchronous=False)
        committed_at = time.monotonic()
