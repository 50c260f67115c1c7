"""The default method: the fused evidence of unlike members."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from fewlabel.learners.folds import deal_folds
from fewlabel.learners.ridge import fit_ridge
from fewlabel.learners.views import fit_view
from fewlabel.methods.base import BaseFewLabel
from fewlabel.methods.task import Outcome, Task
from fewlabel.runtime.state import stored


@stored("committee")
class Committee:
    views: list[Any]
    members: list[Any]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.views, self.members, strict=True)
        return softmax(2 * sum(member.scores(view.transform(X)) for view, member in pairs), axis=1)


class FewLabelClassifier(BaseFewLabel):
    """Label a table by fusing the evidence of unlike members."""

    _always_assessed: ClassVar[bool] = True
    _encodes = True

    def __init__(
        self,
        *,
        class_shares: dict[Any, float] | None = None,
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
        self.class_shares = class_shares

    def _learn(self, task: Task) -> Outcome:
        folds = deal_folds(task.y, task.n_classes, task.rng)
        views = {kind: fit_view(kind, task.X, task.numeric) for kind in ("standard", "rank", "white")}
        members, scores = zip(
            *(fit_ridge(view.transform(task.X), folds) for view in views.values()), strict=True
        )
        details = {"member_weights_": dict.fromkeys(views, 1 / 3), "unlabeled_helped_": False}
        held_out = softmax(2 * folds.held_out(sum(scores)), axis=1)
        return Outcome(Committee(list(views.values()), list(members)), details=details, held_out=held_out)
