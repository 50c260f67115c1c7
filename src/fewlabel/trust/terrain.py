"""A coarse map of the table, which shows where the given labels reach."""

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.learners.clusters import cell_means, k_means
from fewlabel.learners.graph import diffuse, neighbour_graph
from fewlabel.learners.neighbours import nearest
from fewlabel.runtime.state import stored


@stored("terrain")
class Terrain:
    """Cells of like rows: their `centres`, those that are `remote` from labels, and their class `shares`.

    A row whose squared distance from every centre exceeds `radius` is like no other.
    """

    centres: np.ndarray
    remote: np.ndarray
    shares: np.ndarray
    radius: float

    def locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's cell, and whether it is unfamiliar."""
        cells, distances = nearest(X, self.centres, 1)
        return cells[:, 0], self.remote[cells[:, 0]] | (distances[:, 0] > self.radius)


def survey(X: np.ndarray, given: np.ndarray, proba: np.ndarray, rng: np.random.Generator) -> Terrain:
    """Map the rows of `X`, of which `given` marks the labelled ones."""
    rows = np.concatenate([at_most(np.flatnonzero(g), 800, rng) for g in (given, ~given)])
    X, given, proba = X[rows], given[rows], proba[rows]
    count = int(np.clip(len(X) // 12, 1, 48))
    centres, cell = k_means(X, count, rng, rounds=4)
    reach = diffuse(neighbour_graph(X), given[:, None].astype(np.float32), 0.98)
    cell_reach, sizes = cell_means(reach, cell, count)
    radius = 6 * float(np.quantile(nearest(X, centres, 1)[1], 0.9))
    kept = sizes >= min(3, sizes.max())
    shares = cell_means(proba, cell, count)[0]
    return Terrain(centres[kept], (cell_reach[:, 0] < 0.1 * reach.mean())[kept], shares[kept], radius)
