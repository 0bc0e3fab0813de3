"""Keeping output within Kafka's limit on a record. One that is too large would block every later commit."""

from collections.abc import Sequence

import msgspec

KEY_BYTES = 32_000
VALUE_BYTES = 950_000


def short_keys(keys: Sequence[bytes | None]) -> Sequence[bytes | None]:
    if max(map(len, filter(None, keys)), default=0) <= KEY_BYTES:
        return keys
    return [key and key[:KEY_BYTES] for key in keys]


def short_objects(values: Sequence[bytes | None]) -> Sequence[bytes | None]:
    """Take the largest members out of each JSON object that is too long, and mark it `truncated`."""
    if max(map(len, filter(None, values)), default=0) <= VALUE_BYTES:
        return values
    return [_shortened(value) if value and len(value) > VALUE_BYTES else value for value in values]


def short_lines(lines: bytes) -> Sequence[bytes | None]:
    """The objects in JSON Lines, shortened where they have to be."""
    values = lines.split(b"\n")[:-1]
    return values if len(lines) <= VALUE_BYTES else short_objects(values)


def _shortened(value: bytes) -> bytes:
    members = msgspec.json.decode(value, type=dict[str, msgspec.Raw]) | {"truncated": msgspec.Raw(b"true")}
    while len(value) > VALUE_BYTES:
        members[max(members, key=lambda name: len(members[name]))] = msgspec.Raw(b"null")
        value = msgspec.json.encode(members)
    return value
