"""A sparse matrix that is too wide to make dense."""

from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.features.kinds import ColumnReading, read_numbers
from fewlabel.features.numbers import Scaler, fit_scaler
from fewlabel.features.projection import Projection, fit_projection
from fewlabel.features.table import take_numbers
from fewlabel.runtime.state import stored

_MAX_DENSIFIED = 1_000
_WIDTH = 128
# A column that is filled this often is a measurement, set beside the counts or indicators.
_FULL = 0.75


@stored("sparse_encoder")
class SparseEncoder:
    """Encodes the columns `full` as numbers, through `scaler`, and then the others by their main axes."""

    full: np.ndarray
    scaler: Scaler
    projection: Projection
    by_name: bool = False

    @property
    def used(self) -> list[str]:
        return [f"x{at}" for at in self.full] + [f"axis {at}" for at in range(self.projection.axes.shape[1])]

    @property
    def sources(self) -> np.ndarray:
        return np.arange(len(self.full) + self.projection.axes.shape[1])

    @property
    def numeric(self) -> np.ndarray:
        return self.sources < len(self.full)

    def transform(self, X: Any) -> np.ndarray:
        X = sparse.csr_array(X)
        return np.hstack([self.scaler.transform(take_numbers(X, self.full)), self.projection.transform(X)])


def fit_sparse(
    X: sparse.csr_array, rng: np.random.Generator
) -> tuple[SparseEncoder, list[ColumnReading]] | None:
    """Return None if the matrix is narrow or full enough to be read as a dense one."""
    columns, counts = np.unique(X.indices, return_counts=True)
    full = columns[counts >= _FULL * X.shape[0]]
    if X.shape[1] - len(full) <= _MAX_DENSIFIED or len(full) == len(columns):
        return None
    values = take_numbers(X, full)
    readings = read_numbers([f"x{at}" for at in full], values)
    kept = np.array([reading.kind == "number" for reading in readings], bool)
    encoder = SparseEncoder(full[kept], fit_scaler(values[:, kept]), fit_projection(X, _WIDTH, rng, full))
    rest = ColumnReading(f"{X.shape[1] - len(full):,} sparse columns", "number", "reduced to their main axes")
    return encoder, [*readings, rest]
