import doctest
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier

from fewlabel import FewLabelKFold, InputError, labeled_scorer
from fewlabel.methods import validation
from fewlabel.methods.base import BaseFewLabel
from fewlabel.methods.task import Outcome

X, TRUTH = load_iris(return_X_y=True)
X = X[:, :2]  # hard enough for some mistakes
GIVEN = np.arange(150) % 5 == 0
NAMES = np.array(["a", "b", "c"], object)[TRUTH]
CODES = np.where(GIVEN, TRUTH, -1)
TARGETS = {
    "minus one": CODES,
    "NaN": np.where(GIVEN, TRUTH, np.nan),
    "None among text": np.where(GIVEN, NAMES, None),
    "None among integers": np.where(GIVEN, TRUTH, None).tolist(),
    "empty text": np.where(GIVEN, NAMES, "").astype(str),
    "pandas NA": pd.Series(TRUTH, dtype="Int64").where(GIVEN).set_axis(range(150, 0, -1)),
    "pandas category": pd.Series(NAMES, dtype="category").where(GIVEN),
    "Polars null": pl.Series(np.where(GIVEN, NAMES, None).tolist()),
    "class -1 beside blanks": np.where(GIVEN, np.array([-1, 2, 3])[TRUTH], np.nan),
}


class Logistic(BaseFewLabel):
    def _learn(self, task):
        return Outcome(LogisticRegression().fit(task.X[task.labelled], task.y[task.labelled]))


def by_hand(metric, response="predict"):
    return [
        metric(TRUTH[test], getattr(Logistic().fit(X[train], CODES[train]), response)(X[test]))
        for train, test in FewLabelKFold().split(X, CODES)
    ]


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_each_label_is_tested_once_and_blanks_always_train(y):
    folds = list(FewLabelKFold().split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(np.flatnonzero(GIVEN))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(150))
        assert np.bincount(TRUTH[test]).tolist() == [2, 2, 2]


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_every_kind_of_blank_gives_the_scores_worked_out_by_hand(y):
    accuracy = by_hand(lambda truth, predicted: np.mean(truth == predicted))
    assert 0.5 < np.mean(accuracy) < 1
    pipeline = make_pipeline(StandardScaler(), Logistic())
    np.testing.assert_allclose(cross_val_score(Logistic(), X, y, cv=FewLabelKFold()), accuracy)
    scoring = {"accuracy": labeled_scorer(), "f1": labeled_scorer("f1_macro")}
    scores = cross_validate(pipeline, X, y, cv=FewLabelKFold(), scoring=scoring, error_score="raise")
    np.testing.assert_allclose(scores["test_accuracy"], accuracy)
    np.testing.assert_allclose(scores["test_f1"], by_hand(lambda a, b: f1_score(a, b, average="macro")))


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_a_fitted_search_scores_only_the_given_labels(y):
    pipeline = make_pipeline(StandardScaler(), Logistic())
    search = GridSearchCV(pipeline, {"logistic__preprocess": [True, False]}, cv=FewLabelKFold(3)).fit(X, y)
    right = np.searchsorted(search.classes_, search.predict(X)) == TRUTH
    assert search.score(X, y) == labeled_scorer()(search, X, y) == pytest.approx(right[GIVEN].mean())


def test_scorers_of_probabilities_and_callable_metrics():
    def scores(metric):
        return cross_val_score(Logistic(), X, CODES, cv=FewLabelKFold(), scoring=labeled_scorer(metric))

    def exact(y_true, y_pred):
        return np.mean(y_true == y_pred)

    area = by_hand(lambda truth, proba: roc_auc_score(truth, proba, multi_class="ovr"), "predict_proba")
    np.testing.assert_allclose(scores("roc_auc_ovr"), area)
    np.testing.assert_allclose(scores("neg_log_loss"), -np.array(by_hand(log_loss, "predict_proba")))
    np.testing.assert_allclose(scores(exact), scores("accuracy"))
    np.testing.assert_allclose(scores(make_scorer(f1_score, average="macro")), scores("f1_macro"))
    assert repr(pickle.loads(pickle.dumps(labeled_scorer("f1_macro")))) == "labeled_scorer('f1_macro')"


def test_a_single_label_trains_in_every_fold():
    y = np.where(TRUTH < 2, CODES, -1)
    y[100] = 2
    assert all(100 in train for train, _ in FewLabelKFold().split(X, y))
    scoring = labeled_scorer("neg_log_loss")
    assert np.isfinite(cross_val_score(Logistic(), X, y, cv=FewLabelKFold(), scoring=scoring)).all()


@pytest.mark.parametrize("seed", range(20))
def test_every_training_fold_has_every_class_and_the_same_marker(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation([0, 0, 1, 1, *rng.integers(0, 2 + seed % 4, 4), *[-1] * 9])
    for train, test in FewLabelKFold(4, random_state=seed).split(X[:17], y):
        assert set(y[train]) == set(y) and len(test) and -1 not in y[test]
        assert Logistic().fit(X[train], y[train]).unlabeled_ == -1


def test_minus_one_and_plus_one_are_both_tested():
    y = np.where(TRUTH == 0, -1, 1)
    assert sum(len(test) for _, test in FewLabelKFold().split(X, y)) == 150
    model = Logistic().fit(X, y)
    assert labeled_scorer()(model, X[:50], y[:50]) == np.mean(model.predict(X[:50]) == -1)


def test_a_named_marker():
    y = np.where(GIVEN, NAMES, "?")
    scores = cross_val_score(
        Logistic(unlabeled="?"), X, y, cv=FewLabelKFold(unlabeled="?"), scoring=labeled_scorer()
    )
    np.testing.assert_allclose(scores, cross_val_score(Logistic(), X, CODES, cv=FewLabelKFold()))


def test_scikit_learns_own_semi_supervised_estimators_are_scored_right():
    model = SelfTrainingClassifier(LogisticRegression()).fit(X, CODES)
    right = model.predict(X) == TRUTH
    assert labeled_scorer()(model, X, CODES) == pytest.approx(right[GIVEN].mean())
    weights = np.arange(150.0)
    weighted = np.average(right[GIVEN], weights=weights[GIVEN])
    assert labeled_scorer()(model, X, CODES, sample_weight=weights) == pytest.approx(weighted)


def test_the_seed_decides_the_shuffle():
    def first(seed):
        return next(FewLabelKFold(shuffle=True, random_state=seed).split(X, CODES))[1].tolist()

    assert first(0) == first(0) != first(1)


@pytest.mark.parametrize(
    ("y", "groups", "cause"),
    [
        (["a", "a", "b", None, None, None], None, "5 folds need 5 labelled rows"),
        ([None] * 6, None, "there are 0"),
        ([-1, -1, 0, 0, 1, 1], None, "FewLabelKFold.*unlabeled=-1"),
        (None, None, "y is None"),
        ([0, 0, 0, 1, 1, 1], range(6), "groups"),
    ],
)
def test_impossible_splits_are_explained(y, groups, cause):
    with pytest.raises(InputError, match=cause):
        list(FewLabelKFold().split(X[:6], y, groups))


def test_other_mistakes_are_explained():
    with pytest.raises(InputError, match="at least 2"):
        FewLabelKFold(1)
    with pytest.raises(ValueError, match="not a valid scoring value"):
        labeled_scorer("acuracy")
    with pytest.raises(InputError, match="nothing to score"):
        labeled_scorer()(Logistic().fit(X, CODES), X[:3], [-1, -1, -1])


def test_the_docstring_example():
    assert doctest.testmod(validation) == (0, 2)
