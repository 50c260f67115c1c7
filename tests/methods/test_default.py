"""The default method's own rules."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.datasets import load_digits, make_circles, make_classification, make_moons
from sklearn.ensemble import ExtraTreesClassifier

from fewlabel import FewLabelClassifier, InputError
from fewlabel.learners.folds import Folds, deal_folds
from fewlabel.learners.gaussians import normalise
from fewlabel.methods import default_fusion, default_members
from fewlabel.methods.class_shares import match_shares


def fit(X, y, **options):
    return FewLabelClassifier(random_state=0, n_jobs=1, **options).fit(X, y)


def skewed(seed=0):
    """Return overlapping classes in shares of 9 to 1, with ten labels of each."""
    rng = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(20) % 2, rng.random(1500) < 0.1]).astype(int)
    names = np.array(["common", "rare"], object)[truth]
    return (
        rng.normal(size=(1520, 3)) + 0.8 * truth[:, None],
        names,
        np.where(np.arange(1520) < 20, names, None),
    )


def test_unlabelled_digits_help_and_new_rows_gain_as_much():
    X, truth = load_digits(return_X_y=True)
    y = np.where(np.arange(1200) < 30, truth[:1200], -1)
    model = fit(X[:1200], y)
    forest = ExtraTreesClassifier(random_state=0).fit(X[:30], y[:30])
    assert model.unlabeled_helped_ and sum(model.member_weights_.values()) == pytest.approx(1)
    assert model.score(X[30:1200], truth[30:1200]) > forest.score(X[30:1200], truth[30:1200]) + 0.08
    assert model.score(X[1200:], truth[1200:]) > forest.score(X[1200:], truth[1200:]) + 0.08


@pytest.mark.parametrize("per_class", [1, 4])
@pytest.mark.parametrize("make", [make_moons, partial(make_circles, factor=0.5)])
def test_classes_that_only_gaps_part_are_followed_from_any_label(make, per_class):
    X, truth = make(800, noise=0.06, random_state=0)
    given = np.concatenate([np.flatnonzero(truth == code)[:per_class] for code in (0, 1)])
    model = fit(X[:600], np.where(np.isin(np.arange(600), given), truth[:600], -1))
    assert model.member_weights_["islands"] > 0.5 and model.score(X, truth) > 0.98


def test_islands_that_hold_several_classes_are_not_followed():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.choice([-9, 9], 600) + rng.normal(size=600), rng.normal(size=600)])
    model = fit(X, np.where(np.arange(600) < 16, X[:, 1] > 0, None))
    assert "islands" not in model.member_weights_ and model.score(X, X[:, 1] > 0) > 0.85


@pytest.mark.parametrize("name", [*default_members.SUPERVISED, *default_members.REFINING])
def test_a_member_scores_new_rows_as_it_scored_its_sample(name):
    X, truth = make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)
    X, rng = (X - X.mean(axis=0)).astype(np.float32), np.random.default_rng(0)
    sample = default_members.Sample(X, deal_folds(np.where(np.arange(200) < 30, truth, -1), 3, rng), 1)
    member = default_members.kernel(sample, rng)
    if name in default_members.SUPERVISED:
        member = default_members.SUPERVISED[name](sample, rng)
    else:
        member = default_members.REFINING[name](sample, np.ascontiguousarray(normalise(member.scores)), rng)
    witness = default_fusion.Witness(member.model, member.axes, 1.0, 1.0)
    np.testing.assert_allclose(witness.evidence(X), member.scores[:, -1], atol=2e-3)


def test_random_labels_are_not_predicted_when_hidden():
    """A label that leaked into its own prediction, through guesses or the graph, would look predictable."""
    rng, right = np.random.default_rng(0), []
    for _ in range(6):
        y = np.where(np.arange(300) < 90, rng.permutation(300) % 3, -1)
        right.append(fit(rng.normal(size=(300, 10)), y).assessment_.confusion.trace() / 90)
    assert np.mean(right) < 0.4


@pytest.mark.parametrize("seed", range(12))
def test_the_weights_are_the_optimum_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    k, size = rng.choice([2, 12]), rng.choice([4, 9])
    y, expected = rng.integers(k, size=80), rng.dirichlet(np.full(size, 5))
    shared = rng.normal(size=(80, k)) + rng.uniform(0, 3) * np.eye(k)[y]  # members err alike
    held_out = shared + rng.normal(size=(size, 80, k)) * rng.uniform(0.1, 0.8, (size, 1, 1))

    def loss(weights):
        fit = -log_softmax(np.tensordot(weights, held_out, 1), axis=1)[np.arange(80), y].sum()
        lean = ((weights - weights.sum() * expected) ** 2).sum()
        return fit + default_fusion.SHRINKAGE * lean + (weights.sum() - default_fusion.TOTAL_WEIGHT) ** 2 / 2

    best = minimize(loss, expected, bounds=[(0, None)] * size, tol=1e-12).x
    padded, counted = np.hstack([held_out, -held_out]), np.arange(160)[None] < 80
    weights = default_fusion.fit_weights(padded, np.tile(y, 2), counted, expected)
    np.testing.assert_allclose(weights[0], best, atol=0.02)


def test_fusing_is_the_product_of_weakened_plausibilities():
    rng = np.random.default_rng(0)
    plausibility = rng.uniform(0.05, 1, (2, 6, 1, 3)).astype(np.float32)
    members = {str(at): default_members.Fitted(None, np.log(p)) for at, p in enumerate(plausibility)}
    fusion = default_fusion.fuse(members, Folds(np.array([0, 1, 2, -1, -1, -1]), np.full(6, -1), 3))
    product = plausibility[0] ** fusion.factors["0"] * plausibility[1] ** fusion.factors["1"]
    np.testing.assert_allclose(
        normalise(fusion.scores), product / product.sum(axis=2, keepdims=True), atol=1e-5
    )


def test_matched_shares_are_the_mean_probabilities():
    scores, shares = np.random.default_rng(0).normal(size=(500, 3)), np.array([0.7, 0.25, 0.05])
    np.testing.assert_allclose(
        normalise(scores + match_shares(scores, shares)).mean(axis=0), shares, atol=1e-3
    )


@pytest.mark.parametrize(
    "shares", [{"common": 0.9, "rare": 0.1}, {"rare": 0.1}, {"common": 900, "rare": 100}]
)
def test_stated_shares_are_used(shares):
    X, names, y = skewed()
    model = fit(X, y, class_shares=shares)
    assert model.class_shares_ == pytest.approx({"common": 0.9, "rare": 0.1})
    assert model.score(X, names) > max(0.88, fit(X, y, class_shares={"rare": 0.5}).score(X, names) + 0.05)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"odd": 0.5}, "no row is labelled"),
        ({"rare": 0}, "above 0"),
        ({"rare": 1}, "leaves nothing"),
        ([0.9, 0.1], "must map"),
    ],
)
def test_bad_shares_are_named(shares, message):
    X, _, y = skewed()
    with pytest.raises(InputError, match=message):
        fit(X, y, class_shares=shares)


def test_thousands_of_labels_match_a_forest():
    X, truth = make_classification(4000, 10, n_informative=6, n_classes=3, random_state=0)
    model = fit(X[:3000], truth[:3000])
    forest = ExtraTreesClassifier(random_state=0).fit(X[:3000], truth[:3000])
    low, high = model.accuracy_interval_
    assert model.termination_condition_ == "supervised" and high - low < 0.05
    assert model.score(X[3000:], truth[3000:]) > forest.score(X[3000:], truth[3000:]) - 0.01
