import numpy as np
import pytest
from scripted import blobs, fit
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from fewlabel import GASVMClassifier
from fewlabel.learners.svm.genetic import HIGHEST, LOWEST, cross_validated_accuracy, evolve


def test_the_search_climbs_to_the_peak_within_its_bounds():
    tried = []

    def fitness(C, gamma):
        tried.append(np.log2([C, 4 * gamma]))
        return -np.sum((tried[-1] - [6, -1]) ** 2)

    best = evolve(fitness, 4, 20, 15, np.random.default_rng(0))
    np.testing.assert_allclose(np.log2([best.C, 4 * best.gamma]), [6, -1], atol=0.2)
    assert (np.array(tried) >= LOWEST - 1e-9).all() and (np.array(tried) <= HIGHEST + 1e-9).all()


def test_the_elite_survive_even_when_children_inherit_nothing():
    rng, scores = np.random.default_rng(0), {}
    best = evolve(lambda *pair: scores.setdefault(pair, rng.random()), 1, 5, 30, np.random.default_rng(1))
    assert best.history == sorted(best.history) and best.history[0] < best.history[-1]
    assert scores[best.C, best.gamma] == max(scores.values())


def test_ties_go_to_the_smoother_model():
    best = evolve(lambda C, gamma: 1.0, 1, 20, 10, np.random.default_rng(0))
    np.testing.assert_allclose(np.log2([best.C, best.gamma]), LOWEST, atol=0.5)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_fitness_is_cross_validated_accuracy(classes):
    X, y, _ = blobs(120, classes, distance=2)
    folds = np.arange(120) % 5
    expected = cross_val_score(
        OneVsRestClassifier(SVC(C=4, gamma=0.3)), X, y, cv=PredefinedSplit(folds)
    ).mean()
    assert cross_validated_accuracy(X, y, np.ones(120), folds)(4, 0.3) == pytest.approx(expected, abs=0.01)


def test_it_learns_a_pattern_that_needs_a_narrow_kernel():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    truth = (np.sin(5 * X[:, 0]) * np.sin(3 * X[:, 1]) > 0).astype(int)
    model = fit(GASVMClassifier, X[:250], truth[:250], n_generations=4)
    assert len(model.fitness_) == 4 and model.termination_condition_ == "supervised"
    assert (
        model.score(X[250:], truth[250:]) > SVC().fit(X[:250], truth[:250]).score(X[250:], truth[250:]) + 0.1
    )
