"""From encoded columns to scores, by one sphere that ignores the labelled anomalies and one that learns from them."""

from dataclasses import dataclass

import numpy as np

from ssad_stream.model.arrays import Floats, Vectors
from ssad_stream.model.calibration import THRESHOLD, Calibration, calibrate
from ssad_stream.model.relevance import column_weights
from ssad_stream.model.sphere import Sphere
from ssad_stream.model.training import train

# Novelty keeps its alerts, but on either side of the threshold it yields to what the labels have taught.
SLOPE_BELOW, SLOPE_ABOVE = 2.5, 0.5


@dataclass(frozen=True)
class Lens:
    """A metric, the sphere that was fitted in it, and its scale of scores."""

    weights: Vectors  # of the columns
    sphere: Sphere
    calibration: Calibration

    def scores(self, columns: Vectors) -> Floats:
        return self.calibration.scores(self.sphere.outside(columns * self.weights))


@dataclass(frozen=True)
class Ranker:
    """A sphere that labels have bent overlooks whatever lies away from the known anomalies. The other does not."""

    novelty: Lens
    taught: Lens | None  # None until an anomaly is labelled

    @property
    def weights(self) -> Vectors:
        return (self.taught or self.novelty).weights

    def scores(self, columns: Vectors) -> Floats:
        novelty = self.novelty.scores(columns)
        if not self.taught:
            return novelty
        beyond = novelty - THRESHOLD
        yielding = THRESHOLD + np.minimum(SLOPE_BELOW * beyond, SLOPE_ABOVE * beyond)
        scores: Floats = np.maximum(self.taught.scores(columns), yielding)
        return scores


def fit_ranker(ordinary: Vectors, normals: Vectors, anomalies: Vectors) -> Ranker:
    """Fit on unlabelled events and on those labelled either way. Each is shuffled, and only the first needs a row."""
    taught = _fit_lens(ordinary, normals, anomalies) if len(anomalies) else None
    return Ranker(_fit_lens(ordinary, normals, anomalies[:0]), taught)


def _fit_lens(ordinary: Vectors, normals: Vectors, anomalies: Vectors) -> Lens:
    weights = column_weights(ordinary, anomalies)
    ordinary, normals, anomalies = ordinary * weights, normals * weights, anomalies * weights
    sphere = train(ordinary, normals, anomalies)
    return Lens(weights, sphere, calibrate(sphere.outside(ordinary), sphere.outside(anomalies)))
