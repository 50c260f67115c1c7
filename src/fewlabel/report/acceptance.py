"""Accuracy against the share of predicted rows accepted, at each choice of `--min-confidence`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

USUAL_CHOICES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
CURVE_POINTS = 40
# The accuracy on fewer labels than this is noise, and is left off the plot.
FEWEST_PLOTTED = 5


@dataclass(frozen=True)
class Cut:
    """What is kept at one minimum confidence.

    `share` and `expected` come from the predicted rows: how many are kept, and their mean confidence.
    The rest comes from the given labels that passed the cut while they were hidden, with a 90% interval.
    """

    threshold: float
    share: float
    expected: float
    checked: int
    right: int
    low: float
    high: float


@dataclass(frozen=True)
class Acceptance:
    """A table of round thresholds, and a curve from the strictest cut to none."""

    choices: list[Cut]
    curve: list[Cut]
    axis_floor: int  # the accuracy, in per cent, at which the plot starts
    fewest_plotted: int = FEWEST_PLOTTED


def weigh_cuts(
    confidence: np.ndarray, held_out_confidence: np.ndarray, right: np.ndarray, chosen: float | None
) -> Acceptance:
    """Try thresholds on the predicted rows' `confidence` and on the hidden labels'."""

    def cut(threshold: float) -> Cut:
        kept = confidence[confidence >= threshold]
        outcomes = right[held_out_confidence >= threshold]
        hits, misses = int(outcomes.sum()), int((~outcomes).sum())
        # Clopper and Pearson's interval, which stays honest with a handful of labels.
        low = float(betaincinv(hits, misses + 1, 0.05)) if hits else 0.0
        high = float(betaincinv(hits + 1, misses, 0.95)) if misses else 1.0
        expected = float(kept.mean()) if len(kept) else float("nan")
        return Cut(threshold, len(kept) / len(confidence), expected, hits + misses, hits, low, high)

    # Where the model is seldom sure, the usual choices would all keep next to nothing.
    lower = np.floor(np.quantile(confidence, [0.1, 0.25, 0.5, 0.75]) * 20) / 20
    choices = [cut(t) for t in sorted({*USUAL_CHOICES, *lower[lower < 0.5].tolist(), chosen or 0.0})]
    steps = np.unique(np.quantile(confidence, np.linspace(0, 0.95, CURVE_POINTS)[1:], method="lower"))
    curve = [cut(t) for t in [*steps[::-1].tolist(), 0.0]]
    measured = [c.right / c.checked for c in curve if c.checked >= FEWEST_PLOTTED]
    lowest = min(curve[-1].low, curve[-1].expected, *measured)
    return Acceptance(
        [c for c in choices if c.share > 0 or c.threshold == chosen], curve, min(int(lowest * 5), 4) * 20
    )
