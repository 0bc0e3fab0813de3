"""Request bodies. Routes read them as bytes, within a limit and whatever their content type."""

from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

MOST_BYTES = 16 * 2**20
MOST_ITEMS = 10_000

T = TypeVar("T")


async def _read(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise HTTPException(413, f"a request may hold at most {MOST_BYTES // 2**20} MiB")
    except ClientDisconnect:
        raise HTTPException(400, "the request was cut short") from None
    return bytes(body)


Body = Annotated[bytes, Depends(_read)]


def is_list(body: bytes) -> bool:
    return body.lstrip().startswith(b"[")


def parse(body: bytes, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(body, strict=True)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from None


def described(schema: dict[str, Any], example: dict[str, Any], or_list: bool = False) -> dict[str, Any]:
    """The OpenAPI description of a route's body."""
    if or_list:
        schema = {"anyOf": [schema, {"type": "array", "items": schema, "maxItems": MOST_ITEMS}]}
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}
