"""The spaces in which kernels measure distance: the table's views, and two that the labels shape."""

from dataclasses import replace

import numpy as np

from fewlabel.learners.views import View, fit_view
from fewlabel.runtime.state import stored

SCALINGS = ("standard", "minmax", "rank", "white", "within", "relevant", "none")
_MOST_ROWS = 5_000
MOST_ROTATED = 400


@stored("svm_space")
class Space:
    """Takes the `features`, or all if None, through the `view`, or else only moves them to the `centre`."""

    scaling: str
    features: np.ndarray | None
    view: View | None
    centre: np.ndarray | None = None

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = X if self.features is None else X[:, self.features]
        return self.view.transform(values) if self.view else (values - self.centre).clip(-1e15, 1e15)


def fit_space(
    scaling: str, X: np.ndarray, y: np.ndarray, numeric: np.ndarray, features: np.ndarray | None = None
) -> Space:
    """Fit one of `SCALINGS`. `y` holds class codes, with -1 for the rows whose label must not be used.

    "within" whitens the scatter inside the classes, as Fisher's discriminant does. "relevant" takes ranks,
    and weighs each by the share of its variance that lies between the classes.
    """
    if features is not None:
        X, numeric = X[:, features], numeric[features]
    if scaling == "none":
        return Space(scaling, features, None, X.mean(axis=0))
    if scaling == "within" and X.shape[1] > MOST_ROTATED:
        scaling = "minmax"
    base = {"within": "standard", "relevant": "rank"}.get(scaling, scaling)
    view = fit_view(base, X[:: len(X) // _MOST_ROWS + 1], numeric)
    if scaling != base:
        rows = np.flatnonzero(y >= 0)
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        values = view.transform(X[rows])
        residuals = values - _class_means(values, y[rows])
        view = _whiten(view, residuals) if scaling == "within" else _weigh(view, values, residuals)
    return Space(scaling, features, view)


def relevance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the share of each feature's variance that lies between the classes."""
    return _class_means(X, y).var(axis=0) / (X.var(axis=0) + 1e-9)


def _class_means(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return, for each row, the mean of its class."""
    member = (y == np.arange(y.max() + 1)[:, None]).astype(np.float32)
    return (member @ X / np.maximum(member.sum(axis=1, keepdims=True), 1))[y]


def _whiten(view: View, residuals: np.ndarray) -> View:
    """The fewer rows there are per feature, the more the scatter is shrunk towards a sphere."""
    n_rows, n_features = residuals.shape
    variances, axes = np.linalg.eigh((residuals.T @ residuals).astype(np.float64) / n_rows)
    floor = (0.01 + n_features / n_rows) * variances.mean() + 1e-6
    return replace(view, axes=(axes * np.sqrt(floor / (variances.clip(0) + floor))).astype(np.float32))


def _weigh(view: View, values: np.ndarray, residuals: np.ndarray) -> View:
    share = (values - residuals).var(axis=0) / (values.var(axis=0) + 1e-9)
    weight = np.sqrt(share + 0.05 * share.mean() + 1e-6).astype(np.float32)
    return replace(view, scale=view.scale * weight, offset=view.offset * weight)
