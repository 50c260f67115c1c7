"""What the published methods share: their members, their loop and their limits."""

import numpy as np
import pytest
from scripted import blobs, fit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import fewlabel as fl
from fewlabel.methods import published
from fewlabel.methods.rounds import is_worse

WITH_MEMBERS = [
    fl.DSMCoForestClassifier,
    fl.CoForestClassifier,
    fl.TriTrainingClassifier,
    fl.CoTrainingClassifier,
    fl.DSBiasedSVMClassifier,
]


@pytest.mark.parametrize(
    ("method", "setting"),
    [
        (fl.DSMCoForestClassifier, "PRINTED"),
        (fl.CoTrainingClassifier, "PRINTED"),
        (fl.SemiSVMClassifier, "PRINTED"),
        (fl.CoForestClassifier, "SHENG"),
        (fl.TriTrainingClassifier, "SHENG"),
    ],
)
def test_the_papers_settings_learn(method, setting):
    X, truth, y = blobs(given=60)
    model = fit(method, np.hstack([X, blobs(seed=1)[0]]), y, **getattr(method, setting))
    assert sum(model.n_adopted_) and np.mean(model.transduction_ == truth) > 0.9


@pytest.mark.parametrize("estimator", ["svm", "tree", LinearSVC(), KNeighborsClassifier(3)], ids=str)
@pytest.mark.parametrize("method", WITH_MEMBERS)
def test_any_classifier_can_be_the_members(method, estimator):
    X, truth, y = blobs(120, distance=6)
    assert fit(method, X, y, estimator=estimator, max_iter=2).score(X, truth) > 0.9


@pytest.mark.parametrize("method", WITH_MEMBERS)
def test_a_classifier_that_needs_more_rows_is_named(method):
    X, _, y = blobs(given=6)
    with pytest.raises(fl.InputError, match=r"Member 1 of \d+ \(KNeighborsClassifier\).*n_neighbors"):
        fit(method, X, y, estimator=KNeighborsClassifier(20))


@pytest.mark.parametrize(
    "options", [{"threshold": 1.5}, {"max_iter": 0}, {"scaling": "log"}, {"estimator": LinearSVC}, {"C": -1}]
)
def test_a_bad_parameter_is_named(options):
    X, _, y = blobs()
    with pytest.raises(fl.InputError, match=f"{next(iter(options))} must be"):
        fit(fl.DSMCoForestClassifier, X, y, **options)


def test_only_a_clear_loss_counts_as_worse():
    before = np.arange(20) < 15
    assert is_worse(np.arange(20) < 11, before)
    assert not is_worse(np.arange(20) < 14, before) and not is_worse(before[::-1], before)


@pytest.mark.parametrize(
    "method", [fl.TriTrainingClassifier, fl.CoForestClassifier, fl.DSMCoForestClassifier]
)
def test_threads_do_not_change_a_large_fit(method):
    X, _, y = blobs(900, 4, distance=2, given=400)
    one, three = (method(random_state=0, n_jobs=jobs, max_iter=1).fit(X, y) for jobs in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))


def test_a_wide_table_learns_from_fewer_blanks_and_labels_all(monkeypatch):
    monkeypatch.setattr(published, "_WIDE", 0.003)  # three columns then allow 94 blanks
    X, truth, y = blobs(600, distance=6)
    model = fit(fl.SemiSVMClassifier, X, y)
    assert 80 < sum(model.n_adopted_) < 100 and np.mean(model.transduction_ == truth) > 0.95


def test_with_very_many_labels_the_rounds_are_skipped(monkeypatch):
    monkeypatch.setattr(published, "_ENOUGH_LABELS", 20)
    X, _, y = blobs()
    model = fit(fl.TriTrainingClassifier, X, y)
    assert model.n_adopted_ == [] and model.termination_condition_ == "enough_labels"
    assert fit(fl.TriTrainingClassifier, X, y, fall_back=False).n_adopted_
