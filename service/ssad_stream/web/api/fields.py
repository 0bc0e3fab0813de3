"""How the serving model takes each field."""

from fastapi import APIRouter
from pydantic import Field

from ssad_stream.features import FieldKind
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.shapes import Shape

routes = APIRouter(tags=["status"])


class TakenField(Shape):
    name: str
    kind: FieldKind
    why: str
    path: list[str | int] = Field(description="keys and array positions that lead to it; -1 is an array's length")


class Fields(Shape):
    fields: list[TakenField] = Field(description="empty until there is a model")
    clock: str | None = Field(description="the field that gives the event time")
    warnings: list[str]


@routes.get("/fields")
def fields(learner: ActiveLearner) -> Fields:
    detector = learner.history.detector
    return Fields.model_validate(detector.schema) if detector else Fields(fields=[], clock=None, warnings=[])
