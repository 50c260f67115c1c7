import numpy as np
import pandas as pd
import pytest
from scripted import Scripted, blobs, fit, reason_for_stopping, saying
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from fewlabel import CoTrainingClassifier, InputError

TRUTH = (np.arange(108) % 4 == 0).astype(int)
Y = np.where(np.arange(108) < 8, TRUTH, -1)


def test_each_member_picks_its_surest_rows_by_the_class_shares():
    confidence = np.linspace([0.6, 0.99], [0.99, 0.6], 108).T
    model = CoTrainingClassifier(**CoTrainingClassifier.PRINTED, pool_size=100)
    lessons = next(model._rule(Scripted(Y, saying([TRUTH, TRUTH], confidence)))).lessons
    assert lessons[0].rows.tolist() == lessons[1].rows.tolist() == [8, 9, 10, 11, 104, 105, 106, 107]
    assert lessons[0].labels.tolist() == [1, 0, 0, 0] * 2


def test_the_pool_is_refilled_until_no_row_is_left():
    rule = CoTrainingClassifier(pool_size=16)._rule(Scripted(Y, saying([TRUTH, TRUTH])))
    rounds = list(rule)
    assert sum(done.adopted for done in rounds) == 100 and max(done.adopted for done in rounds) == 8
    assert (rounds[-1].lessons[0].labels == TRUTH[8:]).all()


def test_an_undecided_member_is_taught_but_an_opposed_one_is_not():
    undecided, opposed = (saying([TRUTH, TRUTH], [[0.9], [other]]) for other in (0.5, 0.3))
    assert next(CoTrainingClassifier()._rule(Scripted(Y, undecided))).adopted == 4
    assert reason_for_stopping(CoTrainingClassifier()._rule(Scripted(Y, opposed))) == "no_change"


def test_columns_are_halved_only_if_each_half_is_enough():
    X, truth, y = blobs(given=60)
    assert fit(CoTrainingClassifier, X, y).views_ == (["x0", "x1", "x2"],) * 2
    redundant = 8 * truth[:, None] + np.random.default_rng(0).normal(size=(len(y), 6))
    first, second = fit(CoTrainingClassifier, redundant, y).views_
    assert len(first) == len(second) == 3 and not set(first) & set(second)


def test_views_by_name_or_position_and_unknown_ones():
    X, _, y = blobs()
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    assert fit(CoTrainingClassifier, frame, y, views=(["a", "b"], [2])).views_ == (["a", "b"], ["c"])
    with pytest.raises(InputError, match="'d'"):
        fit(CoTrainingClassifier, frame, y, views=(["a"], ["d"]))


def test_two_different_classifiers_share_one_view():
    X, truth, y = blobs()
    model = fit(CoTrainingClassifier, X, y, estimator=[GaussianNB(), LogisticRegression()])
    assert model.views_[0] == model.views_[1] and sum(model.n_adopted_) and model.score(X, truth) > 0.95


def test_it_falls_back_when_a_useless_view_teaches_nonsense():
    X, truth, y = blobs(600, 2, distance=5, given=30)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(600, 2))])
    options = CoTrainingClassifier.PRINTED | {"views": ([0, 1], [2, 3]), "n_picks": 30, "C": 100, "gamma": 5}
    misled, guarded = (fit(CoTrainingClassifier, X, y, **options | {"fall_back": on}) for on in (False, True))
    assert guarded.termination_condition_ == "unlabelled rows misled" and guarded.n_adopted_ == []
    assert guarded.score(X, truth) > misled.score(X, truth) + 0.05
