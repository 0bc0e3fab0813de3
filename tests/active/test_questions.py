from typing import get_args

import numpy as np
import pytest

from ssad_stream.active import ask
from ssad_stream.active.pool import Pool
from ssad_stream.active.strategies import choose
from ssad_stream.detector import fit
from ssad_stream.records import Label, Snapshot
from ssad_stream.settings.detection import DetectionSettings, Strategy
from tests.behaviour.streams import requests
from tests.detector.fits import kept, snapshot

STRATEGIES = get_args(Strategy)


def asked(taken, candidates=(), count=10, **settings):
    chosen = DetectionSettings(**settings)
    return ask(fit(taken, chosen, None), taken, candidates, count, chosen)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_questions_are_distinct_unlabelled_explained_and_repeatable(strategy):
    window = kept(requests(400))
    labels = [Label(event, "normal", "test", 0) for event in window[:300]]
    candidates = kept(requests(5, 1, cpu=9), "candidate") + window[250:350]
    questions = asked(Snapshot(window, labels), candidates, 200, strategy=strategy)
    assert sorted(one.event.id for one in questions) == sorted(event.id for event in window[300:] + candidates[:5])
    assert all(one.reasons for one in questions)
    assert questions == asked(Snapshot(window, labels), candidates, 200, strategy=strategy)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("left", [0, 1])
def test_a_window_that_is_all_but_labelled(strategy, left):
    window = kept(requests(50))
    labels = [Label(event, "normal", "test", 0) for event in window[left:]]
    assert len(asked(Snapshot(window, labels), strategy=strategy)) == left


def test_each_new_cluster_is_asked_about_before_any_is_asked_about_twice():
    shifts = [{"cpu": 12}, {"memory": -12}, {"latency": 9}]
    clusters = [event for seed, shift in enumerate(shifts) for event in requests(30, seed + 1, **shift)]
    questions = asked(snapshot(requests(2000)), kept(clusters, "candidate"), 3)
    assert {one.reasons[0].field for one in questions} == {"cpu", "memory", "latency"}
    assert {one.why for one in questions} == {"unexplored"}


def test_no_question_is_spent_on_a_copy_of_another_or_of_a_label():
    one, other = requests(2, 1, cpu=12)
    copies = kept([one] * 100 + [other] * 100, "candidate")
    questions = asked(snapshot(requests(1000), anomalies=[other]), copies, 50)
    assert [question.event.payload for question in questions if question.event in copies] == [copies[0].payload]


def test_the_default_asks_both_kinds_of_question():
    taken = snapshot(requests(2000) + requests(40, 1, cpu=3.5), requests(10, 2), requests(10, 3, cpu=4))
    questions = asked(taken, kept(requests(20, 4, memory=15), "candidate"), 20)
    borderline = [one.score for one in questions if one.why == "borderline"]
    assert borderline == pytest.approx([1] * len(borderline), abs=0.25) and len(borderline) >= 3
    assert any(one.why == "unexplored" and one.reasons[0].field == "memory" for one in questions[:3])


@pytest.mark.parametrize("delta", [0, 0.3, 1])
def test_the_combined_strategy_minimises_the_papers_criterion(delta):
    rng = np.random.default_rng(0)
    vectors, margins = rng.normal(size=(80, 2)).astype(np.float32), rng.normal(size=60)
    signs = rng.choice([1, -1], 20).astype(np.int8)
    labels = np.append(np.zeros(60), signs)
    nearest = np.linalg.norm(vectors[:60, None] - vectors, axis=2).argsort(axis=1)[:, 1:6]
    criterion = delta * np.abs(margins) / np.abs(margins).max() + (1 - delta) * (labels[nearest] + 1).sum(axis=1) / 10

    pool = Pool(vectors[:60], margins, vectors[60:], signs)
    rows, whys = choose(pool, 5, DetectionSettings(strategy="combined", delta=delta, neighbours=5))
    assert criterion[rows[0]] == pytest.approx(criterion.min())
    if delta in (0, 1):
        alone = choose(pool, 5, DetectionSettings(strategy="margin" if delta else "cluster", neighbours=5))
        assert (alone.rows.tolist(), alone.whys) == (rows.tolist(), whys)
        assert set(whys) == {"borderline" if delta else "unexplored"}
