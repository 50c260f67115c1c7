"""Sheng's multi-class framework (2018, section 3.1): binary members on class splits, fused by evidence."""

from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from fewlabel.evidence import Fusion
from fewlabel.methods.members.pooling import SplitVote
from fewlabel.methods.members.splitting import SplitCommittee
from fewlabel.methods.published import Check, PublishedMethod, flag, whole
from fewlabel.methods.task import Outcome, Task


class DSMClassifier(PublishedMethod):
    """Binary classifiers on random class splits, combined by Dempster's rule. It learns from labels alone.

    Parameters
    ----------
    estimator : classifier, list of classifiers, "svm" or "tree", optional
        The members. By default, built-in RBF SVMs with Platt scaling.
    n_estimators : int, "auto" or "2k", default="auto"
        "auto" is a full set of splits for each of three kernels, about three members per class. "2k" is the
        paper's two per class.
    bootstrap : bool or "auto", default="auto"
        Give each member a bootstrap of the labels. "auto" does so unless the members are built-in SVMs,
        which already differ by their scaling.
    max_features : float or "auto", default="auto"
        The share of the columns that each member sees. "auto" is all, until members would repeat each other.
    estimation_size : float, optional
        The share of the labels that is set aside to judge the members. By default every label is trained
        on, and the members are judged by cross-fitting.
    discount : bool, default=True
        Discount each member's masses by its held-out accuracy.
    calibrate : bool, default=True
        Weaken the members' evidence, that of poor kernels most, until the fused probabilities fit the
        held-out labels. Dempster's rule takes members to be independent, which makes it overconfident.
    class_weight : dict or "balanced", optional
        The cost of an error in each class.
    scaling : str or list of str, default="auto"
        The built-in SVMs' feature scalings, taken in turn. "auto" is "relevant", "within" and "standard".
    C, gamma : float, optional
        The built-in SVMs' cost and kernel width; gamma may be "scale". By default they are tuned.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    splits_ : ndarray of bool, shape (members, classes)
        Marks each member's side A.
    reliability_ : ndarray of shape (members,)
        The share of its mass that each member commits.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DSMClassifier(random_state=0).fit(X, y)
    >>> model.predict_evidence(X[:1]).belief.argmax(axis=1)
    array([0])
    """

    _checks: ClassVar[dict[str, Check]] = {
        "n_estimators": whole(1, "auto", "2k"),
        "estimation_size": (
            lambda value: value is None or (isinstance(value, float) and 0 < value < 1),
            "between 0 and 1, or None",
        ),
        "discount": flag(),
        "calibrate": flag(),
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
        self.bootstrap = bootstrap
        self.max_features = max_features
        self.estimation_size = estimation_size
        self.discount = discount
        self.calibrate = calibrate
        self.class_weight = class_weight
        self.scaling = scaling
        self.C = C
        self.gamma = gamma

    def _run(self, task: Task) -> Outcome:
        return self._outcome(SplitCommittee(self, task))

    def _outcome(self, committee: SplitCommittee) -> Outcome:
        vote = replace(committee.vote, panels=committee.panels)
        return Outcome(vote, details={"splits_": vote.splits, "reliability_": vote.reliability})

    def predict_evidence(self, X: Any) -> Fusion:
        """Return each row's belief, plausibility and pignistic probability by class, and its conflict."""
        columns = self._map_blocks(
            X, lambda rows: np.column_stack(cast(SplitVote, self.predictor_).fuse(rows))
        )
        return Fusion(*np.hsplit(columns[:, :-3], 3), *columns[:, -3:].T)
