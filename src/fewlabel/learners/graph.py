"""Graphs of nearest neighbours, and diffusion on them."""

import numpy as np
from scipy import sparse

from fewlabel.learners.neighbours import nearest
from fewlabel.runtime.state import stored

NEIGHBOURS = 10


@stored("anchored")
class Anchored:
    """Gives a row the mean of its nearest `anchors`' `values`."""

    anchors: np.ndarray
    values: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return average(_weigh(*nearest(X, self.anchors, NEIGHBOURS), len(self.anchors)), self.values)


def average(links: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Return each row's mean of `values`, weighted by its links."""
    return links @ values / links.sum(axis=1)[:, None]


def neighbour_graph(X: np.ndarray, count: int = NEIGHBOURS) -> sparse.csr_array:
    """Link each row both ways with its nearest others."""
    positions, distances = nearest(X, X, count + 1)
    # Among copies, a row need not come first in its own list.
    itself = positions == np.arange(len(X))[:, None]
    positions = np.where(itself, positions[:, :1], positions)
    weights = _weigh(positions[:, 1:], distances[:, 1:], len(X))
    return sparse.csr_array(weights + weights.T)


def diffuse(graph: sparse.csr_array, sources: np.ndarray, alpha: float) -> np.ndarray:
    """Solve (I - alpha S) x = sources, where S is the graph scaled on both sides by its degrees.

    Chebyshev's iteration needs a number of steps that depends on `alpha` alone.
    """
    scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
    step = sparse.csr_array(alpha * (scale @ graph @ scale), dtype=np.float32)
    rate = alpha / (1 + np.sqrt(1 - alpha**2))
    before, now, momentum = np.zeros_like(sources), sources, 2.0
    for _ in range(int(np.ceil(np.log(0.005) / np.log(rate)))):
        momentum = 1 / (1 - alpha**2 * momentum / 4)
        after = step @ now
        after += sources
        after -= before
        after *= momentum
        after += before
        before, now = now, after
    return now


def _weigh(positions: np.ndarray, distances: np.ndarray, width: int) -> sparse.csr_array:
    weights = np.exp(-4 * distances / (distances[:, -1:] + np.float32(1e-4)))
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
    return sparse.csr_array((weights.ravel(), positions.ravel(), starts), shape=(len(weights), width))
