"""Quick k-means, with some centres held in place."""

import numpy as np
from scipy import sparse

from fewlabel.learners.neighbours import nearest, squared_distances

_CANDIDATES = 4


def k_means(
    X: np.ndarray,
    count: int,
    rng: np.random.Generator,
    *,
    weights: np.ndarray | None = None,
    fixed: np.ndarray | None = None,
    rounds: int = 10,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` centres and each row's centre, or -1 for a row nearer to one of the `fixed` points."""
    weights = np.ones(len(X), np.float32) if weights is None else weights.astype(np.float32)
    to_fixed = np.full(len(X), np.inf, np.float32)
    if fixed is not None and len(fixed):
        to_fixed = nearest(X, fixed, 1)[1][:, 0]
    centres = _seed(X, count, weights, to_fixed, rng)
    cell = _assign(X, centres, to_fixed)
    for _ in range(rounds):
        means, mass = _cell_means(X, cell, count, weights)
        centres = np.where(mass[:, None] > 0, means, centres)
        before, cell = cell, _assign(X, centres, to_fixed)
        if (before == cell).all():
            break
    return centres, cell


def _cell_means(
    values: np.ndarray, cell: np.ndarray, count: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean of `values` in each cell, and its weight. Rows in cell -1 do not count."""
    mass = (cell >= 0) * weights
    members = sparse.csc_array((mass, np.maximum(cell, 0), np.arange(len(cell) + 1)), (count, len(cell)))
    totals = members.sum(axis=1)
    return members @ values / np.where(totals > 0, totals, 1)[:, None], totals


def _assign(X: np.ndarray, centres: np.ndarray, to_fixed: np.ndarray) -> np.ndarray:
    positions, distances = nearest(X, centres, 1)
    return np.where(distances[:, 0] <= to_fixed, positions[:, 0], -1)


def _seed(
    X: np.ndarray, count: int, weights: np.ndarray, gaps: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++: draw a few rows far from the centres so far, and keep the most useful."""
    chosen = []
    for _ in range(count):
        need = np.cumsum(weights if np.isinf(gaps[0]) else weights * (gaps + 1e-9), dtype=np.float64)
        candidates = np.searchsorted(need, rng.random(_CANDIDATES) * need[-1])
        after = np.minimum(squared_distances(X, X[candidates]).T, gaps)
        best = (after @ weights).argmin()
        chosen.append(candidates[best])
        gaps = after[best]
    return X[chosen]
