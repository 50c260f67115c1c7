"""A method's members while they learn: what each has been taught, and what each now thinks."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.features.table import take_rows
from fewlabel.learners.folds import deal_folds
from fewlabel.methods.members.recruiting import threads_for
from fewlabel.methods.members.team import Panel, Team
from fewlabel.methods.task import Task
from fewlabel.runtime.threads import thread_map

MOST_CHECKED = 2_000
Fit = tuple[Panel, np.ndarray | None]


class Lesson(NamedTuple):
    """Unlabelled rows for a member to learn from, by their positions in the task."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | float = 1.0


class Committee:
    """Fits the teams on the given labels, and refits them as they get lessons.

    `bags` (members, labelled rows) says how often each member sees each given label. With `splits`, a
    member learns only a class's side. With `cross_fit`, `held_out` follows every fit: the members' opinions
    on the rows `checked`, each made without that row.
    """

    def __init__(
        self,
        task: Task,
        teams: Sequence[Team],
        class_weight: np.ndarray,
        bags: np.ndarray | None = None,
        splits: np.ndarray | None = None,
        cross_fit: bool = False,
    ) -> None:
        self.task, self.teams, self.class_weight = task, teams, class_weight
        self.splits, self.cross_fit = splits, cross_fit
        self._team_of = np.repeat(np.arange(len(teams)), [team.size for team in teams])
        self.size = len(self._team_of)
        self.bags = np.ones((self.size, len(task.labelled)), np.float32) if bags is None else bags
        # No fold can hide a class's only label, so tuning is blind to it. It weighs as an average class.
        counts = np.bincount(task.y[task.labelled])
        self._lone = np.where(counts == 1, np.maximum(1, counts.mean() / class_weight), 1)[
            task.y[task.labelled]
        ]
        self.folds = check_folds(task)
        self.checked = np.flatnonzero(self.folds >= 0)
        self._lessons: dict[int, Lesson] = {}
        self._fits: dict[int, Fit] = {}
        self._refit(list(range(len(teams))))
        self._first_fits = dict(self._fits)

    @property
    def panels(self) -> list[Panel]:
        return [panel for panel, _ in self._fits.values()]

    @property
    def held_out(self) -> np.ndarray:
        return _held_out(self._fits.values())

    def opinions(self, rows: np.ndarray) -> np.ndarray:
        """Return the probabilities that the members give the task's `rows`, as (members, rows, classes)."""
        X = take_rows(self.task.X, rows)
        return np.concatenate(
            thread_map(lambda panel: panel.opinions(X), self.panels, threads_for(self.task))
        )

    def teach(self, lessons: dict[int, Lesson]) -> None:
        """Refit each of these members on its given labels and its lesson, which replaces any earlier one."""
        self._lessons |= lessons
        self._refit(np.unique(self._team_of[list(lessons)]).tolist())

    def right(self) -> np.ndarray:
        """Mark the checked labels that the members get right out of bag, or all together if none is."""
        unseen = self.bags[:, np.searchsorted(self.task.labelled, self.checked)] == 0
        voters = (unseen | ~unseen.any(axis=0))[:, :, None]
        return self._decide(np.where(voters, self.opinions(self.checked), 0.5)) == self.task.y[self.checked]

    def right_held_out(self) -> np.ndarray:
        """Mark the checked labels that the members get right by cross-fitting, which costs more fits."""
        fits = thread_map(partial(self._fit, cross_fit=True), range(len(self.teams)), threads_for(self.task))
        return self._decide(_held_out(fits)) == self.task.y[self.checked]

    @property
    def taught(self) -> list[int]:
        return list(self._lessons)

    def change_bags(self, members: list[int], bags: np.ndarray | float) -> None:
        """Refit these members with other weights on the given labels."""
        self.bags[members] = bags
        self._refit(np.unique(self._team_of[members]).tolist())

    def forget(self) -> None:
        """Go back to the members that knew only the given labels."""
        self._lessons, self._fits = {}, dict(self._first_fits)

    def _decide(self, opinions: np.ndarray) -> np.ndarray:
        return opinions.sum(axis=0).argmax(axis=1)

    def _refit(self, teams: list[int]) -> None:
        fits = thread_map(partial(self._fit, cross_fit=self.cross_fit), teams, threads_for(self.task))
        self._fits.update(zip(teams, fits, strict=True))

    def _fit(self, team: int, cross_fit: bool) -> Fit:
        task, members = self.task, np.flatnonzero(self._team_of == team)
        labels = np.tile(np.maximum(task.y, 0).astype(np.int32), (len(members), 1))
        weights = np.zeros(labels.shape, np.float32)
        weights[:, task.labelled] = self.bags[members] * self._lone
        for at, member in enumerate(members.tolist()):
            if lesson := self._lessons.get(member):
                labels[at, lesson.rows], weights[at, lesson.rows] = lesson.labels, lesson.weights
        rows = np.flatnonzero(weights.any(axis=0) | (task.y >= 0))
        labels = labels[:, rows]
        weights = weights[:, rows] * self.class_weight[labels]
        if self.splits is not None:
            labels = self.splits[members[:, None], labels].astype(np.int32)
        return self.teams[team].fit(rows, labels, weights, self.folds[rows], cross_fit)


def _held_out(fits: Iterable[Fit]) -> np.ndarray:
    return np.concatenate([opinions for _, opinions in fits if opinions is not None])


def check_folds(task: Task) -> np.ndarray:
    """Return each row's fold, or -1 if it is never held out. With many labels, one fold is check enough."""
    n_labels = len(task.labelled)
    folds = deal_folds(task.y, task.n_classes, task.rng, 5 if n_labels <= 200 else 3).fold
    if n_labels <= MOST_CHECKED:
        return folds
    hidden = at_most(np.flatnonzero(folds == 0), MOST_CHECKED, task.rng)
    return np.where(np.isin(np.arange(len(folds)), hidden), 0, -1)
