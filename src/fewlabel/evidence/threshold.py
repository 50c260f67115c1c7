"""Sheng's estimate of the confidence threshold (eq. 11 and 15, as they follow from eq. 9 and 10)."""

import numpy as np
from scipy.special import expit, logit


def estimate_threshold(n_classes: int, n_members: int, accuracy: float, confidence: float) -> float:
    """Return the expected mass of the true class.

    `accuracy` is the members' mean held-out accuracy, and `confidence` their mean probability on the rows
    that they get right. Strong members drive the result to almost 1.
    """
    exponent = (2 * accuracy - 1) * (n_classes + 1) * n_members / (2 * n_classes)
    log_odds = logit(np.clip(confidence, 1e-12, 1 - 1e-12))
    return float(expit(exponent * log_odds - np.log(n_classes - 1)))
