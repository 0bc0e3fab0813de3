"""Two normal clusters and a small anomalous one in the plane, tested with and without new anomalous clusters."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import matplotlib.pyplot as plt
import numpy as np
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from benchmarks.paper.curves import draw, partial_auc
from ssad_stream import SSAD
from ssad_stream.active.pool import Pool
from ssad_stream.active.strategies import choose
from ssad_stream.model.solver import Problem
from ssad_stream.model.sphere import fit_sphere
from ssad_stream.settings.detection import DetectionSettings

SHARES = (0.02, 0.05, 0.1, 0.2, 0.4)
NORMAL_CENTRES, KNOWN, NEW = [(-1.5, 0), (1.5, 0)], [(0, 2.2)], [(-3.6, -1.7), (2.6, -2.6)]
# Each method takes the best of these on a validation set, which has no new clusters. Scales are inverse bandwidths.
SCALES, NUS, KAPPAS = (0.35, 0.7, 1.4), (0.1, 0.5), (1, 5)
TRAINING = 500
WORDS = {1: "normal", -1: "anomaly", 0: None}

Scorer = Callable[[np.ndarray], np.ndarray]


def sample(rng: np.random.Generator, count: int, clusters: list) -> tuple[np.ndarray, np.ndarray]:
    anomalous = rng.permutation(count) < count // 20
    centres = np.where(anomalous[:, None], rng.choice(clusters, count), rng.choice(NORMAL_CENTRES, count))
    spread = np.where(anomalous[:, None], 0.35, 0.7)
    return (centres + spread * rng.standard_normal((count, 2))).astype(np.float32), anomalous


def sphere(points: np.ndarray, signs: np.ndarray, scale: float, nu: float = 0.1, kappa: float = 1) -> Scorer:
    fitted = fit_sphere(points * scale, Problem.of(signs, nu, kappa), points * scale, "rbf")
    return lambda others: fitted.outside(others * scale)


def candidates(points: np.ndarray, signs: np.ndarray) -> Iterator[tuple[str, Scorer]]:
    known = signs != 0
    for scale in SCALES:
        for nu in NUS:
            yield "SVDD", sphere(points, 0 * signs, scale, nu, 0)
            yield "SVDD with negatives", sphere(points, np.minimum(signs, 0), scale, nu, 0)
            for kappa in KAPPAS:
                yield "SSAD", sphere(points, signs, scale, nu, kappa)
        yield "supervised SVM", SVC(C=10, gamma=scale**2).fit(points[known], signs[known] < 0).decision_function
        spreading = LabelSpreading(gamma=(3 * scale) ** 2).fit(points.astype(float), np.where(known, signs < 0, -1))
        yield "label spreading", lambda others, fitted=spreading: fitted.predict_proba(others.astype(float))[:, 1]
    yield "ssad-stream's defaults", SSAD().fit(points, [WORDS[sign] for sign in signs]).score


def compare(rounds: int) -> plt.Figure:
    panels = {
        "Tested on the same distribution": defaultdict(list),
        "Tested with two new anomaly clusters": defaultdict(list),
    }
    for seed in range(rounds):
        rng = np.random.default_rng(seed)
        (points, anomalous), (held, held_anomalous) = sample(rng, TRAINING, KNOWN), sample(rng, 2000, KNOWN)
        tests = sample(rng, 4000, KNOWN), sample(rng, 4000, KNOWN + NEW)
        # One of each class comes first, or the classifiers could not be fitted.
        order = np.array(list(dict.fromkeys([anomalous.argmax(), anomalous.argmin(), *range(TRAINING)])))
        measured = defaultdict(list)
        for share in SHARES:
            signs, labelled = np.zeros(TRAINING, np.int8), order[: round(share * TRAINING)]
            signs[labelled] = np.where(anomalous[labelled], -1, 1)
            methods = defaultdict(list)
            for method, scorer in candidates(points, signs):
                methods[method].append(scorer)
            for method, scorers in methods.items():
                best = max(scorers, key=lambda scorer: partial_auc(held_anomalous, scorer(held)))
                measured[method].append([partial_auc(truth, best(others)) for others, truth in tests])
        for method, values in measured.items():
            for curves, column in zip(panels.values(), np.transpose(values), strict=True):
                curves[method].append(column)
    return draw(panels, SHARES)


def questions(count: int = 12, scale: float = 0.7) -> plt.Figure:
    """Where each strategy asks, one label at a time, and the boundary that comes of it."""
    points, anomalous = sample(np.random.default_rng(0), TRAINING, KNOWN + NEW)
    grid = np.stack(np.meshgrid(np.linspace(-5, 5, 120), np.linspace(-4, 3.5, 90)), -1).astype(np.float32)
    figure, axes = plt.subplots(1, 4, figsize=(13, 3.3), sharex=True, sharey=True)
    for axis, strategy in zip(axes, ("margin", "cluster", "combined", "auto"), strict=True):
        signs = np.zeros(TRAINING, np.int8)
        for _ in range(count):
            unknown, known = np.flatnonzero(signs == 0), signs != 0
            margins = sphere(points, signs, scale)(points[unknown])
            pool = Pool(points[unknown] * scale, margins, points[known] * scale, signs[known])
            [row] = unknown[choose(pool, 1, DetectionSettings(strategy=strategy)).rows]
            signs[row] = -1 if anomalous[row] else 1
        boundary = sphere(points, signs, scale)(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        axis.contour(grid[..., 0], grid[..., 1], boundary, [0], colors="0.2", linewidths=1)
        axis.scatter(*points.T, s=6, c=np.where(anomalous, "lightsalmon", "0.8"))
        axis.scatter(*points[signs == 1].T, s=45, c="tab:blue", label="asked: normal")
        axis.scatter(*points[signs == -1].T, s=55, c="tab:red", marker="X", label="asked: anomaly")
        axis.set(title=strategy, xticks=[], yticks=[])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure
