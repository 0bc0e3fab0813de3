"""Drift, cycles and sudden shifts, through the whole engine."""

import numpy as np
import pytest

from tests.behaviour.streams import DAY, HOUR, MONDAY, WEEK, answer, cyclic, flags, questions, requests
from tests.detector.fits import searches
from tests.plant import Plant

SHIFTS = {
    "far": lambda count, seed: requests(count, seed, cpu=20),
    "near": lambda count, seed: requests(count, seed, cpu=8),
    "category": lambda count, seed: [event | {"route": "admin"} for event in requests(count, seed)],
    "text": lambda count, seed: [one | {"url": one["url"] + "&debug=<on>"} for one in searches(count, seed)],
}


def test_gradual_drift_is_absorbed():
    drift = np.linspace(0, 8, 30_000)
    flagged = flags(Plant().feed(requests(len(drift), cpu=drift, latency=drift / 2)))
    assert flagged.mean() < 0.003
    assert flagged.reshape(-1, 1000).mean(axis=1).max() < 0.015


def test_a_random_walk_is_absorbed():
    walk = np.random.default_rng(0).normal(0, 0.05, 12_000).cumsum()
    assert flags(Plant().feed(requests(len(walk), cpu=walk))).mean() < 0.005


def test_in_the_third_week_of_a_backlog_false_alerts_are_flat_and_daytime_traffic_at_night_is_flagged():
    events, times, load = cyclic(21_000)
    third, weekend = times >= MONDAY + 2 * WEEK, (times - MONDAY) % WEEK >= 5 * DAY
    hours = times % DAY / HOUR
    untimely = third & (np.arange(len(times)) % 20 == 0) & ((hours < 4) | (weekend & (abs(hours - 13) < 2)))
    noons = [event for event, level in zip(events, load, strict=True) if level > 0.95]
    for row in np.flatnonzero(untimely):
        events[row] = noons[row % len(noons)] | {"time": times[row]}

    results = Plant().feed(events)
    flagged, timely = flags(results), third & ~untimely
    assert flagged[timely].mean() <= 0.002
    for part in (weekend, ~weekend, *(hours // 6 == quarter for quarter in range(4))):
        assert flagged[timely & part].mean() <= 0.005
    assert flagged[untimely & (hours < 4)].mean() >= 0.95
    assert flagged[untimely & weekend].mean() >= 0.75  # a weekend noon is nearer to a weekday one than night is
    reason = results[np.flatnonzero(untimely & flagged)[0]].reasons[0]
    assert (reason.field, reason.kind) == ("cpu", "high") and reason.usual.endswith("at this time")


def test_a_trend_is_not_taken_for_a_cycle():
    times = MONDAY + np.linspace(0, 2 * WEEK, 3000)
    events = requests(len(times), cpu=np.linspace(0, 5, len(times)))
    plant = Plant()
    plant.feed([event | {"time": time} for event, time in zip(events, times.tolist(), strict=True)])
    assert plant.learner.history.detector.encoding.seasonal is None


def shifted(shift):
    """Return a service that has just met a shift, and its ordinary traffic."""
    ordinary = searches if shift == "text" else requests
    plant = Plant(window_size=500)
    plant.feed(ordinary(2000, 0))
    assert flags(plant.feed(SHIFTS[shift](40, 1))).mean() >= 0.9
    assert questions(plant, 1)[0].event.offset >= 2000
    return plant, ordinary


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shift_labelled_an_anomaly_stays_flagged_after_five_windows(shift):
    plant, ordinary = shifted(shift)
    answer(plant, 1, lambda offset: True)
    window = 8 * 500  # the events that a window of 500 reaches back over
    flagged = flags(plant.feed(SHIFTS[shift](5 * window, 2)))
    assert min(event.offset for event in plant.learner.window.events()) > 2040
    assert flagged.reshape(5, window).mean(axis=1).min() >= 0.98
    assert flags(plant.feed(ordinary(1000, 3))).mean() <= 0.01


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shift_labelled_normal_stops_alerting_with_the_next_model(shift):
    plant, ordinary = shifted(shift)
    answer(plant, 1, lambda offset: False)
    assert flags(plant.feed(SHIFTS[shift](200, 2))).mean() <= 0.01
    assert flags(plant.feed(ordinary(200, 3))).mean() <= 0.01


def test_a_shift_that_nobody_answers_is_learned_once_it_has_filled_the_window():
    plant, _ = shifted("far")
    flagged = flags(plant.feed(SHIFTS["far"](5000, 2)))
    assert flagged[:1500].all()
    assert flagged[-1000:].mean() <= 0.005
