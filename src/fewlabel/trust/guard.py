"""The confidence and the flags of predicted rows."""

from typing import NamedTuple

import numpy as np

from fewlabel.runtime.state import stored
from fewlabel.trust.calibration import Calibration
from fewlabel.trust.terrain import Terrain

LOW_CONFIDENCE = 0.6


class Review(NamedTuple):
    """Calibrated probabilities (rows, classes), and which rows carry each flag."""

    proba: np.ndarray
    unfamiliar: np.ndarray
    conflict: np.ndarray
    low_confidence: np.ndarray


@stored("guard")
class Guard:
    """All that a saved model needs to review rows. Conflict above `conflict_limit` is flagged."""

    calibration: Calibration
    terrain: Terrain
    conflict_limit: float

    def review(self, X: np.ndarray, proba: np.ndarray, conflict: np.ndarray | None) -> Review:
        """Review encoded rows, given a method's probabilities and its members' conflict, if it has any."""
        anchors, unfamiliar = self.terrain.locate(X)
        if conflict is None:
            conflict = conflict_with_neighbours(self.terrain, anchors, proba)
        proba = self.calibration.apply(proba)
        return Review(proba, unfamiliar, conflict > self.conflict_limit, proba.max(axis=1) < LOW_CONFIDENCE)


def conflict_with_neighbours(terrain: Terrain, anchors: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """For a method without members: how far the rows like this one favour other classes."""
    return 1 - terrain.shares[anchors, proba.argmax(axis=1)]
