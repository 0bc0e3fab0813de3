"""The model alone, on arrays: scoring against the forests, and fitting against the dense dual."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import cvxopt
import numpy as np
from coniferest.aadforest import AADForest
from sklearn.ensemble import IsolationForest

from benchmarks import shapes
from benchmarks.report import table
from benchmarks.timing import in_turn
from ssad_stream import SSAD
from ssad_stream.model.kernels import gram

LABELS = 100


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def dense_dual(points: np.ndarray, signs: np.ndarray, nu: float = 0.05, kappa: float = 1) -> None:
    """SSAD as the paper solves it."""
    scaled = (points - points.mean(0)) / points.std(0) / np.sqrt(points.shape[1])
    y, count = np.where(signs < 0, -1.0, 1.0), len(points)
    identity = cvxopt.spmatrix(1.0, range(count), range(count))
    bounds = cvxopt.sparse([-identity, identity, cvxopt.matrix(-np.abs(signs).astype(float)).T])
    limits = np.concatenate([np.zeros(count), np.where(signs, 1, 1 / (nu * count)), [-kappa]])
    parts = gram("rbf", scaled, scaled) * np.outer(y, y), np.zeros(count), limits, y[None], np.ones(1)
    quadratic, linear, limit, equality, one = map(cvxopt.matrix, parts)
    solved = cvxopt.solvers.qp(quadratic, linear, bounds, limit, equality, one, options={"show_progress": False})
    assert solved["status"] == "optimal"


def run(rounds: int) -> None:
    points = np.array(
        [[value for value in event.values() if not isinstance(value, str)] for event in shapes.flat(100_000, 44)]
    )
    signs = np.zeros(len(points), np.int8)
    signs[:LABELS] = np.where(np.arange(LABELS) % 4, 1, -1)
    points[signs < 0, :4] *= 2
    labels = {row: "normal" if signs[row] > 0 else "anomaly" for row in range(LABELS)}

    def fit(count: int) -> SSAD:
        return SSAD().fit(points[:count], labels)

    window = points[:5000]
    aad = AADForest(random_seed=0, n_jobs=1).fit(window).fit_known(window, window[:LABELS], signs[:LABELS].astype(int))
    scorers = {
        "ssad": fit(5000).score,
        "scikit-learn's isolation forest": IsolationForest(random_state=0).fit(window).score_samples,
        "coniferest's AAD": aad.score_samples,
    }
    cpu_seconds = partial(in_turn, clock=time.process_time)
    costs = cpu_seconds(*(partial(score, points) for score in scorers.values()), rounds=5 * rounds)
    table(
        f"Scoring 100,000 rows of 41 numbers, after {LABELS} labels",
        ("contender", "CPU µs a row", "against ssad"),
        [
            (who, f"{cost / len(points) * 1e6:.2f}", f"{cost / costs[0]:.1f}")
            for who, cost in zip(scorers, costs, strict=True)
        ],
    )

    fits = [partial(fit, count) for count in (2000, 10_000, 100_000)]
    dual, ours, small, large = cpu_seconds(partial(dense_dual, points[:2000], signs[:2000]), *fits, rounds=3 * rounds)
    small_peak, large_peak = map(peak_megabytes, fits[1:])
    rows = [
        ("2,000 rows, dense dual in cvxopt", f"{dual:.2f} s"),
        ("2,000 rows", f"{ours:.3f} s, {dual / ours:.0f} × as fast"),
        ("10,000 rows", f"{small:.3f} s, {small_peak:.0f} MB"),
        (
            "100,000 rows",
            f"{large:.3f} s ({large / small:.1f} ×), {large_peak:.0f} MB ({large_peak / small_peak:.1f} ×)",
        ),
    ]
    table("Fitting", ("fit", "CPU time and peak memory"), rows)
