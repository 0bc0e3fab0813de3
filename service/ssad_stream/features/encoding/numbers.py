"""Numbers on a common scale, each with a fence beyond which it is an anomaly whatever the labels say."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssad_stream.model.arrays import Floats, Vectors

FENCE_SPREADS = 8  # standard deviations beyond the range
DETACHED = 4  # a value this many times as far out as the one before it belongs to no tail
FARTHEST = 1e18  # its square fits in float32
SAMPLE = 4000


class Range(NamedTuple):
    """What a fit learns of one field."""

    centre: float
    unit: float
    gain: float
    low: float  # the fence
    high: float
    usual_low: float  # all but 1 % on either side
    usual_high: float


@dataclass(frozen=True)
class Numbers:
    ranges: Floats  # (fields, 7) a Range in each row

    def encode(self, values: Floats) -> Vectors:
        """(n, fields) columns, linear near the centre and logarithmic far from it. Missing counts as the centre."""
        centres, units, gains = self._scales
        return _compress(_deviations(values, centres, units)) * gains

    def decode(self, field: int, encoded: Vectors) -> Floats:
        centre, unit, gain, *_ = self.range(field)
        return centre + unit * np.sinh(encoded.astype(np.float64) / gain)

    def range(self, field: int) -> Range:
        return Range(*self.ranges[field].tolist())

    @cached_property
    def fences(self) -> Vectors:
        """(2, fields) in the encoded columns."""
        return self.encode(self.ranges[:, 3:5].T)

    @cached_property
    def _scales(self) -> tuple[Floats, Floats, Vectors]:
        return self.ranges[:, 0].copy(), self.ranges[:, 1].copy(), self.ranges[:, 2].astype(np.float32)


def fit_numbers(ordinary: Floats, normals: Floats) -> Numbers:
    """`ordinary` is (n, fields), oldest first. The fences take in `normals`, the events labelled so."""
    ranges = [
        _fit_range(_present(column), _present(vouched)) for column, vouched in zip(ordinary.T, normals.T, strict=True)
    ]
    return Numbers(np.array(ranges, np.float64).reshape(-1, len(Range._fields)))


def _present(column: Floats) -> Floats:
    return column[~np.isnan(column)]


def _fit_range(values: Floats, vouched: Floats) -> Range:
    if not len(values):
        return Range(0.0, 1.0, 0.0, -np.inf, np.inf, np.nan, np.nan)
    inside = _established(values)
    for _ in range(2):  # the second round follows a drift, or takes in the neighbours of a labelled event
        low, high = _fence(inside, vouched)
        inside = values[(values >= low) & (values <= high)]
    low, high = _fence(inside, vouched)

    sample = np.sort(inside[:: -(-len(inside) // SAMPLE)])
    centre, usual_low, usual_high = sample[[len(sample) // 2, len(sample) // 100, -1 - len(sample) // 100]].tolist()
    least, most = float(inside.min()), float(inside.max())
    if least == most:
        # A constant has no scale of its own, so any change is a large one.
        unit = max(1e-6 * (min(abs(centre), 1) or 1), float(np.spacing(abs(centre))))
        return Range(centre, unit, 1.0, min(low, centre - unit), max(high, centre + unit), centre, centre)
    distances = _distances(sample, centre)
    typical = 1.5 * float(distances[len(distances) // 2]) if len(distances) else np.inf
    unit = min(UNITS * min(typical, _spread(inside)), 1e308)
    compressed = _compress(_deviations(inside, centre, unit))
    if ((inside == least) | (inside == most)).all():
        gain = BINARY / float(np.ptp(compressed))  # yes or no: a rare yes is no farther from no than a common one
    else:
        # The fourth moment, where a variance would let a field of rare bursts drown the others.
        gain = float(np.mean(np.square(np.square(compressed - compressed.mean()))) / 3) ** -0.25
    return Range(centre, unit, gain, low, high, usual_low, usual_high)


UNITS = 2
BINARY = 1


def _established(values: Floats) -> Floats:
    """The older half, less a few values far beyond all others. What is new has to earn its place in the range."""
    older = values[: (len(values) + 1) // 2]
    centre = float(np.partition(older, len(older) // 2)[len(older) // 2])
    distances = _distances(older, centre)
    tail = distances[max(10, len(distances) * 19 // 20) :]
    jumps = np.flatnonzero(tail[1:] / DETACHED > tail[:-1])
    return older[np.abs(older / 2 - centre / 2) <= tail[jumps[0]] / 2] if len(jumps) else older


def _distances(values: Floats, centre: float) -> Floats:
    """Rising, and without the zeros, which in many fields are most of them."""
    with np.errstate(over="ignore"):
        return np.sort(np.abs(values[values != centre] - centre))


def _fence(inside: Floats, vouched: Floats) -> tuple[float, float]:
    reach = FENCE_SPREADS * _spread(inside)
    return float(vouched.min(initial=inside.min())) - reach, float(vouched.max(initial=inside.max())) + reach


def _spread(values: Floats) -> float:
    """The standard deviation: exactly 0 for a constant, and with no overflow or underflow at any magnitude."""
    halved = values / 2 - values[0] / 2
    size = float(np.abs(halved).max())
    return 2 * (size * float((halved / size).std())) if size else 0.0


def _deviations(values: Floats, centres: Floats | float, units: Floats | float) -> Vectors:
    # The centre goes first, in float64, or 1.7e12 ± 5 would lose its spread.
    with np.errstate(over="ignore"):
        deviations = values - centres
        deviations /= units
        narrow = deviations.astype(np.float32, order="C")
    np.copyto(narrow, 0, where=np.isnan(narrow))
    return narrow


def _compress(deviations: Vectors) -> Vectors:
    """asinh, spelled out because NumPy vectorises these parts on more processors than it does the whole."""
    size = np.minimum(np.abs(deviations), np.float32(FARTHEST))
    size += np.sqrt(size * size + 1)
    compressed: Vectors = np.copysign(np.log(size, out=size), deviations, out=size)
    return compressed
