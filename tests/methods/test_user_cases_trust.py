"""What every method must say, and not say, about how right it is."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from fewlabel import FewLabelClassifier, FewLabelKFold, suggest_rows
from fewlabel.methods.registry import METHODS, estimator_class

WITH_ESTIMATOR = [name for name in METHODS if hasattr(estimator_class(name)(), "estimator")]


@pytest.fixture(params=METHODS)
def make(request):
    return lambda **options: estimator_class(request.param)(**{"random_state": 0, "n_jobs": 1, **options})


def blobs(rows, classes, distance, given, seed=0):
    """Return rows around the corners of a simplex, their classes, and the classes of the first few."""
    truth = np.arange(rows) % classes
    X = distance * np.eye(classes)[truth] + np.random.default_rng(seed).normal(size=(rows, classes))
    return X, truth, np.where(np.arange(rows) < given, truth, -1)


def accuracy(predicted, truth, y):
    return np.mean((predicted == truth)[y < 0])


def test_only_given_labels_are_scored(make):
    X, _, codes = blobs(180, 2, distance=5, given=18)
    y = np.where(codes < 0, None, np.array(["a", "b"], object)[codes])
    search = GridSearchCV(make(), {"random_state": [1]}, cv=FewLabelKFold(3), error_score="raise").fit(X, y)
    assert search.best_score_ > 0.85 and cross_val_score(make(), X, codes, cv=FewLabelKFold(2)).mean() > 0.85
    assert search.score(X, y) == np.mean(search.predict(X[:18]) == y[:18])


def test_the_estimate_rests_on_hidden_labels_and_not_on_guesses(make):
    gaps = []
    for seed in range(3):
        X, truth, y = blobs(200, 2, distance=0.7, given=40, seed=seed)
        model = make().fit_assessed(X, y)
        assert model.assessment_.n_checked == model.assessment_.confusion.sum() == 40
        gaps.append(model.estimated_accuracy_ - accuracy(model.transduction_, truth, y))
    assert abs(np.mean(gaps)) < 0.12


def test_labelling_only_the_top_of_a_sorted_file_is_noticed(make):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.sort(rng.uniform(size=300)), rng.choice([-2, 2], 300) + rng.normal(0, 0.5, 300)])
    truth = ((X[:, 1] > 0) ^ (X[:, 0] > 0.55)).astype(int)
    y = np.where(np.arange(300) < 40, truth, -1)
    model = make().fit_assessed(X, y)
    assert not model.assessment_.resembles_rest and model.assessment_.notes
    assert model.accuracy_interval_[0] <= accuracy(model.transduction_, truth, y) + 0.05
    assert make().fit_assessed(X, np.where(rng.permutation(300) < 40, truth, -1)).assessment_.resembles_rest


def test_a_class_that_nobody_labelled_is_flagged(make):
    X, truth, y = blobs(240, 3, distance=8, given=30)
    unfamiliar = make().fit_assessed(X, np.where(y == 2, -1, y)).review(X).unfamiliar
    assert unfamiliar[truth == 2].mean() >= 0.8 and unfamiliar[truth < 2].mean() < 0.1


def test_a_class_that_nobody_labelled_is_suggested_first():
    X, truth, y = blobs(240, 3, distance=8, given=30)
    assert truth[suggest_rows(X, np.where(y == 2, -1, y), 5, random_state=0)[0]] == 2


def misleading(seed):
    """Return rows whose clusters cut across the classes, and of which the blanks are mostly of one class."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(0.7, 1, 300), rng.choice([-3, 3], (300, 2)) + rng.normal(0, 0.3, (300, 2))]
    )
    X[:40, 0] -= 0.7
    truth = (X[:, 0] > 0).astype(int)
    return X, truth, np.where(np.arange(300) < 40, truth, -1)


def test_misleading_rows_do_little_harm(make):
    losses = []
    for X, truth, y in map(misleading, range(3)):
        alone = make().fit(X[y >= 0], y[y >= 0]).predict(X)
        losses.append(accuracy(alone, truth, y) - accuracy(make().fit(X, y).transduction_, truth, y))
    assert np.mean(losses) < 0.03


def test_the_default_says_when_it_falls_back():
    fits = []
    for seed in range(5):  # one column draws stripes across the clusters that the others form
        rng = np.random.default_rng(seed)
        X = np.column_stack(
            [rng.uniform(0, 4, 400), rng.choice([-3, 3], (400, 6)) + rng.normal(size=(400, 6))]
        )
        y = np.where(np.arange(400) < 100, X[:, 0].astype(int) % 2, -1)
        fits.append(FewLabelClassifier(random_state=0, n_jobs=1).fit(X, y))
    fallen = [model for model in fits if not model.unlabeled_helped_]
    assert len(fallen) >= 3
    assert all("labels alone" in " ".join(model.assessment_.notes) for model in fallen)


def test_a_rare_class_survives(make):
    rng = np.random.default_rng(0)
    truth = (np.arange(400) % 20 == 0).astype(int)
    X = rng.normal(size=(400, 3)) + 2.5 * truth[:, None]
    y = np.where(np.arange(400) < 60, truth, -1)
    found = make().fit(X, y).transduction_[60:] == truth[60:]
    assert found[truth[60:] == 1].mean() > 0.5 and found.mean() > 0.9


def test_the_rounds_and_the_reason_for_stopping_are_shown(make):
    X, _, y = blobs(100, 2, distance=0, given=20)
    model = make().fit(X, y)
    assert isinstance(model.termination_condition_, str) and model.termination_condition_
    assert model.n_iter_ == max(1, len(model.n_adopted_)) and all(count >= 0 for count in model.n_adopted_)


def test_no_row_passing_the_threshold_is_not_silent():
    X, _, y = blobs(100, 3, distance=0, given=21)
    model = estimator_class("dsm-co-forest")(threshold=1.0, random_state=0, n_jobs=1).fit(X, y)
    assert not any(model.n_adopted_) and model.termination_condition_ not in ("supervised", "max_iter")


@pytest.mark.parametrize("method", WITH_ESTIMATOR)
def test_members_differ_and_one_that_says_zero_has_no_veto(method):
    fits = []

    class Tree(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            fits.append((self.random_state, np.asarray(X).tobytes(), np.asarray(y).tobytes()))
            return super().fit(X, y, sample_weight)

    X, truth, y = blobs(120, 3, distance=3, given=30)
    model = estimator_class(method)(estimator=Tree(), random_state=0, n_jobs=1).fit(X, y)
    proba = model.predict_proba(np.vstack([X, np.random.default_rng(0).normal(1, 3, (200, 3))]))
    assert np.isfinite(proba).all() and np.allclose(proba.sum(axis=1), 1)
    assert accuracy(model.transduction_, truth, y) > 0.7
    assert fits[0] != fits[1]


def test_one_seed_gives_the_same_result_at_any_number_of_jobs(make):
    X, _, y = blobs(600, 3, distance=2, given=24)
    one, three = (make(n_jobs=jobs).fit_assessed(X, y) for jobs in (1, 3))
    np.testing.assert_array_equal(one.transduction_, three.transduction_)
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    assert one.accuracy_interval_ == three.accuracy_interval_
    np.testing.assert_array_equal(one.transduction_[24:], one.predict(X[24:]))
