"""Recent alerts, with similar ones grouped."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from ssad_stream.learning import Learner, incidents
from ssad_stream.records import Deviation, Verdict
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.shapes import Reason, ScoredEvent, Shape, scored, verdict_of

routes = APIRouter(tags=["alerts"])

State = Literal["open", "closed"]


class Summary(Shape):
    id: str
    status: State
    field: str = Field(description="the field most to blame")
    kind: Deviation
    count: int = Field(description="of alerts")
    opened: float
    last: float
    reasons: list[Reason] = Field(description="of its first alert")
    example_ids: list[str] = Field(description="label these to confirm or dismiss the group")
    label: Verdict | Literal["mixed"] | None = Field(description="what the labels on its examples say")


class Example(ScoredEvent):
    label: Verdict | None


class Incident(Summary):
    examples: list[Example] = Field(description="the first alert, then the strangest")


class Incidents(Shape):
    total: int
    incidents: list[Summary] = Field(description="open ones first, then the newest")


@routes.get("/incidents")
def find(
    learner: ActiveLearner,
    text: Annotated[str, Query(description="in the field, or in an example's id or event, in any case")] = "",
    status: State | None = None,
    limit: Annotated[int, Query(ge=0, le=1000)] = 100,
) -> Incidents:
    with learner.lock:
        every = learner.incidents.all()
    found = [one for one in every if status in (None, one.status) and (not text or _mentions(one, text.lower()))]
    found.sort(key=lambda one: (one.status != "open", -one.opened, one.id))
    return Incidents(total=len(found), incidents=[Summary(**_summary(one, learner)) for one in found[:limit]])


@routes.get("/incidents/{id}")
def incident(id: str, learner: ActiveLearner) -> Incident:
    with learner.lock:
        if not (found := learner.incidents.get(id)):
            raise HTTPException(404, "there is no such incident, or it is no longer remembered")
        verdicts = [verdict_of(one.event, learner) for one in found.examples]
    examples = [
        Example(**scored(one, one.model, learner), label=verdict)
        for one, verdict in zip(found.examples, verdicts, strict=True)
    ]
    return Incident(**_summary(found, learner), examples=examples)


def _mentions(incident: incidents.Incident, text: str) -> bool:
    events = (f"{one.event.id}\n{one.event.payload.decode()}" for one in incident.examples)
    return text in "\n".join([incident.field, *events]).lower()


def _summary(incident: incidents.Incident, learner: Learner) -> dict[str, Any]:
    with learner.lock:
        verdicts = {verdict_of(one.event, learner) for one in incident.examples} - {None}
    return {name: getattr(incident, name) for name in ("id", "status", "field", "kind", "count", "opened", "last")} | {
        "reasons": incident.examples[0].reasons,
        "example_ids": [one.event.id for one in incident.examples],
        "label": "mixed" if len(verdicts) > 1 else next(iter(verdicts), None),
    }
