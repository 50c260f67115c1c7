"""DS-Biased-SVM, reconstructed from the abstract of Du and Xu (2018)."""

from typing import Any, ClassVar

import numpy as np

from fewlabel.evidence import combine_distributions
from fewlabel.features.sampling import rank_within
from fewlabel.methods.members.committee import Committee, Lesson
from fewlabel.methods.members.pooling import ProductVote
from fewlabel.methods.members.recruiting import (
    class_weights,
    draw_bootstraps,
    draw_subspace,
    recruit,
    wants_raw_columns,
)
from fewlabel.methods.members.splitting import smoothed_accuracy
from fewlabel.methods.published import Check, PublishedMethod, share, whole
from fewlabel.methods.rounds import ALL_LABELED, BELOW_THRESHOLD, Rule, co_train, shared_lesson
from fewlabel.methods.task import Outcome, Task

_SUBSPACE = 0.8


class DSBiasedSVMClassifier(PublishedMethod):
    """Cost-weighted SVMs on random subspaces, whose fused evidence chooses the rows to adopt.

    This is a reconstruction: only the paper's abstract was available.

    Parameters
    ----------
    estimator : classifier, list of classifiers, "svm" or "tree", optional
        The members. By default, built-in one-against-rest SVMs.
    n_estimators : int, default=6
        The number of subspaces.
    max_features : float or "auto", default="auto"
        The share of the columns in each. "auto" is 0.8, but a classifier that takes raw columns gets them
        all, and a bootstrap of the rows.
    threshold : float, default=0.9
        The fused pignistic probability that a row must exceed. In a round, a class adopts at most as many
        rows as it has given labels.
    max_iter : int, default=2
        The most rounds.
    fall_back : bool, default=True
        Undo the rounds if they leave the members clearly worse on the given labels, and skip them if
        there are over 10,000 labels.
    class_weight : dict, "balanced" or None, default="balanced"
        The bias: the cost of an error in each class.
    scaling, C, gamma
        As in `DSMClassifier`.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    reliability_ : ndarray of shape (members,)
        Each member's held-out accuracy, by which its evidence is discounted.
    n_adopted_ : list of int
        The rows adopted in each round.
    termination_condition_ : str
        "below_threshold", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    """

    _checks: ClassVar[dict[str, Check]] = {"n_estimators": whole(1), "threshold": share()}

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 6,
        max_features: float | str = "auto",
        threshold: float = 0.9,
        max_iter: int = 2,
        fall_back: bool = True,
        class_weight: Any = "balanced",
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
        self.max_iter = max_iter
        self.fall_back = fall_back
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        n, auto = self.n_estimators, self.max_features == "auto"
        seen = (1.0 if wants_raw_columns(self) else _SUBSPACE) if auto else float(self.max_features)
        teams = recruit(self, task, [(1, draw_subspace(task, seen)) for _ in range(n)], task.n_classes)
        bags = draw_bootstraps(task.y[task.labelled], n, task.rng) if auto and seen == 1 else None
        committee = Committee(task, teams, class_weights(self.class_weight, task), bags, cross_fit=True)
        reliability = smoothed_accuracy(committee.held_out.argmax(axis=2) == task.y[committee.checked])
        committee.cross_fit = False
        judge = committee.right if self.fall_back else None
        adopted, termination = co_train(committee, self._rule(committee, reliability), self.max_iter, judge)
        vote = ProductVote(committee.panels, reliability)
        return Outcome(vote, adopted, termination, {"reliability_": reliability})

    def _rule(self, committee: Committee, reliability: np.ndarray) -> Rule:
        task = committee.task
        quota = np.bincount(task.y[task.labelled])
        pool, labels = task.unlabelled, np.full(len(task.y), -1)
        while len(pool):
            proba = combine_distributions(committee.opinions(pool), reliability)
            order = np.argsort(-proba.max(axis=1), kind="stable")
            order = order[proba[order].max(axis=1) > self.threshold]
            if not len(order):
                return BELOW_THRESHOLD
            guess = proba[order].argmax(axis=1)
            taken = rank_within(guess) < quota[guess]
            labels[pool[order[taken]]] = guess[taken]
            pool, rows = pool[labels[pool] < 0], np.flatnonzero(labels >= 0)
            yield shared_lesson(committee, Lesson(rows, labels[rows]), int(taken.sum()))
        return ALL_LABELED
