"""A real-coded genetic algorithm over an SVM's log C and log gamma."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewlabel.learners.svm.machines import Solver
from fewlabel.learners.svm.panel import one_against_rest

# Powers of two: C, and gamma times the rows' total variance.
LOWEST, HIGHEST = np.array([1.0, -4.0]), np.array([9.0, 3.0])
_ELITE = 2
_CROSSOVER, _BLEND = 0.8, 0.5
_MUTATION, _MUTATION_WIDTH = 0.2, 0.1

Fitness = Callable[[float, float], float]


class Evolution(NamedTuple):
    """The fittest C and gamma, and the best fitness in each generation."""

    C: float
    gamma: float
    history: list[float]


def evolve(
    fitness: Fitness, variance: float, population: int, generations: int, rng: np.random.Generator
) -> Evolution:
    """Maximise `fitness(C, gamma)`. Of two equally fit, the smoother wins: lower C and lower gamma."""
    units = np.array([1, 1 / variance])
    known: dict[tuple[float, ...], float] = {}
    genes = rng.uniform(LOWEST, HIGHEST, (population, 2))
    history = []
    for generation in range(generations):
        if generation:
            genes = _breed(genes, rng)
        candidates = list(map(tuple, (2**genes * units).tolist()))
        known |= {pair: fitness(*pair) for pair in set(candidates) - known.keys()}
        scores = [known[pair] for pair in candidates]
        genes = genes[np.lexsort((genes.sum(axis=1), np.negative(scores)))]
        history.append(max(scores))
    C, gamma = (2 ** genes[0] * units).tolist()
    return Evolution(C, gamma, history)


def _breed(ranked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep the elite, and replace the rest by children. `ranked` has the fittest first."""
    count = len(ranked) - _ELITE
    mother, father = ranked[rng.integers(len(ranked), size=(2, 2, count)).min(axis=0)]  # tournaments of two
    crossed = rng.random((count, 1)) < _CROSSOVER
    children = mother + crossed * rng.uniform(-_BLEND, 1 + _BLEND, (count, 2)) * (father - mother)
    mutated = rng.random((count, 2)) < _MUTATION
    children += mutated * rng.normal(0, _MUTATION_WIDTH * (HIGHEST - LOWEST), (count, 2))
    return np.vstack([ranked[:_ELITE], children.clip(LOWEST, HIGHEST)])


def cross_validated_accuracy(X: np.ndarray, y: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> Fitness:
    """Return the fitness: the weighted share of rows that an SVM without the row's fold gets right."""
    bounds = one_against_rest(y[None], weights[None], int(y.max()) + 1)
    counted = weights * (folds >= 0)

    def fitness(C: float, gamma: float) -> float:
        margins = Solver(X, gamma).held_out(C * bounds, folds)
        guess = margins[:, 0] > 0 if len(bounds) == 1 else margins.argmax(axis=1)
        return round(float(counted @ (guess == y) / (counted.sum() or 1)), 9)

    return fitness
