"""The labelling queue."""

from fastapi import APIRouter
from pydantic import Field

from ssad_stream.learning.queue import Queued
from ssad_stream.records import Why
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.shapes import AboutEvent, Reason, Shape, about

routes = APIRouter(tags=["queue"])


class Question(AboutEvent):
    score: float
    model: int = Field(description="the version that gave the score")
    why: Why
    reasons: list[Reason]
    since: float

    @classmethod
    def of(cls, queued: Queued) -> "Question":
        question = queued.question
        return cls(
            **about(question.event),
            score=question.score,
            model=queued.model,
            why=question.why,
            reasons=Reason.all_of(question.reasons),
            since=queued.since,
        )


class Questions(Shape):
    questions: list[Question] = Field(description="best first")


@routes.get("/queue")
def queue(learner: ActiveLearner) -> Questions:
    with learner.lock:
        items = learner.queue.items()
    return Questions(questions=[Question.of(queued) for queued in items])
