"""The fitted predictors: three ways to pool the members' opinions."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewlabel.evidence import Fusion, combine_distributions, combine_splits
from fewlabel.methods.members.team import Panel
from fewlabel.runtime.state import stored

_CERTAIN = 1e-6


@stored("mean_vote")
class MeanVote:
    """The mean of the members' distributions, times a weight by class."""

    panels: list[Panel]
    class_weight: np.ndarray | float = 1.0

    def predict_proba(self, X: Any) -> np.ndarray:
        total = (
            sum(panel.opinions(X).sum(axis=0, dtype=np.float64) for panel in self.panels) * self.class_weight
        )
        return total / np.sum(total, axis=1, keepdims=True)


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
