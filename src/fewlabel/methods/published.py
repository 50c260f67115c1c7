"""The base of the published methods: their parameters mean the same, and are checked in one place."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.features.table import take_rows
from fewlabel.learners.svm.spaces import SCALINGS
from fewlabel.methods.base import BaseFewLabel
from fewlabel.methods.rounds import ENOUGH_LABELS
from fewlabel.methods.task import Outcome, Task
from fewlabel.runtime.errors import InputError

# Past this many labels, the sample of unlabelled rows adds nothing that can be measured.
_ENOUGH_LABELS = 10_000
_WIDE = 400

Check = tuple[Callable[[Any], bool], str]


def whole(least: int, *others: Any) -> Check:
    test = lambda value: isinstance(value, Integral) and int(value) >= least  # noqa: E731
    return _or(test, f"a whole number of at least {least}", others)


def share(*others: Any) -> Check:
    return _or(
        lambda value: isinstance(value, Real) and 0 < float(value) <= 1, "above 0 and at most 1", others
    )


def positive(*others: Any) -> Check:
    return _or(_is_positive, "a positive number", others)


def flag(*others: Any) -> Check:
    return _or(lambda value: isinstance(value, bool | np.bool_), "True or False", others)


def _or(test: Callable[[Any], bool], words: str, others: tuple[Any, ...]) -> Check:
    return (
        lambda value: value in others if isinstance(value, str | None) else test(value),
        ", or ".join([words, *map(repr, others)]),
    )


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


def _one_or_more(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: (
        bool(value) and all(map(test, value)) if isinstance(value, list | tuple) else test(value)
    )


def _is_classifier(value: Any) -> bool:
    return not isinstance(value, type) and all(hasattr(value, name) for name in ("fit", "get_params"))


_SHARED: dict[str, Check] = {
    "estimator": _or(_one_or_more(_is_classifier), "a classifier or a list of them", (None, "svm", "tree")),
    "scaling": _or(
        _one_or_more(lambda value: isinstance(value, str) and value in SCALINGS),
        "a list of scalings",
        ("auto", *SCALINGS),
    ),
    "class_weight": _or(
        lambda value: isinstance(value, dict) and all(map(_is_positive, value.values())),
        "a dict of positive weights by class",
        (None, "balanced"),
    ),
    "C": positive(None),
    "gamma": positive(None, "scale"),
    "bootstrap": flag("auto"),
    "max_features": share("auto"),
    "adopted_weight": positive(None),
    "max_iter": whole(1),
    "fall_back": flag(),
}


class PublishedMethod(BaseFewLabel):
    """A method implements `_run`, and lists in `_checks` the parameters that are its own."""

    _max_unlabeled = 3_000
    _default_estimator: ClassVar[str] = "svm"
    _checks: ClassVar[dict[str, Check]] = {}

    def _learn(self, task: Task) -> Outcome:
        for name, (test, words) in (_SHARED | self._checks).items():
            if name in vars(self) and not test(value := getattr(self, name)):
                raise InputError(f"{name} must be {words}, but it is {value!r}.")
        if len(task.labelled) > _ENOUGH_LABELS and len(task.unlabelled) and getattr(self, "fall_back", False):
            return replace(self._run(_with_blanks(task, 0)), termination=ENOUGH_LABELS)
        # A kernel costs rows squared times features.
        return self._run(_with_blanks(task, int(self._max_unlabeled * (_WIDE / task.X.shape[1]) ** 0.5)))

    def _run(self, task: Task) -> Outcome:
        raise NotImplementedError


def _with_blanks(task: Task, limit: int) -> Task:
    """Keep the labelled rows, and at most `limit` of the others."""
    if len(task.unlabelled) <= limit:
        return task
    rows = np.union1d(task.labelled, at_most(task.unlabelled, limit, task.rng))
    return replace(task, X=take_rows(task.X, rows), y=task.y[rows])
