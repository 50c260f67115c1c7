"""Cross-validates the methods on the same folds of the given labels, and tells differences from noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtr
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.utils import check_consistent_length

from fewlabel.features.labels import encode_labels
from fewlabel.features.sampling import at_most
from fewlabel.features.table import as_rows, take_rows
from fewlabel.methods.base import BaseFewLabel
from fewlabel.methods.registry import METHODS, estimator_class
from fewlabel.methods.task import Outcome, Task
from fewlabel.methods.validation import FewLabelKFold, checkable_rows
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.progress import listening, report

BASELINE = "labels-only forest"
NOISE_LEVEL = 0.05
FOLDS = 5
# This many checks give a standard error under a point, so later folds are skipped.
ENOUGH_CHECKS = 4_000

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Comparison:
    """The methods' results, best first, and what to make of them.

    Attributes
    ----------
    table : polars.DataFrame
        Per `method`: `accuracy`, its `standard_error`, `macro_f1`, the median `seconds` of a fold's fit and
        prediction, and a `result`: "best", "within noise", "worse", or "failed: " and the cause.
    verdict : str
        The conclusion in plain words.
    """

    table: pl.DataFrame
    verdict: str


class LabelsOnlyForest(BaseFewLabel):
    """scikit-learn's random forest on the labelled rows, with the columns read as for every method."""

    def _learn(self, task: Task) -> Outcome:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(random_state=task.rng.integers(2**31), n_jobs=task.threads)
        forest.fit(task.X[task.labelled], task.y[task.labelled])
        return Outcome(forest.set_params(n_jobs=1))


def compare_methods(
    X: Any,
    y: Any,
    *,
    methods: Sequence[str] | None = None,
    unlabeled: Any = "auto",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """Cross-validate the methods and a labels-only forest on the given labels.

    Parameters
    ----------
    X : array, sparse matrix, or pandas or Polars frame
        The raw table.
    y : array-like
        The labels, blank where unknown.
    methods : sequence of str, optional
        The `--method` names to try; all by default.
    unlabeled, random_state, n_jobs
        As for the estimators. The seed also decides the folds.
    """
    kinds = {name: estimator_class(name) for name in methods or METHODS} | {BASELINE: LabelsOnlyForest}
    X, codes = as_rows(X), encode_labels(y, unlabeled).codes
    check_consistent_length(X, codes)
    blanks = at_most(
        np.flatnonzero(codes < 0), BaseFewLabel._max_unlabeled, np.random.default_rng(random_state)
    )
    rows = np.union1d(np.flatnonzero(codes >= 0), blanks)
    X, codes = take_rows(X, rows), codes[rows]
    folds = _make_folds(codes, random_state)
    truth = codes[np.concatenate([test for _, test in folds])]

    predictions, seconds, failures = {}, {}, {}
    for done, (name, kind) in enumerate(kinds.items()):
        report("Comparing the methods", done, len(kinds))
        try:
            model = kind(unlabeled=-1, random_state=random_state, n_jobs=n_jobs)
            predictions[name], seconds[name] = _cross_predict(model, X, codes, folds)
        except Exception as error:  # one method's failure must not cost the user the others' results
            failures[name] = str(error) or type(error).__name__
    report("Comparing the methods", len(kinds), len(kinds))
    if not predictions:
        raise InputError(failures[BASELINE])

    right = {name: predicted == truth for name, predicted in predictions.items()}
    results = rank_methods(right)
    table = [
        {
            "method": name,
            "accuracy": right[name].mean(),
            "standard_error": right[name].std(ddof=1) / np.sqrt(len(truth)),
            "macro_f1": f1_score(truth, predictions[name], labels=np.unique(truth), average="macro"),
            "seconds": seconds[name],
            "result": result,
        }
        for name, result in results.items()
    ]
    table += [{"method": name, "result": f"failed: {cause}"} for name, cause in failures.items()]
    untested = np.count_nonzero(codes >= 0) - len(checkable_rows(codes))
    return Comparison(pl.DataFrame(table), _verdict(results, list(failures), len(truth), int(untested)))


def chance_of_gap(first: np.ndarray, second: np.ndarray) -> float:
    """Return McNemar's exact p-value for two methods, from which of the same rows each got right."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def rank_methods(right: dict[str, np.ndarray]) -> dict[str, str]:
    """Order the methods by accuracy, and test each against the best.

    The best is known only afterwards, so Holm's correction counts every pair of methods.
    """
    best, *rest = sorted(right, key=lambda name: -right[name].sum())
    results = {best: "best"} | dict.fromkeys(rest, "within noise")
    chances = sorted((chance_of_gap(right[best], right[name]), name) for name in rest)
    for passed, (chance, name) in enumerate(chances):
        if chance > NOISE_LEVEL / (comb(len(right), 2) - passed):
            break
        results[name] = "worse"
    return results


def _make_folds(codes: np.ndarray, seed: int | None) -> list[Fold]:
    count = len(checkable_rows(codes))
    if count == 0:
        raise InputError(
            "Every class has only one label, so none can be hidden to test the methods on. "
            "Label a few more rows of each class."
        )
    splitter = FewLabelKFold(min(FOLDS, count), shuffle=True, random_state=seed, unlabeled=-1)
    return list(splitter.split(codes, codes))[: -(-FOLDS * ENOUGH_CHECKS // count)]


def _cross_predict(model: Any, X: Any, codes: np.ndarray, folds: list[Fold]) -> tuple[np.ndarray, float]:
    """Return the test rows' predictions and the median time, which a first fold's compilation cannot skew."""
    predictions, times = [], []
    with listening(None):
        for train, test in folds:
            start = perf_counter()
            fitted = clone(model).fit(take_rows(X, train), codes[train])
            predictions.append(fitted.predict(take_rows(X, test)))
            times.append(perf_counter() - start)
    return np.concatenate(predictions), float(np.median(times))


def _verdict(results: dict[str, str], failed: list[str], n_checked: int, n_untested: int) -> str:
    best = next(iter(results))
    close = [name for name, result in results.items() if result == "within noise"]
    worse = [name for name, result in results.items() if result == "worse"]
    basis = f"On {n_checked:,} given labels, each hidden in turn,"
    if close and not worse:
        sentences = [f"{basis} all the differences are within noise: {best} may have come first by luck."]
    elif close:
        sentences = [
            f"{basis} {best} came first, but its lead over {', '.join(close)} is within noise.",
            f"It is clearly ahead of {', '.join(worse)}.",
        ]
    elif worse:
        sentences = [f"{basis} {best} is ahead of every other method by more than noise."]
    else:
        sentences = [f"{basis} only {best} could be scored."]
    if "auto" in close:
        sentences.append("There is no reason to leave the default method, auto.")
    if n_untested:
        sentences.append(f"Classes with only one label ({n_untested}) could not be tested.")
    if failed:
        sentences.append(f"Failed on this table: {', '.join(failed)}.")
    return " ".join(sentences)
