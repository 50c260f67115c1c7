"""What every estimator shares: reading `X` and `y`, sampling, and predicting in blocks."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fewlabel.features.encoder import fit_encoder, plain_encoder
from fewlabel.features.labels import encode_labels, read_labels
from fewlabel.features.sampling import at_most
from fewlabel.features.table import as_rows, column_names, take_rows
from fewlabel.methods.assessing import cross_fit, normalised, proba_and_conflict, read_picks
from fewlabel.methods.task import MISLED, Outcome, Task
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.progress import listening, report
from fewlabel.runtime.threads import single_threaded_blas, thread_count, thread_map
from fewlabel.trust.assessment import Findings, assess
from fewlabel.trust.guard import Review

# What a model file holds, where present. The rest describes the fitted table and is not needed to predict.
SAVED_ATTRIBUTES = (
    "classes_",
    "n_features_in_",
    "feature_names_in_",
    "unlabeled_",
    "encoder_",
    "columns_",
    "predictor_",
    "guard_",
    "guard_encoder_",
    "estimated_accuracy_",
    "accuracy_interval_",
    "label_counts_",
    "n_iter_",
    "n_adopted_",
    "termination_condition_",
)
_BLOCK_ROWS = 8_160
_BLOCK_CELLS = 4_000_000
# Blocks are padded to whole BLAS tiles, so that a row's result does not depend on the rows beside it.
_TILE = 48
_ASSESSED_BLANKS = 2_000
_FELL_BACK = "Learning from the unlabelled rows did not help, so the model rests on the labels alone."


class BaseFewLabel(ClassifierMixin, BaseEstimator):
    """The base of all fewlabel classifiers. A method implements `_learn`."""

    _max_unlabeled: ClassVar[int] = 10_000
    _always_assessed: ClassVar[bool] = False

    def __init__(
        self,
        *,
        unlabeled: Any = "auto",
        preprocess: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.unlabeled = unlabeled
        self.preprocess = preprocess
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, task: Task) -> Outcome:
        """Fit the method, and leave `self` unchanged: cross-fitting calls this too."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, picked: Any = None) -> Self:
        """Learn from the labelled and the unlabelled rows, and label them all.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or Polars frame
            The raw table. Rows match `y` by position.
        y : array-like
            The labels, blank where unknown.
        picked : array-like, optional
            Per row, "suggested" if `suggest_rows` chose it, "audit" if it was drawn at random, or blank.
        """
        return self._fit(X, y, picked, self._always_assessed)

    def fit_assessed(self, X: Any, y: Any, picked: Any = None) -> Self:
        """Fit, then check the method against given labels that are hidden in turn.

        This calibrates the probabilities, enables `review`, and sets `estimated_accuracy_`,
        `accuracy_interval_` and `assessment_`. It can take several times as long as `fit`.
        """
        return self._fit(X, y, picked, assessed=True)

    def _fit(self, X: Any, y: Any, picked: Any, assessed: bool) -> Self:
        X = as_rows(X)
        labels = encode_labels(y, self.unlabeled)
        codes = labels.codes
        check_length(X, codes, "y")
        if picked is not None:
            check_length(X, picked, "picked")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        blanks = np.flatnonzero(codes < 0)
        rows = np.union1d(np.flatnonzero(codes >= 0), at_most(blanks, self._max_unlabeled, rng))
        suggested, audited = read_picks(picked, rows)
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        with self._working():
            report("Reading the columns")
            sample = X if len(rows) == len(codes) else take_rows(X, rows)
            task = self._prepare(sample, codes[rows], labels.classes, rng)
            outcome = self._learn(task)
            self.classes_ = labels.classes
            self.unlabeled_ = labels.marker
            self.label_counts_ = np.bincount(codes[codes >= 0])
            self.predictor_ = outcome.predictor
            self.n_adopted_ = [int(count) for count in outcome.adopted]
            self.n_iter_ = max(1, len(outcome.adopted))
            self.termination_condition_ = outcome.termination
            for name, value in outcome.details.items():
                setattr(self, name, value)
            if assessed:
                self._assess(task, outcome, suggested, audited, len(blanks))
            if len(blanks):
                report("Labelling the rows")
                codes[blanks] = self._map_blocks(X, self._best_class, blanks)
        self.transduction_ = self.classes_[codes]
        return self

    def _assess(
        self, task: Task, outcome: Outcome, suggested: np.ndarray, audited: np.ndarray, n_blank: int
    ) -> None:
        held_out = outcome.held_out
        if held_out is None:
            held_out = cross_fit(self._learn, task, outcome.predictor)
        report("Estimating the accuracy")
        rows = np.union1d(task.labelled, at_most(task.unlabelled, _ASSESSED_BLANKS, task.rng))
        X = take_rows(task.X, rows)
        proba, conflict = proba_and_conflict(outcome.predictor, X)
        if not self._encodes:  # distances need encoded rows, even if the learner takes raw ones
            self.guard_encoder_ = fit_encoder(X, task.y[rows] >= 0, task.rng)[0]
            X = self.guard_encoder_.transform(X)
        found = Findings(
            X,
            task.y[rows],
            proba,
            conflict,
            normalised(held_out),
            suggested[task.labelled],
            audited[task.labelled],
            n_blank,
            task.classes,
            unlike_members=outcome.held_out is not None,
            notes=[_FELL_BACK] if outcome.termination == MISLED else [],
        )
        self.assessment_, self.guard_ = assess(found, task.rng)
        self.estimated_accuracy_ = self.assessment_.accuracy
        self.accuracy_interval_ = self.assessment_.interval

    @property
    def _encodes(self) -> bool:
        return self.preprocess

    def _prepare(self, X: Any, codes: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Task:
        """Fit the encoder to the sampled rows."""
        self.n_features_in_ = X.shape[1]
        names = column_names(X)
        if names and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(names, object)
        if self._encodes:
            self.encoder_, self.columns_ = fit_encoder(X, codes >= 0, rng)
        else:
            own_estimator = not isinstance(getattr(self, "estimator", None), str | None)
            self.encoder_, self.columns_ = plain_encoder(X, raw=own_estimator)
        encoder = self.encoder_
        threads = thread_count(self.n_jobs)
        return Task(
            self.encode(X),
            codes,
            len(classes),
            encoder.numeric,
            encoder.sources,
            encoder.used,
            classes,
            rng,
            threads,
        )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each class in `classes_`."""
        return self._map_blocks(X, self._proba)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class."""
        codes = self._map_blocks(X, self._best_class)
        return self.classes_[codes]

    def review(self, X: Any) -> Review:
        """Return each row's calibrated probabilities and its flags. The fit must have been assessed."""
        check_is_fitted(self, "guard_", msg="Fit this %(name)s with `fit_assessed` before calling `review`.")
        columns = self._map_blocks(X, self._review)
        return Review(columns[:, :-3], *(columns[:, -3:] > 0).T)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labelled rows of `X`. Unlabelled rows are not scored."""
        check_is_fitted(self, "predictor_")
        X = as_rows(X)
        labels = read_labels(y, self.unlabeled_)
        check_length(X, labels.codes, "y")
        given = np.flatnonzero(labels.codes >= 0)
        if len(given) == 0:
            raise InputError("No row has a label, so there is nothing to score.")
        code_of = {name: code for code, name in enumerate(self.classes_.tolist())}
        truth = np.array([code_of.get(name, -1) for name in labels.classes.tolist()])[labels.codes[given]]
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return float(np.average(self._map_blocks(X, self._best_class, given) == truth, weights=weights))

    def encode(self, X: Any) -> Any:
        """Return the features that the method sees for the rows of `X`."""
        return self.encoder_.transform(self._check_table(X))

    def _proba(self, block: Any) -> np.ndarray:
        proba = normalised(self.predictor_.predict_proba(block))
        return self.guard_.calibration.apply(proba) if hasattr(self, "guard_") else proba

    def _review(self, block: Any) -> np.ndarray:
        encoded = block if self._encodes else self.guard_encoder_.transform(block)
        return np.column_stack(self.guard_.review(encoded, *proba_and_conflict(self.predictor_, block)))

    def _best_class(self, block: Any) -> np.ndarray:
        return self._proba(block).argmax(axis=1)

    def _check_table(self, X: Any) -> Any:
        X = as_rows(X)
        if not (self.encoder_.by_name and hasattr(X, "columns")) and X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X

    def _map_blocks(
        self, X: Any, function: Callable[[Any], np.ndarray], rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Encode `X`, or just its `rows`, in blocks, and join what `function` gives for each."""
        check_is_fitted(self, "predictor_")
        X = self._check_table(X)
        total = X.shape[0] if rows is None else len(rows)
        width = max(len(self.encoder_.sources), 16 * len(self.classes_))
        size = min(_BLOCK_ROWS, _BLOCK_CELLS // width, max(480, (total + 1) // 2 + _TILE))
        size = max(1, size // _TILE) * _TILE

        def run(start: int) -> np.ndarray:
            part = slice(start, start + size)
            block = self.encoder_.transform(take_rows(X, part if rows is None else rows[part]))
            count = block.shape[0]
            if count % _TILE and isinstance(block, np.ndarray):
                block = block[np.minimum(np.arange(count + -count % _TILE), count - 1)]
            return function(block)[:count]

        with single_threaded_blas():
            return np.concatenate(thread_map(run, range(0, total, size), thread_count(self.n_jobs)))

    @contextmanager
    def _working(self) -> Iterator[None]:
        with single_threaded_blas(), listening(_print_progress) if self.verbose else nullcontext():
            yield

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = bool(self._encodes)
        return tags


def check_length(X: Any, values: np.ndarray, name: str) -> None:
    if X.shape[0] != len(values):
        raise InputError(
            f"X and {name} have inconsistent numbers of samples: "
            f"{X.shape[0]:,} rows and {len(values):,} values."
        )


def _print_progress(stage: str, done: int, total: int | None) -> None:
    print(stage + (f": {done} of {total}" if total else ""), file=sys.stderr)
