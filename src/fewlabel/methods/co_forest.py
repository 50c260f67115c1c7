"""Co-Forest (Li and Zhou, 2007)."""

from dataclasses import replace
from math import ceil
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import at_most, rank_within
from fewlabel.learners.forest import join_forests
from fewlabel.learners.svm.spaces import MOST_ROTATED, Space, fit_space
from fewlabel.methods.members.committee import MOST_CHECKED, Committee, Lesson
from fewlabel.methods.members.pooling import ForestVote, MeanVote, with_extra
from fewlabel.methods.members.recruiting import (
    Seat,
    class_weights,
    draw_bootstraps,
    draw_subspace,
    is_tree,
    recruit,
    seats_by_scaling,
    wants_raw_columns,
)
from fewlabel.methods.members.single import TreePanel
from fewlabel.methods.published import Check, PublishedMethod, positive, share, whole
from fewlabel.methods.rounds import (
    BELOW_THRESHOLD,
    ERROR_NOT_FALLING,
    NO_CHANGE,
    Rule,
    co_train,
    separate_lessons,
)
from fewlabel.methods.task import Outcome, Task

_LABELS_PER_AXIS = 3
_SUBSPACE = 0.6
_OUT_OF_BAG_WEIGHT = 0.25


class CoForestClassifier(PublishedMethod):
    """A random forest in which the other trees label rows for each tree, while their error falls.

    `CoForestClassifier(**CoForestClassifier.SHENG)` is the setting of Sheng et al. (2018).

    Parameters
    ----------
    estimator : classifier, list of classifiers, "svm" or "tree", optional
        The members. By default, built-in random trees. With three labels per feature or more, they may also
        cut along the axes of the "within" scaling, unless `scaling`, `max_features` or `preprocess` is set.
    n_estimators : int, "auto" or "2k", default="auto"
        "auto" is 100 built-in trees, or 12 members of any other kind. "2k" is two per class.
    max_features : float or "auto", default="auto"
        The share of the columns that each member sees. "auto" is all, but 0.6 for a classifier of the
        user's that does not take raw columns: that stands in for the randomness of a random tree.
    threshold : float, default=0.75
        The confidence of the others that a row must exceed.
    max_adopted : float or None, default=1.0
        Of the rows that it accepts, a member learns at most this many per given label of their class, so
        that common classes do not swamp the others. The paper has no such limit.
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
        "error_not_falling", "below_threshold", "no_change", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    """

    SHENG: ClassVar[dict[str, Any]] = {
        "estimator": "svm",
        "n_estimators": "2k",
        "threshold": 0.9,
        "max_adopted": None,
        "fall_back": False,
        "scaling": "minmax",
    }
    _default_estimator = "tree"
    _checks: ClassVar[dict[str, Check]] = {
        "n_estimators": whole(2, "auto", "2k"),
        "threshold": share(),
        "max_adopted": positive(None),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int | str = "auto",
        max_features: float | str = "auto",
        threshold: float = 0.75,
        max_adopted: float | None = 1.0,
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
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.threshold = threshold
        self.max_adopted = max_adopted
        self.max_iter = max_iter
        self.fall_back = fall_back
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        named: dict[Any, int] = {"auto": 100 if is_tree(self) else 12, "2k": 2 * task.n_classes}
        n = named.get(self.n_estimators) or int(self.n_estimators)
        if extra := self._oblique_space(task):
            task = replace(task, X=with_extra(task.X, extra))
        teams = recruit(self, task, self._seats(task, n), task.n_classes)
        bags = draw_bootstraps(task.y[task.labelled], n, task.rng)
        committee = Committee(task, teams, class_weights(self.class_weight, task), bags)
        judge = committee.right if self.fall_back else None
        adopted, termination = co_train(committee, self._rule(committee), self.max_iter, judge)

        # No more errors are needed, so the labels that were out of bag can now be learnt.
        if isinstance(self.estimator, str | None):
            committee.change_bags(committee.taught, 1.0)
        else:  # a user's classifier may have no randomness of its own, and keeps that of its bootstrap
            committee.change_bags(list(range(n)), np.maximum(bags, _OUT_OF_BAG_WEIGHT))
        if trees := [panel.forest for panel in committee.panels if isinstance(panel, TreePanel)]:
            return Outcome(
                ForestVote(join_forests(trees), extra, committee.class_weight), adopted, termination
            )
        return Outcome(MeanVote(committee.panels), adopted, termination)

    def _seats(self, task: Task, n: int) -> list[Seat]:
        if self.max_features != "auto":
            return [(1, draw_subspace(task, float(self.max_features))) for _ in range(n)]
        if isinstance(self.estimator, str | None) or wants_raw_columns(self):
            return seats_by_scaling(self, n)
        return [(1, draw_subspace(task, _SUBSPACE)) for _ in range(n)]

    def _oblique_space(self, task: Task) -> Space | None:
        """Let trees also cut along the axes of the scatter within classes, if the labels can show them."""
        if not (is_tree(self) and self.preprocess and self.scaling == self.max_features == "auto"):
            return None
        if task.X.shape[1] > min(len(task.labelled) / _LABELS_PER_AXIS, MOST_ROTATED):
            return None
        return fit_space("within", task.X, task.y, task.numeric)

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
                    guess = others[kept].argmax(axis=1)
                    lessons[i] = self._limited(task, pool[drawn[kept]], guess, confidence[kept])
                    last_error[i], last_weight[i] = errors[i], weight
            if not lessons:
                return NO_CHANGE
            yield separate_lessons(lessons)

    def _limited(self, task: Task, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Lesson:
        if self.max_adopted is None:
            return Lesson(rows, labels, weights)
        quota = self.max_adopted * np.bincount(task.y[task.labelled])
        order = task.rng.permutation(len(rows))
        order = order[rank_within(labels[order]) < quota[labels[order]]]
        return Lesson(rows[order], labels[order], weights[order])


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
