"""The service's settings of SSAD, chosen from the labels at hand."""

import numpy as np

from ssad_stream.model import landmarks
from ssad_stream.model.arrays import ANOMALY, NORMAL, UNLABELLED, Vectors
from ssad_stream.model.solver import Problem
from ssad_stream.model.sphere import Sphere, fit_sphere

SAMPLE = 1000  # ordinary events given to the solver; more change nothing that can be measured
SAMPLED_LANDMARKS = 100
LABELLED_LANDMARKS = 200
LANDMARK_POOL = 600
LABEL_COST = 0.7
PRESUMED_COST = 28.0
KAPPA = 15.0
EPS = 0.2
EPS0 = 0.03
NU0 = 0.8
KAPPA0 = 0.0
COST0 = 0.7


def train(ordinary: Vectors, normals: Vectors, anomalies: Vectors) -> Sphere:
    """Fit on unlabelled events and on those labelled either way. Each is shuffled, and only the first needs a row."""
    sample = ordinary[:SAMPLE]
    vectors = np.concatenate([sample, normals, anomalies])
    counts = [len(sample), len(normals), len(anomalies)]
    signs = np.repeat(np.array([UNLABELLED, NORMAL, ANOMALY], np.int8), counts)
    if len(anomalies):
        presumed = np.arange(len(sample) // 4, len(sample))
        signs[presumed] = NORMAL
        costs = np.full(len(signs), LABEL_COST)
        costs[presumed] = PRESUMED_COST / len(presumed)
        problem = Problem.of(signs, nu=0.5, kappa=KAPPA, eta_l=costs, epsilon=EPS)
    else:
        problem = Problem.of(signs, nu=NU0, kappa=KAPPA0, eta_l=COST0, epsilon=EPS0)
    labelled = np.concatenate([normals[: LANDMARK_POOL // 2], anomalies[: LANDMARK_POOL // 2]])
    if len(labelled) > LABELLED_LANDMARKS:
        labelled = labelled[landmarks.choose("cauchy", labelled, LABELLED_LANDMARKS)[0]]
    return fit_sphere(vectors, problem, np.concatenate([labelled, sample[:SAMPLED_LANDMARKS]]))
