"""The fitted predictors: the ways to pool the members' opinions."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewlabel.evidence import Fusion, combine_distributions, combine_splits
from fewlabel.learners.forest import Forest
from fewlabel.learners.svm.spaces import Space
from fewlabel.methods.members.team import Panel
from fewlabel.runtime.state import stored

_CERTAIN = 1e-6


@stored("mean_vote")
class MeanVote:
    """The mean of the members' distributions."""

    panels: list[Panel]

    def predict_proba(self, X: Any) -> np.ndarray:
        total = sum(panel.opinions(X).sum(axis=0, dtype=np.float64) for panel in self.panels)
        return total / np.sum(total, axis=1, keepdims=True)


@stored("forest_vote")
class ForestVote:
    """The trees' mean distribution, times a weight by class, since a pure leaf takes no notice of weights."""

    forest: Forest
    extra: Space | None
    class_weight: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        total = self.forest.predict_proba(with_extra(X, self.extra)) * self.class_weight
        return total / total.sum(axis=1, keepdims=True)


def with_extra(X: np.ndarray, extra: Space | None) -> np.ndarray:
    """Append the rows' coordinates in another space, if there is one."""
    return np.hstack([X, extra.transform(X)]) if extra else X


@stored("product_vote")
class ProductVote:
    """Dempster's rule on the members' distributions, each discounted to its `reliability`."""

    panels: list[Panel]
    reliability: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        return combine_distributions(_opinions(self.panels, X), self.reliability)


@stored("split_vote")
class SplitVote:
    """Dempster's rule on class splits. `strength`, if any, scales each member's log-odds first."""

    panels: list[Panel]
    splits: np.ndarray
    reliability: np.ndarray
    strength: np.ndarray | None

    def support(self, opinions: np.ndarray) -> np.ndarray:
        """Turn the members' opinions into (rows, members) probabilities of their sides A."""
        p = opinions[:, :, 1].T.astype(np.float64)
        if self.strength is None:
            return p.clip(0, 1)
        return expit(self.strength * logit(p.clip(_CERTAIN, 1 - _CERTAIN)))

    def fuse(self, X: Any) -> Fusion:
        return combine_splits(self.splits, self.support(_opinions(self.panels, X)), self.reliability)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.fuse(X).pignistic

    def proba_and_conflict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        opinions = _opinions(self.panels, X)
        proba = combine_splits(self.splits, self.support(opinions), self.reliability).pignistic
        # Weakened members all sit near one half, so conflict is measured at full strength.
        loud = combine_splits(self.splits, opinions[:, :, 1].T.clip(0, 1), self.reliability)
        return proba, loud.conflict_per_member


def _opinions(panels: list[Panel], X: Any) -> np.ndarray:
    return np.concatenate([panel.opinions(X) for panel in panels])
