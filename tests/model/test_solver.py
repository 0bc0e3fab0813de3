"""The solver against independent oracles."""

import cvxopt
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime, linprog
from sklearn.svm import OneClassSVM

from ssad_stream.model.arrays import ANOMALY, NORMAL, UNLABELLED
from ssad_stream.model.kernels import gram
from ssad_stream.model.solver import Objective, Problem, kappa_limit, solve
from ssad_stream.model.sphere import fit_sphere

MIXES = {"none": (0, 0), "normal": (12, 0), "anomaly": (0, 6), "both": (12, 6), "contradictory": (12, 6)}
KERNELS = ["rbf", "cauchy", "linear"]


def points(mix, kernel="rbf"):
    """Two normal clusters and a small anomalous one, some of each labelled."""
    rng = np.random.default_rng(0)
    x = np.repeat([[1, 0, 1], [-1, 0, 1], [0, 2, 1]], [50, 50, 10], axis=0) + rng.normal(0, 0.4, (110, 3))
    signs = np.zeros(110, np.int8)
    normals, anomalies = MIXES[mix]
    signs[44 : 44 + normals], signs[100 : 100 + anomalies] = NORMAL, ANOMALY
    if mix == "contradictory":
        x[100:103] = x[44:47]
    return (x / np.linalg.norm(x, axis=1, keepdims=True) if kernel == "linear" else x), signs


def exact_features(kernel, x):
    values, vectors = np.linalg.eigh(gram(kernel, x, x))
    return vectors * np.sqrt(values.clip(0))


def dual(k, problem, ε):
    """Return the primal's minimum and c·φ at each point, by the dual in a general QP solver."""
    n, η, y = len(k), problem.costs, np.where(problem.signs == ANOMALY, -1.0, 1.0)
    labelled = (problem.signs != UNLABELLED).astype(float)
    inequalities = np.vstack([-np.eye(n), np.eye(n), -labelled]), np.r_[np.zeros(n), η, 1e-9 - problem.kappa]
    parts = k * np.outer(y, y) + np.diag(2 * ε / η), np.full(n, -float(ε)), *inequalities, y[None], np.ones(1)
    found = cvxopt.solvers.qp(*map(cvxopt.matrix, parts), options={"show_progress": False, "reltol": 1e-9})
    assert found["status"] == "optimal"
    return -found["primal objective"], k @ (y * np.ravel(found["x"]))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("mix", MIXES)
def test_the_solution_is_that_of_the_smoothed_dual(mix, kernel):
    x, signs = points(mix, kernel)
    problem = Problem.of(signs, nu=0.2, kappa=2, eta_l=0.7, epsilon=0.02)
    features = exact_features(kernel, x)
    solution = solve(features, problem, tolerance=1e-14, steps=2000)
    minimum, closeness = dual(gram(kernel, x, x), problem, problem.epsilon)
    assert solution.objective == pytest.approx(minimum, abs=1e-6)
    assert features @ solution.centre == pytest.approx(closeness, abs=1e-3)


@pytest.mark.parametrize("mix", MIXES)
def test_with_little_smoothing_the_sphere_is_that_of_the_exact_dual(mix):
    x, signs = points(mix)
    problem = Problem.of(signs, nu=0.2, kappa=1, eta_l=1.0, epsilon=1e-3)
    sphere = fit_sphere(x, problem, x, "rbf")
    _, closeness = dual(gram("rbf", x, x), problem, 0)
    assert sphere.offset - sphere.outside(x) == pytest.approx(closeness, abs=0.01)


@pytest.mark.parametrize("nu", [0.05, 0.3, 0.8])
def test_with_no_labels_it_is_the_one_class_svm(nu):
    x, signs = points("none")
    new = np.random.default_rng(1).normal(0, 1.5, (200, 3))
    sphere = fit_sphere(x, Problem.of(signs, nu=nu, epsilon=1e-3), x, "rbf")
    svm = OneClassSVM(gamma=1.0, nu=nu, tol=1e-8).fit(x)
    assert sphere.outside(new) == pytest.approx(-svm.decision_function(new) / (nu * len(x)), abs=0.005)


@pytest.mark.parametrize("mix", MIXES)
def test_the_gradient_is_that_of_finite_differences(mix):
    x, signs = points(mix)
    objective = Objective(x, Problem.of(signs, nu=0.2, kappa=2, epsilon=0.3))
    for point in np.random.default_rng(2).normal(0, 0.4, (5, 5)):
        numeric = approx_fprime(point, lambda at: objective(at)[0], 1e-7)
        assert objective(point)[1] == pytest.approx(numeric, abs=1e-4)


@pytest.mark.parametrize("eta_l", [0.02, 0.3, 5.0])
@pytest.mark.parametrize("mix", MIXES)
def test_the_limit_of_kappa_is_where_the_dual_becomes_infeasible(mix, eta_l):
    _, signs = points(mix)
    problem = Problem.of(signs, nu=0.5, kappa=1000, eta_l=eta_l)
    y = np.where(signs == ANOMALY, -1, 1)
    most = linprog(-np.abs(signs), A_eq=[y], b_eq=[1], bounds=[(0, cost) for cost in problem.costs])
    assert kappa_limit(signs, problem.costs) == pytest.approx(-most.fun)
    assert problem.kappa <= -most.fun


def test_a_problem_with_no_minimum_is_refused():
    with pytest.raises(ValueError, match="add up to 1"):
        Problem.of(np.full(5, ANOMALY, np.int8))


def test_sparse_features_give_what_dense_ones_do():
    x, signs = points("both", "linear")
    problem = Problem.of(signs, nu=0.2, epsilon=0.02)
    assert solve(sparse.csr_matrix(x), problem).centre == pytest.approx(solve(x, problem).centre, abs=1e-6)
