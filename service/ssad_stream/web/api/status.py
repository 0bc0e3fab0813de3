"""The service at a glance. Every copy answers, with or without a learner."""

import time
from collections import Counter

from fastapi import APIRouter
from pydantic import Field

from ssad_stream.learning import Learner
from ssad_stream.web.api.access import TheService
from ssad_stream.web.api.shapes import Shape

routes = APIRouter(tags=["status"])


class LearnerStatus(Shape):
    model: int | None = Field(description="the version that scorers are told to use; null during the warm-up")
    threshold: float | None
    pinned: int | None
    paused: bool
    window: int = Field(description="events in the window")
    warm_up_events: int = Field(description="events at which the first model is fitted")
    events: int = Field(description="scored by all copies since this learner started, as are the alerts")
    alerts: int
    queue: int
    labels: int
    anomaly_labels: int
    unmatched_labels: int
    label_revision: int = Field(description="rises with every change to the labels")
    learned_revision: int = Field(description="the serving model has learned from the labels up to this revision")
    open_incidents: int
    id_field: str | None = Field(description="the field that identifies an event; null where its position does")


class Status(Shape):
    source: str
    story: str = Field(description="what the demo is showing now; otherwise empty")
    time: float
    events: int = Field(description="scored by this copy since it started, as are the next two")
    alerts: int
    dead_letters: dict[str, int]
    lag: int
    scorer_models: list[int] = Field(description="the version that each of this copy's workers uses; 0 is none yet")
    problems: dict[str, str]
    learner: LearnerStatus | None = Field(description="null on a scorer or a standby")
    learner_address: str | None = Field(description="where the active learner is, if it is another copy")


@routes.get("/status")
def status(service: TheService) -> Status:
    scorers, learner = list(service.scorers.values()), service.learner
    unreadable = {"input": "most of it is unreadable"} if any(one.mostly_unreadable for one in scorers) else {}
    return Status(
        source=service.source,
        story=service.story,
        time=time.time(),
        events=sum(one.events for one in scorers),
        alerts=sum(one.alerts for one in scorers),
        dead_letters=sum((Counter(dict(one.dead_letters)) for one in scorers), Counter()),
        lag=sum(one.lag for one in scorers),
        scorer_models=[one.model for one in scorers],
        problems=service.faults | service.waits | unreadable,
        learner=_of_learner(learner) if learner else None,
        learner_address=service.learner_address,
    )


def _of_learner(learner: Learner) -> LearnerStatus:
    with learner.lock:
        history, labels = learner.history, learner.labels
        fit = history.record_of(history.serving.version) if history.serving else None
        return LearnerStatus(
            model=history.serving.version if history.serving else None,
            threshold=history.detector.threshold if history.detector else None,
            pinned=history.pinned,
            paused=history.paused,
            window=len(learner.window),
            warm_up_events=learner.schedule.warm_up_events,
            events=learner.events,
            alerts=learner.alerts,
            queue=len(learner.queue),
            labels=len(labels),
            anomaly_labels=labels.counts["anomaly"],
            unmatched_labels=labels.unmatched_total,
            label_revision=labels.revision,
            learned_revision=fit.label_revision if fit else 0,
            open_incidents=len(learner.incidents.open()),
            id_field=learner.settings.id,
        )
