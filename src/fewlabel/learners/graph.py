"""Graphs of nearest neighbours, and diffusion on them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from fewlabel.learners.neighbours import nearest
from fewlabel.runtime.state import stored

NEIGHBOURS = 10
# Islands must hold this share of the rows, and cut under this share of the links that random labels would.
_REACHED = 0.9
_GAP = 0.004
_SMALLEST_SPLIT = 0.15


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


def follow_islands(X: np.ndarray, graph: sparse.csr_array, codes: np.ndarray) -> np.ndarray | None:
    """Give each row the label that it reaches by the shortest steps, if only gaps then part the classes.

    Return None if the borders run through dense regions instead. A row that reaches no label gets -1.
    """
    links = graph.tocoo()
    steps = X[links.row] - X[links.col]
    # At the fourth power of its length, one long step costs more than a great many short ones.
    costs = np.einsum("ij,ij->i", steps, steps).astype(np.float64) ** 2 + 1e-30
    lengths = sparse.csr_array((costs, (links.row, links.col)), graph.shape)
    source = dijkstra(lengths, indices=np.flatnonzero(codes >= 0), min_only=True, return_predecessors=True)[2]
    if np.mean(source >= 0) < _REACHED:
        return None
    labels = np.where(source >= 0, codes[np.maximum(source, 0)], -1)
    cut = np.average(labels[links.row] != labels[links.col], weights=links.data)
    by_chance = 1 - ((np.bincount(labels[source >= 0]) / np.sum(source >= 0)) ** 2).sum()
    return labels if cut < _GAP * by_chance and by_chance > _SMALLEST_SPLIT else None


def _weigh(positions: np.ndarray, distances: np.ndarray, width: int) -> sparse.csr_array:
    weights = np.exp(-4 * distances / (distances[:, -1:] + np.float32(1e-4)))
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
    return sparse.csr_array((weights.ravel(), positions.ravel(), starts), shape=(len(weights), width))
