"""From a snapshot to a detector."""

import numpy as np

from ssad_stream.detector.detector import Detector
from ssad_stream.errors import Unfit
from ssad_stream.features import infer_schema
from ssad_stream.features.encoding import fit_encoding
from ssad_stream.model.sphere import Sphere
from ssad_stream.records import Snapshot
from ssad_stream.settings.detection import DetectionSettings


def fit(snapshot: Snapshot, settings: DetectionSettings, previous: Detector | None) -> Detector:
    payloads = [event.payload for event in snapshot.window]
    if not payloads:
        raise Unfit("there are no events to learn from")
    schema = infer_schema(payloads, settings, previous.schema if previous else None)
    if not (schema.numbers or schema.categories or schema.texts):
        raise Unfit("the events have no usable field")
    table = schema.read(payloads)
    encoding = fit_encoding(table)
    vectors = encoding.encode(table)
    landmarks = np.random.default_rng(settings.seed).permutation(vectors)[:200]
    sphere = Sphere(landmarks, np.full(len(landmarks), 1 / len(landmarks), np.float32))
    return Detector(schema, encoding, sphere, float(np.quantile(1 + sphere.outside(vectors), 0.999)))
