"""Numba kernels that grow one classification tree and walk rows down many."""

import numpy as np

from fewlabel.runtime.jit import kernel

_ROWS_AT_ONCE = 16


@kernel
def grow_tree(
    columns: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    max_features: int,
    best_splits: bool,
    state: int,
    nodes: np.ndarray,
    threshold: np.ndarray,
    tallies: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
) -> int:
    """Grow a tree on `rows` until its leaves are pure or cannot be split, and return its node count.

    `nodes` receives (feature, left child, first row, end row), the last two as positions in the
    reordered `rows`; a leaf is its own child. Its other two columns, `tallies`, `values` and `order` are
    scratch space. The tree grows depth first, so that the features found constant in a node can stay at the
    front of `order`, where its descendants skip them.
    """
    total, left = tallies[0], tallies[1]
    nodes[0, 2], nodes[0, 3], nodes[0, 4], nodes[0, 5] = 0, len(rows), 0, -1
    node, count = 0, 1
    while node >= 0:
        start, stop, constant, pending = nodes[node, 2], nodes[node, 3], nodes[node, 4], nodes[node, 5]
        for label in range(len(total)):
            total[label] = 0
        mass, mixed = 0.0, False
        for at in range(start, stop):
            total[y[rows[at]]] += weight[rows[at]]
            mass += weight[rows[at]]
            mixed |= y[rows[at]] != y[rows[start]]
        squares = 0.0
        for label in range(len(total)):
            squares += total[label] ** 2
        best, best_feature, best_cut = -1.0, 0, np.inf
        drawn, tried = constant, 0
        while mixed and tried < max_features and drawn < len(order):
            state = (state * 48271) % 2147483647
            pick = drawn + state % (len(order) - drawn)
            order[drawn], order[pick] = order[pick], order[drawn]
            feature = order[drawn]
            drawn += 1
            low, high = np.inf, -np.inf
            for at in range(start, stop):
                value = values[at] = columns[feature, rows[at]]
                low = value if value < low else low
                high = value if value > high else high
            if high <= low:
                order[drawn - 1], order[constant] = order[constant], feature
                constant += 1
                continue
            tried += 1
            for label in range(len(left)):
                left[label] = 0
            left_mass, left_squares, right_squares = 0.0, 0.0, squares
            if best_splits:
                gap = 1
                while gap * 4 < stop - start:
                    gap = gap * 9 // 4 + 2
                while gap > 0:  # Shell's sort, which compiles far more quickly than numba's own
                    for at in range(start + gap, stop):
                        value, row, hole = values[at], rows[at], at
                        while hole - gap >= start and values[hole - gap] > value:
                            values[hole], rows[hole] = values[hole - gap], rows[hole - gap]
                            hole -= gap
                        values[hole], rows[hole] = value, row
                    gap = 0 if gap == 1 else (gap - 2) * 4 // 9 + 1
                for at in range(start, stop - 1):
                    label, moved = y[rows[at]], weight[rows[at]]
                    left_squares += moved * (2 * left[label] + moved)
                    right_squares += moved * (moved - 2 * (total[label] - left[label]))
                    left[label] += moved
                    left_mass += moved
                    purity = left_squares / left_mass + right_squares / (mass - left_mass)
                    if values[at] < values[at + 1] and purity > best:
                        best, best_feature, best_cut = purity, feature, (values[at] + values[at + 1]) / 2
            else:
                state = (state * 48271) % 2147483647
                cut = low + (high - low) * state / 2147483648
                for at in range(start, stop):
                    left[y[rows[at]]] += weight[rows[at]] * (values[at] <= cut)
                right_squares = 0.0
                for label in range(len(left)):
                    left_mass += left[label]
                    left_squares += left[label] ** 2
                    right_squares += (total[label] - left[label]) ** 2
                purity = left_squares / left_mass + right_squares / (mass - left_mass)
                if purity > best:
                    best, best_feature, best_cut = purity, feature, cut
        threshold[node] = best_cut
        if threshold[node] > best_cut:  # rounding up to float32 could send every row left
            threshold[node] = np.nextafter(threshold[node], np.float32(-np.inf))
        nodes[node, 0], nodes[node, 1] = best_feature, node
        if best >= 0:
            middle = start
            for at in range(start, stop):
                if columns[best_feature, rows[at]] <= threshold[node]:
                    rows[at], rows[middle] = rows[middle], rows[at]
                    middle += 1
            nodes[node, 1] = count
            nodes[count, 2], nodes[count, 3] = start, middle
            nodes[count + 1, 2], nodes[count + 1, 3] = middle, stop
            nodes[count, 4], nodes[count, 5] = constant, count + 1
            nodes[count + 1, 4], nodes[count + 1, 5] = constant, pending
            pending = count
            count += 2
        node = pending
    return count


@kernel
def walk_trees(
    X: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    leaf: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Write into `reached` (trees, rows) the leaf that each row ends in.

    Several rows step together and without branches, so that the processor overlaps their memory reads.
    """
    for tree in range(len(roots)):
        at = reached[tree]
        for start in range(0, len(X), _ROWS_AT_ONCE):
            first = np.uint64(start)
            stop = np.uint64(start + _ROWS_AT_ONCE if start + _ROWS_AT_ONCE < len(X) else len(X))
            for row in range(first, stop):
                at[row] = roots[tree]
            moving = True
            while moving:
                moving = False
                for row in range(first, stop):
                    node = at[row]
                    at[row] = child[node] + np.uint32(X[row, feature[node]] > threshold[node])
                    moving |= at[row] != node
            for row in range(first, stop):
                at[row] = leaf[at[row]]


@kernel
def add_votes(reached: np.ndarray, shares: np.ndarray, votes: np.ndarray) -> None:
    """Add each tree's class shares to the `votes` of each row."""
    n_classes = votes.shape[1]
    for tree in range(len(reached)):
        for row in range(len(votes)):
            leaf = reached[tree, row]
            if leaf < n_classes:
                votes[row, leaf] += 1
            else:
                for label in range(n_classes):
                    votes[row, label] += shares[leaf, label]
