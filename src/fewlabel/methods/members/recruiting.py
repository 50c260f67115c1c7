"""From a method's parameters to its teams, and to the weights with which they see the given labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabel.learners.svm.spaces import fit_space
from fewlabel.learners.svm.tuning import tune_kernel, tuning_rows
from fewlabel.methods.members.single import TreeTeam, UserTeam
from fewlabel.methods.members.svms import SVMTeam, total_variance
from fewlabel.methods.members.team import Team
from fewlabel.methods.task import Task
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.threads import thread_map

AUTO_SCALINGS = ("relevant", "within", "standard")
Seat = tuple[int, np.ndarray | None]


def recruit(
    method: Any, task: Task, seats: Sequence[Seat], n_classes: int, y: np.ndarray | None = None
) -> list[Team]:
    """Fill the `seats`, each a number of members and the features that they see (None for all).

    Members tell `n_classes` apart. Built-in SVMs take the method's scalings in turn, seat by seat, and are
    tuned on the labels in `y`, by default all the given ones.
    """
    if is_svm(method):
        return _recruit_svms(method, task, seats, n_classes, task.y if y is None else y)
    members = [features for size, features in seats for _ in range(size)]
    if is_tree(method):
        return [TreeTeam(task.X, features, n_classes, task.rng) for features in members]
    kinds = method.estimator if isinstance(method.estimator, list | tuple) else [method.estimator]
    return [
        UserTeam(kinds[i % len(kinds)], f"Member {i + 1} of {len(members)}", task.X, own, n_classes, task.rng)
        for i, own in enumerate(members)
    ]


def is_svm(method: Any) -> bool:
    """Tell whether the members are built-in SVMs."""
    return (method._default_estimator if method.estimator is None else method.estimator) == "svm"


def is_tree(method: Any) -> bool:
    """Tell whether the members are built-in trees."""
    return isinstance(method.estimator, str | None) and not is_svm(method)


def members_differ(method: Any, n_members: int) -> bool:
    """Tell whether so many members would differ even on the same rows and columns."""
    kinds = scalings_of(method) if is_svm(method) else method.estimator
    return isinstance(kinds, list | tuple) and len(kinds) >= n_members


def wants_raw_columns(method: Any) -> bool:
    """Tell whether the user's classifier gets the table as it is, and so may rely on every column."""
    return not method.preprocess and not isinstance(method.estimator, str | None)


def scalings_of(method: Any) -> Sequence[str]:
    if method.scaling == "auto":
        return AUTO_SCALINGS if method.preprocess else ("none",)
    return [method.scaling] if isinstance(method.scaling, str) else method.scaling


def seats_by_scaling(method: Any, n_members: int) -> list[Seat]:
    """Seat members that see every feature, so that those with the same scaling share a kernel."""
    groups = np.array_split(np.arange(n_members), min(n_members, len(scalings_of(method))))
    return [(len(group), None) for group in groups]


def _recruit_svms(
    method: Any, task: Task, seats: Sequence[Seat], n_classes: int, y: np.ndarray
) -> list[Team]:
    scalings, sample = scalings_of(method), tuning_rows(y, task.rng)

    def team(at: int) -> Team:
        size, features = seats[at]
        space = fit_space(scalings[at % len(scalings)], task.X, y, task.numeric, features)
        points = space.transform(task.X)
        variance = total_variance(points)
        gamma = 1 / variance if method.gamma == "scale" else method.gamma
        kernel = tune_kernel(points[sample], y[sample], variance, method.C, gamma)
        return SVMTeam(size, n_classes, space, points, kernel)

    return thread_map(team, range(len(seats)), threads_for(task))


def threads_for(task: Task) -> int:
    """Threads pay only when a member's work outweighs the Python around it."""
    return task.threads if len(task.labelled) * task.n_classes > 1_500 or task.X.shape[1] > 200 else 1


def draw_subspace(task: Task, share: float) -> np.ndarray | None:
    """Draw a `share` of the table's columns, and return their features; None if that is all of them."""
    n_columns = len(task.columns)
    chosen = task.rng.permutation(n_columns)[: int(np.ceil(share * n_columns))]
    return None if len(chosen) == n_columns else np.flatnonzero(np.isin(task.sources, chosen))


def draw_bootstraps(y: np.ndarray, n_members: int, rng: np.random.Generator) -> np.ndarray:
    """Return (members, rows) counts. Rows are drawn class by class, so that no member misses a class."""
    order, counts = np.argsort(y, kind="stable"), np.bincount(y)
    drawn = order[(np.cumsum(counts) - counts)[y] + rng.integers(counts[y], size=(n_members, len(y)))]
    drawn += len(y) * np.arange(n_members)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float32)


def class_weights(choice: Any, task: Task) -> np.ndarray:
    """Read `class_weight` as scikit-learn does: None, "balanced", or a dict by class."""
    if choice is None:
        return np.ones(task.n_classes, np.float32)
    if choice == "balanced":
        counts = np.bincount(task.y[task.labelled])
        return (counts.mean() / counts).astype(np.float32)
    names = task.classes.tolist()
    if unknown := [name for name in choice if name not in names]:
        raise InputError(f"class_weight names {unknown[0]!r}, which is not among the classes {names}.")
    return np.array([choice.get(name, 1) for name in names], np.float32)
