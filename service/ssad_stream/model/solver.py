"""The convex form of SSAD (Görnitz, Kloft, Rieck and Brefeld, JAIR 46, 2013), on explicit features φ.

    minimise over c, ρ, γ ≥ 0:   ½|c|² − ρ − κγ + Σ_unlabelled η_i l(c·φ_i − ρ) + Σ_labelled η_j l(y_j (c·φ_j − ρ) − γ)

y is +1 for normal and −1 for anomaly. l is the hinge max(−t, 0), made quadratic within ε of its corner so
that a gradient method applies. With no labels this is SVDD, or equally the one-class SVM.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ssad_stream.model.arrays import ANOMALY, NORMAL, UNLABELLED, Floats, Signs

# At its limit, κ would leave no weight on the unlabelled events, and beyond it there is no minimum.
KAPPA_SHARE = 0.5


@dataclass(frozen=True)
class Problem:
    signs: Signs  # y, or 0 for no label
    costs: Floats  # η of each event
    kappa: float  # the worth of a margin between the labelled classes
    epsilon: float

    @classmethod
    def of(
        cls, signs: Signs, nu: float = 0.05, kappa: float = 1.0, eta_l: float | Floats = 1.0, epsilon: float = 1e-3
    ) -> "Problem":
        """The paper's settings, with η_u = 1/(νn). κ is lowered where the labels are too few to carry it."""
        unlabelled = signs == UNLABELLED
        costs = np.where(unlabelled, 1 / (nu * max(unlabelled.sum(), 1)), eta_l)
        return cls(signs, costs, min(kappa, KAPPA_SHARE * kappa_limit(signs, costs)), epsilon)


class Solution(NamedTuple):
    centre: Floats  # c
    offset: float  # ρ: an event is outside the sphere when c·φ < ρ
    margin: float  # γ
    objective: float


def kappa_limit(signs: Signs, costs: Floats) -> float:
    """The most weight that the dual's constraints let the labelled events hold."""
    unlabelled, normal, anomalous = (float(costs[signs == sign].sum()) for sign in (UNLABELLED, NORMAL, ANOMALY))
    if unlabelled + normal < 1 - 1e-9:
        raise ValueError("the costs of the unlabelled and normal events must add up to 1 or more")
    against = max(0.0, min(anomalous, unlabelled + normal - 1))
    return against + min(normal, 1 + against)


class Objective:
    """The value and gradient at the point [c, ρ − c·mean(φ), γ].

    Measuring ρ from the mean removes the direction that all features share, which would slow the descent.
    """

    def __init__(self, features: Any, problem: Problem) -> None:
        self._features, self._problem = features, problem
        self.mean = np.asarray(features.mean(axis=0), np.float64).ravel()
        self._y = np.where(problem.signs == ANOMALY, -1.0, 1.0)
        self._labelled = (problem.signs != UNLABELLED).astype(np.float64)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        φ, η, κ, ε = self._features, self._problem.costs, self._problem.kappa, self._problem.epsilon
        c, γ = point[:-2], point[-1]
        ρ = point[-2] + c @ self.mean
        t = self._y * (φ @ c.astype(φ.dtype) - ρ) - γ * self._labelled
        slope = np.clip((ε - t) / (2 * ε), 0, 1)  # −l'(t)
        α = η * slope  # the dual variables
        yα = self._y * α
        by_ρ = yα.sum() - 1
        gradient = np.empty_like(point)
        gradient[:-2] = c - yα.astype(φ.dtype) @ φ + by_ρ * self.mean
        gradient[-2:] = by_ρ, α @ self._labelled - κ
        return float(c @ c / 2 - ρ - κ * γ + α @ (ε * (1 - slope) - t)), gradient


def solve(features: Any, problem: Problem, tolerance: float = 1e-6, steps: int = 200) -> Solution:
    """`features` is an (n, m) array, dense or scipy-sparse. Products are taken in its precision."""
    from scipy.optimize import Bounds, minimize  # a scorer never loads scipy

    objective = Objective(features, problem)
    start = np.append(objective.mean, [0.0, 0.0])
    least = np.append(np.full(len(start) - 1, -np.inf), 0.0)
    options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": tolerance, "gtol": 0}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=Bounds(least, np.inf), options=options)
    centre = found.x[:-2]
    return Solution(centre, float(found.x[-2] + centre @ objective.mean), float(found.x[-1]), float(found.fun))
