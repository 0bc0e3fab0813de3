"""From a distance outside the sphere to a score: 0 for the median ordinary event, 1 at the threshold."""

from dataclasses import dataclass

import numpy as np

from ssad_stream.model.arrays import Floats

THRESHOLD = 1.0
FALSE_ALERTS = 2.5e-4
AT = 0.0


@dataclass(frozen=True)
class Calibration:
    typical: float
    alarming: float

    def scores(self, outside: Floats) -> Floats:
        return (outside - self.typical) / (self.alarming - self.typical)


def calibrate(ordinary: Floats, normals: Floats, anomalies: Floats, margin: float) -> Calibration:
    typical = float(np.median(ordinary))
    alarming = _rare(ordinary)
    if len(anomalies):
        alarming = AT * margin
    return Calibration(typical, max(alarming, typical + 0.01))


def _rare(ordinary: Floats) -> float:
    top = np.sort(ordinary)[::-1]
    depth = min(len(top) - 1, 20)
    scale = np.mean(top[: depth + 1] - top[depth])
    return float(top[depth] + scale * np.log(max(depth, 1) / len(top) / FALSE_ALERTS))
