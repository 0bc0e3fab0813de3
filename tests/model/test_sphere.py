import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssad_stream.model import landmarks, training
from ssad_stream.model.calibration import THRESHOLD, calibrate
from ssad_stream.model.kernels import gram
from ssad_stream.model.relevance import column_weights
from ssad_stream.model.training import train


def cloud(count, centre=0.0, seed=0, width=6):
    return (np.random.default_rng(seed).normal(0, 0.4, (count, width)) + centre).astype(np.float32)


@pytest.mark.parametrize(
    ("kernel", "of_squared_distance"),
    [("cauchy", lambda d: 1 / (1 + d)), ("rbf", lambda d: np.exp(-d)), ("linear", lambda d: 1 - d / 2)],
)
def test_a_kernel_is_its_formula(kernel, of_squared_distance):
    x = cloud(20).astype(float)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert gram(kernel, x, x[:7]) == pytest.approx(of_squared_distance(cdist(x, x[:7], "sqeuclidean")))


def test_landmarks_pass_over_duplicates_and_give_orthonormal_coordinates():
    x = np.tile(cloud(15), (4, 1)).astype(float)
    rows, whitening = landmarks.choose("cauchy", x)
    assert sorted(rows % 15) == list(range(15))
    features = gram("cauchy", x, x[rows]) @ whitening
    assert features @ features.T == pytest.approx(gram("cauchy", x, x))


@pytest.mark.parametrize("normals", [0, 1, 30])
@pytest.mark.parametrize("anomalies", [0, 1, 30])
def test_any_mix_of_labels_puts_unseen_anomalies_farther_out_than_ordinary_events(normals, anomalies):
    sphere = train(cloud(500), cloud(normals, seed=1), cloud(anomalies, 1.5, seed=2))
    bar = np.quantile(sphere.outside(cloud(500, seed=3)), 0.99)
    assert sphere.outside(cloud(50, 1.5, seed=4)).min() > bar
    # What a classifier would miss: a kind that no label has shown.
    assert sphere.outside(cloud(50, -3, seed=5)).min() > bar


def test_the_same_events_labelled_both_ways_spoil_nothing():
    sphere = train(cloud(500), cloud(10, seed=1), np.concatenate([cloud(10, seed=1), cloud(10, 1.5, seed=2)]))
    assert sphere.outside(cloud(50, 1.5, seed=4)).min() > np.quantile(sphere.outside(cloud(500, seed=3)), 0.95)


def test_the_landmarks_are_capped_however_many_labels_there_are():
    sphere = train(cloud(2000), cloud(3000, seed=1), cloud(3000, 1.5, seed=2))
    assert len(sphere.landmarks) <= training.SAMPLED_LANDMARKS + training.LABELLED_LANDMARKS


def test_later_rows_change_no_bit_of_a_result_and_earlier_ones_only_its_rounding():
    sphere, x = train(cloud(500), cloud(5, seed=1), cloud(5, 1.5)), cloud(300, seed=3)
    whole = sphere.outside(x)
    for cut in (0, 1, 7, 140, 299):
        assert np.array_equal(sphere.outside(x[:cut]), whole[:cut])
        assert sphere.outside(x[cut:]) == pytest.approx(whole[cut:], abs=1e-5)


def test_columns_that_set_the_anomalies_apart_count_more_but_none_is_dropped():
    anomalies = cloud(40, seed=1)
    anomalies[:, 0] += 2
    anomalies[:, 1] *= 6
    weights = column_weights(cloud(500), anomalies)
    assert weights[:2].min() > 1.3 * weights[2:].max()
    assert weights.min() > 0.2 * weights.max()


@pytest.mark.parametrize("count", [200, 1000, 20_000])
@pytest.mark.parametrize("tail", ["normal", "exponential", "uniform"])
def test_with_no_labels_under_one_in_a_thousand_pass_the_threshold(tail, count):
    draw = getattr(np.random.default_rng(0), tail)
    new = draw(size=50_000)
    shares = [np.mean(calibrate(draw(size=count), new[:0]).scores(new) > THRESHOLD) for _ in range(20)]
    assert np.mean(shares) < 0.001


def test_with_labels_the_threshold_lies_between_the_classes():
    rng = np.random.default_rng(0)
    ordinary, anomalies = rng.normal(0, 1, 5000), rng.normal(5, 1, 50)
    calibration = calibrate(ordinary, anomalies)
    assert calibration.scores(np.median(ordinary)) == 0
    assert np.mean(calibration.scores(anomalies) > THRESHOLD) > 0.95
    assert np.mean(calibration.scores(ordinary) > THRESHOLD) < 0.02
