import zlib

import numpy as np
import pytest

from ssad_stream.detector import Detector
from ssad_stream.detector.storage import FORMAT, HEADER, MAGIC
from ssad_stream.errors import DamagedModel
from tests.behaviour.streams import cyclic
from tests.detector.fits import fitted, score, searches

EVENTS = [event | search for event, search in zip(cyclic(1500)[0], searches(1500), strict=True)]


@pytest.fixture(scope="module")
def detector():
    return fitted(EVENTS, EVENTS[:3], [event | {"memory": None} for event in EVENTS[3:6]]).with_threshold(0.9)


def test_a_model_is_the_same_after_a_round_trip(detector):
    assert detector.encoding.seasonal and detector.encoding.texts and detector.encoding.categories
    loaded, rows = Detector.from_bytes(detector.to_bytes()), np.arange(50)
    before, after = score(detector, EVENTS), score(loaded, EVENTS)
    assert np.array_equal(before.scores, after.scores)
    assert detector.reasons(before, rows) == loaded.reasons(after, rows)
    assert loaded.threshold == 0.9
    assert loaded.to_bytes() == detector.to_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:10], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\0", "checksum"),
        (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "checksum"),
        (lambda data: data[:4] + b"\x63\0" + data[6:], "unknown format version 99"),
        (lambda data: b"\x80\x04" + data, "not an SSAD model"),
        (lambda data: HEADER.pack(MAGIC, FORMAT, 1, zlib.crc32(b"\x80")) + b"\x80", "content"),
    ],
)
def test_a_damaged_model_is_refused_with_its_cause(detector, damage, cause):
    with pytest.raises(DamagedModel, match=cause):
        Detector.from_bytes(damage(detector.to_bytes()))
