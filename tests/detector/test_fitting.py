import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from ssad_stream.detector import fit, fit_table
from ssad_stream.detector.fitting import MOST_LABELS, chosen_labels
from ssad_stream.errors import Unfit
from ssad_stream.records import Event, Label, Snapshot
from ssad_stream.settings.detection import DetectionSettings
from tests.behaviour.streams import requests
from tests.detector.fits import fitted, payloads, score, searches, snapshot

WINDOW = [request | search for request, search in zip(requests(600), searches(600), strict=True)]
NEW = [request | search for request, search in zip(requests(200, 1), searches(200, 1), strict=True)]
ODD = [event | {"cpu": event["cpu"] + 20} for event in NEW[:10]]


@pytest.fixture(scope="module")
def detector():
    return fitted(WINDOW, NEW[10:20], ODD)


def test_a_fit_depends_on_no_id_label_time_or_ignored_field(detector):
    def disguised(truth):
        taken = snapshot(*([event | {"truth": truth} for event in part] for part in (WINDOW, NEW[10:20], ODD)))
        labels = [replace(one, event=replace(one.event, id=one.event.id[::-1] + truth), time=5) for one in taken.labels]
        window = [replace(event, id=event.id[::-1] + truth) for event in taken.window]
        return fit(Snapshot(window, labels), DetectionSettings(ignore=("truth",)), detector)

    assert disguised("0").to_bytes() == disguised("anomaly").to_bytes()


def test_an_event_scores_the_same_alone_and_among_outliers(detector):
    outliers = [event | {"cpu": 1e9, "url": "%27" * 900} for event in NEW]
    among = score(detector, outliers + NEW[:5] + outliers).scores[200:205]
    assert among == pytest.approx([score(detector, [event]).scores[0] for event in NEW[:5]], abs=1e-5)


def test_the_flag_is_the_score_passing_the_threshold_which_moves_no_score(detector):
    before, after = score(detector, NEW + ODD), score(detector.with_threshold(0.2), NEW + ODD)
    assert np.array_equal(before.scores, after.scores)
    assert np.array_equal(before.flagged, before.scores > 1)
    assert np.array_equal(after.flagged, after.scores > 0.2)
    assert 0 < before.flagged.sum() < after.flagged.sum()


def test_scores_keep_their_order_far_beyond_the_window(detector):
    for sign in (1, -1):
        scored = score(detector, [NEW[0] | {"memory": sign * 10.0**power} for power in range(4, 19)])
        assert scored.flagged.all()
        assert (np.diff(scored.scores) > 0).all()


def test_no_events_give_no_scores_and_no_reasons(detector):
    for nothing in ([], [None, b"not json"]):
        scored = detector.score(nothing, [0.0] * len(nothing))
        assert scored.scores.shape == scored.times.shape == (0,)
        assert detector.reasons(scored, np.flatnonzero(scored.flagged)) == []


def test_the_transports_times_stand_in_for_a_missing_clock():
    timed = [event | {"time": 1.7e9 + row} for row, event in enumerate(requests(300))]
    scored = fitted(timed).score([None, *payloads([timed[0], NEW[0]])], [1.0, 2.0, 3.0])
    assert scored.times.tolist() == [1.7e9, 3.0]


def test_a_table_fits_as_its_events_do():
    detector = fitted(WINDOW)
    table = detector.schema.read(payloads(WINDOW))
    assert fit_table(detector.schema, table).to_bytes() == detector.to_bytes()


@pytest.mark.parametrize("count", [1, 2, 3, 5, 30])
@pytest.mark.parametrize("labels", [0, 1])
def test_a_tiny_window_gives_finite_scores(count, labels):
    detector = fitted(WINDOW[:count], NEW[:labels], ODD[:labels])
    assert np.isfinite(score(detector, NEW).scores).all()


def test_a_window_with_nothing_ordinary_is_unfit():
    window = snapshot(WINDOW).window
    for taken in (Snapshot([], []), Snapshot(window, [Label(event, "anomaly", "test", 0) for event in window])):
        with pytest.raises(Unfit):
            fit(taken, DetectionSettings(), None)


def test_a_window_that_is_all_labelled_fits():
    window = snapshot(WINDOW + ODD).window
    labels = [Label(event, "normal" if event.offset < len(WINDOW) else "anomaly", "test", 0) for event in window]
    detector = fit(Snapshot(window, labels), DetectionSettings(), None)
    assert score(detector, ODD).flagged.all()
    assert score(detector, NEW).flagged.mean() < 0.05


def test_of_many_labels_the_few_of_a_reviewer_and_the_newest_of_a_feed_are_used():
    sources = ["reviewer"] * 30 + ["feed"] * 20_000
    labels = [Label(Event(str(row), b"{}"), "anomaly", source, 0) for row, source in enumerate(sources)]
    chosen = {int(label.event.id) for label in chosen_labels(labels)}
    assert len(chosen) == MOST_LABELS
    assert chosen >= {*range(31), *range(len(labels) - 100, len(labels))}


def test_a_scorer_does_not_load_scipy(detector, tmp_path):
    (tmp_path / "model").write_bytes(detector.to_bytes())
    script = f"""
import sys, numpy
from ssad_stream.detector import Detector
detector = Detector.from_bytes(open(sys.argv[1], "rb").read())
detector.reasons(detector.score({payloads(ODD)!r}), numpy.arange(3))
sys.exit("scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "model"]).returncode == 0
