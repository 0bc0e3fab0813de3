"""Giving, correcting, withdrawing and finding labels."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import Field, TypeAdapter

from ssad_stream.features.limits import MAX_TEXT
from ssad_stream.records import Label, LabelRequest, Verdict
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.bodies import MOST_ITEMS, Body, described, is_list, parse
from ssad_stream.web.api.shapes import AboutEvent, Shape, about
from ssad_stream.web.label_files import as_csv, as_json_lines

routes = APIRouter(tags=["labels"])

EXPORTED_AT_ONCE = 1000
MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
EXAMPLE = {"id": "order-17", "label": "anomaly", "event": {"amount": 9000}, "source": "chargebacks"}

Position = Annotated[int, Field(ge=0, lt=2**63)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]


class GivenLabel(Shape):
    """Names its event by id, or by partition and offset, or carries it."""

    label: Verdict | None = Field(description="null withdraws")
    id: Text | Annotated[int, Field(ge=-(2**63), lt=2**64)] | None = None
    partition: Position | None = None
    offset: Position | None = None
    event: dict[str, Any] | None = None
    source: Text | None = Field(None, description="who or what gave it (default: api)")
    note: Text = ""
    labelled_at: float | None = Field(None, description="seconds since the epoch (default: now)")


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


class Withdrawn(Shape):
    withdrawn: int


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


class Sought(Shape):
    label: Verdict | None
    id: str | int | None
    partition: int | None
    offset: int | None


class UnmatchedLabel(Shape):
    request: Sought | None = Field(description="null where it could not be read")
    detail: str
    source: str
    time: float


class UnmatchedLabels(Shape):
    total: int
    unmatched: list[UnmatchedLabel] = Field(description="the latest, newest first")


_ONE = TypeAdapter(GivenLabel)
_MANY: TypeAdapter[list[GivenLabel]] = TypeAdapter(
    Annotated[list[GivenLabel], Field(max_length=MOST_ITEMS, fail_fast=True)]
)


def _matching(
    learner: ActiveLearner,
    text: Annotated[str, Query(description="in the id, source, note or event, in any case")] = "",
    label: Verdict | None = None,
    source: str | None = None,
) -> list[Label]:
    """Oldest first."""
    with learner.lock:
        labels = learner.labels.all()
    labels = [one for one in labels if label in (None, one.verdict) and source in (None, one.source)]
    if text := text.lower():
        labels = [
            one
            for one in labels
            if text in f"{one.event.id}\n{one.source}\n{one.note}\n{one.event.payload.decode()}".lower()
        ]
    return labels


Matching = Annotated[list[Label], Depends(_matching)]


@routes.post("/labels", openapi_extra=described(_ONE.json_schema(), EXAMPLE, or_list=True))
def give(body: Body, learner: ActiveLearner) -> Receipts:
    """Store, correct or withdraw one label or a list. The answer comes once they are durable."""
    given = parse(body, _MANY) if is_list(body) else [parse(body, _ONE)]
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
    labels: Matching, skip: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 1000
) -> Found:
    return Found(total=len(labels), labels=[StoredLabel.of(label) for label in labels[::-1][skip : skip + limit]])


@routes.delete("/labels")
def withdraw_source(source: str, learner: ActiveLearner) -> Withdrawn:
    """Withdraw every label of one source."""
    return Withdrawn(withdrawn=learner.withdraw_source(source))


@routes.get(
    "/labels/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def export(labels: Matching, format: Literal["jsonl", "csv"] = "jsonl") -> StreamingResponse:
    """The labels with their events, oldest first."""
    parts = (labels[start : start + EXPORTED_AT_ONCE] for start in range(0, len(labels) or 1, EXPORTED_AT_ONCE))
    chunks = (as_csv(part, header=not at) if format == "csv" else as_json_lines(part) for at, part in enumerate(parts))
    headers = {"Content-Disposition": f'attachment; filename="labels.{format}"'}
    return StreamingResponse(chunks, media_type=MEDIA_TYPES[format], headers=headers)


@routes.get("/labels/unmatched")
def unmatched(learner: ActiveLearner, limit: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 1000) -> UnmatchedLabels:
    """Labels whose event was not found, from the API and from the labels topic."""
    with learner.lock:
        total, latest = learner.labels.unmatched_total, learner.labels.unmatched()[:limit]
    return UnmatchedLabels(total=total, unmatched=[UnmatchedLabel.model_validate(one) for one in latest])
