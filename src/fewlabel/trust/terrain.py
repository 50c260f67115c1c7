"""A coarse map of the table, which shows where the given labels reach."""

import numpy as np
from scipy import sparse

from fewlabel.features.numbers import LINEAR_RANGE
from fewlabel.features.sampling import at_most, balanced_sample
from fewlabel.learners.graph import average, diffuse, neighbour_graph
from fewlabel.learners.neighbours import nearest
from fewlabel.learners.views import View, fit_view
from fewlabel.runtime.state import stored

AXES = 24
ANCHORS = 700
# A region is remote if its labels are this much farther off than expected, as a log of squared distances.
REMOTE = 0.9
_MAX_SPACING = 60


@stored("terrain")
class Terrain:
    """Sampled rows along the table's main axes: `anchors`, those `remote` from labels, and class `shares`.

    A row is like no other if its squared distance from every anchor exceeds `radius`, or one of its
    features exceeds `extent`.
    """

    view: View
    anchors: np.ndarray
    remote: np.ndarray
    shares: np.ndarray
    radius: float
    extent: float

    def locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's nearest anchor, and whether the row is unfamiliar."""
        anchor, distance = (found[:, 0] for found in nearest(self.view.transform(X), self.anchors, 1))
        return anchor, self.remote[anchor] | (distance > self.radius) | (np.abs(X).max(axis=1) > self.extent)


def survey(X: np.ndarray, codes: np.ndarray, proba: np.ndarray, rng: np.random.Generator) -> Terrain:
    """Map the encoded rows `X`, given their labels' codes and their predicted probabilities."""
    size = max(ANCHORS, 20 * proba.shape[1])
    labelled = np.flatnonzero(codes >= 0)
    labelled = labelled[balanced_sample(codes[labelled], size, rng)]
    rows = np.concatenate([labelled, at_most(np.flatnonzero(codes < 0), size, rng)])
    view = fit_view("principal", X[rows], np.ones(X.shape[1], bool), AXES)
    anchors = view.transform(X[rows])
    graph = neighbour_graph(anchors)
    gaps = nearest(anchors, anchors, 2)[1][:, 1]
    radius = 6 * _most(gaps) + 0.05 * float(anchors.var(axis=0).sum()) + 1e-3
    remote = (_remoteness(anchors, graph, len(labelled)) > REMOTE) | (gaps > radius)
    remote[: len(labelled)] = False
    extent = max(_most(np.abs(X[rows]).max(axis=1)), LINEAR_RANGE) + 2
    return Terrain(view, anchors, remote, average(graph, proba[rows]).astype(np.float32), radius, extent)


def _most(values: np.ndarray) -> float:
    """Return a size that all but a few wild values stay within."""
    return float(np.quantile(values, 0.98, method="lower"))


def _remoteness(anchors: np.ndarray, graph: sparse.csr_array, n_labelled: int) -> np.ndarray:
    """Compare each anchor's distance from the labelled ones, which come first, with what chance would give.

    If one row in m has a label, the nearest label should be about as far as the m-th nearest row. A small,
    tight cluster passes that test, so the distance is also compared with those between labels. Averaging over
    neighbours beforehand and afterwards keeps noise from looking remote.
    """
    smooth = average(graph, average(graph, anchors))
    to_labels = nearest(smooth, smooth[:n_labelled], 2)[1]
    to_label = np.concatenate([to_labels[:n_labelled, -1], to_labels[n_labelled:, 0]])
    expected = nearest(smooth, smooth, min(len(smooth) // n_labelled, _MAX_SPACING) + 2)[1][:, -1]
    floor = 0.1 * np.median(expected) + 1e-3 * anchors.var(axis=0).sum() + 1e-6
    expected = np.minimum(expected, np.quantile(to_label[:n_labelled], 0.8))
    ratio = np.log((to_label + floor) / (expected + floor))
    degree = np.sqrt(graph.sum(axis=1))
    spread = diffuse(graph, np.column_stack([degree * ratio, degree]).astype(np.float32), 0.9)
    return spread[:, 0] / spread[:, 1]
