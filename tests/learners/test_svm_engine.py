"""The SVM engine against scikit-learn and against plain versions of its fast paths."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from fewlabel.learners.svm.cells import Cells, fit_machines
from fewlabel.learners.svm.machines import TOLERANCE, Solver, gram_matrix
from fewlabel.learners.svm.platt import fit_platt
from fewlabel.learners.svm.spaces import SCALINGS, fit_space
from fewlabel.learners.svm.tuning import leave_one_out, tune_kernel


def problem(kind, rows=150):
    """Return rows, their sides as -1 and +1, and their weights."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 4)).astype(np.float32)
    side = np.sign(X[:, 0] * X[:, 1] + 0.3)
    weights = np.ones(rows)
    if kind == "row weights":
        weights = rng.uniform(0.05, 4, rows)
    elif kind == "class weights":
        weights = np.where(side > 0, 0.2, 5.0)
    elif kind == "inseparable":
        side = rng.choice([-1.0, 1.0], rows)
    elif kind in ("duplicated", "contradictory"):
        X[rows // 2 :] = X[: rows // 2]
        side[rows // 2 :] = side[: rows // 2] * (
            1 if kind == "duplicated" else rng.choice([-1, 1], rows // 2)
        )
    return X, side, weights


@pytest.mark.parametrize(("tolerance", "gap"), [(1e-4, 2e-3), (TOLERANCE, 5 * TOLERANCE)])
@pytest.mark.parametrize("C", [1, 30])
@pytest.mark.parametrize(
    "kind", ["plain", "row weights", "class weights", "inseparable", "duplicated", "contradictory"]
)
def test_decision_values_agree_with_svc(kind, C, tolerance, gap):
    X, side, weights = problem(kind)
    new = np.vstack([X, np.random.default_rng(1).normal(size=(200, 4))])
    margins = Solver(X, 0.5, tolerance).fit((C * side * weights)[None]).margins(new)[:, 0]
    expected = SVC(C=C, gamma=0.5, tol=1e-7).fit(X, side, weights).decision_function(new)
    np.testing.assert_allclose(margins, expected, atol=gap)


def test_problems_on_one_kernel_do_not_affect_each_other():
    X, side, weights = problem("row weights")
    bounds = np.array([side, -5 * side * weights, side * (weights > 2)])
    together = Solver(X, 0.5).fit(bounds).margins(X)
    alone = np.hstack([Solver(X, 0.5).fit(bound[None]).margins(X) for bound in bounds])
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_held_out_margins_come_from_fits_without_the_fold():
    X, side, _ = problem("plain")
    folds = np.arange(len(X)) % 4 - 1
    margins = Solver(X, 0.5, 1e-4).held_out(3 * side[None], folds)[:, 0]
    assert not margins[folds < 0].any()
    for hidden in (folds == fold for fold in range(3)):
        svc = SVC(C=3, gamma=0.5, tol=1e-7).fit(X[~hidden], side[~hidden])
        np.testing.assert_allclose(margins[hidden], svc.decision_function(X[hidden]), atol=2e-3)


def test_one_side_or_no_rows_gives_a_constant():
    X = problem("plain")[0]
    margins = Solver(X, 0.5).fit(np.array([1.0, -1.0, 0.0])[:, None] * np.ones(len(X))).margins(X)
    np.testing.assert_array_equal(margins, np.tile([1, -1, 0], (len(X), 1)))


def test_the_blocked_kernel_is_the_rbf_kernel():
    X = problem("plain", 700)[0]
    np.testing.assert_allclose(gram_matrix(X, 0.3), rbf_kernel(X, gamma=0.3), atol=1e-5)


def test_cells_bound_the_kernel_and_stay_close_to_the_exact_machine():
    X, side, _ = problem("plain", 1_600)
    train, folds = slice(1_200), np.arange(1_200) % 3
    exact = fit_machines(X[train], 0.5, 5 * side[None, train], folds)[0]
    cells, held_out = fit_machines(X[train], 0.5, 5 * side[None, train], folds, cell_rows=400)
    assert isinstance(cells, Cells) and isinstance(cells.low, Cells)
    assert np.mean(np.sign(cells.margins(X[1_200:])) == np.sign(exact.margins(X[1_200:]))) > 0.95
    assert 0.88 < np.mean(np.sign(held_out[:, 0]) == side[train]) < 0.99


def test_platt_finds_the_best_sigmoid():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=5_000)
    side = np.sign(1.5 * margins - 0.5 + rng.logistic(size=5_000))
    weights = rng.uniform(0.5, 2, 5_000)
    best = minimize(lambda ab: -weights @ log_expit(side * (ab[0] * margins + ab[1])), [1, 0]).x
    np.testing.assert_allclose(
        np.ravel(fit_platt(margins[:, None], (side * weights)[:, None])), best, atol=0.02
    )


@pytest.mark.parametrize("margins", [[], [-2, 2], [2, -2]], ids=["none", "right", "reversed"])
def test_platt_keeps_a_positive_slope_on_few_rows(margins):
    column = np.array(margins, float)[:, None]
    slope, intercept = fit_platt(column, np.array([[-1.0], [1.0]])[: len(column)])
    assert 0 < slope[0] < 5 and abs(intercept[0]) < 1


def test_leave_one_out_equals_refitting():
    X, side, _ = problem("plain", 30)
    gram, targets = gram_matrix(X, 0.5), side[:, None].astype(np.float32)
    expected = [
        KernelRidge(alpha=0.2, kernel="precomputed")
        .fit(gram[rest][:, rest], side[rest])
        .predict(gram[~rest][:, rest])
        for rest in ~np.eye(30, dtype=bool)
    ]
    np.testing.assert_allclose(leave_one_out(gram, targets, 5), expected, atol=1e-4)


def test_tuning_narrows_the_kernel_for_a_finer_pattern_and_keeps_what_is_given():
    X = np.random.default_rng(0).uniform(-1, 1, (250, 2)).astype(np.float32)
    noise = np.random.default_rng(1).normal(0, 0.4, 250)
    coarse, fine = ((np.sin(waves * X[:, 0]) > noise).astype(int) for waves in (1, 9))
    assert tune_kernel(X, fine, 0.67).gamma > tune_kernel(X, coarse, 0.67).gamma
    assert tune_kernel(X, fine, 0.67, C=2.5, gamma=0.1)[:2] == (2.5, 0.1)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_space_is_finite_on_constant_and_repeated_columns(scaling):
    X, side, _ = problem("plain")
    X[:, 2], X[:, 3] = 0, X[:, 0]
    y = np.where(np.arange(len(X)) < 6, side > 0, -1)
    points = fit_space(scaling, X, y, np.ones(4, bool)).transform(X)
    assert np.isfinite(points).all() and points.var(axis=0).sum() > 0


@pytest.mark.parametrize("scaling", ["within", "relevant"])
def test_labels_stretch_the_telling_column(scaling):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    X[:, 0] = 2 * y - 1 + 0.2 * X[:, 0]
    points = fit_space(scaling, X, y, np.ones(3, bool)).transform(X)
    between = np.sum((points[y == 0].mean(axis=0) - points[y == 1].mean(axis=0)) ** 2) / 4
    assert between / points.var(axis=0).sum() > 0.6  # it is a third in X
