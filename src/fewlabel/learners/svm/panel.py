"""Several multi-class SVMs on one kernel: one machine per class against the rest, with Platt's sigmoid."""

import numpy as np
from scipy.special import expit

from fewlabel.learners.svm.cells import Cells
from fewlabel.learners.svm.machines import Machines
from fewlabel.learners.svm.spaces import Space
from fewlabel.runtime.state import stored


@stored("svm_panel")
class SVMPanel:
    """The members' machines, member by member. With two classes a member has only one."""

    space: Space
    machines: Machines | Cells
    slope: np.ndarray
    intercept: np.ndarray
    n_classes: int

    def opinions(self, X: np.ndarray) -> np.ndarray:
        """Return the probabilities as (members, rows, classes)."""
        return self.from_margins(self.machines.margins(self.space.transform(X)))

    def from_margins(self, margins: np.ndarray) -> np.ndarray:
        p = expit((margins * self.slope + self.intercept).clip(-30, 30))
        if self.n_classes == 2:
            return np.stack([1 - p.T, p.T], axis=2)
        p = p.reshape(len(p), len(self.slope) // self.n_classes, self.n_classes).transpose(1, 0, 2)
        return p / p.sum(axis=2, keepdims=True)


def one_against_rest(labels: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Turn (members, rows) labels and weights into (machines, rows) weights with the sign of the side."""
    own = np.arange(1 if n_classes == 2 else 0, n_classes)
    signed = np.where(labels[:, None] == own[:, None], weights[:, None], -weights[:, None])
    return signed.reshape(-1, labels.shape[1])
