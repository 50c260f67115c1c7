"""Places rows on a plane, with near rows near each other.

Neighbours attract and random rows repel. scikit-learn's t-SNE draws much the same picture, but takes many
times longer than the labelling itself.
"""

import numpy as np

from fewlabel.learners.neighbours import nearest
from fewlabel.learners.views import fit_view

NEIGHBOURS = 8
ROUNDS = 150
DIMENSIONS = 40


def lay_out(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a position in the unit square for each of two to a few thousand rows."""
    components = fit_view("principal", features, np.ones(features.shape[1], bool), DIMENSIONS).transform(
        features
    )
    components = np.pad(components, ((0, 0), (0, max(0, 2 - components.shape[1]))))
    count = len(components)
    near = nearest(components, components, NEIGHBOURS + 1)[0][:, 1:].T
    # A point is a complex number, which halves the array operations.
    start = components[:, 0] + 1j * components[:, 1]
    jitter = rng.normal(size=count) + 1j * rng.normal(size=count)
    points = (4 * start / max(start.std(), 1e-9) + 0.05 * jitter).astype(np.complex64)
    for step in np.linspace(1, 0.02, ROUNDS, dtype=np.float32):
        gap = points[near] - points
        pull = gap / (1 + _squared(gap))
        pulled = _add_up(near, pull, count)
        gap = points - points[rng.integers(count, size=near.shape)]
        distance = _squared(gap)
        push = gap / ((0.1 + distance) * (1 + distance))
        points += step * (0.3 * (pull.sum(axis=0) - pulled) + 4 * push.sum(axis=0))
    plane = np.column_stack([points.real, points.imag]).astype(float)
    return (plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)


def _squared(gap: np.ndarray) -> np.ndarray:
    return gap.real**2 + gap.imag**2


def _add_up(targets: np.ndarray, forces: np.ndarray, count: int) -> np.ndarray:
    total = np.zeros(count, forces.dtype)
    np.add.at(total, targets.ravel(), forces.ravel())
    return total
