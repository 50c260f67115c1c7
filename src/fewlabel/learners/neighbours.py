"""Distances and nearest neighbours, as blocked matrix products."""

import numpy as np

from fewlabel.runtime.jit import kernel

# A block of products should stay in the processor's cache. A multiple of the BLAS tile keeps a row's
# result independent of the rows beside it.
_BLOCK_ROWS = 96


def squared_distances(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the squared distance from each row of `X` to each of `rows`."""
    distances = X @ (-2 * rows.T)
    distances += _squared_lengths(X)[:, None]
    distances += _squared_lengths(rows)
    return np.maximum(distances, 0, out=distances)


def nearest(X: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions in `rows` of each row's `count` nearest, in order, and the squared distances."""
    count = min(count, len(rows))
    positions = np.zeros((len(X), count), np.int32)
    distances = np.full((len(X), count), np.inf, np.float32)
    right = np.vstack([-2 * rows.T, _squared_lengths(rows)], dtype=np.float32)
    left = np.hstack([X, np.ones((len(X), 1))], dtype=np.float32)
    step = _BLOCK_ROWS * max(1, 2_000 // len(rows))
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        _keep_smallest(left[block] @ right, positions[block], distances[block])
    distances += _squared_lengths(X)[:, None]
    return positions, np.maximum(distances, 0, out=distances)


def _squared_lengths(X: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", X, X)


@kernel
def _keep_smallest(values: np.ndarray, positions: np.ndarray, smallest: np.ndarray) -> None:
    """Keep each row's smallest values by insertion, skipping whole runs that hold none."""
    last = smallest.shape[1] - 1
    width = np.uint64(values.shape[1])
    run = np.uint64(32)
    for row in range(len(values)):
        worst = smallest[row, last]
        for start in range(np.uint64(0), width, run):
            stop = start + run if start + run < width else width
            if start + run <= width:
                found = False
                for step in range(run):
                    found |= values[row, start + step] < worst
                if not found:
                    continue
            for column in range(start, stop):
                value = values[row, column]
                if value < worst:
                    hole = last
                    while hole > 0 and smallest[row, hole - 1] > value:
                        smallest[row, hole] = smallest[row, hole - 1]
                        positions[row, hole] = positions[row, hole - 1]
                        hole -= 1
                    smallest[row, hole], positions[row, hole] = value, column
                    worst = smallest[row, last]
