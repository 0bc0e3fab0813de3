"""Payloads to columns, decoding only the fields that are wanted."""

import math
import re
import struct
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from ssad_stream.features.limits import MAX_ITEMS
from ssad_stream.features.paths import LENGTH, Path, Step
from ssad_stream.features.payloads import parse_all
from ssad_stream.features.values import Column, as_numbers
from ssad_stream.records import Refusal

# msgspec does not allow these in the name of a struct's field.
_AWKWARD = re.compile(r'["\\\x00-\x1f]')
# Every type is allowed everywhere, so that an event of another shape is read and not refused.
_NO_OBJECT = float | str | bool | list | None


class Columns(NamedTuple):
    rows: NDArray[np.intp]  # the indices of the readable payloads
    values: dict[Path, Column]
    numbers: NDArray[np.float64]  # (rows, numbers) finite, or NaN
    refused: dict[int, Refusal]  # why the others are not


class ColumnReader:
    """Decodes each payload to nested structs in one call, then transposes them without a loop over their fields."""

    def __init__(self, values: Collection[Path], numbers: Sequence[Path] = (), order: Iterable[Path] = ()) -> None:
        """Read some fields as they are, and some as numbers. It is faster if told their `order` in the events."""
        wanted = dict.fromkeys([*values, *numbers])
        paths = list(dict.fromkeys([*filter(wanted.__contains__, order), *wanted]))
        self._root = _Node((), paths, set(numbers).difference(values), typed=True)
        self._decode = msgspec.json.Decoder(self._root.struct or dict[str, Any]).decode
        packed = {path: place for place, path in enumerate(self._root.packed_paths()) if path}
        self._unpacked = [path for path in numbers if path not in packed]
        places = packed | {path: place for place, path in enumerate(self._unpacked, -len(self._unpacked))}
        self._places = np.array([places[path] for path in numbers], np.intp)

    def read(self, payloads: Sequence[bytes | None]) -> Columns:
        """Every payload becomes a row or a refusal, except None, which is a tombstone."""
        skipped: dict[int, Refusal | None] = {}
        events, found = parse_all(payloads, self._decode, skipped), _Found()
        self._root.gather(events if self._root.struct else list(events), found)
        rows = np.arange(len(payloads))
        if skipped:
            rows = np.delete(rows, list(skipped))
        refused = {index: refusal for index, refusal in skipped.items() if refusal}
        if self._unpacked or not found.blocks:
            found.blocks.append(as_numbers([found.values[path] for path in self._unpacked], len(rows)))
        numbers = np.hstack(found.blocks) if len(found.blocks) > 1 else found.blocks[0]
        return Columns(rows, found.values, numbers.take(self._places, axis=1, mode="wrap"), refused)


def descend(values: Column, step: Step) -> Column:
    """Take one step into each of some plain JSON values. Where there is nothing, the result is None."""
    if isinstance(step, str):
        return [value.get(step) if type(value) is dict else None for value in values]
    if step == LENGTH:
        lengths = [len(value) if type(value) is list else None for value in values]
        return [MAX_ITEMS if length and length > MAX_ITEMS else length for length in lengths]
    return [value[step] if type(value) is list and step < len(value) else None for value in values]


@dataclass
class _Found:
    values: dict[Path, Column] = field(default_factory=dict)
    blocks: list[NDArray[np.float64]] = field(default_factory=list)  # in the order of `packed_paths`


class _Node:
    """A place in the event. It has a struct if it is an object of which only some members are wanted."""

    def __init__(self, path: Path, wanted: list[Path], numbers: set[Path], typed: bool) -> None:
        self.path = path
        below: dict[Step, list[Path]] = {}
        for leaf in wanted:
            if leaf != path:
                below.setdefault(leaf[len(path)], []).append(leaf)
        keys = [step for step in below if isinstance(step, str) and not _AWKWARD.search(step)]
        typed = typed and path not in wanted and 0 < len(keys) == len(below)
        self.is_number = path in numbers and not below
        self.children = [_Node((*path, step), leaves, numbers, typed) for step, leaves in below.items()]
        self.struct = self._define(keys) if typed else None
        self._unpacked = [child for child in self.children if not (typed and child.is_number)]
        self._rows = _RowSplitter([child.is_number for child in self.children]) if typed else None

    def _define(self, keys: list[str]) -> Any:
        names = [f"field{index}" for index in range(len(keys))]
        types = [
            (child.struct or dict) | _NO_OBJECT if child.struct or child.is_number else Any for child in self.children
        ]
        # NaN for an absent field lets a row of numbers be packed as it is.
        fields = [(name, kind, math.nan) for name, kind in zip(names, types, strict=True)]
        return msgspec.defstruct("Event", fields, rename=dict(zip(names, keys, strict=True)), gc=False)

    def packed_paths(self) -> list[Path | None]:
        """What each column of the blocks holds, if anything."""
        own = [child.path if child.is_number else None for child in self.children] if self.struct else []
        return own + [path for child in self._unpacked for path in child.packed_paths()]

    def gather(self, values: Any, found: _Found) -> None:
        columns: Iterable[Column]
        if self._rows:
            if self.path:
                absent = self.struct()
                values = [value if type(value) is self.struct else absent for value in values]
            block, columns = self._rows.split(map(astuple, values))
            found.blocks.append(block)
        else:
            found.values[self.path] = values
            steps = [child.path[-1] for child in self.children]
            items = _items(values, max((step + 1 for step in steps if isinstance(step, int)), default=0))
            columns = (items[at] if isinstance(at, int) and at != LENGTH else descend(values, at) for at in steps)
        for child, column in zip(self._unpacked, columns, strict=True):
            child.gather(column, found)


class _RowSplitter:
    """Parts rows into a block of their numbers and columns of their other values.

    Each row is packed as soon as it is decoded. Its floats are then still in the cache, and Python reuses them.
    """

    def __init__(self, are_numbers: list[bool]) -> None:
        self._numbers = [place for place, is_number in enumerate(are_numbers) if is_number]
        self._others = others = [place for place, is_number in enumerate(are_numbers) if not is_number]
        self._layout = struct.Struct("".join("d" if is_number else "?7x" for is_number in are_numbers))
        # Of one place, `itemgetter` gives no tuple.
        self._pick = (
            itemgetter(*others) if len(others) > 1 else itemgetter(slice(sum(others), sum(others) + len(others)))
        )

    def split(self, rows: Iterable[tuple[Any, ...]]) -> tuple[NDArray[np.float64], list[Column]]:
        """The block has a column for each place, of which only those of the numbers mean anything."""
        pack, pick, blank = self._layout.pack, self._pick, bytes(self._layout.size)
        packed: list[bytes] = []
        others: list[Any] = []
        odd = {}  # the rows with a null or a word for a number
        for row in rows:
            others += pick(row)
            try:
                packed.append(pack(*row))
            except struct.error:
                odd[len(packed)] = row
                packed.append(blank)
        block = np.frombuffer(bytearray().join(packed)).reshape(len(packed), len(blank) // 8)
        if odd:
            columns = list(zip(*odd.values(), strict=True))
            block[np.ix_(list(odd), self._numbers)] = as_numbers([columns[at] for at in self._numbers], len(odd))
        return block, [others[start :: len(self._others)] for start in range(len(self._others))]


def _items(values: Column, count: int) -> Sequence[Column]:
    """The first `count` items of each array, by position."""
    if not (values and count):
        return [()] * count
    absent = [math.nan] * count
    arrays = [(value if len(value) >= count else value + absent) if type(value) is list else absent for value in values]
    return list(islice(zip(*arrays, strict=False), count))
