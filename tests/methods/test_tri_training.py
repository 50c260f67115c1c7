import numpy as np
import pytest
from scripted import Scripted, reason_for_stopping, saying

from fewlabel import TriTrainingClassifier
from fewlabel.methods.tri_training import accepted_size, joint_error

TRUTH = np.arange(300) % 2
Y = np.where(np.arange(300) < 100, TRUTH, -1)


def all_wrong_on(count):
    return saying(np.tile(TRUTH ^ (np.arange(300) < count), (3, 1)))


def test_the_error_counts_only_rows_on_which_both_agree():
    assert joint_error(np.array([0, 0, 1, 1]), np.array([0, 0, 0, 0]), np.array([0, 1, 1, 1])) == 0.5
    assert joint_error(np.array([0]), np.array([1]), np.array([0])) == np.inf


@pytest.mark.parametrize(
    ("error", "size", "last_size", "expected"),
    [(0.125, 10, 10, 0), (0.125, 30, 10, 30), (0.125, 90, 10, 39), (0.45, 90, 5, 0), (0, 90, 1, 90)],
    ids=["no more rows", "all", "subsample", "too little gain", "no error"],
)
def test_acceptance(error, size, last_size, expected):
    assert accepted_size(error, size, 0.5, last_size) == expected


def test_lessons_grow_as_the_error_falls_and_stop_when_it_does_not():
    committee = Scripted(Y, all_wrong_on(12))
    rule = TriTrainingClassifier()._rule(committee)
    first = next(rule).lessons
    assert [len(set(first[i].rows)) for i in range(3)] == [4] * 3  # ceil(0.5 * 1 / 0.12 - 1)
    assert len({tuple(lesson.rows) for lesson in first.values()}) == 3
    committee.said = all_wrong_on(5)
    assert len(next(rule).lessons[0].rows) == 9  # ceil(0.12 * 4 / 0.05 - 1)
    assert reason_for_stopping(rule) == "error_not_falling"


def test_a_member_learns_what_the_other_two_agree_on():
    said = all_wrong_on(0)
    said[0, 200:] = said[0, 200:, ::-1].copy()
    lessons = next(TriTrainingClassifier()._rule(Scripted(Y, said))).lessons
    assert lessons[0].rows.tolist() == list(range(100, 300))
    assert lessons[1].rows.tolist() == lessons[2].rows.tolist() == list(range(100, 200))
    assert all((lesson.labels == TRUTH[lesson.rows]).all() for lesson in lessons.values())


def test_shengs_threshold_also_asks_for_confidence():
    said = saying(np.tile(TRUTH, (3, 1)), np.where(np.arange(300) < 150, 0.95, 0.85))
    assert next(TriTrainingClassifier(threshold=0.9)._rule(Scripted(Y, said))).adopted == 50
    assert reason_for_stopping(TriTrainingClassifier(threshold=0.99)._rule(Scripted(Y, said))) == "no_change"
