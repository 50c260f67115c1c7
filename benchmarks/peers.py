"""What a user would run instead of the published methods: sslearn, and scikit-learn's or Intel's SVC."""

from functools import partial
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sslearn.wrapper import CoForest, TriTraining

from fewlabel.learners.svm.genetic import evolve


def svc_kinds() -> dict[str, Any]:
    """Return the SVC classes by library. Intel's exists only for x86-64."""
    if not find_spec("sklearnex"):
        return {"scikit-learn": SVC}
    from sklearnex.svm import SVC as IntelSVC

    return {"scikit-learn": SVC, "scikit-learn-intelex": partial(IntelSVC, n_jobs=1)}


def calibrated_svc(kind: Any = SVC, **options: Any) -> CalibratedClassifierCV:
    return CalibratedClassifierCV(kind(**options), ensemble=False)


def random_tree() -> DecisionTreeClassifier:
    """As in Li and Zhou's paper. It is quicker than sslearn's default, which tries every feature."""
    return DecisionTreeClassifier(max_features="sqrt")


def co_forest(member: Any, n_members: int) -> CoForest:
    return CoForest(member, n_estimators=n_members, random_state=0)


def tri_training() -> TriTraining:
    return TriTraining(calibrated_svc(), random_state=0)


class SearchedSVC:
    """GA-SVM's genetic search, with `cross_val_score(SVC)` as its fitness."""

    def __init__(self, population: int, generations: int) -> None:
        self.population, self.generations = population, generations

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        variance, X, y = X.var(axis=0).sum(), X[y >= 0], y[y >= 0]
        folds = StratifiedKFold(5, shuffle=True, random_state=0)

        def fitness(C: float, gamma: float) -> float:
            return cross_val_score(SVC(C=C, gamma=gamma), X, y, cv=folds).mean()

        best = evolve(fitness, variance, self.population, self.generations, np.random.default_rng(0))
        self.model = SVC(C=best.C, gamma=best.gamma).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X)
