import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import cross_val_score

from fewlabel import FewLabelKFold, InputError
from fewlabel.methods import comparison
from fewlabel.methods.comparison import (
    BASELINE,
    LabelsOnlyForest,
    chance_of_gap,
    compare_methods,
    rank_methods,
)
from fewlabel.methods.registry import METHODS, estimator_class
from fewlabel.methods.task import Outcome

X, TRUTH = load_wine(return_X_y=True)
Y = np.where(np.arange(len(X)) % 6 == 0, TRUTH, -1)


def outcomes(right, total=200):
    return np.arange(total) < right


def test_every_method_and_the_forest_are_scored_on_the_same_folds():
    result = compare_methods(X[:, :3], Y, n_jobs=1)
    table = result.table
    assert sorted(table["method"]) == sorted([*METHODS, BASELINE])
    assert table["accuracy"].is_sorted(descending=True) and table["result"][0] == "best"
    assert table["accuracy"].min() > 0.5 and table["seconds"].min() > 0
    assert "30 given labels" in result.verdict and "within noise" in result.verdict
    for name, kind in [("dsm", estimator_class("dsm")), (BASELINE, LabelsOnlyForest)]:
        folds = FewLabelKFold(random_state=0)
        scores = cross_val_score(kind(random_state=0, n_jobs=1), X[:, :3], Y, cv=folds)
        assert table.filter(method=name)["accuracy"].item() == pytest.approx(scores.mean())


def test_labels_unrelated_to_the_columns_score_as_chance():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(len(X)) % 2, rng.choice(["p", "q"], len(X)), None)
    assert compare_methods(pl.DataFrame(X), y, methods=["auto"], n_jobs=1).table["accuracy"].max() < 0.7


def test_a_failed_method_is_reported_beside_the_others(monkeypatch):
    def fail(self, task):
        raise RuntimeError("too few columns")

    monkeypatch.setattr(estimator_class("dsm"), "_learn", fail)
    result = compare_methods(X, Y, methods=["dsm"], n_jobs=1)
    assert result.table["result"].to_list() == ["best", "failed: too few columns"]
    assert result.table["accuracy"][1] is None
    assert "Failed on this table: dsm." in result.verdict


def test_a_clearly_worse_method_is_called_worse(monkeypatch):
    class FirstClass:
        def predict_proba(self, X):
            return np.tile([0.8, 0.1, 0.1], (len(X), 1))

    monkeypatch.setattr(estimator_class("dsm"), "_learn", lambda self, task: Outcome(FirstClass()))
    result = compare_methods(X, Y, methods=["dsm"], n_jobs=1)
    assert result.table.select("method", "result").rows() == [(BASELINE, "best"), ("dsm", "worse")]
    assert "by more than noise" in result.verdict


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (6, 0), (7, 7), (12, 3), (40, 62)])
def test_the_paired_test_matches_scipy(wins, losses):
    first = np.repeat([True, False, True, False], [wins, losses, 30, 9])
    second = np.repeat([False, True, True, False], [wins, losses, 30, 9])
    assert chance_of_gap(first, second) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_ranking_is_paired_and_corrected_for_the_number_of_methods():
    assert rank_methods({"a": outcomes(150), "b": outcomes(156)}) == {"b": "best", "a": "worse"}
    results = rank_methods({"a": outcomes(150), "b": outcomes(156), "c": outcomes(156), "d": outcomes(99)})
    assert results == {"b": "best", "c": "within noise", "a": "within noise", "d": "worse"}


def test_equally_good_methods_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    runs = [rank_methods({name: rng.random(100) < 0.8 for name in "abcdefghij"}) for _ in range(400)]
    assert np.mean(["worse" in results.values() for results in runs]) < 0.05


def test_many_labels_need_fewer_folds(monkeypatch):
    monkeypatch.setattr(comparison, "ENOUGH_CHECKS", 60)
    points, y = make_blobs(200, random_state=0)
    assert "On 80 given labels" in compare_methods(points, y, methods=["auto"], n_jobs=1).verdict


def test_single_labels_are_left_untested():
    y = np.full(len(X), -1)
    y[[0, 1, 70, 170]] = [0, 0, 1, 2]
    verdict = compare_methods(X, y, methods=["auto"], n_jobs=1).verdict
    assert "On 2 given labels" in verdict and "only one label (2)" in verdict
    y[1] = -1
    with pytest.raises(InputError, match="only one label"):
        compare_methods(X, y)


def test_mistakes_are_explained():
    with pytest.raises(InputError, match="no method 'best'"):
        compare_methods(X, Y, methods=["best"])
    with pytest.raises(InputError, match="No column"):
        compare_methods(np.ones_like(X), Y)
