"""Cross-validation and scoring for targets with blanks."""

from collections.abc import Callable, Iterator
from inspect import signature
from typing import Any

import numpy as np
from sklearn.metrics import brier_score_loss, get_scorer, log_loss, make_scorer
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state

from fewlabel.features.labels import read_labels
from fewlabel.runtime.errors import InputError

# These metrics must be told all the classes, since a fold of few labels can lack one.
_PROBABILITY_LOSSES = {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}


class FewLabelKFold(BaseCrossValidator):
    """Stratified folds of the labelled rows, with every unlabelled row in every training fold.

    The only label of a class is never tested: it stays in every training fold too. So each fit sees the
    same classes and blanks as a fit on the whole table, and reads -1 in the same way.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    shuffle : bool, default=False
        Whether to shuffle each class's rows before they are dealt out to the folds in turn.
    random_state : int or RandomState, optional
        The seed of the shuffle. Giving one implies `shuffle`.
    unlabeled : default="auto"
        What marks an unlabelled row. Give the same value as to the estimator.

    Examples
    --------
    >>> y = ["cat", "cat", None, "dog", "dog", None]
    >>> for train, test in FewLabelKFold(2).split(y, y):
    ...     print(train, test)
    [1 2 4 5] [0 3]
    [0 2 3 5] [1 4]
    """

    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = False, random_state: Any = None, unlabeled: Any = "auto"
    ) -> None:
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise InputError(f"n_splits must be a whole number of at least 2, not {n_splits!r}.")
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state
        self.unlabeled = unlabeled

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions of each fold's training rows and test rows."""
        if groups is not None:
            raise InputError("FewLabelKFold cannot keep groups together. Pass your own splits as cv.")
        try:
            codes = read_labels(y, self.unlabeled).codes
        except InputError as error:
            raise InputError(f"FewLabelKFold cannot read y. {error}") from None
        check_consistent_length(X, codes)
        rows = checkable_rows(codes)
        if len(rows) < self.n_splits:
            raise InputError(
                f"{self.n_splits} folds need {self.n_splits} labelled rows to test, but there are "
                f"{len(rows)} (a class's only label cannot be tested). Label more rows or lower n_splits."
            )
        if self.shuffle or self.random_state is not None:
            rows = check_random_state(self.random_state).permutation(rows)
        folds = np.full(len(codes), -1)
        folds[rows[np.argsort(codes[rows], kind="stable")]] = np.arange(len(rows)) % self.n_splits
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def checkable_rows(codes: np.ndarray) -> np.ndarray:
    """Return the labelled rows whose class has another label to learn from."""
    given = np.flatnonzero(codes >= 0)
    return given[np.bincount(codes[given])[codes[given]] > 1]


def labeled_scorer(metric: str | Callable[..., float] = "accuracy") -> Callable[..., float]:
    """Make a scorer that scores the labelled rows only, to pass as `scoring=`.

    It reads `y` with the marker that the estimator found in `fit`. For estimators from elsewhere, blanks are
    unlabelled, and so is -1 unless it is one of their classes.

    Parameters
    ----------
    metric : str or callable, default="accuracy"
        The name of a scikit-learn scorer, such as "f1_macro"; a scorer from `make_scorer`; or a function
        of `y_true` and `y_pred` for which greater is better.

    Returns
    -------
    callable
        `scorer(estimator, X, y)`.
    """
    return _LabelledScorer(metric)


class _LabelledScorer:
    def __init__(self, metric: Any) -> None:
        self.metric = metric
        is_metric = callable(metric) and "y_pred" in signature(metric).parameters
        self.scorer = make_scorer(metric) if is_metric else get_scorer(metric)

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        labels = read_labels(y, _marker_of(estimator))
        check_consistent_length(X, labels.codes)
        given = np.flatnonzero(labels.codes >= 0)
        if len(given) == 0:
            raise InputError("No row has a label, so there is nothing to score. Pass cv=FewLabelKFold().")
        scorer = self.scorer
        if loss := _PROBABILITY_LOSSES.get(self.metric):
            scorer = make_scorer(
                loss, response_method="predict_proba", greater_is_better=False, labels=estimator.classes_
            )
        weights = {} if sample_weight is None else {"sample_weight": np.asarray(sample_weight)[given]}
        return scorer(estimator, _safe_indexing(X, given), labels.classes[labels.codes[given]], **weights)

    def __repr__(self) -> str:
        return f"labeled_scorer({self.metric!r})"


def _marker_of(estimator: Any) -> Any:
    """Return the marker found in `fit`. Guessing it again from one fold could take a class -1 for blanks."""
    if isinstance(estimator, Pipeline):
        return _marker_of(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return _marker_of(estimator.best_estimator_)
    if hasattr(estimator, "unlabeled_"):
        return estimator.unlabeled_
    return None if -1 in estimator.classes_.tolist() else -1
