"""A uniform sample of rows that does not depend on how the table is cut into pieces."""

import numpy as np
from numpy.typing import ArrayLike


def scramble(values: np.ndarray) -> np.ndarray:
    """Map unsigned 64-bit integers one to one onto well-spread ones (the SplitMix64 finaliser)."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def row_priority(positions: ArrayLike, seed: int) -> np.ndarray:
    """Give each row position a fixed random rank. The rows of lowest rank are a uniform sample."""
    offset = scramble(np.array([(int(seed) + 1) % 2**64], np.uint64))
    return scramble(np.asarray(positions).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset)


def at_most(rows: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Return `rows`, or a uniform sample of `limit` of them in their order."""
    return rows if len(rows) <= limit else rows[np.sort(rng.choice(len(rows), limit, replace=False))]


def balanced_sample(codes: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `limit` positions at random, but with a few from every class, however rare."""
    if len(codes) <= limit:
        return np.arange(len(codes))
    order = rng.permutation(len(codes))
    reserved = max(2, limit // (4 * len(np.unique(codes))))
    late = rank_within(codes[order]) >= reserved
    return np.sort(order[np.argsort(late, kind="stable")[:limit]])


def rank_within(groups: np.ndarray) -> np.ndarray:
    """Count, for each item, the earlier items of its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
