"""Tri-Training (Zhou and Li, 2005)."""

from math import ceil, floor
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.methods.members.committee import MOST_CHECKED, Committee, Lesson
from fewlabel.methods.members.pooling import MeanVote
from fewlabel.methods.members.recruiting import (
    class_weights,
    draw_bootstraps,
    members_differ,
    recruit,
    seats_by_scaling,
)
from fewlabel.methods.published import Check, PublishedMethod, share
from fewlabel.methods.rounds import ERROR_NOT_FALLING, NO_CHANGE, Rule, co_train, separate_lessons
from fewlabel.methods.task import Outcome, Task


class TriTrainingClassifier(PublishedMethod):
    """Three classifiers, each of which learns the rows on which the other two agree.

    `TriTrainingClassifier(**TriTrainingClassifier.SHENG)` is the setting of Sheng et al. (2018).

    Parameters
    ----------
    estimator : classifier, list of classifiers, "svm" or "tree", optional
        The members. By default, built-in one-against-rest SVMs.
    bootstrap : bool or "auto", default="auto"
        Give each member a bootstrap of the labels, as the paper does. "auto" does so unless the members
        already differ: three classifiers, or built-in SVMs with three scalings.
    threshold : float, optional
        The mean confidence that the two who agree must also exceed.
    max_iter : int, default=10
        The most rounds.
    fall_back : bool, default=True
        Undo the rounds if they leave the members clearly worse on the given labels, and skip them if
        there are over 10,000 labels.
    class_weight, scaling, C, gamma
        As in `DSMClassifier`.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    n_adopted_ : list of int
        The rows that some member adopted in each round.
    termination_condition_ : str
        "error_not_falling", "no_change", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    """

    SHENG: ClassVar[dict[str, Any]] = {
        "bootstrap": True,
        "threshold": 0.9,
        "fall_back": False,
        "scaling": "minmax",
    }
    _checks: ClassVar[dict[str, Check]] = {"threshold": share(None)}

    def __init__(
        self,
        estimator: Any = None,
        *,
        bootstrap: bool | str = "auto",
        threshold: float | None = None,
        max_iter: int = 10,
        fall_back: bool = True,
        class_weight: Any = None,
        scaling: Any = "auto",
        C: float | None = None,
        gamma: float | str | None = None,
        unlabeled: Any = "auto",
        preprocess: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            unlabeled=unlabeled,
            preprocess=preprocess,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.estimator = estimator
        self.bootstrap = bootstrap
        self.threshold = threshold
        self.max_iter = max_iter
        self.fall_back = fall_back
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        teams = recruit(self, task, seats_by_scaling(self, 3), task.n_classes)
        bootstrap = not members_differ(self, 3) if self.bootstrap == "auto" else self.bootstrap
        bags = draw_bootstraps(task.y[task.labelled], 3, task.rng) if bootstrap else None
        committee = Committee(task, teams, class_weights(self.class_weight, task), bags)
        judge = committee.right if self.fall_back else None
        adopted, termination = co_train(committee, self._rule(committee), self.max_iter, judge)
        return Outcome(MeanVote(committee.panels), adopted, termination)

    def _rule(self, committee: Committee) -> Rule:
        task = committee.task
        checked, pool = at_most(task.labelled, MOST_CHECKED, task.rng), task.unlabelled
        last_error, last_size = [0.5] * 3, [0] * 3
        while True:
            guesses = committee.opinions(checked).argmax(axis=2)
            errors = [joint_error(guesses[i - 1], guesses[i - 2], task.y[checked]) for i in range(3)]
            improved = [i for i in range(3) if errors[i] < last_error[i]]
            if not improved:
                return ERROR_NOT_FALLING
            opinions = committee.opinions(pool)
            guesses = opinions.argmax(axis=2)
            lessons = {}
            for i in improved:
                j, k = (i + 1) % 3, (i + 2) % 3
                agreed = guesses[j] == guesses[k]
                if self.threshold:
                    agreed &= (opinions[j] + opinions[k]).max(axis=1) / 2 > self.threshold
                last_size[i] = last_size[i] or floor(errors[i] / (last_error[i] - errors[i]) + 1)
                if size := accepted_size(errors[i], int(agreed.sum()), last_error[i], last_size[i]):
                    chosen = at_most(np.flatnonzero(agreed), size, task.rng)
                    lessons[i] = Lesson(pool[chosen], guesses[j, chosen])
                    last_error[i], last_size[i] = errors[i], size
            if not lessons:
                return NO_CHANGE
            yield separate_lessons(lessons)


def joint_error(first: np.ndarray, second: np.ndarray, y: np.ndarray) -> float:
    """Return two members' error on the rows where they agree, or infinity if they never do."""
    agreed = first == second
    return float((first != y)[agreed].mean()) if agreed.any() else np.inf


def accepted_size(error: float, size: int, last_error: float, last_size: int) -> int:
    """Return how many agreed rows to take: more than last time, yet with fewer wrong ones expected."""
    if size <= last_size:
        return 0
    if error * size < last_error * last_size:
        return size
    if last_size > error / (last_error - error):
        return ceil(last_error * last_size / error - 1)
    return 0
