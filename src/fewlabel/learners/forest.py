"""Random forests and extremely randomised trees, as flat arrays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewlabel.learners.trees import add_votes, grow_tree, walk_trees
from fewlabel.runtime.state import stored
from fewlabel.runtime.threads import thread_map


@stored("forest")
class Forest:
    """Trees that share one array of nodes.

    A row goes to `child[node]`, or to the node after it if its `feature` exceeds the `threshold`. A leaf is
    its own child, and `leaf` gives its row of `shares`, whose first rows stand for the pure leaves.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    leaf: np.ndarray
    shares: np.ndarray

    def subset(self, trees: np.ndarray) -> "Forest":
        """Return the forest of the chosen `trees`. It shares all the nodes."""
        return replace(self, roots=self.roots[trees])

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """Return (trees, rows): the row of `shares` that each tree gives each row."""
        reached = np.empty((len(self.roots), len(X)), np.uint32)
        X = np.require(X, np.float32, ["C", "W"])
        walk_trees(X, self.roots, self.feature, self.threshold, self.child, self.leaf, reached)
        return reached

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Average the trees' shares."""
        votes = np.full((len(X), self.shares.shape[1]), 1e-12)
        add_votes(self.leaves(X), self.shares, votes)
        return votes / votes.sum(axis=1, keepdims=True)


def grow_forest(
    X: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    rng: np.random.Generator,
    *,
    best_splits: bool,
    max_features: int | None = None,
    threads: int = 1,
) -> Forest:
    """Grow one full tree per row of `weights` (trees, rows), in which 0 leaves a row out of the bag.

    Each split is the purest of `max_features` random features (the square root of their number by
    default), each cut at its best place or, without `best_splits`, at a random one.
    """
    columns = np.array(X.T, np.float32, order="C")
    y = np.array(y, np.int64)
    tried = max_features or max(1, round(np.sqrt(len(columns))))
    seeds = rng.integers(1, 2**31 - 1, len(weights))

    def grow(trees: np.ndarray) -> Forest:
        return _grow(columns, y, n_classes, weights[trees], tried, best_splits, seeds[trees])

    batches = min(len(weights), 1 + weights.size // 200_000)
    return join_forests(thread_map(grow, np.array_split(np.arange(len(weights)), batches), threads))


def join_forests(forests: Sequence[Forest]) -> Forest:
    """Put several forests' trees into one, in order."""
    if len(forests) == 1:
        return forests[0]
    n_classes = forests[0].shares.shape[1]
    first_node = np.cumsum([0] + [len(forest.child) for forest in forests[:-1]]).tolist()
    first_share = np.cumsum([0] + [len(forest.shares) - n_classes for forest in forests[:-1]]).tolist()
    parts = list(zip(forests, first_node, first_share, strict=True))
    return Forest(
        np.concatenate([forest.roots + node for forest, node, _ in parts]),
        np.concatenate([forest.feature for forest in forests]),
        np.concatenate([forest.threshold for forest in forests]),
        np.concatenate([forest.child + node for forest, node, _ in parts]),
        np.concatenate(
            [
                np.where(forest.leaf < n_classes, forest.leaf, forest.leaf + share)
                for forest, _, share in parts
            ]
        ),
        np.concatenate([forests[0].shares[:n_classes]] + [forest.shares[n_classes:] for forest in forests]),
    )


def _grow(
    columns: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    max_features: int,
    best_splits: bool,
    seeds: np.ndarray,
) -> Forest:
    weights = np.array(weights, np.float64, order="C")
    tree_of, bagged = np.nonzero(weights)
    bagged = bagged.copy()
    first_row = np.searchsorted(tree_of, np.arange(len(weights) + 1))
    nodes = np.empty((2 * len(bagged), 6), np.int64)
    threshold = np.empty(len(nodes), np.float32)
    scratch = np.empty((2, n_classes)), np.empty(len(y)), np.arange(len(columns))
    roots = [0]
    for tree, (weight, seed) in enumerate(zip(weights, seeds.tolist(), strict=True)):
        rows, root = bagged[first_row[tree] : first_row[tree + 1]], roots[-1]
        size = grow_tree(
            columns,
            y,
            weight,
            rows,
            max_features,
            best_splits,
            seed,
            nodes[root:],
            threshold[root:],
            *scratch,
        )
        roots.append(root + size)
    nodes, sizes = nodes[: roots[-1]], np.diff(roots)
    child = nodes[:, 1] + np.repeat(roots[:-1], sizes)
    start = nodes[:, 2] + np.repeat(first_row[:-1], sizes)

    # Each tree's rows now lie leaf by leaf. Only a leaf that holds several classes needs shares of its own.
    leaves = np.flatnonzero(child == np.arange(len(child)))
    leaves = leaves[np.argsort(start[leaves])]
    labels, starts = y[bagged], start[leaves]
    mixed = np.minimum.reduceat(labels, starts) != np.maximum.reduceat(labels, starts)
    leaf = np.zeros(len(child), np.uint32)
    leaf[leaves] = np.where(mixed, n_classes + np.cumsum(mixed) - 1, labels[starts])
    shares = np.eye(n_classes + mixed.sum(), n_classes, dtype=np.float32)
    leaf_of_row = np.repeat(leaf[leaves], np.diff(starts, append=len(bagged)))
    own = leaf_of_row >= n_classes
    np.add.at(shares, (leaf_of_row[own], labels[own]), weights[tree_of[own], bagged[own]])
    shares /= shares.sum(axis=1, keepdims=True)
    return Forest(
        np.array(roots[:-1], np.uint32),
        nodes[:, 0].astype(np.uint32),
        threshold[: len(child)].copy(),
        child.astype(np.uint32),
        leaf,
        shares,
    )
