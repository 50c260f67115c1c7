"""Closed-form learners against refits and outside libraries."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import skew
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances

from fewlabel.learners import gaussians, ridge
from fewlabel.learners.folds import deal_folds
from fewlabel.learners.gaussians import Cloud, normalise
from fewlabel.learners.metrics import fit_deskew
from fewlabel.learners.views import fit_view

X, Y = make_classification(900, 5, n_informative=5, n_redundant=0, n_classes=3, random_state=1)
X = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)


def folds_of(given):
    return deal_folds(np.where(np.arange(len(Y)) < given, Y, -1), 3, np.random.default_rng(0))


def test_each_label_is_hidden_once_unless_it_is_the_only_one_of_its_class():
    folds = deal_folds(np.array([0] * 7 + [1] * 2 + [2, -1]), 3, np.random.default_rng(0))
    assert (~folds.shown).sum(axis=1).tolist() == [1] * 9 + [0]
    assert (folds.targets.sum(axis=0) > 0).all()


def test_every_version_of_the_ridge_equals_a_refit_without_its_fold():
    folds = folds_of(60)
    model, scores = ridge.fit_ridge(X, folds, np.random.default_rng(0), penalties=(0.05,))
    gram = 1 / (1 + euclidean_distances(X, X[:60], squared=True) / model.spread) + 0.1
    for version, shown in enumerate(folds.shown.T):
        refit = KernelRidge(alpha=0.05, kernel="precomputed")
        refit.fit(gram[:60][shown][:, shown], np.eye(3)[Y[:60][shown]] - 1 / 3)
        np.testing.assert_allclose(scores[:, version], refit.predict(gram[:, shown]), atol=2e-3)
    np.testing.assert_allclose(model.scores(X), scores[:, -1], atol=1e-4)


def test_the_low_rank_ridge_is_close_to_the_exact_one_and_hides_its_folds(monkeypatch):
    folds = folds_of(600)
    exact = ridge.fit_ridge(X, folds, np.random.default_rng(0), penalties=(0.01,))[1]
    monkeypatch.setattr(ridge, "LANDMARKS", 300)
    model, scores = ridge.fit_ridge(X, folds, np.random.default_rng(0))
    assert len(model.rows) == 300
    assert np.corrcoef(scores[600:].ravel(), exact[600:].ravel())[0, 1] > 0.97
    errors = [
        np.mean((s - np.eye(3)[folds.y] + 1 / 3) ** 2) for s in (folds.held_out(scores), scores[:600, -1])
    ]
    assert errors[0] > 1.3 * errors[1]


@pytest.mark.parametrize(
    ("kind", "peer"), [("linear", LinearDiscriminantAnalysis), ("quadratic", QuadraticDiscriminantAnalysis)]
)
def test_discriminants_agree_with_scikit_learns_but_for_shrinkage(kind, peer, monkeypatch):
    monkeypatch.setattr(gaussians, "_SHRINKAGE", 0)
    monkeypatch.setattr(gaussians, "_ROWS_PER_DIMENSION", 0)
    model = getattr(Cloud(X), kind)(np.eye(3, dtype=np.float32)[Y])
    assert np.abs(normalise(model.log_density(X)) - peer().fit(X, Y).predict_proba(X)).max() < 0.01


def test_normalising_is_a_softmax():
    scores = 30 * np.random.default_rng(0).normal(size=(7, 2, 4))
    np.testing.assert_allclose(normalise(scores), softmax(scores, axis=-1), atol=1e-12)


@pytest.mark.parametrize("columns", [5, 400])
def test_the_principal_view_is_pca(columns):
    rng = np.random.default_rng(0)
    rows = X * [0.5, 0.4, 0.1, 0.1, 0.1] @ rng.normal(size=(5, columns)).clip(-1, 1)
    ours = fit_view("principal", rows, np.ones(columns, bool), 2).transform(rows)
    np.testing.assert_allclose(np.abs(ours), np.abs(PCA(2, random_state=0).fit_transform(rows)), atol=0.02)


def test_only_long_tails_are_evened_out_and_their_order_is_kept():
    tail = np.exp(X[:, 0]) / np.exp(X[:, 0]).std()
    rows = np.column_stack([tail, -tail, np.linspace(-1, 1, 900), tail]).astype(np.float32)
    evened = fit_deskew(rows, np.array([True, True, True, False])).transform(rows)
    assert np.abs(skew(evened[:, :2])).max() < 0.6
    assert (np.diff(evened[np.argsort(tail), 0]) >= 0).all()
    np.testing.assert_array_equal(evened[:, 2:], rows[:, 2:])
