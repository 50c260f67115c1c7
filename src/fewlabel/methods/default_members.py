"""The members of the default method.

Each is fitted in every version of the labels (see `Folds`), the members that learn from guessed labels
included, so that a hidden label never reaches its own prediction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fewlabel.learners.folds import Folds
from fewlabel.learners.forest import Forest, grow_forest
from fewlabel.learners.gaussians import Cloud, Discriminant, normalise
from fewlabel.learners.graph import Anchored, average, diffuse, follow_islands, neighbour_graph
from fewlabel.learners.metrics import class_axes, local_axes, whitening
from fewlabel.learners.ridge import fit_ridge
from fewlabel.learners.views import principal_axes
from fewlabel.runtime.state import stored

MAX_AXES = 100
GRAPH_AXES = 64
QUADRATIC_AXES = 20
TREES = 100
EM_ROUNDS = 3
_VOTE_FLOOR = 0.05
# With many labels, a tree sees a sample of about this size, if its cuts are the best ones and if random.
_SORTED_CELLS = 300_000
_RANDOM_CELLS = 1_500_000


@stored("voting")
class Voting:
    """A forest whose scores are the logarithms of its votes."""

    forest: Forest

    def scores(self, X: np.ndarray) -> np.ndarray:
        return _vote_scores(self.forest.predict_proba(X))


@dataclass(frozen=True)
class Fitted:
    """A member: its `model`, which sees the rows along `axes`, and each version's scores for the sample."""

    model: Any
    scores: np.ndarray
    axes: np.ndarray | None = None


class Sample:
    """The rows that the members learn from, also as `components` along their main `axes`."""

    def __init__(self, X: np.ndarray, folds: Folds, threads: int) -> None:
        self.X, self.folds, self.threads = X, folds, threads
        variances, axes = principal_axes(X, MAX_AXES)
        self.variances, self.axes = variances, axes.astype(np.float32)
        self.components = X @ self.axes


# ---- Members that learn from the labels alone ----


def kernel(sample: Sample, rng: np.random.Generator) -> Fitted:
    """Kernel ridge on whitened rows, in which small directions have the same say as large ones."""
    axes = whitening(np.diag(sample.variances), 0.1)
    return Fitted(*fit_ridge(sample.components @ axes, sample.folds, rng), sample.axes @ axes)


def forest(sample: Sample, rng: np.random.Generator, best_splits: bool) -> Fitted:
    """Each tree leaves out one fold, so the versions share their trees."""
    folds, width = sample.folds, sample.X.shape[1]
    version = np.arange(TREES) % max(1, folds.n_versions - 1)
    bags = folds.shown.T[version]
    tried, share = None, max(10_000, _RANDOM_CELLS / width) / bags.shape[1]
    if best_splits:  # these trees need bagging to differ, and many tries to find the few columns that matter
        tried = max(1, int(min(width / 2, 4 * np.sqrt(width))))
        share = min(0.8, max(3_000, _SORTED_CELLS / width) / bags.shape[1])
    if share < 1:
        kept = rng.random(bags.shape, np.float32) < share
        bags = bags & (kept | ~(bags & kept).any(axis=1, keepdims=True))
    rows = sample.X[folds.labelled]
    grown = grow_forest(
        rows,
        folds.y,
        folds.n_classes,
        bags,
        rng,
        best_splits=best_splits,
        max_features=tried,
        threads=sample.threads,
    )
    votes = [grown.subset(version == v).predict_proba(sample.X) for v in range(version.max() + 1)]
    votes = [*votes[: folds.n_versions - 1], np.mean(votes, axis=0)]
    return Fitted(Voting(grown), _vote_scores(np.stack(votes, axis=1)))


SUPERVISED: dict[str, Callable[[Sample, np.random.Generator], Fitted]] = {
    "random forest": partial(forest, best_splits=True),
    "extra trees": partial(forest, best_splits=False),
    "kernel": kernel,
}


# ---- Members that follow the graph of nearest neighbours ----


def graph_members(sample: Sample, rng: np.random.Generator) -> dict[str, Fitted]:
    """They share their anchors, so a new row looks for its neighbours once."""
    folds = sample.folds
    axes = local_axes(sample.components[:, :GRAPH_AXES])
    anchors = sample.components[:, :GRAPH_AXES] @ axes
    graph = neighbour_graph(anchors)

    # Poisson learning: labels are sources of heat, and each class's mean temperature is taken away.
    scale = 1 / np.sqrt(graph.sum(axis=1))[:, None]
    sources = np.zeros((len(anchors), *folds.targets.shape[1:]), np.float32)
    sources[folds.labelled] = folds.targets / np.sqrt(folds.targets.sum(axis=0))
    heat = (scale * diffuse(graph, scale * sources.reshape(len(anchors), -1), 0.98)).reshape(sources.shape)
    heat -= heat.mean(axis=0)

    scores = {
        "graph diffusion": np.arcsinh(3 * heat / (heat[folds.codes < 0].std() + 1e-9)),
        "smoothed kernel": fit_ridge(average(graph, anchors), folds, rng)[1],
    }
    if follow_islands(anchors, graph, folds.codes) is not None:
        scores["islands"] = np.zeros_like(heat)
        for version in range(folds.n_versions):
            if (labels := follow_islands(anchors, graph, folds.only(version).codes)) is not None:
                scores["islands"][:, version] = average(graph, labels[:, None] == np.arange(folds.n_classes))
    axes = sample.axes[:, :GRAPH_AXES] @ axes
    return {name: Fitted(Anchored(anchors, table[:, -1]), table, axes) for name, table in scores.items()}


# ---- Members that learn from the others' guesses, given as probabilities (rows, versions, classes) ----


def mixture(sample: Sample, guesses: np.ndarray, rng: np.random.Generator, quadratic: bool) -> Fitted:
    """A few rounds of expectation maximisation, each tied halfway to the guesses."""
    width = QUADRATIC_AXES if quadratic else MAX_AXES
    cloud = Cloud(np.ascontiguousarray(sample.components[:, :width]))
    fit: Callable[[np.ndarray], Discriminant] = cloud.quadratic if quadratic else cloud.linear
    scores = np.empty_like(guesses)
    for version in range(sample.folds.n_versions):
        model = fit(_membership(guesses[:, version], sample.folds, version))
        for _ in range(EM_ROUNDS - 1):
            proba = guesses[:, version] + normalise(model.log_density(cloud.X))
            model = fit(_membership(proba, sample.folds, version))
        scores[:, version] = model.scores(cloud.X)
    return Fitted(model, scores, sample.axes[:, :width].copy())


def learnt_kernel(sample: Sample, guesses: np.ndarray, rng: np.random.Generator) -> Fitted:
    """Kernel ridge on the given labels, in a metric learnt from the guessed ones."""
    cloud = Cloud(np.ascontiguousarray(sample.components[:, :GRAPH_AXES]))
    scores = np.empty_like(guesses)
    for version in range(sample.folds.n_versions):
        axes = class_axes(cloud, _membership(guesses[:, version], sample.folds, version))
        model, alone = fit_ridge(cloud.X @ axes, sample.folds.only(version), rng, penalties=(0.05,))
        scores[:, version] = alone[:, 0]
    return Fitted(model, scores, sample.axes[:, :GRAPH_AXES] @ axes)


REFINING: dict[str, Callable[[Sample, np.ndarray, np.random.Generator], Fitted]] = {
    "learnt kernel": learnt_kernel,
    "quadratic mixture": partial(mixture, quadratic=True),
    "linear mixture": partial(mixture, quadratic=False),
}


def _membership(proba: np.ndarray, folds: Folds, version: int) -> np.ndarray:
    """Sharpen the guesses, and put in the labels that this version sees."""
    membership = proba * proba
    membership /= (membership @ np.ones(folds.n_classes, np.float32))[:, None]
    shown = folds.shown[:, version]
    membership[folds.labelled[shown]] = folds.targets[shown, version]
    return membership


def _vote_scores(votes: np.ndarray) -> np.ndarray:
    return np.log(votes.astype(np.float32) + np.float32(_VOTE_FLOOR))
