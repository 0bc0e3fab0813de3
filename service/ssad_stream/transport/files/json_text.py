"""JSON Lines, JSON arrays and indented objects, cut into records without decoding them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ssad_stream.features.limits import MAX_RECORD_BYTES
from ssad_stream.transport.files.blocks import Block, Unreadable, split_lines

ARRAY = re.compile(rb"\s*\[\s*(?:\{|\]\s*$)")
_INDENTED = re.compile(rb'\s*\{\s*[\r\n]\s+"')

_QUOTE, _COMMA, _CLOSE_OBJECT = b'",}'
_IS_MARK = bytes(byte in b'"[]{},' for byte in range(256))
_DEPTH_CHANGE = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)


def read_json(head: bytes, chunks: Iterable[bytes]) -> Iterator[Block]:
    if ARRAY.match(head) or _INDENTED.match(head):
        yield from _read_values(chunks, in_array=bool(ARRAY.match(head)))
    else:
        for lines in split_lines(chunks):
            yield Block([line for line in lines if line and not line.isspace()])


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
                "unmatched, or the events are wrapped in an object (unwrap them with `jq -c '.KEY[]'`)"
            )
    if rest.strip():
        yield Block([rest.strip()])
    if depth > 0:
        raise Unreadable(f"the JSON array is not closed after record {count}: the file is cut short")


def _cut(text: bytes, depth: int, level: int) -> tuple[list[bytes], bytes, int]:
    """Return the complete values at nesting `level`, the text after them, and the depth at which that starts."""
    plain = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    places = np.flatnonzero(np.frombuffer(plain.translate(_IS_MARK), dtype=np.bool_))
    marks = np.frombuffer(plain, dtype=np.uint8)[places]
    outside = ~np.logical_xor.accumulate(marks == _QUOTE) & (marks != _QUOTE)
    places, marks = places[outside], marks[outside]
    after = depth + _DEPTH_CHANGE[marks].cumsum(dtype=np.int32)
    # The brackets of the array itself belong to no value.
    own = (np.minimum(after - _DEPTH_CHANGE[marks], after) == 0) & (level == 1) & np.isin(marks, list(b"[]"))
    ends_object = (marks == _CLOSE_OBJECT) & (after == level)
    cuts = np.flatnonzero(own | ends_object | ((marks == _COMMA) & (after == level)))
    values, start = [], 0
    for place, keeps_mark in zip(places[cuts].tolist(), ends_object[cuts].tolist(), strict=True):
        if value := text[start : place + keeps_mark].strip():
            values.append(value)
        start = place + 1
    return values, text[start:], int(after[cuts[-1]]) if len(cuts) else depth
