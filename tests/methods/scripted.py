"""A committee whose opinions a test writes, so that a method's rule can be checked step by step."""

import numpy as np
import pytest

from fewlabel.methods.task import Task


class Scripted:
    """`said` is (members, rows, classes). A test changes it between rounds, in place of a refit."""

    def __init__(self, y, said, bags=None):
        k = said.shape[2]
        X, rng = np.zeros((len(y), 1), np.float32), np.random.default_rng(0)
        self.task = Task(X, y, k, np.ones(1, bool), np.zeros(1, int), ["x"], np.arange(k), rng, 1)
        self.said, self.size, self.bags = said, len(said), bags

    def opinions(self, rows):
        return self.said[:, rows]


def saying(guesses, confidence=1.0):
    """Turn guesses between two classes into probabilities."""
    p = np.where(guesses, confidence, 1 - np.asarray(confidence))
    return np.stack([1 - p, p], axis=-1)


def reason_for_stopping(rule):
    with pytest.raises(StopIteration) as stop:
        next(rule)
    return stop.value.value


def blobs(rows=240, classes=3, distance=4.0, given=30, seed=0):
    """Return rows around the corners of a simplex, their classes, and the classes of the first few."""
    truth = np.arange(rows) % classes
    X = distance * np.eye(classes)[truth] + np.random.default_rng(seed).normal(size=(rows, classes))
    return X, truth, np.where(np.arange(rows) < given, truth, -1)


def fit(method, X, y, **options):
    return method(unlabeled=-1, random_state=0, n_jobs=1, **options).fit(X, y)
