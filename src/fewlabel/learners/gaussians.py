"""One Gaussian per class, fitted to soft labels: linear and quadratic discriminants."""

from functools import cached_property

import numpy as np

from fewlabel.runtime.state import stored

_SHRINKAGE = 0.025
# A class's own covariance counts for half once it has this many rows per dimension.
_ROWS_PER_DIMENSION = 2
_EMPTY = 1e-6


@stored("discriminant")
class Discriminant:
    """Log densities: `constant` (classes,) + x `linear` (features, classes) + x' `quadratic`[class] x."""

    constant: np.ndarray
    linear: np.ndarray
    quadratic: np.ndarray | None = None

    def log_density(self, X: np.ndarray) -> np.ndarray:
        density = X @ self.linear + self.constant
        if self.quadratic is not None:
            halves = X @ self.quadratic.reshape(-1, X.shape[1]).T
            density += np.einsum("rcf,rf->rc", halves.reshape(len(X), -1, X.shape[1]), X)
        return density

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return log probabilities with a floor, as Gaussians are far too sure of themselves."""
        return np.log(normalise(self.log_density(X)) + np.float32(0.02))


class Cloud:
    """Rows, and the sums over them that do not depend on the labels."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X

    @cached_property
    def _scatter(self) -> np.ndarray:
        return (self.X.T @ self.X).astype(np.float64) / len(self.X)

    @cached_property
    def _products(self) -> np.ndarray:
        return (self.X[:, :, None] * self.X[:, None, :]).reshape(len(self.X), -1)

    def moments(self, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the classes' sizes and means, and the covariance between and within them."""
        sizes = membership.sum(axis=0, dtype=np.float64) + _EMPTY
        means = membership.T @ self.X / sizes[:, None]
        between = (means.T * sizes) @ means / len(self.X)
        return sizes, means, between, self._scatter - between

    def linear(self, membership: np.ndarray) -> Discriminant:
        """Fit Gaussians that share one covariance to `membership` (rows, classes)."""
        sizes, means, _, within = self.moments(membership)
        linear = np.linalg.solve(within + self._ridge(within), means.T)
        constant = np.log(sizes) - (means.T * linear).sum(axis=0) / 2
        return Discriminant(constant.astype(np.float32), linear.astype(np.float32))

    def quadratic(self, membership: np.ndarray) -> Discriminant:
        """Fit Gaussians with a covariance each, drawn towards the shared one."""
        sizes, means, _, within = self.moments(membership)
        width = len(within)
        own = (membership.T @ self._products).reshape(-1, width, width)
        own = own - sizes[:, None, None] * means[:, :, None] * means[:, None, :]
        borrowed = _ROWS_PER_DIMENSION * width
        covariance = (own + borrowed * within) / (sizes + borrowed)[:, None, None] + self._ridge(within)
        precision = np.linalg.inv(covariance)
        linear = np.einsum("cfg,cg->fc", precision, means)
        constant = np.log(sizes) - (np.linalg.slogdet(covariance)[1] + (means.T * linear).sum(axis=0)) / 2
        return Discriminant(*(part.astype(np.float32) for part in (constant, linear, -precision / 2)))

    def _ridge(self, within: np.ndarray) -> np.ndarray:
        floor = _SHRINKAGE * np.trace(within) + 1e-4 * np.trace(self._scatter) + 1e-6
        return floor / len(within) * np.eye(len(within))


def normalise(scores: np.ndarray) -> np.ndarray:
    """Turn log scores into probabilities along the last axis.

    NumPy reduces a short last axis slowly, so the work is done with the classes first.
    """
    proba = np.moveaxis(scores, -1, 0).copy()
    proba -= proba.max(axis=0)
    np.exp(np.maximum(proba, -60, out=proba), out=proba)
    proba /= proba.sum(axis=0)
    return np.moveaxis(proba, 0, -1)
