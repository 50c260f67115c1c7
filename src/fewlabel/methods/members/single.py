"""Members that are fitted one at a time: a random tree, or a copy of the user's classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from fewlabel.features.table import is_pandas, take_rows
from fewlabel.learners.forest import Forest, grow_forest
from fewlabel.methods.members.team import Panel
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.state import stored


class SingleTeam:
    """A team of one, which sees the `features` of `X`, or all if None."""

    size, loss = 1, 1.0

    def __init__(self, X: Any, features: np.ndarray | None, n_classes: int, rng: np.random.Generator) -> None:
        self.X, self.features, self.n_classes = X, features, n_classes
        self.seed = int(rng.integers(2**31 - 1))

    def fit(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, cross_fit: bool
    ) -> tuple[Panel, np.ndarray | None]:
        def fit_on(kept: np.ndarray) -> Panel:
            X = _take_features(take_rows(self.X, rows[kept]), self.features)
            return self._fit_one(X, labels[0, kept], weights[0, kept])

        used = weights[0] > 0
        panel = fit_on(used)
        if not cross_fit:
            return panel, None
        held_out = np.empty((1, len(rows), self.n_classes), np.float32)
        for fold in np.unique(folds[folds >= 0]):
            hidden = folds == fold
            without = fit_on(used & ~hidden) if (used & ~hidden).any() else panel
            held_out[:, hidden] = without.opinions(take_rows(self.X, rows[hidden]))
        return panel, held_out[:, folds >= 0]

    def _fit_one(self, X: Any, y: np.ndarray, weights: np.ndarray) -> Panel:
        raise NotImplementedError


@stored("tree_panel")
class TreePanel:
    features: np.ndarray | None
    forest: Forest

    def opinions(self, X: np.ndarray) -> np.ndarray:
        return self.forest.shares[self.forest.leaves(_take_features(X, self.features))]


class TreeTeam(SingleTeam):
    def _fit_one(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> TreePanel:
        # Random cuts do best on few rows, and the best cuts on thousands.
        best = len(y) > 2_000
        rng = np.random.default_rng(self.seed)
        return TreePanel(
            self.features,
            grow_forest(X, y, self.n_classes, weights[None], rng, best_splits=best),
        )


@dataclass(frozen=True)
class UserPanel:
    """Without `predict_proba`, a softmax of the decision function stands in, or else the prediction."""

    features: np.ndarray | None
    model: Any
    seen: np.ndarray
    n_classes: int
    name: str

    def opinions(self, X: Any) -> np.ndarray:
        proba = np.zeros((1, X.shape[0], self.n_classes), np.float32)
        try:
            proba[0][:, self.seen] = self._proba(_take_features(X, self.features)) if X.shape[0] else 0
        except Exception as error:
            raise InputError(f"{self.name} could not predict: {error}") from error
        proba[~(proba.sum(axis=2) > 0)] = 1 / self.n_classes  # NaN or all 0: no opinion
        return proba

    def _proba(self, X: Any) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(X)
        if hasattr(self.model, "decision_function"):
            scores = self.model.decision_function(X)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else 2 * scores
            if scores.shape[1] == len(self.seen):
                return softmax(scores, axis=1)
        return np.ravel(self.model.predict(X))[:, None] == self.seen


class UserTeam(SingleTeam):
    """Whole weights, such as a bootstrap's, and any that the classifier cannot take become copies of rows."""

    def __init__(self, estimator: Any, name: str, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.estimator, self.name = estimator, f"{name} ({type(estimator).__name__})"

    def _fit_one(self, X: Any, y: np.ndarray, weights: np.ndarray) -> UserPanel:
        seen, counts = np.unique(y, return_counts=True)
        model = clone(self.estimator) if len(seen) > 1 else DummyClassifier()
        model.set_params(**{name: self.seed for name in model.get_params() if name.endswith("random_state")})
        try:
            if (weights % 1).any() and has_fit_parameter(model, "sample_weight"):
                model.fit(X, y, sample_weight=weights.astype(np.float64))
            else:
                copies = _copies(y, weights, np.random.default_rng(self.seed))
                model.fit(take_rows(X, copies), y[copies])
        except Exception as error:
            raise InputError(
                f"{self.name} could not be fitted on {len(y):,} rows, with {counts.min():,} in the smallest "
                f"of its {len(seen)} classes: {error}"
            ) from error
        return UserPanel(self.features, model, seen, self.n_classes, self.name)


def _copies(y: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Repeat each row as often as its weight says on average, and keep every class."""
    counts = np.floor(weights + rng.random(len(y))).astype(np.intp)
    classes, first = np.unique(y, return_index=True)
    counts[first[np.bincount(y, counts)[classes] == 0]] = 1
    return np.repeat(np.arange(len(y)), counts)


def _take_features(X: Any, features: np.ndarray | None) -> Any:
    if features is None:
        return X
    return X.iloc[:, features] if is_pandas(X) else X[:, features.tolist()]
