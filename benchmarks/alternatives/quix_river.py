"""Quix Streams with River's half-space trees, each on its defaults. Usage: BROKER TOPIC NAME"""

import sys

from quixstreams import Application, message_context
from river import anomaly, preprocessing

broker, topic, name = sys.argv[1:]
app = Application(broker_address=broker, consumer_group=name, auto_offset_reset="earliest")
scaler, trees = preprocessing.MinMaxScaler(), anomaly.HalfSpaceTrees(seed=0)
codes = {}


def score(event):
    numbers = {
        key: codes.setdefault(value, len(codes)) if isinstance(value, str) else value for key, value in event.items()
    }
    scaler.learn_one(numbers)
    scaled = scaler.transform_one(numbers)
    result = trees.score_one(scaled)
    trees.learn_one(scaled)
    return {"offset": message_context().offset, "score": result, "anomaly": result > 0.95}


app.dataframe(app.topic(topic)).apply(score).to_topic(app.topic(f"{name}.scores"))
app.run()
