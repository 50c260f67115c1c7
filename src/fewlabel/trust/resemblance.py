"""Whether the labelled rows are like the others. They are not if only the top of a sorted file has labels."""

import numpy as np

from fewlabel.learners.neighbours import nearest

# A difference counts if chance alone would show it this rarely, and it concerns this share of the rows.
SIGNIFICANCE = 0.02
SMALLEST_GAP = 0.35
_PLAIN_GAP = 0.8
_MIN_ROWS = 8
_MAX_FEATURES = 200


def unlike_share(labelled: np.ndarray, y: np.ndarray, rest: np.ndarray, shares: np.ndarray) -> float:
    """Return the share of the `rest` that the `labelled` rows do not stand for, or 0 if none shows.

    This is the largest Kolmogorov-Smirnov distance over the features, and over the distance to the nearest
    label. Labelling as many of each class is fine, so the difference must remain once the labels are weighted
    to the classes' `shares` among the rest.
    """
    if min(len(labelled), len(rest)) < _MIN_ROWS:
        return 0.0
    shifted = np.argsort(-np.abs(labelled.mean(axis=0) - rest.mean(axis=0)))[:_MAX_FEATURES]
    ours = np.column_stack([labelled[:, shifted], np.round(nearest(labelled, labelled, 2)[1][:, 1], 2)])
    theirs = np.column_stack([rest[:, shifted], np.round(nearest(rest, labelled, 1)[1][:, 0], 2)])
    pooled = np.hstack([ours.T, theirs.T])
    order = np.argsort(pooled, axis=1)
    steps = np.diff(np.take_along_axis(pooled, order, axis=1)) > 0

    def significant_gaps(weights: np.ndarray) -> np.ndarray:
        weights = weights / weights.sum()
        lead = np.concatenate([weights, np.full(len(rest), -1 / len(rest))])[order].cumsum(axis=1)[:, :-1]
        lead[-1] = np.maximum(lead[-1], 0)  # labels that are well spread out are no fault
        gaps = (np.abs(lead) * steps).max(axis=1)
        noise = np.full(len(gaps), weights @ weights + 1 / len(rest))
        noise[-1] *= 2  # neighbours come in pairs, so their distances count for half
        chance = np.sqrt(noise / 2 * np.log(2 * (labelled.shape[1] + 1) / SIGNIFICANCE))
        return np.where(gaps > np.minimum(chance, _PLAIN_GAP), gaps, 0)

    gap = np.minimum(significant_gaps(np.ones(len(y))), significant_gaps(shares[y] / np.bincount(y)[y])).max()
    return float(gap) if gap >= SMALLEST_GAP else 0.0
