"""The service's settings of SSAD, chosen from the labels at hand."""

import numpy as np

from ssad_stream.model import landmarks
from ssad_stream.model.arrays import ANOMALY, NORMAL, UNLABELLED, Signs, Vectors
from ssad_stream.model.solver import Problem
from ssad_stream.model.sphere import Sphere, fit_sphere

SAMPLE = 1000  # ordinary events given to the solver; four times as many rank no better
SAMPLED_LANDMARKS = 100
LABELLED_LANDMARKS = 200
LANDMARK_POOL = 300  # of each verdict

# What it costs to overrule one label. It is low because some labels are wrong.
NORMAL_COST, ANOMALY_COST = 0.55, 1.0
FULL_LABELS = 80  # more labels of one verdict share the cost of this many, so that a feed cannot swamp the window
PRESUMED_COST = 20.0  # of overruling the whole sample
KAPPA = 15.0


def train(ordinary: Vectors, normals: Vectors, anomalies: Vectors) -> Sphere:
    """Fit on unlabelled events and on those labelled either way. Each is shuffled, and only the first needs a row."""
    sample = ordinary[:SAMPLE]
    vectors = np.concatenate([sample, normals, anomalies])
    signs = np.repeat(np.array([UNLABELLED, NORMAL, ANOMALY], np.int8), [len(sample), len(normals), len(anomalies)])
    if len(anomalies):
        problem = _with_margin(signs)
    else:
        # A small sphere ranks by density. A large one would rank by nearness to the few events on its surface.
        problem = Problem.of(signs, nu=0.8, kappa=0, eta_l=NORMAL_COST, epsilon=0.03)
    labelled = np.concatenate([normals[:LANDMARK_POOL], anomalies[:LANDMARK_POOL]])
    if len(labelled) > LABELLED_LANDMARKS:
        labelled = labelled[landmarks.choose("cauchy", labelled, LABELLED_LANDMARKS)[0]]
    return fit_sphere(vectors, problem, np.concatenate([labelled, sample[:SAMPLED_LANDMARKS]]))


def _with_margin(signs: Signs) -> Problem:
    """Labels move the ranking only at a large κ, and that needs normal events on the other side of the margin.

    Those that were asked about are few and odd, so most of the sample is presumed normal too, each at a small cost.
    """
    costs = np.zeros(len(signs))
    for sign, cost in ((NORMAL, NORMAL_COST), (ANOMALY, ANOMALY_COST)):
        costs[signs == sign] = cost * FULL_LABELS / max(FULL_LABELS, int((signs == sign).sum()))
    sample = np.flatnonzero(signs == UNLABELLED)
    presumed = sample[len(sample) // 4 :]
    costs[presumed] = PRESUMED_COST / len(presumed)
    with_presumed = signs.copy()
    with_presumed[presumed] = NORMAL
    return Problem.of(with_presumed, nu=0.5, kappa=KAPPA, eta_l=costs, epsilon=0.2)
