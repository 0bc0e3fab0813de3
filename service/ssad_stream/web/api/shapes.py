"""The parts that several answers share."""

from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict, Field

from ssad_stream import records
from ssad_stream.records import Deviation, Event


class Shape(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Reason(Shape):
    field: str
    value: Any
    usual: str
    kind: Deviation
    share: float = Field(description="of the blame, from 0 to 1")
    low: float | None = Field(None, description="where a number's usual range starts")
    high: float | None = None
    substrings: tuple[str, ...] = Field((), description="the parts of a text most to blame")

    @classmethod
    def all_of(cls, reasons: list[records.Reason]) -> list["Reason"]:
        return [cls.model_validate(reason) for reason in reasons]


class AboutEvent(Shape):
    id: str
    partition: int | None
    offset: int | None
    event: dict[str, Any] = Field(description="with its secrets removed")


def about(event: Event) -> dict[str, Any]:
    """The fields of `AboutEvent`."""
    body = msgspec.json.decode(event.payload)
    return {"id": event.id, "partition": event.partition, "offset": event.offset, "event": body}
