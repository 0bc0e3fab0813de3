import doctest
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssad_stream import SSAD, estimator
from tests.plant import readings

X = np.random.default_rng(0).normal(size=(500, 12))


def test_the_documented_examples_work(tmp_path, monkeypatch):
    example = re.search(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/python.md").read_text(), re.S)[1]
    monkeypatch.chdir(tmp_path)
    exec(example, names := {})
    assert names["flagged"][:40].sum() >= 30 and names["flagged"][40:].sum() <= 15
    assert doctest.testmod(estimator) == (0, 3)


def test_a_reason_names_the_column_and_a_saved_model_scores_alike(tmp_path):
    model, odd = SSAD().fit(X), X[:1].copy()
    odd[0, 10], odd[0, 3] = 50, np.nan
    assert model.reasons(odd)[0][0].field == "x10"
    model.save(tmp_path / "model")
    assert np.array_equal(SSAD.load(tmp_path / "model").score(X), model.score(X))


def test_dicts_and_a_frame_give_the_same_model():
    records, labels = readings(400), [None] * 399 + ["normal"]
    frame = pd.DataFrame(records).assign(label=labels)
    from_frame = SSAD(ignore=["label"]).fit(frame, frame["label"])
    assert from_frame.score(frame) == pytest.approx(SSAD().fit(records, labels).score(records), abs=1e-3)
    assert 399 not in [one.row for one in from_frame.suggest(frame, frame["label"], count=400)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: SSAD().score(X), "fit or load"),
        (lambda: SSAD().fit(X, ["normal"]), "1 labels for 500 rows"),
        (lambda: SSAD().fit(X, {3: 1}), "row 3 is 1"),
        (lambda: SSAD().fit(X).score(X[:, :5]), "5 columns"),
        (lambda: SSAD().fit(X).score(readings(1)), "scores arrays"),
        (lambda: SSAD().fit(X[0]), "one row for each event"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
