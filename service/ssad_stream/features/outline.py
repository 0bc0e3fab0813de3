"""The structure of JSON text, found without decoding it, so that the text need not be valid or complete."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_IS_MARK = bytes(byte in b'"[]{},:' for byte in range(256))
_DEPTH_CHANGE = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)


class Outline(NamedTuple):
    """One entry for each bracket, comma and colon outside the strings."""

    places: NDArray[np.intp]
    marks: NDArray[np.uint8]
    depths: NDArray[np.int32]  # just after the mark


def outline(text: bytes) -> Outline:
    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    places = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_MARK), dtype=np.bool_))
    marks = np.frombuffer(unescaped, dtype=np.uint8)[places]
    quotes = marks == ord('"')
    outside = ~(np.logical_xor.accumulate(quotes) | quotes)
    return Outline(places[outside], marks[outside], _DEPTH_CHANGE[marks[outside]].cumsum(dtype=np.int32))
