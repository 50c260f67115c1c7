"""What a user would run instead of the published methods: sslearn, and scikit-learn's SVC."""

from typing import Any, Self

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sslearn.wrapper import CoForest, TriTraining

from fewlabel.learners.svm.genetic import evolve


def calibrated_svc(**options: Any) -> CalibratedClassifierCV:
    return CalibratedClassifierCV(SVC(**options), ensemble=False)


def co_forest(member: Any, n_members: int, seed: int) -> CoForest:
    return CoForest(member, n_estimators=n_members, random_state=seed)


def co_forest_of_trees(n_trees: int, seed: int) -> CoForest:
    """Random trees, as in Li and Zhou's paper. They are quicker than sslearn's default of full trees."""
    return co_forest(DecisionTreeClassifier(max_features="sqrt"), n_trees, seed)


def tri_training(members: Any, seed: int) -> TriTraining:
    return TriTraining(members, random_state=seed)


def three_small_forests(seed: int) -> list[ExtraTreesClassifier]:
    return [ExtraTreesClassifier(30, random_state=3 * seed + i) for i in range(3)]


class SearchedSVC:
    """GA-SVM's genetic search, with `cross_val_score(SVC)` as its fitness."""

    def __init__(self, population: int, generations: int, seed: int) -> None:
        self.population, self.generations, self.seed = population, generations, seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        variance, X, y = X.var(axis=0).sum(), X[y >= 0], y[y >= 0]
        folds = StratifiedKFold(5, shuffle=True, random_state=self.seed)

        def fitness(C: float, gamma: float) -> float:
            return cross_val_score(SVC(C=C, gamma=gamma), X, y, cv=folds).mean()

        best = evolve(fitness, variance, self.population, self.generations, np.random.default_rng(self.seed))
        self.model = SVC(C=best.C, gamma=best.gamma).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X)
