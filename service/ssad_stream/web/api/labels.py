"""Giving, correcting, withdrawing and finding labels."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from ssad_stream.records import Label, LabelRequest, Verdict
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.shapes import AboutEvent, Shape, about

routes = APIRouter(tags=["labels"])

Position = Annotated[int, Field(ge=0, lt=2**63)]


class GivenLabel(Shape):
    """Names its event by id, or by partition and offset, or carries it."""

    label: Verdict | None = Field(description="null withdraws")
    id: str | int | None = None
    partition: Position | None = None
    offset: Position | None = None
    event: dict[str, Any] | None = None
    source: str | None = None
    note: str = ""


class Receipt(Shape):
    outcome: Literal["stored", "withdrawn", "unmatched"]
    id: str | None
    detail: str


class Receipts(Shape):
    stored: int
    withdrawn: int
    unmatched: int
    label_revision: int = Field(description="a model has learned from these once `learned_revision` reaches it")
    receipts: list[Receipt] = Field(description="one for each label, in order")


class StoredLabel(AboutEvent):
    label: Verdict
    source: str
    time: float
    note: str

    @classmethod
    def of(cls, label: Label) -> "StoredLabel":
        return cls(**about(label.event), label=label.verdict, source=label.source, time=label.time, note=label.note)


class Found(Shape):
    total: int
    labels: list[StoredLabel] = Field(description="newest first")


@routes.post("/labels")
def give(labels: GivenLabel | list[GivenLabel], learner: ActiveLearner) -> Receipts:
    """Store, correct or withdraw one label or a list. The answer comes once they are durable."""
    given = labels if isinstance(labels, list) else [labels]
    receipts = learner.label([LabelRequest(**dict(one)) for one in given], "api")
    outcomes = Counter(receipt.outcome for receipt in receipts)
    return Receipts(
        stored=outcomes["stored"],
        withdrawn=outcomes["withdrawn"],
        unmatched=outcomes["unmatched"],
        label_revision=learner.labels.revision,
        receipts=[Receipt.model_validate(receipt) for receipt in receipts],
    )


@routes.get("/labels")
def find(
    learner: ActiveLearner, skip: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=0, le=10_000)] = 1000
) -> Found:
    with learner.lock:
        labels = learner.labels.all()[::-1]
    return Found(total=len(labels), labels=[StoredLabel.of(label) for label in labels[skip : skip + limit]])
