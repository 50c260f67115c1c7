"""Views of the encoded table. Each scales it differently, so that learners on them err differently."""

import numpy as np

from fewlabel.runtime.state import stored

_CLIP = 4.0
# Two rows that differ in a category then differ about as much as in a number.
_INDICATOR = 1.4
_KNOTS = 65
_MAX_AXES = 256


@stored("view")
class View:
    """Clips standard scores, replaces them by ranks if there are `knots`, then scales and rotates."""

    scale: np.ndarray
    offset: np.ndarray
    knots: np.ndarray | None = None
    axes: np.ndarray | None = None

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = np.clip(X, -_CLIP, _CLIP, dtype=np.float32)
        if self.knots is not None:
            values = _ranks(values, self.knots)
        values *= self.scale
        values -= self.offset
        return values if self.axes is None else values @ self.axes


def fit_view(kind: str, X: np.ndarray, numeric: np.ndarray, n_axes: int = _MAX_AXES) -> View:
    """Fit a "standard", "minmax", "rank", "principal" or "white" view. `numeric` marks standard scores."""
    values = np.clip(X, -_CLIP, _CLIP, dtype=np.float32)
    knots = None
    scale = np.where(numeric, 1, _INDICATOR)
    if kind == "minmax":
        scale = np.where(numeric, 1 / (np.ptp(values, axis=0) + 1e-6), 0.4)
    elif kind == "rank":
        knots = _fit_knots(values, numeric)
        values = _ranks(values, knots)
    elif kind not in ("standard", "principal", "white"):
        raise ValueError(f"There is no view {kind!r}.")
    scale = scale.astype(np.float32)
    offset = values.mean(axis=0) * scale
    axes = None
    if kind in ("principal", "white"):
        variances, axes = principal_axes(values * scale - offset, n_axes)
        if kind == "white":
            axes = axes / np.sqrt(variances + 0.1 * variances.mean() + 1e-12)
        axes = axes.astype(np.float32)
    return View(scale, offset, knots, axes)


def principal_axes(centred: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the `count` largest variances of centred rows, and their directions as columns."""
    if centred.shape[1] <= 2 * count or centred.shape[1] <= 300:
        variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
        return np.maximum(variances[::-1][:count], 0), np.ascontiguousarray(axes[:, ::-1][:, :count])
    from sklearn.utils.extmath import randomized_svd

    _, singular, axes = randomized_svd(centred, min(count, len(centred)), n_iter=2, random_state=0)
    return singular.astype(np.float64) ** 2 / len(centred), np.ascontiguousarray(axes.T)


def _fit_knots(values: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """Return (features, 2, knots): quantiles, and their mid-ranks on the scale of standard scores."""
    ordered = np.sort(values.T, axis=1)
    knots = np.empty((len(ordered), 2, _KNOTS), np.float32)
    knots[:, 0] = ordered[:, np.linspace(0, len(values) - 1, _KNOTS).astype(int)]
    for column, (quantiles, ranks) in zip(ordered, knots, strict=True):
        below = np.searchsorted(column, quantiles, "left") + np.searchsorted(column, quantiles, "right")
        ranks[:] = np.sqrt(12) * below / (2 * len(values))
    knots[~numeric] = np.linspace(-_CLIP, _CLIP, _KNOTS)
    return knots


def _ranks(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    ranks = np.empty_like(values)
    for feature, (quantiles, levels) in enumerate(knots):
        ranks[:, feature] = np.interp(values[:, feature], quantiles, levels)
    return ranks
