"""A varied batch of rows to label: one from each region that has doubtful rows and no label."""

import numpy as np

from fewlabel.learners.clusters import k_means
from fewlabel.learners.metrics import fit_deskew, local_axes
from fewlabel.learners.views import fit_view

AXES = 32
CANDIDATES = 10
# How far apart two rows count for being given different classes, beside a spread of 1 for the features.
CLASS_DISTANCE = 0.5


def pick_rows(
    X: np.ndarray,
    numeric: np.ndarray,
    given: np.ndarray,
    proba: np.ndarray | None,
    unfamiliar: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return `count` positions of encoded rows that are not `given`, unfamiliar ones first.

    Rows are clustered around the labelled ones, weighted by doubt. Without `proba`, all are equally doubtful.
    """
    points = _lay_out(X, numeric)
    need = np.ones(len(X))
    if proba is not None:
        points = np.hstack([points, CLASS_DISTANCE * proba], dtype=np.float32)
        # The more labels there are, the more the model's doubt can be believed, beside mere coverage.
        focus = np.clip(given.sum() / proba.shape[1] / 4, 1, 3)
        need = np.where(unfamiliar, 1, doubt(proba) ** focus + 1e-3)
    free = np.flatnonzero(~given)
    centres, cell = k_means(points[free], count, rng, weights=need[free], fixed=points[given])
    # The row nearest to a centre is a bland one, unlike the rest of its class if there are many columns. So
    # a few rows are drawn by doubt, and the nearest is judged against its own distance from the middle.
    drawn = np.argsort(rng.exponential(size=len(free)) / need[free] ** 2)
    free, cell = free[drawn], cell[drawn]
    # If typical rows have all been of one class, take them as they come.
    candidates = 1 if proba is None and given.any() else CANDIDATES
    chosen, worth = [], []
    for number, centre in enumerate(centres):
        members = free[cell == number]
        if len(members):
            rows = points[members[:candidates]]
            chosen.append(members[(((rows - centre) ** 2).sum(1) / ((rows**2).sum(1) + 1e-6)).argmin()])
            worth.append(need[members].sum())
    ranked = np.array(chosen, np.intp)[np.lexsort((np.negative(worth), ~unfamiliar[chosen]))]
    return np.concatenate([ranked, free[~np.isin(free, ranked)][: count - len(ranked)]])


def doubt(proba: np.ndarray) -> np.ndarray:
    """Return 1 less the lead of each row's first class over its second."""
    second, first = np.partition(proba, -2, axis=1)[:, -2:].T
    return 1 - first + second


def _lay_out(X: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    X = fit_deskew(X, numeric).transform(X)
    points = fit_view("principal", X, numeric, AXES).transform(X)
    points = points @ local_axes(points)
    return points / np.sqrt(points.var(axis=0).sum() + np.float32(1e-9))
