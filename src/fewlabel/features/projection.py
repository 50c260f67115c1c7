"""Wide sparse rows to a few dense features, by latent semantic analysis."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fewlabel.runtime.state import stored

_MAX_TERMS = 30_000
# The axes together count in distances like a handful of other columns.
_LENGTH = 2.0


@stored("projection")
class Projection:
    """Maps the sparse columns `terms` onto `axes`, and each row to one length."""

    terms: np.ndarray
    axes: np.ndarray

    def transform(self, rows: sparse.csr_array) -> np.ndarray:
        dense = _select(rows, self.terms) @ self.axes
        return _LENGTH * dense / (np.linalg.norm(dense, axis=1, keepdims=True) + np.float32(1e-12))


def fit_projection(
    rows: sparse.csr_array, width: int, rng: np.random.Generator, skip: ArrayLike = ()
) -> Projection:
    """Find the main axes of the columns not in `skip`, with rare terms counting for more than common ones."""
    from sklearn.utils.extmath import randomized_svd

    terms, counts = np.unique(rows.indices[~np.isin(rows.indices, skip)], return_counts=True)
    keep = np.sort(np.argsort(-counts, kind="stable")[: min(_MAX_TERMS, max(width, np.sum(counts > 1)))])
    terms, counts = terms[keep], counts[keep]
    rarity = np.maximum(np.log((1 + rows.shape[0]) / counts), 1).astype(np.float32)
    weighted = _select(rows, terms) * rarity
    lengths = np.sqrt((weighted * weighted).sum(axis=1)) + np.float32(1e-12)
    weighted = sparse.csr_array(weighted / lengths[:, None])
    width = min(width, *weighted.shape)
    axes = randomized_svd(weighted, width, n_iter=3, random_state=int(rng.integers(2**31)))[2]
    return Projection(terms, np.ascontiguousarray(rarity[:, None] * axes.T, np.float32))


def _select(rows: sparse.csr_array, terms: np.ndarray) -> sparse.csr_array:
    """Keep the columns in `terms`, and damp large counts."""
    kept = rows[:, terms].astype(np.float32)
    values = np.nan_to_num(kept.data)
    kept.data = np.sign(values) * np.log1p(np.abs(values))
    return kept
