"""Payloads to columns of JSON values, decoding only the fields that are wanted."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from ssad_stream.features.limits import MAX_ITEMS
from ssad_stream.features.paths import LENGTH, Path, Step
from ssad_stream.features.payloads import parse, parse_plain
from ssad_stream.features.values import Column
from ssad_stream.records import Refusal

# msgspec does not allow these in the name of a struct's field.
_AWKWARD = re.compile(r'["\\\x00-\x1f]')


class ColumnReader:
    """Decodes each payload to nested structs in one call, then transposes them without a loop over their fields."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._root = _Node((), list(paths), typed=True)
        self._decode = msgspec.json.Decoder(self._root.struct or dict[str, Any]).decode

    def read(self, payloads: Sequence[bytes | None]) -> tuple[NDArray[np.intp], dict[Path, Column], dict[int, Refusal]]:
        """Return the indices of the readable payloads, their values by path, and why the others are refused."""
        decode = self._decode
        if (events := parse_plain(payloads, decode)) is not None:
            return np.arange(len(events)), dict(self._root.columns(events)), {}
        rows, events, refused = [], [], {}
        for index, payload in enumerate(payloads):
            if payload is None:
                continue
            parsed = parse(payload, decode)
            if type(parsed) is Refusal:
                refused[index] = parsed
            else:
                rows.append(index)
                events.append(parsed[0])
        return np.array(rows, np.intp), dict(self._root.columns(events)), refused


def descend(values: Column, step: Step) -> Column:
    """Take one step into each of some plain JSON values. Where there is nothing, the result is None."""
    if isinstance(step, str):
        return [value.get(step) if type(value) is dict else None for value in values]
    if step == LENGTH:
        lengths = [len(value) if type(value) is list else None for value in values]
        return [MAX_ITEMS if length and length > MAX_ITEMS else length for length in lengths]
    return [value[step] if type(value) is list and step < len(value) else None for value in values]


class _Node:
    """A place in the event. It has a struct if it is an object of which only some members are wanted."""

    def __init__(self, path: Path, wanted: list[Path], typed: bool) -> None:
        self.path = path
        below: dict[Step, list[Path]] = {}
        for leaf in wanted:
            if leaf != path:
                below.setdefault(leaf[len(path)], []).append(leaf)
        keys = [step for step in below if isinstance(step, str) and not _AWKWARD.search(step)]
        typed = typed and path not in wanted and 0 < len(keys) == len(below)
        self.children = [_Node((*path, step), leaves, typed) for step, leaves in below.items()]
        self.struct = self._define(keys) if typed else None

    def _define(self, keys: list[str]) -> Any:
        names = [f"field{index}" for index in range(len(keys))]
        # Every type is allowed everywhere, so that an event of another shape is read and not refused.
        types = [child.struct | list | str | float | bool | None if child.struct else Any for child in self.children]
        # NaN for an absent field lets a column of numbers be packed as it is.
        fields = [(name, kind, math.nan) for name, kind in zip(names, types, strict=True)]
        return msgspec.defstruct("Event", fields, rename=dict(zip(names, keys, strict=True)), gc=False)

    def columns(self, values: Column) -> Iterator[tuple[Path, Column]]:
        yield self.path, values
        for child, column in zip(self.children, self._members(values), strict=True):
            if child.children:
                yield from child.columns(column)
            else:
                yield child.path, column

    def _members(self, values: Column) -> Iterable[Column]:
        if self.struct and values:
            struct, absent = self.struct, astuple(self.struct())
            return zip(*[astuple(value) if type(value) is struct else absent for value in values], strict=True)
        steps = [child.path[-1] for child in self.children]
        items = _items(values, max((step + 1 for step in steps if isinstance(step, int)), default=0))
        return (items[step] if isinstance(step, int) and step != LENGTH else descend(values, step) for step in steps)


def _items(values: Column, count: int) -> Sequence[Column]:
    """The first `count` items of each array, by position."""
    if not (values and count):
        return [()] * count
    absent = [math.nan] * count
    arrays = [(value if len(value) >= count else value + absent) if type(value) is list else absent for value in values]
    return list(islice(zip(*arrays, strict=False), count))
