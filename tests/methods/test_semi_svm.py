import numpy as np
from scripted import Scripted, blobs, fit, reason_for_stopping, saying

from fewlabel import GASVMClassifier, SemiSVMClassifier

TRUTH = np.arange(30) % 2
Y = np.where(np.arange(30) < 10, TRUTH, -1)


def test_both_learn_the_rows_on_which_they_agree_until_none_is_added():
    committee = Scripted(Y, saying([TRUTH, TRUTH ^ (np.arange(30) >= 20)], 0.6))
    rule = SemiSVMClassifier()._rule(committee)
    lessons = next(rule).lessons
    assert lessons[0].rows.tolist() == lessons[1].rows.tolist() == list(range(10, 20))
    committee.said = saying([1 - TRUTH, (1 - TRUTH) ^ (np.arange(30) >= 25)])
    second = next(rule)
    assert second.adopted == 5
    assert second.lessons[0].labels.tolist() == [*TRUTH[10:20], *(1 - TRUTH[20:25])]  # earlier ones stay
    assert reason_for_stopping(rule) == "no_change"


def test_the_fitness_never_sees_pseudo_labels():
    X, _, y = blobs(distance=1.5)
    semi, alone = fit(SemiSVMClassifier, X, y), fit(GASVMClassifier, X, y)
    assert (semi.C_, semi.gamma_, semi.fitness_) == (alone.C_, alone.gamma_, alone.fitness_)


def test_agreed_rows_that_drown_a_pattern_are_undone():
    X = np.random.default_rng(0).uniform(-1, 1, (2_000, 2))
    truth = (np.sin(6 * X[:, 0]) * np.sin(4 * X[:, 1]) > 0.3).astype(int)
    y = np.where(np.arange(2_000) < 300, truth, -1)
    options = {"adopted_weight": None, "n_generations": 3}
    misled, guarded = (fit(SemiSVMClassifier, X, y, fall_back=on, **options) for on in (False, True))
    assert misled.chosen_ == guarded.chosen_ == "ga-svm"
    assert guarded.termination_condition_ == "unlabelled rows misled"
    assert guarded.score(X, truth) > misled.score(X, truth) + 0.03
