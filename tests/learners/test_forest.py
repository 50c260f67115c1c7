"""The trees against scikit-learn's and against a plain walk."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier

from fewlabel.learners.forest import grow_forest, join_forests

X, Y = make_classification(900, 8, n_informative=5, n_classes=3, random_state=0)
X = X.astype(np.float32)


def grow(weights, X=X[:300], y=Y[:300], seed=0, **options):
    return grow_forest(X, y, 3, weights, np.random.default_rng(seed), **{"best_splits": False, **options})


def walk(forest, row, node):
    while forest.child[node] != node:
        node = forest.child[node] + (row[forest.feature[node]] > forest.threshold[node])
    return forest.shares[forest.leaf[node]]


@pytest.mark.parametrize("seed", range(4))
def test_the_best_split_is_scikit_learns(seed):
    weights = np.random.default_rng(seed).uniform(0.1, 2, (1, 300))
    ours = grow(weights, best_splits=True, max_features=8)
    theirs = DecisionTreeClassifier(max_depth=1).fit(X[:300], Y[:300], weights[0]).tree_
    assert ours.feature[0] == theirs.feature[0]
    assert ours.threshold[0] == pytest.approx(theirs.threshold[0], abs=1e-5)


@pytest.mark.parametrize("best_splits", [True, False])
def test_prediction_is_a_plain_walk_down_each_tree(best_splits):
    forest = grow(np.ones((5, 300)), X[:300].round(), best_splits=best_splits)
    plain = [np.mean([walk(forest, row, root) for root in forest.roots], axis=0) for row in X[300:350]]
    np.testing.assert_allclose(forest.predict_proba(X[300:350]), plain, atol=1e-6)


def test_extra_trees_are_as_accurate_as_scikit_learns():
    ours = grow(np.ones((100, 300))).predict_proba(X[300:]).argmax(axis=1)
    theirs = ExtraTreesClassifier(random_state=0).fit(X[:300], Y[:300]).score(X[300:], Y[300:])
    assert np.mean(ours == Y[300:]) > theirs - 0.025


def test_identical_rows_share_a_leaf_by_weight_and_rows_out_of_the_bag_do_not_count():
    forest = grow(np.array([[1, 3, 0]]), np.zeros((3, 2)), np.arange(3))
    np.testing.assert_allclose(forest.predict_proba(np.zeros((1, 2))), [[0.25, 0.75, 0]], atol=1e-9)


def test_joined_forests_vote_together():
    forests = [grow(np.ones((3, 300)), X[:300, :2].round(), seed=seed) for seed in range(2)]
    apart = np.mean([forest.predict_proba(X[:, :2]) for forest in forests], axis=0)
    np.testing.assert_allclose(join_forests(forests).predict_proba(X[:, :2]), apart, atol=1e-6)
