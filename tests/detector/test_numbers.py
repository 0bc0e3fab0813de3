"""Numbers as they really come."""

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssad_stream import SSAD
from ssad_stream.detector import fit
from ssad_stream.records import Label, Snapshot
from ssad_stream.settings.detection import DetectionSettings
from tests.behaviour.streams import requests
from tests.detector.fits import first_reasons, fitted, kept, score

WINDOW, NEW = requests(1000), requests(300, 1)


def changed(events, **changes):
    return [event | {name: change(event.get(name)) for name, change in changes.items()} for event in events]


@pytest.mark.parametrize("others", [WINDOW, [{}] * 1000])
def test_a_field_that_is_always_7_then_8_then_7000(others):
    detector = fitted([event | {"x": 7} for event in others])
    scored = score(detector, [others[0] | {"x": x} for x in (7, 8, 7000)])
    assert scored.flagged.tolist() == [False, True, True]
    assert scored.scores[1] < scored.scores[2] < np.inf


@pytest.mark.parametrize("change", [{"x": 1.5001}, {"x": 0}, {"state": "off"}, {"ok": False}, {"state": None}])
def test_after_one_repeated_event_a_different_one_is_flagged(change):
    event = {"x": 1.5, "state": "on", "ok": True}
    detector = fitted([event] * 200)
    assert score(detector, [event, event | change]).flagged.tolist() == [False, True]
    assert first_reasons(detector, [event | change])[0].field in change


@pytest.mark.parametrize("convert", [lambda x: x * 1000, lambda x: x * 1e-30, lambda x: x + 1.7e12, lambda x: -x])
@pytest.mark.parametrize("labels", [0, 5])
def test_the_unit_and_offset_of_a_field_change_no_score(convert, labels):
    parts = WINDOW, NEW[:labels], requests(labels, 2, cpu=5), NEW + requests(20, 3, cpu=30)
    converted = [changed(part, cpu=convert) for part in parts]
    before, after = (score(fitted(*learned), new) for *learned, new in (parts, converted))
    assert after.scores == pytest.approx(before.scores, abs=0.01)
    assert after.flagged[-20:].all()


def test_a_small_spread_of_large_values_is_kept_in_scores_and_in_words():
    detector = fitted(changed(WINDOW, cpu=lambda cpu: 1.7e12 + cpu - 40))
    (reason,) = first_reasons(detector, [NEW[0] | {"cpu": 1.7e12 + offset} for offset in (0, 5, 60)])
    assert (reason.field, reason.value) == ("cpu", 1_700_000_000_060)
    assert [float(end) - 1.7e12 for end in reason.usual.split(" to ")] == pytest.approx([-12, 12], abs=2)


@pytest.mark.parametrize("every", [1000, 100, 40])
def test_1e308_in_the_window_is_flagged_and_changes_nothing_else(every):
    poisoned = [
        event if row % every else event | {"cpu": (-1) ** (row // every) * 1e308} for row, event in enumerate(WINDOW)
    ]
    detector = fitted(poisoned)
    assert np.corrcoef(score(detector, NEW).scores, score(fitted(WINDOW), NEW).scores)[0, 1] > 0.98
    assert score(detector, [NEW[0] | {"cpu": cpu} for cpu in (1e308, -1e308, 100)]).flagged.all()


def test_a_value_that_is_often_missing_is_no_alert_when_it_is():
    gappy = [event | {"cpu": None} if row % 3 == 0 else event for row, event in enumerate(WINDOW)]
    detector = fitted(gappy)
    assert not score(detector, changed(NEW, cpu=lambda _: None)).flagged.any()
    assert score(detector, [NEW[0] | {"cpu": 100}]).flagged.all()


def test_being_missing_can_be_learned_as_an_anomaly():
    without = changed(NEW, cpu=lambda _: None)
    window = kept(WINDOW + without[:10])
    labels = [Label(event, "anomaly", "test", 0) for event in window[-10:]]
    detector = fit(Snapshot(window, labels), DetectionSettings(), None)
    reasons = first_reasons(detector, without[10:])
    assert len(reasons) > 0.9 * len(without[10:])
    assert np.mean([(one.field, one.kind, one.value) == ("cpu", "missing", None) for one in reasons]) > 0.8
    assert score(detector, NEW).flagged.mean() < 0.02


def test_labels_still_count_after_a_field_arrives_and_another_leaves():
    def later(events):
        return [
            {name: event[name] for name in event if name != "size"}
            | {"disk": event["size"] % 7, "rack": "ab"[int(event["size"]) % 2]}
            for event in events
        ]

    anomalies = requests(10, 2, memory=-4)
    first = fitted(WINDOW, anomalies=anomalies)
    assert np.isfinite(score(first, later(NEW)).scores).all()
    second = fitted(later(WINDOW), anomalies=anomalies, previous=first)
    assert "disk" in second.schema.numbers and "size" not in second.schema.numbers
    assert score(second, later(requests(100, 3, memory=-4))).flagged.mean() > 0.8
    assert score(second, later(NEW)).flagged.mean() < 0.03


NUMBERS = st.one_of(
    st.none(), st.sampled_from([0, 1, 1e308, -1e308, 5e-324]), st.floats(allow_nan=False, allow_infinity=False)
)
ROWS = st.lists(st.fixed_dictionaries({"a": NUMBERS, "b": NUMBERS}), max_size=40)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(ROWS, ROWS, ROWS)
def test_any_numbers_give_finite_scores_and_reasons_that_json_can_hold(window, normals, anomalies):
    events = [{"a": 0, "b": 0}, *window]
    detector = fitted(events, normals[:3], anomalies[:3], field={"a": "number", "b": "number"})
    scored = score(detector, events + normals + anomalies)
    assert np.isfinite(scored.scores).all()
    reasons = msgspec.json.decode(msgspec.json.encode(detector.reasons(scored, np.arange(len(scored.scores)))))
    assert all(0 < one[0]["share"] <= 1 for one in reasons)


def test_a_constant_may_blip_like_its_neighbours_but_not_run_wild():
    def event(base, row):
        return base | {f"errors{field}": int(row == 100 * field) for field in range(1, 4)} | {"lost": 0}

    blipping = fitted([event(base, row) for row, base in enumerate(WINDOW)])
    quiet = fitted([event(base, 0) for base in WINDOW])
    changes = [event(NEW[0], 0) | {"lost": lost} for lost in (0, 1, 1e9)]
    assert score(blipping, changes).flagged.tolist() == [False, False, True]
    assert score(quiet, changes).flagged.tolist() == [False, True, True]


@pytest.mark.parametrize("count", [50, 100, 500, 1000])
def test_a_bell_shaped_field_is_not_taken_for_a_long_tailed_one(count):
    model = SSAD().fit(np.random.default_rng(0).normal(100, 10, (count, 10)))
    assert model.flag(100 + 150 * np.eye(10)).all()
