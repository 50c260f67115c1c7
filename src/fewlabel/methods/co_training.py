"""Co-Training (Blum and Mitchell, 1998), for any number of classes."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import rank_within
from fewlabel.learners.svm.spaces import relevance
from fewlabel.learners.svm.tuning import tune_kernel, tuning_rows
from fewlabel.methods.members.committee import Committee
from fewlabel.methods.members.pooling import ProductVote
from fewlabel.methods.members.recruiting import (
    class_weights,
    draw_bootstraps,
    members_differ,
    recruit,
    wants_raw_columns,
)
from fewlabel.methods.members.svms import total_variance
from fewlabel.methods.published import Check, PublishedMethod, share, whole
from fewlabel.methods.rounds import ALL_LABELED, NO_CHANGE, Rule, co_train, shared_lesson, weighed_lesson
from fewlabel.methods.task import Outcome, Task
from fewlabel.runtime.errors import InputError

# All but certain, so that a probability of exactly 0 is no veto.
_RELIABILITY = 0.999
# A half is enough by itself if its held-out loss is low, and nearly that of all the columns.
_GOOD_LOSS, _NEARLY = 0.3, 1.25


def _is_two_lists(views: Any) -> bool:
    if isinstance(views, str | None):
        return views in (None, "halves")
    pair = isinstance(views, list | tuple) and len(views) == 2
    return pair and all(hasattr(v, "__len__") and not isinstance(v, str) for v in views)


def _loss(task: Task, rows: np.ndarray, view: np.ndarray) -> float:
    """Return the held-out loss of a tuned kernel on these columns."""
    points = task.X[rows][:, np.isin(task.sources, view)].clip(-4, 4)
    return tune_kernel(points, task.y[rows], total_variance(points)).loss


class CoTrainingClassifier(PublishedMethod):
    """Two classifiers on two groups of columns, which label their surest rows for each other.

    `CoTrainingClassifier(**CoTrainingClassifier.PRINTED)` follows the paper's rule.

    Parameters
    ----------
    estimator : classifier, list of two classifiers, "svm" or "tree", optional
        The members. By default, built-in SVMs.
    views : pair of lists or "halves", optional
        Each member's columns, by name or position. "halves" deals them into two equally telling groups.
        So does the default, if each half is enough by itself, as the paper assumes. Otherwise both members
        get every column (Goldman and Zhou, 2000), as do two different classifiers and one that takes raw
        columns.
    pool_size : int, default=75
        The unlabelled rows on offer in a round; at least four times `n_picks`.
    n_picks : int or "auto", default="auto"
        The rows that each member labels in a round, shared among the classes as the given labels are.
        "auto" is the paper's 4, or more with many classes or labels.
    threshold : float or None, default=0.8
        The probability that a picked row must exceed. The other member must also give its class at
        least an even share. With None, as in the paper, neither is asked.
    adopted_weight : float or None, default=4.0
        As in `DSMCoForestClassifier`. None is the paper's rule.
    max_iter : int, default=30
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
    views_ : pair of lists of str
        The columns that each member saw.
    n_adopted_ : list of int
        The rows adopted in each round.
    termination_condition_ : str
        "no_change", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    """

    PRINTED: ClassVar[dict[str, Any]] = {
        "views": "halves",
        "n_picks": 4,
        "threshold": None,
        "adopted_weight": None,
        "fall_back": False,
    }
    _checks: ClassVar[dict[str, Check]] = {
        "views": (_is_two_lists, "two lists of columns, 'halves' or None"),
        "pool_size": whole(1),
        "threshold": share(None),
        "n_picks": whole(1, "auto"),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        views: Any = None,
        pool_size: int = 75,
        n_picks: int | str = "auto",
        threshold: float | None = 0.8,
        adopted_weight: float | None = 4.0,
        max_iter: int = 30,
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
        self.views = views
        self.pool_size = pool_size
        self.n_picks = n_picks
        self.threshold = threshold
        self.adopted_weight = adopted_weight
        self.max_iter = max_iter
        self.fall_back = fall_back
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        views = self._views(task)
        seen = [np.flatnonzero(np.isin(task.sources, view)) for view in views]
        seats = [(1, None if len(features) == len(task.sources) else features) for features in seen]
        teams = recruit(self, task, seats, task.n_classes)
        twins = np.array_equal(seen[0], seen[1]) and not members_differ(self, 2)
        bags = draw_bootstraps(task.y[task.labelled], 2, task.rng) if twins else None
        committee = Committee(task, teams, class_weights(self.class_weight, task), bags)
        judge = committee.right_held_out if self.fall_back else None
        adopted, termination = co_train(committee, self._rule(committee), self.max_iter, judge)
        names = tuple([task.columns[column] for column in view] for view in views)
        vote = ProductVote(committee.panels, np.full(2, _RELIABILITY))
        return Outcome(vote, adopted, termination, {"views_": names})

    def _rule(self, committee: Committee) -> Rule:
        task = committee.task
        shares = np.bincount(task.y[task.labelled]) / len(task.labelled)
        picks = (
            max(4, task.n_classes, len(task.labelled) // 10) if self.n_picks == "auto" else int(self.n_picks)
        )
        queue, labels = task.rng.permutation(task.unlabelled), np.full(len(task.y), -1)
        owed = np.zeros(task.n_classes)  # fractions of a row carry over, so rare classes get their turn
        while len(queue):
            pool = queue[: max(self.pool_size, 4 * picks)]
            opinions = committee.opinions(pool)
            for proba, other in (opinions, opinions[::-1]):
                owed += picks * shares
                order = np.argsort(-proba.max(axis=1), kind="stable")
                order = order[((labels[pool] < 0) & self._sure(proba, other))[order]]
                guess = proba[order].argmax(axis=1)
                taken = rank_within(guess) < np.round(owed)[guess]
                labels[pool[order[taken]]] = guess[taken]
                owed -= np.round(owed)
            adopted = int((labels[pool] >= 0).sum())
            if not adopted:
                return NO_CHANGE
            queue, rows = queue[labels[queue] < 0], np.flatnonzero(labels >= 0)
            lesson = weighed_lesson(task, rows, labels[rows], self.adopted_weight)
            yield shared_lesson(committee, lesson, adopted)
        return ALL_LABELED

    def _sure(self, proba: np.ndarray, other: np.ndarray) -> np.ndarray | bool:
        """Mark the rows that pass the threshold. The other member may be undecided, but not opposed."""
        if self.threshold is None:
            return True
        second_opinion = other[np.arange(len(other)), proba.argmax(axis=1)]
        return (proba.max(axis=1) > self.threshold) & (second_opinion >= 1 / proba.shape[1])

    def _views(self, task: Task) -> list[np.ndarray]:
        """Return each member's columns, as positions in `task.columns`."""
        if not isinstance(self.views, str | None):
            return [self._locate(view, task) for view in self.views]
        columns = np.arange(len(task.columns))
        unlike = self.views is None and isinstance(self.estimator, list | tuple)
        if len(columns) == 1 or unlike or wants_raw_columns(self):
            return [columns, columns]
        telling = np.zeros(len(columns))
        np.maximum.at(telling, task.sources, relevance(task.X[task.labelled], task.y[task.labelled]))
        order = np.argsort(-telling, kind="stable")
        first = np.isin(columns % 4, (0, 3))  # A, B, B, A: neither always gets the better of a pair
        halves = [np.sort(order[first]), np.sort(order[~first])]
        if self.views == "halves":
            return halves
        rows = tuning_rows(task.y, task.rng)
        whole, *parts = (_loss(task, rows, view) for view in (columns, *halves))
        return halves if max(parts) < min(_GOOD_LOSS, _NEARLY * whole) else [columns, columns]

    def _locate(self, view: Any, task: Task) -> np.ndarray:
        table = [reading.name for reading in self.columns_]
        names = [table[c] if isinstance(c, Integral) and 0 <= int(c) < len(table) else str(c) for c in view]
        if unknown := sorted(set(names) - set(table)):
            raise InputError(
                f"views names the column {unknown[0]!r}, which is not among those that were read."
            )
        found = np.flatnonzero(np.isin(task.columns, names))
        if not len(found):
            raise InputError(f"The view {list(view)!r} has no column that can tell the rows apart.")
        return found
