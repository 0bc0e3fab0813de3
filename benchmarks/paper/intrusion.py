"""HTTP requests as binary 3-grams: regular and cloaked attacks, with random and with active labels."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import HashingVectorizer

from benchmarks.paper.curves import draw, partial_auc
from ssad_stream import SSAD
from ssad_stream.active.pool import Pool
from ssad_stream.active.strategies import choose
from ssad_stream.model.solver import Problem, solve
from ssad_stream.settings.detection import DetectionSettings

SHARES = (0, 0.01, 0.025, 0.05, 0.1)
TRAINING, TEST = (960, 40), (3000, 300)  # normal requests, attacks
SITTING = 5

trigrams = HashingVectorizer(
    analyzer="char", ngram_range=(3, 3), lowercase=False, binary=True, alternate_sign=False, n_features=1 << 15
).transform


def cloak(attack: str, ordinary: list[str], rng: np.random.Generator) -> str:
    """Pad an attack with common parameters of normal requests, so that most of its 3-grams are ordinary."""
    return "&".join([attack, *rng.choice(ordinary, len(ordinary) // 2, replace=False)])


def sittings(count: int) -> Iterator[int | None]:
    """How many labels to add next, or None when a share has been reached."""
    given = 0
    for share in SHARES:
        while given < round(share * count):
            given += SITTING
            yield SITTING
        yield None


def as_in_the_paper(
    training: list[str], anomalous: np.ndarray, test: list[str], strategy: str, nu: float = 0.05, kappa: float = 1
) -> Iterator[np.ndarray]:
    features, others = trigrams(training), trigrams(test)
    used = np.unique(features.indices)  # the centre is zero in all other columns
    features, others = features[:, used], others[:, used]
    nearness = TruncatedSVD(50, random_state=0).fit_transform(features).astype(np.float32)
    signs = np.zeros(len(training), np.int8)
    solution = solve(features, Problem.of(signs, nu, kappa), 1e-4)
    for count in sittings(len(training)):
        if count is None:
            yield -(others @ solution.centre)
            continue
        unknown, known = np.flatnonzero(signs == 0), signs != 0
        pool = Pool(
            nearness[unknown], solution.offset - features[unknown] @ solution.centre, nearness[known], signs[known]
        )
        rows = unknown[choose(pool, count, DetectionSettings(strategy=strategy)).rows]
        signs[rows] = np.where(anomalous[rows], -1, 1)
        solution = solve(features, Problem.of(signs, nu, kappa), 1e-4)


def on_defaults(training: list[str], anomalous: np.ndarray, test: list[str]) -> Iterator[np.ndarray]:
    events, others = ([{"request": request} for request in requests] for requests in (training, test))
    model, labels = SSAD().fit(events), {}
    for count in sittings(len(training)):
        if count is None:
            yield model.score(others)
            continue
        labels |= {
            one.row: "anomaly" if anomalous[one.row] else "normal" for one in model.suggest(events, labels, count)
        }
        model.fit(events, labels)


def compare(path: Path, rounds: int) -> plt.Figure:
    requests: dict[int, list[str]] = {0: [], 1: []}
    with gzip.open(path) as lines:
        for event in map(json.loads, lines):
            requests[event["label"]].append(
                f"{event['method']} {event['url']}{'?' * bool(event['body'])}{event['body']}"
            )
    parameters = Counter(part for request in requests[0] for part in request.partition("?")[2].split("&") if part)
    padding = [part for part, _ in parameters.most_common(30)]
    panels = {"Regular attacks": defaultdict(list), "Cloaked attacks": defaultdict(list)}
    for seed in range(rounds):
        rng = np.random.default_rng(seed)
        normal, attacks = ([pool[row] for row in rng.permutation(len(pool))] for pool in requests.values())
        for title, curves in panels.items():
            shown = [cloak(attack, padding, rng) for attack in attacks] if "Cloaked" in title else attacks
            order = rng.permutation(sum(TRAINING))
            training = np.array(normal[: TRAINING[0]] + shown[: TRAINING[1]], object)[order].tolist()
            test = normal[TRAINING[0] :][: TEST[0]] + shown[TRAINING[1] :][: TEST[1]]
            anomalous, truth = order >= TRAINING[0], np.arange(len(test)) >= TEST[0]
            methods = {
                "SSAD, random labels": as_in_the_paper(training, anomalous, test, "random"),
                "SSAD, combined strategy": as_in_the_paper(training, anomalous, test, "combined"),
                "the same, ν = 0.5, κ = 20": as_in_the_paper(training, anomalous, test, "combined", 0.5, 20),
                "ssad-stream's defaults": on_defaults(training, anomalous, test),
            }
            measured = {method: [partial_auc(truth, scores) for scores in run] for method, run in methods.items()}
            curves["SVDD"].append(measured["SSAD, random labels"][:1] * len(SHARES))
            for method, values in measured.items():
                curves[method].append(values)
    return draw(panels, SHARES)
