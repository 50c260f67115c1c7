import numpy as np
import pytest
from scripted import blobs, fit
from sklearn.neighbors import KNeighborsClassifier

from fewlabel import DSMClassifier, InputError


def test_the_evidence_brackets_the_probabilities():
    X, _, y = blobs(distance=2)
    model = fit(DSMClassifier, X, y)
    evidence = model.predict_evidence(X)
    np.testing.assert_allclose(evidence.pignistic, model.predict_proba(X))
    assert (evidence.belief <= evidence.pignistic).all() and (
        evidence.pignistic <= evidence.plausibility
    ).all()
    assert evidence.conflict.shape == (len(X),) and ((evidence.conflict > 0) & (evidence.conflict < 1)).all()


def test_the_members_their_splits_and_their_discount():
    X, _, y = blobs(classes=5, distance=2, given=60)
    model = fit(DSMClassifier, X, y, n_estimators="2k")
    assert model.splits_.shape == (10, 5) and len(np.unique(model.splits_.T, axis=0)) == 5
    assert ((model.reliability_ > 0.5) & (model.reliability_ < 1)).all()
    assert (fit(DSMClassifier, X, y, discount=False).reliability_ == 1).all()
    with pytest.raises(InputError, match="at least 3"):
        fit(DSMClassifier, X, y, n_estimators=2)


def test_no_member_trains_on_the_estimation_part():
    sizes = []

    class Counting(KNeighborsClassifier):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    X, _, y = blobs()
    fit(DSMClassifier, X, y, estimator=Counting(), estimation_size=0.2, bootstrap=False, n_estimators=6)
    assert sizes == [24] * 6


@pytest.mark.parametrize("classes", [3, 40])
def test_the_confidence_is_near_the_accuracy_for_few_classes_and_many(classes):
    X, truth, y = blobs(30 * classes + 300, classes, distance=2 + classes / 20, given=10 * classes + 60)
    proba = fit(DSMClassifier, X, y).predict_proba(X[y < 0])
    assert proba.max(axis=1).mean() == pytest.approx(np.mean(proba.argmax(axis=1) == truth[y < 0]), abs=0.1)


def test_class_weight_moves_the_boundary():
    X, _, y = blobs(classes=2, distance=1.5, given=80)
    plain, weighted = (fit(DSMClassifier, X, y, class_weight=choice).predict(X) for choice in (None, {1: 5}))
    assert weighted.mean() > plain.mean() + 0.1
    with pytest.raises(InputError, match="class_weight names 7"):
        fit(DSMClassifier, X, y, class_weight={7: 2})
