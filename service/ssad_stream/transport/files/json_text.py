"""JSON Lines, JSON arrays and indented objects, cut into records without decoding them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ssad_stream.features.limits import MAX_RECORD_BYTES
from ssad_stream.features.outline import outline
from ssad_stream.features.payloads import load
from ssad_stream.transport.files.blocks import Block, Unreadable, split_lines

ARRAY = re.compile(rb"\s*\[\s*(?:\{|\]\s*$)")
_INDENTED = re.compile(rb'\s*\{\s*[\r\n]\s+"')

_COMMA, _OPEN_ARRAY, _CLOSE_ARRAY, _CLOSE_OBJECT = b",[]}"
# An only record with an array of this many objects is an export or the answer of an API, and not an event.
_FEWEST_WRAPPED = 10
_UNWRAP = "the events are wrapped in an object; unwrap them with `jq -c '.KEY[]'`"


def read_json(head: bytes, chunks: Iterable[bytes]) -> Iterator[Block]:
    in_array = bool(ARRAY.match(head))
    first: list[bytes] = []
    for block in _read_values(chunks, in_array) if in_array or _INDENTED.match(head) else _read_lines(chunks):
        first += block.values[: 2 - len(first)]
        yield block
    if len(first) == 1 and any(map(_are_events, (load(first[0]) or {}).values())):
        raise Unreadable(_UNWRAP)


def _are_events(value: object) -> bool:
    return isinstance(value, list) and len(value) >= _FEWEST_WRAPPED and all(type(item) is dict for item in value)


def _read_lines(chunks: Iterable[bytes]) -> Iterator[Block]:
    for lines in split_lines(chunks):
        # Lines that were copied out of an array end in a comma.
        yield Block([line.removesuffix(b",") for line in lines if line and not line.isspace()])


def _read_values(chunks: Iterable[bytes], in_array: bool) -> Iterator[Block]:
    """Unlike a parser, this carries on after an item that is invalid, as long as its brackets and quotes match."""
    rest, depth, count = b"", 0, 0
    for chunk in chunks:
        values, rest, depth = _cut(rest + chunk, depth, int(in_array))
        count += len(values)
        yield Block(values)
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(
                f"record {count + 1} does not end within {MAX_RECORD_BYTES // 2**20} MiB: a quote or bracket is "
                f"unmatched, or {_UNWRAP}"
            )
    if rest.strip():
        yield Block([rest.strip()])
    if depth > 0:
        raise Unreadable(f"the JSON array is not closed after record {count}: the file is cut short")


def _cut(text: bytes, depth: int, level: int) -> tuple[list[bytes], bytes, int]:
    """Return the complete values at nesting `level`, the text after them, and the depth at which that starts."""
    places, marks, depths = outline(text)
    after = depths + depth
    # The brackets of the array itself belong to no value.
    own = (((marks == _OPEN_ARRAY) & (after == 1)) | ((marks == _CLOSE_ARRAY) & (after == 0))) & (level == 1)
    ends_object = (marks == _CLOSE_OBJECT) & (after == level)
    cuts = np.flatnonzero(own | ends_object | ((marks == _COMMA) & (after == level)))
    values, start = [], 0
    for place, keeps_mark in zip(places[cuts].tolist(), ends_object[cuts].tolist(), strict=True):
        if value := text[start : place + keeps_mark].strip():
            values.append(value)
        start = place + 1
    return values, text[start:], int(after[cuts[-1]]) if len(cuts) else depth
