import numpy as np
from scripted import Scripted, fit, reason_for_stopping, saying

from fewlabel import CoForestClassifier
from fewlabel.methods.co_forest import others_errors

TRUTH = np.arange(240) % 2
Y = np.where(np.arange(240) < 40, TRUTH, -1)


def committee_wrong_on(count, confidence=0.9):
    said = saying(np.tile(TRUTH ^ (np.arange(240) < count), (4, 1)), confidence)
    return Scripted(Y, said, bags=np.zeros((4, 40)))


def test_the_others_errors_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    opinions, out_of_bag = rng.dirichlet([0.3] * 3, (6, 80)), rng.random((6, 80)) < 0.37
    y, expected = rng.integers(3, size=80), []
    for i in range(6):
        voters = out_of_bag & (np.arange(6) != i)[:, None]
        votes = {
            row: opinions[voters[:, row], row].mean(axis=0) for row in np.flatnonzero(voters.any(axis=0))
        }
        expected.append(np.mean([p.argmax() != y[row] for row, p in votes.items() if p.max() > 0.6]))
    np.testing.assert_allclose(others_errors(opinions, out_of_bag, y, 0.6), expected)


def test_the_draw_follows_the_error_and_rows_weigh_their_confidence():
    committee = committee_wrong_on(5)
    rule = CoForestClassifier(max_adopted=None)._rule(committee)
    lessons = next(rule).lessons
    assert [len(lesson.rows) for lesson in lessons.values()] == [79] * 4  # ceil(0.5 * 20 / 0.125 - 1)
    np.testing.assert_allclose(lessons[0].weights, 0.9)
    assert (lessons[0].labels == TRUTH[lessons[0].rows]).all() and set(lessons[0].rows) != set(
        lessons[1].rows
    )
    committee.said = committee_wrong_on(0).said
    assert len(next(rule).lessons[0].rows) == 200  # no error draws all of U, none of which was consumed
    assert reason_for_stopping(rule) == "error_not_falling"


def test_no_confident_row_or_too_few_means_no_update():
    assert reason_for_stopping(CoForestClassifier()._rule(committee_wrong_on(0, 0.7))) == "below_threshold"
    few = committee_wrong_on(0, np.where(np.arange(240) < 60, 0.9, 0.7))  # 20 rows are not more than W' = 20
    assert reason_for_stopping(CoForestClassifier()._rule(few)) == "no_change"


def test_a_class_adopts_no_more_than_its_limit():
    lesson = next(CoForestClassifier(max_adopted=1.5)._rule(committee_wrong_on(0))).lessons[0]
    assert np.bincount(lesson.labels).tolist() == [30, 30]


def test_oblique_cuts_find_a_slanted_boundary():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    X = 10 * rng.normal(size=(600, 1)) + rng.normal(0, 0.3, (600, 2)) + np.outer(truth, [1, -1])
    y = np.where(np.arange(600) < 20, truth, -1)
    oblique, plain = (fit(CoForestClassifier, X, y, scaling=s).score(X, truth) for s in ("auto", "none"))
    assert oblique > 0.95 > 0.85 > plain
