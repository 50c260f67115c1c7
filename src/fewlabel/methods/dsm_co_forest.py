"""DSM-Co-Forest (Sheng, Liu, Zhou, Wei and Feng, 2018, algorithm 1)."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from fewlabel.evidence import combine_splits, estimate_threshold, plausibility_without_each
from fewlabel.methods.dsm import DSMClassifier
from fewlabel.methods.members.committee import Lesson
from fewlabel.methods.members.neighbourhood import Neighbourhood
from fewlabel.methods.members.splitting import SplitCommittee, smoothed_accuracy
from fewlabel.methods.published import Check, flag, share, whole
from fewlabel.methods.rounds import (
    ALL_LABELED,
    BELOW_THRESHOLD,
    ERROR_NOT_FALLING,
    Round,
    Rule,
    co_train,
    weighed_lesson,
)
from fewlabel.methods.task import Outcome, Task


class DSMCoForestClassifier(DSMClassifier):
    """`DSMClassifier`, whose members label unlabelled rows for each other while their error falls.

    The defaults are those that measure best. `DSMCoForestClassifier(**DSMCoForestClassifier.PRINTED)` is
    the algorithm as the paper prints it.

    Parameters
    ----------
    estimator, n_estimators, bootstrap, max_features, estimation_size, discount, calibrate
        As in `DSMClassifier`.
    threshold : float, "auto" or "paper", default="auto"
        The pignistic probability that a row must exceed to be adopted. "auto" passes the same share of each
        class's rows as the members get right on held-out labels. "paper" is the estimate of equation 15.
    n_neighbors : int, default=4
        Blend each row's probabilities with those of its nearest rows before the threshold is applied. This
        brings the members news, which their own confident answers do not. 0 is the paper's rule.
    share_adopted : bool, default=True
        Every member learns every adopted row, and the "within" scaling is refitted to them. In the paper,
        only the member that drew a row learns it.
    adopted_weight : float or None, default=4.0
        How many given labels the adopted rows are worth, per class on average. The classes share that weight
        as they share the labels, so rare ones survive. With None, as in the paper, each row is worth one.
    max_iter : int, default=2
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
    threshold_ : ndarray of shape (classes,)
        The threshold that was used for each class; NaN if no row was considered.
    n_adopted_ : list of int
        The rows adopted in each round.
    termination_condition_ : str
        "error_not_falling", "below_threshold", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    splits_, reliability_
        As in `DSMClassifier`.
    """

    PRINTED: ClassVar[dict[str, Any]] = {
        "n_estimators": "2k",
        "bootstrap": True,
        "max_features": 0.8,
        "estimation_size": 0.2,
        "discount": False,
        "calibrate": False,
        "threshold": 0.8,
        "n_neighbors": 0,
        "share_adopted": False,
        "adopted_weight": None,
        "max_iter": 100,
        "fall_back": False,
        "scaling": "minmax",
    }
    _checks: ClassVar[dict[str, Check]] = DSMClassifier._checks | {
        "threshold": share("auto", "paper"),
        "n_neighbors": whole(0),
        "share_adopted": flag(),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int | str = "auto",
        bootstrap: bool | str = "auto",
        max_features: float | str = "auto",
        estimation_size: float | None = None,
        discount: bool = True,
        calibrate: bool = True,
        threshold: float | str = "auto",
        n_neighbors: int = 4,
        share_adopted: bool = True,
        adopted_weight: float | None = 4.0,
        max_iter: int = 2,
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
            estimator=estimator,
            n_estimators=n_estimators,
            bootstrap=bootstrap,
            max_features=max_features,
            estimation_size=estimation_size,
            discount=discount,
            calibrate=calibrate,
            class_weight=class_weight,
            scaling=scaling,
            C=C,
            gamma=gamma,
            unlabeled=unlabeled,
            preprocess=preprocess,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.threshold = threshold
        self.n_neighbors = n_neighbors
        self.share_adopted = share_adopted
        self.adopted_weight = adopted_weight
        self.max_iter = max_iter
        self.fall_back = fall_back

    def _run(self, task: Task) -> Outcome:
        committee = SplitCommittee(self, task)  # steps 1 to 3
        threshold = np.full(task.n_classes, np.nan)
        judge = committee.right if self.fall_back else None
        adopted, termination = co_train(committee, self._rule(committee, threshold), self.max_iter, judge)
        outcome = self._outcome(committee)  # step 8
        details = outcome.details | {"threshold_": threshold}
        return replace(outcome, adopted=adopted, termination=termination, details=details)

    def _rule(self, committee: SplitCommittee, threshold: np.ndarray) -> Rule:
        """Steps 4 to 7. The first round fills in `threshold`."""
        task, vote, n = committee.task, committee.vote, committee.size
        neighbourhood = Neighbourhood(committee, self.n_neighbors)
        last_error = np.full(n, 1 - 1 / task.n_classes)  # step 4
        labels, owner = task.y.copy(), np.full(len(task.y), -1)
        while len(pool := np.flatnonzero(labels < 0)):
            # Step 5.1: the error of the others, for each member.
            held_out = vote.support(committee.held_out)
            right = plausibility_without_each(vote.splits, held_out, vote.reliability) == committee.truth
            weights = committee.class_weight[committee.truth]
            error = ~right @ weights / (weights.sum() or 1)
            improved, last_error = error < last_error, error
            if not improved.any():
                return ERROR_NOT_FALLING

            # Step 5.2: deal U into n shares, and let the others judge each member's share (eq. 12 and 13).
            dealt = task.rng.permutation(len(pool)) % n
            p = vote.support(committee.opinions(pool))
            proba = combine_splits(vote.splits, p, vote.reliability, without=dealt).pignistic
            proba = neighbourhood.blend(labels, proba)
            guess, confidence = proba.argmax(axis=1), proba.max(axis=1)
            if np.isnan(threshold).all():
                threshold[:] = self._threshold(committee, right, guess, confidence)
            taken = improved[dealt] & (confidence > threshold[guess])
            if not taken.any():
                return BELOW_THRESHOLD

            # Step 6: adopted rows leave U.
            labels[pool[taken]], owner[pool[taken]] = guess[taken], dealt[taken]
            if self.share_adopted:
                committee.reshape(labels)
                lessons = dict.fromkeys(range(n), self._lesson(task, labels, owner >= 0))
            else:
                lessons = {
                    i: self._lesson(task, labels, owner == i) for i in np.unique(dealt[taken]).tolist()
                }
            yield Round(lessons, int(taken.sum()))
        return ALL_LABELED

    def _threshold(
        self, committee: SplitCommittee, right: np.ndarray, guess: np.ndarray, confidence: np.ndarray
    ) -> np.ndarray:
        k = committee.task.n_classes
        if self.threshold == "paper":  # eq. 15
            accuracy = float(committee.accuracy.mean())
            return np.full(k, estimate_threshold(k, committee.size, accuracy, committee.confidence))
        if self.threshold != "auto":
            return np.full(k, self.threshold)
        wrong = 1 - smoothed_accuracy(right).mean()
        own = [confidence[guess == c] for c in range(k)]
        return np.array([np.quantile(values, wrong) - 1e-9 if len(values) else 1.0 for values in own])

    def _lesson(self, task: Task, labels: np.ndarray, adopted: np.ndarray) -> Lesson:
        rows = np.flatnonzero(adopted)
        return weighed_lesson(task, rows, labels[rows], self.adopted_weight)
