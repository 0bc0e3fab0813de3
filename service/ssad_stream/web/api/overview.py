"""The data of the overview's charts."""

from typing import Literal

import numpy as np
from fastapi import APIRouter
from pydantic import Field

from ssad_stream.learning import Learner
from ssad_stream.records import Cause, Verdict
from ssad_stream.web.api.access import ActiveLearner, TheAtlas, TheRates
from ssad_stream.web.api.shapes import Shape, verdict_of
from ssad_stream.web.atlas import Atlas

routes = APIRouter(tags=["status"])

BINS_BELOW, BINS_ABOVE = 36, 12  # at most
DEAD_LETTERS = 20

Mark = Literal["window", "flagged", "queued", Verdict]
Place = tuple[float, float]


class Rate(Shape):
    time: float
    events: float = Field(description="a second, as are the alerts")
    alerts: float


class Distribution(Shape):
    model: int
    threshold: float
    edges: list[float]
    counts: list[int] = Field(description="of a sample of the window; the outer bins include all beyond them")


class DeadLetter(Shape):
    source: str
    partition: int | None
    offset: int
    cause: Cause
    detail: str


class Overview(Shape):
    rates: list[Rate] = Field(description="of all scorers, oldest first")
    scores: Distribution | None
    map: dict[Mark, list[Place]] = Field(description="events in two dimensions, in which near means similar")
    dead_letters: list[DeadLetter] = Field(description="the latest few, newest first, without their content")


@routes.get("/overview")
def overview(learner: ActiveLearner, atlas: TheAtlas, rates: TheRates) -> Overview:
    with learner.lock:
        letters = list(learner.dead_letters)[::-1][:DEAD_LETTERS]
    return Overview(
        rates=[Rate.model_validate(rate) for rate in rates.recent.copy()],
        scores=_distribution(atlas) if atlas and atlas.sampled else None,
        map=_map(atlas, learner) if atlas else {},
        dead_letters=[DeadLetter.model_validate(letter) for letter in letters],
    )


def _distribution(atlas: Atlas) -> Distribution:
    """The threshold is an edge, so that no bin holds both flagged events and others."""
    scores, threshold = atlas.scores[: atlas.sampled], atlas.detector.threshold
    span = max(float(threshold - scores.min()), 0) or 1
    unit = 10 ** np.floor(np.log10(span / BINS_BELOW))
    width = unit * np.ceil(span / BINS_BELOW / unit)
    edges = threshold + width * np.arange(-np.ceil(span / width), BINS_ABOVE + 1)
    counts = np.bincount(np.searchsorted(edges[1:-1], scores), minlength=len(edges) - 1)
    return Distribution(model=atlas.model, threshold=threshold, edges=edges.tolist(), counts=counts.tolist())


def _map(atlas: Atlas, learner: Learner) -> dict[Mark, list[Place]]:
    with learner.lock:
        queued = [one.question.event for one in learner.queue.items()]
        verdicts = [verdict_of(event, learner) for event in atlas.events]
    places = atlas.projection.place(atlas.vectors).round(3).tolist()
    flags = (atlas.scores > atlas.detector.threshold).tolist()
    marks: dict[Mark, list[Place]] = {"window": [], "flagged": [], "queued": [], "normal": [], "anomaly": []}
    for row, (place, verdict, flagged) in enumerate(zip(places, verdicts, flags, strict=True)):
        if verdict or flagged or row < atlas.sampled:
            marks[verdict or ("flagged" if flagged else "window")].append(place)
    marks["queued"] = atlas.projection.place(atlas.detector.score_events(queued).vectors).round(3).tolist()
    return marks
