"""Scores along the file, as SVG paths whose size depends on the chart's width and not on the number of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ssad_stream.local.report.recording import Swap
from ssad_stream.model.arrays import Floats, Mask, Rows

WIDTH, HEIGHT = 1000, 240
COLUMNS = 200
EVENTS_IN_A_COLUMN = 100  # at least
DOT = 4  # alerts nearer than this are drawn as one
TICKS = 5


@dataclass(frozen=True)
class Timeline:
    last_offset: int
    typical: float
    spread: float
    lowest: float  # on the stretched scale, as is the highest
    highest: float

    @classmethod
    def of(cls, offsets: Rows, scores: Floats, swaps: Sequence[Swap]) -> "Timeline":
        """The scale is linear up to about the threshold and logarithmic beyond, where scores have no bound."""
        typical, thresholds = float(np.median(scores)), [swap.threshold for swap in swaps]
        spread = abs(float(np.median(thresholds)) - typical) or 1.0
        ends = np.array([min(scores.min(), *thresholds), max(scores.max(), *thresholds)])
        lowest, highest = np.arcsinh((ends - typical) / spread).tolist()
        return cls(max(int(offsets[-1]), 1), typical, spread, lowest - 0.05, highest + 0.05)

    def x(self, offsets: ArrayLike) -> Floats:
        across: Floats = np.asarray(offsets, float) * WIDTH / self.last_offset
        return across.round(1)

    def y(self, scores: ArrayLike) -> Floats:
        stretched = np.arcsinh((np.asarray(scores, float) - self.typical) / self.spread)
        down: Floats = HEIGHT * (self.highest - stretched) / (self.highest - self.lowest)
        return down.round(1)

    def score_ticks(self) -> list[tuple[float, float]]:
        scores = self.typical + self.spread * np.sinh(np.linspace(self.lowest, self.highest, 2 * TICKS + 1)[1::2])
        rounded = np.unique(scores.round(1 - int(np.floor(np.log10(self.spread)))))
        return list(zip(self.y(rounded).tolist(), (rounded + 0.0).tolist(), strict=True))

    def offset_ticks(self) -> list[tuple[float, int]]:
        unit = 10 ** (len(str(self.last_offset // TICKS)) - 1)
        step = unit * next(times for times in (1, 2, 5, 10) if self.last_offset / (unit * times) <= 2 * TICKS)
        return [(float(self.x(offset)), offset) for offset in range(0, self.last_offset + 1, step)]

    def band_and_median(self, offsets: Rows, scores: Floats) -> tuple[str, str]:
        """The points of a polygon around 98 % of the scores, and of a line through their middle."""
        columns = int(np.clip(len(scores) // EVENTS_IN_A_COLUMN, 1, COLUMNS))
        x = self.x([(part[0], part[-1]) for part in np.array_split(offsets, columns)]).ravel()
        levels = [np.quantile(part, [0.01, 0.5, 0.99]) for part in np.array_split(scores, columns)]
        low, median, high = self.y(levels).repeat(2, axis=0).T
        return f"{_points(x, high)} {_points(x[::-1], low[::-1])}", _points(x, median)

    def thresholds(self, swaps: Sequence[Swap]) -> str:
        steps = dict(zip(self.x([s.offset for s in swaps]).round(), self.y([s.threshold for s in swaps]), strict=True))
        return _points(np.append(np.repeat(list(steps), 2)[1:], WIDTH), np.repeat(list(steps.values()), 2))

    def dots(self, offsets: Rows, scores: Floats, shown: Mask) -> str:
        x, y = self.x(offsets[shown]), self.y(scores[shown])
        _, distinct = np.unique(x // DOT * HEIGHT + y // DOT, return_index=True)
        return "".join(f"M{x[at]:.0f} {y[at]:.0f}h0" for at in distinct)

    def rug(self, offsets: ArrayLike) -> str:
        return "".join(f"M{x:.0f} 0v10" for x in np.unique(self.x(offsets).round()).clip(0, WIDTH))


def _points(x: Floats, y: Floats) -> str:
    return " ".join(f"{across:g},{down:g}" for across, down in zip(x, y, strict=True))
