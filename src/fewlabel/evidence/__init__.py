"""Dempster's rule over class splits, the splits themselves, and Sheng's threshold estimate."""

from fewlabel.evidence.fusion import Fusion, combine_distributions, combine_splits, plausibility_without_each
from fewlabel.evidence.splits import draw_splits, fewest_splits
from fewlabel.evidence.threshold import estimate_threshold

__all__ = [
    "Fusion",
    "combine_distributions",
    "combine_splits",
    "draw_splits",
    "estimate_threshold",
    "fewest_splits",
    "plausibility_without_each",
]
