import numpy as np
import pytest
from scripted import blobs, fit
from sklearn.datasets import make_classification

from fewlabel import DSMClassifier, DSMCoForestClassifier
from fewlabel.methods.members.committee import Committee

PRINTED = DSMCoForestClassifier.PRINTED


@pytest.fixture
def rounds(monkeypatch):
    """Record the lessons of every round."""
    taught, teach = [], Committee.teach
    monkeypatch.setattr(
        Committee, "teach", lambda self, lessons: (taught.append(lessons), teach(self, lessons))
    )
    return taught


def test_as_printed_members_get_disjoint_shares_and_adopted_rows_leave_the_pool(rounds):
    X, truth, y = blobs(660, distance=2.5, given=60)
    model = fit(DSMCoForestClassifier, X, y, **PRINTED)
    assert len(rounds[0]) == 6 and all(len(lesson.rows) <= 100 for lesson in rounds[0].values())
    last = {member: lesson for lessons in rounds for member, lesson in lessons.items()}
    rows = np.concatenate([lesson.rows for lesson in last.values()])
    assert len(rows) == len(set(rows)) == sum(model.n_adopted_) and (y[rows] < 0).all()
    assert np.mean(np.concatenate([lesson.labels for lesson in last.values()]) == truth[rows]) > 0.85
    assert model.termination_condition_ == "error_not_falling"


def test_a_higher_threshold_adopts_fewer_rows_and_one_adopts_none():
    X, _, y = blobs(distance=2)
    models = [fit(DSMCoForestClassifier, X, y, threshold=t, max_iter=1) for t in (0.5, 0.7, 1.0)]
    assert sum(models[0].n_adopted_) > sum(models[1].n_adopted_) > sum(models[2].n_adopted_) == 0
    assert models[2].termination_condition_ == "below_threshold"
    np.testing.assert_array_equal(models[2].predict_proba(X), fit(DSMClassifier, X, y).predict_proba(X))


def test_the_auto_threshold_passes_as_many_rows_as_the_members_get_right():
    for distance in (1.5, 5):
        X, truth, y = blobs(900, distance=distance, given=150)
        adopted = fit(DSMCoForestClassifier, X, y).n_adopted_[0] / 750
        assert adopted == pytest.approx(fit(DSMClassifier, X, y).score(X[150:], truth[150:]), abs=0.08)


def test_the_papers_estimate_nears_one_for_strong_members():
    X, _, y = blobs(distance=6)
    assert (fit(DSMCoForestClassifier, X, y, threshold="paper").threshold_ > 0.99).all()


def test_adopted_rows_keep_the_shares_of_the_given_labels(rounds):
    X, truth, _ = blobs(400, 2, distance=5)
    y = np.where(np.arange(400) < np.where(truth, 20, 60), truth, -1)
    fit(DSMCoForestClassifier, X, y, adopted_weight=4)
    lesson = rounds[0][0]
    np.testing.assert_allclose(np.bincount(lesson.labels, lesson.weights), [6, 2])


def test_neighbours_let_the_unlabelled_rows_help():
    scores = []
    for seed in range(4):
        X, truth = make_classification(800, 20, n_informative=15, n_clusters_per_class=1, random_state=seed)
        y = np.where(np.arange(800) < 24, truth, -1)
        scores.append(
            [fit(DSMCoForestClassifier, X, y, n_neighbors=count).score(X, truth) for count in (0, 4)]
        )
    without, blended = np.mean(scores, axis=0)
    assert blended > without + 0.02
