"""Probabilities that mean what they say. Calibration never changes which class comes first."""

import numpy as np

from fewlabel.runtime.state import stored

# A vote of exactly 0 is not certainty.
_FLOOR = 1e-5
_POWERS = (0.02, 8.0)


@stored("calibration")
class Calibration:
    """Raises probabilities to a `power`, which is the inverse of a temperature."""

    power: float

    def apply(self, proba: np.ndarray) -> np.ndarray:
        scaled = (proba + _FLOOR) ** self.power
        return scaled / scaled.sum(axis=1, keepdims=True)


def match_accuracy(proba: np.ndarray, accuracy: float) -> Calibration:
    """Find the power at which the rows' mean confidence equals `accuracy`."""
    low, high = _POWERS
    for _ in range(14):
        middle = float(np.sqrt(low * high))
        if Calibration(middle).apply(proba).max(axis=1).mean() < accuracy:
            low = middle
        else:
            high = middle
    return Calibration(middle)
