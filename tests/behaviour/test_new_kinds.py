"""The paper's thesis: labels of one kind of anomaly must not blind the model to kinds that it has never seen."""

import numpy as np
import pytest

from ssad_stream import SSAD


@pytest.mark.parametrize("fields", [2, 10])
@pytest.mark.parametrize("labelled", [20, 200])
def test_labels_of_one_kind_leave_an_unseen_kind_ranked_high(fields, labelled):
    rng = np.random.default_rng(0)

    def cloud(count, centre, spread=1.0):
        return centre + spread * rng.standard_normal((count, fields))

    # The new kind is far from all normal events, although no single field of it is far out of range.
    known, new = np.eye(fields)[0] * 3.5, np.full(fields, -3.2 if fields == 2 else -2.2)
    training = np.concatenate([cloud(50, known, 0.5), cloud(950, 0)])
    anomalies = labelled // 5
    labels = dict.fromkeys(range(anomalies), "anomaly") | dict.fromkeys(range(50, 50 + labelled - anomalies), "normal")
    normal, unseen = cloud(5000, 0), cloud(200, new, 0.5)

    def found(model):
        return (model.score(unseen) > np.quantile(model.score(normal), 0.99)).mean()

    assert found(SSAD().fit(training)) >= 0.9
    assert found(SSAD().fit(training, labels)) >= 0.8
