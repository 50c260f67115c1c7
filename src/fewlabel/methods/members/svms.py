"""Members that are built-in SVMs on one kernel."""

import numpy as np

from fewlabel.learners.svm.cells import fit_machines
from fewlabel.learners.svm.panel import SVMPanel, one_against_rest
from fewlabel.learners.svm.platt import fit_platt
from fewlabel.learners.svm.spaces import Space
from fewlabel.learners.svm.tuning import Kernel


class SVMTeam:
    """`points` are the task's rows in `space`. The sigmoids are fitted once, on the given labels alone."""

    def __init__(self, size: int, n_classes: int, space: Space, points: np.ndarray, kernel: Kernel) -> None:
        self.size, self.n_classes, self.loss = size, n_classes, kernel.loss
        self.space, self.points, self.kernel = space, points, kernel
        self._sigmoids: tuple[np.ndarray, np.ndarray] | None = None

    def move_to(self, space: Space, X: np.ndarray) -> None:
        """Measure in another space from the next fit on, with a kernel as wide for the rows' spread."""
        points = space.transform(X)
        gamma = self.kernel.gamma * total_variance(self.points) / total_variance(points)
        self.space, self.points, self.kernel = space, points, self.kernel._replace(gamma=gamma)

    def fit(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, cross_fit: bool
    ) -> tuple[SVMPanel, np.ndarray | None]:
        if self._sigmoids and not cross_fit:
            folds = np.full(len(rows), -1)
        signed, hidden = one_against_rest(labels, weights, self.n_classes), folds >= 0
        machines, margins = fit_machines(self.points[rows], self.kernel.gamma, self.kernel.C * signed, folds)
        self._sigmoids = self._sigmoids or fit_platt(margins[hidden], signed.T[hidden])
        panel = SVMPanel(self.space, machines, *self._sigmoids, self.n_classes)
        return panel, panel.from_margins(margins[hidden]) if cross_fit else None


def total_variance(points: np.ndarray) -> float:
    """Return the scale of squared distances, by which kernel widths are measured."""
    return float(points.var(axis=0).sum()) or 1.0
