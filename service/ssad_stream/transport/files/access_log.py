"""Web-server access logs in the common and combined formats of Apache and nginx."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ssad_stream.features.limits import MAX_RECORD_BYTES
from ssad_stream.features.payloads import TOO_LARGE
from ssad_stream.records import Refusal
from ssad_stream.transport.files.blocks import Block, after_names, split_lines

_FIELDS = (
    *("time", "host", "ip", "user", "method", "url", "protocol"),
    *("status", "bytes", "referrer", "user_agent", "extra"),
)
_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate(
        ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"), 1
    )
}
_QUOTED = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"'
_LINE = re.compile(
    rf"(?:(\S+:\d+) )??(\S++) \S++ ([^\[]+) \[(\d\d)/({'|'.join(_MONTHS)})/(\d{{4}}):(\d\d:\d\d:\d\d) ([-+]\d{{4}})\] "
    rf"{_QUOTED} (\d{{3}}|-) (\d{{1,18}}|-)(?: {_QUOTED} {_QUOTED})?(?: (.*))?"
)
_REQUEST = re.compile(r"(\S++) (.*) (HTTP/\S++)")


def is_access_line(line: bytes) -> bool:
    return _event(line) is not None


def read_access_log(chunks: Iterable[bytes]) -> Iterator[Block]:
    number = 0
    for lines in split_lines(chunks):
        block = Block()
        for line in lines:
            number += 1
            if len(line) > MAX_RECORD_BYTES:
                block.refuse(after_names(_FIELDS, line), TOO_LARGE)
            elif event := _event(line):
                block.values.append(msgspec.json.encode(event))
            elif line.strip():
                block.refuse(
                    after_names(_FIELDS, line), Refusal("bad_row", f"line {number} is not in the combined log format")
                )
        yield block


def _event(line: bytes) -> dict[str, Any] | None:
    # Servers write a byte that is not text as \xNN, and so do we.
    match = _LINE.fullmatch(line.decode(errors="backslashreplace").strip())
    if not match:
        return None
    host, ip, user, day, month, year, time, zone, request, status, size, referrer, agent, extra = match.groups()
    # Whatever a client sends is logged, so a malformed request is an event like any other.
    parts = _REQUEST.fullmatch(request)
    method, url, protocol = parts.groups() if parts else (None, request, None)
    stamp = f"{year}-{_MONTHS[month]}-{day}T{time}{zone[:3]}:{zone[3:]}"
    code = None if status == "-" else int(status)
    sent = 0 if size == "-" else int(size)
    values = (stamp, host, ip, user, method, url, protocol, code, sent, referrer, agent, extra)
    return {name: value for name, value in zip(_FIELDS, values, strict=True) if value is not None}
