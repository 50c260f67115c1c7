"""Co-Forest (Li and Zhou, 2007)."""

from math import ceil
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.methods.members.committee import MOST_CHECKED, Committee, Lesson
from fewlabel.methods.members.pooling import MeanVote
from fewlabel.methods.members.recruiting import (
    class_weights,
    draw_bootstraps,
    is_tree,
    recruit,
    seats_by_scaling,
)
from fewlabel.methods.published import Check, PublishedMethod, share, whole
from fewlabel.methods.rounds import (
    BELOW_THRESHOLD,
    ERROR_NOT_FALLING,
    NO_CHANGE,
    Rule,
    co_train,
    separate_lessons,
)
from fewlabel.methods.task import Outcome, Task


class CoForestClassifier(PublishedMethod):
    """A random forest in which the other trees label rows for each tree, while their error falls.

    `CoForestClassifier(**CoForestClassifier.SHENG)` is the setting of Sheng et al. (2018).

    Parameters
    ----------
    estimator : classifier, list of classifiers, "svm" or "tree", optional
        The members. By default, built-in random trees.
    n_estimators : int, "auto" or "2k", default="auto"
        "auto" is 100 built-in trees, or 12 members of any other kind. "2k" is two per class.
    threshold : float, default=0.75
        The confidence of the others that a row must exceed.
    max_iter : int, default=10
        The most rounds.
    class_weight, scaling, C, gamma
        As in `DSMClassifier`.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    n_adopted_ : list of int
        The rows that some member adopted in each round.
    termination_condition_ : {"error_not_falling", "below_threshold", "no_change", "all_labeled", "max_iter"}
    """

    SHENG: ClassVar[dict[str, Any]] = {
        "estimator": "svm",
        "n_estimators": "2k",
        "threshold": 0.9,
        "scaling": "minmax",
    }
    _default_estimator = "tree"
    _checks: ClassVar[dict[str, Check]] = {"n_estimators": whole(2, "auto", "2k"), "threshold": share()}

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int | str = "auto",
        threshold: float = 0.75,
        max_iter: int = 10,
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
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        named: dict[Any, int] = {
            "auto": 100 if is_tree(self) else 12,
            "2k": 2 * task.n_classes,
        }
        n = named.get(self.n_estimators) or int(self.n_estimators)
        teams = recruit(self, task, seats_by_scaling(self, n), task.n_classes)
        bags = draw_bootstraps(task.y[task.labelled], n, task.rng)
        committee = Committee(task, teams, class_weights(self.class_weight, task), bags)
        adopted, termination = co_train(committee, self._rule(committee), self.max_iter)
        # A pure leaf takes no notice of weights, so the trees' votes are weighted instead.
        vote = MeanVote(committee.panels, committee.class_weight if is_tree(self) else 1.0)
        return Outcome(vote, adopted, termination)

    def _rule(self, committee: Committee) -> Rule:
        task, n = committee.task, committee.size
        pool = task.unlabelled
        checked = at_most(np.arange(len(task.labelled)), MOST_CHECKED, task.rng)
        rows, out_of_bag = task.labelled[checked], committee.bags[:, checked] == 0
        last_error, last_weight = np.full(n, 0.5), np.full(n, min(len(pool) / 10, 100))
        while True:
            errors = others_errors(committee.opinions(rows), out_of_bag, task.y[rows], self.threshold)
            improved = np.flatnonzero(errors < last_error).tolist()
            if not improved:
                return BELOW_THRESHOLD if np.isnan(errors).all() else ERROR_NOT_FALLING
            opinions = committee.opinions(pool)
            total = opinions.sum(axis=0)
            lessons = {}
            for i in improved:
                budget = last_error[i] * last_weight[i]
                size = ceil(budget / errors[i] - 1) if errors[i] else len(pool)
                drawn = at_most(np.arange(len(pool)), max(size, 0), task.rng)
                others = (total[drawn] - opinions[i, drawn]) / (n - 1)
                confidence = others.max(axis=1).clip(0, 1)
                kept = confidence > self.threshold
                weight = confidence[kept].sum()
                if kept.sum() > last_weight[i] and errors[i] * weight < budget:
                    lessons[i] = Lesson(pool[drawn[kept]], others[kept].argmax(axis=1), confidence[kept])
                    last_error[i], last_weight[i] = errors[i], weight
            if not lessons:
                return NO_CHANGE
            yield separate_lessons(lessons)


def others_errors(
    opinions: np.ndarray, out_of_bag: np.ndarray, y: np.ndarray, threshold: float
) -> np.ndarray:
    """Return, for each member, the others' out-of-bag error on the rows where they are confident, or NaN."""
    votes = np.ascontiguousarray((opinions * out_of_bag[:, :, None]).transpose(2, 0, 1))
    others = votes.sum(axis=1, keepdims=True) - votes
    voters = out_of_bag.sum(axis=0) - out_of_bag
    top = others.max(axis=0)
    confident = (np.minimum(top, voters) > threshold * voters) & (voters > 0)
    wrong = confident & (top > others[y, :, np.arange(len(y))].T)
    counts = confident.sum(axis=1)
    return np.where(counts > 0, wrong.sum(axis=1) / np.maximum(counts, 1), np.nan)
