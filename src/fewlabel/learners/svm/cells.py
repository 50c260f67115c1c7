"""SVMs on any number of rows. Past a limit, space is cut into overlapping cells, each solved exactly.

So the kernel cache never exceeds 64 MiB, and time is close to linear in the rows.
"""

import numpy as np

from fewlabel.learners.svm.machines import Machines, Solver
from fewlabel.runtime.state import stored

CELL_ROWS = 4_096
# Each half also learns from this share of the rows, just across the cut.
_OVERLAP = 0.06


@stored("svm_cells")
class Cells:
    """Two sets of machines: `low` for the rows that lie up to `cut` along `direction`, `high` beyond."""

    direction: np.ndarray
    cut: float
    low: "Machines | Cells"
    high: "Machines | Cells"

    def margins(self, X: np.ndarray) -> np.ndarray:
        """Return the decision values, (rows, machines)."""
        beyond = _along(X, self.direction) > self.cut
        low, high = self.low.margins(X[~beyond]), self.high.margins(X[beyond])
        margins = np.empty((len(X), low.shape[1]), np.float32)
        margins[~beyond], margins[beyond] = low, high
        return margins


def fit_machines(
    X: np.ndarray, gamma: float, bounds: np.ndarray, folds: np.ndarray, cell_rows: int = CELL_ROWS
) -> tuple[Machines | Cells, np.ndarray]:
    """Fit one machine per row of `bounds`, and return them with their held-out margins, as `Solver` does."""
    if len(X) <= cell_rows:
        solver = Solver(X, gamma)
        return solver.fit(bounds), solver.held_out(bounds, folds)
    direction = _longest_axis(X[:: len(X) // 1_000 + 1])
    position = _along(X, direction)
    order = np.argsort(position, kind="stable")
    cut = float(position[order[len(X) // 2]])
    size = int(len(X) * (0.5 + _OVERLAP))
    halves, held_out = [], np.empty((len(X), len(bounds)), np.float32)
    for rows, home in ((order[:size], slice(None)), (order[-size:], slice(size - len(X) // 2, None))):
        machines, margins = fit_machines(X[rows], gamma, bounds[:, rows], folds[rows], cell_rows)
        held_out[rows[home]] = margins[home]
        halves.append(machines)
    return Cells(direction, cut, *halves), held_out


def _longest_axis(X: np.ndarray) -> np.ndarray:
    """Approach the first principal axis by power iteration."""
    centred = X - X.mean(axis=0, dtype=np.float64)
    direction = centred[np.abs(centred).sum(axis=1).argmax()]
    for _ in range(8):
        direction = centred.T @ (centred @ direction)
        direction /= np.linalg.norm(direction) or 1
    return direction


def _along(X: np.ndarray, direction: np.ndarray) -> np.ndarray:
    # Unlike BLAS, this rounds every row alike, so copies of a row share a cell.
    return np.einsum("ij,j->i", X, direction)
