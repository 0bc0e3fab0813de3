"""The history of fits, and which model serves."""

from fastapi import APIRouter
from msgspec.structs import asdict
from pydantic import Field

from ssad_stream.learning.jobs import FitOutcome
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.shapes import Shape

routes = APIRouter(tags=["models"])


class Fit(Shape):
    outcome: FitOutcome
    detail: str = Field(description="what the gate had against it, or why it failed")
    version: int | None = Field(description="only a promoted fit has one")
    kept: bool = Field(description="whether it can still be pinned")
    time: float
    seconds: float
    events: int
    labels: int
    label_revision: int
    threshold: float | None
    alert_share: float | None = Field(description="of the window")
    drift: float | None


class Models(Shape):
    serving: int | None
    pinned: int | None
    paused: bool
    fits: list[Fit] = Field(description="newest first")


@routes.get("/models")
def models(learner: ActiveLearner) -> Models:
    with learner.lock:
        history, kept = learner.history, learner.history.versions
        return Models(
            serving=history.serving.version if history.serving else None,
            pinned=history.pinned,
            paused=history.paused,
            fits=[Fit(**asdict(record), kept=record.version in kept) for record in history.records()],
        )


@routes.post("/models/{version}/pin")
def pin(version: int, learner: ActiveLearner) -> Models:
    """Make every scorer use this version, whatever is fitted later."""
    learner.pin(version)
    return models(learner)


@routes.post("/models/unpin")
def unpin(learner: ActiveLearner) -> Models:
    learner.pin(None)
    return models(learner)


@routes.post("/models/pause")
def pause(learner: ActiveLearner) -> Models:
    """Stop fitting. Scoring and labelling go on."""
    learner.pause(True)
    return models(learner)


@routes.post("/models/resume")
def resume(learner: ActiveLearner) -> Models:
    learner.pause(False)
    return models(learner)
