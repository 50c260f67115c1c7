"""Folds of the given labels, so that each can be predicted without itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

N_FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """Class `codes` with -1 for unlabelled rows, and each row's `fold`, with -1 if it is never hidden.

    A learner is fitted in several versions: one without each fold, and last one with every label. Its
    scores then have the shape (rows, versions, classes).
    """

    codes: np.ndarray
    fold: np.ndarray
    n_classes: int

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def y(self) -> np.ndarray:
        return self.codes[self.labelled]

    @cached_property
    def n_versions(self) -> int:
        return int(self.fold.max()) + 2

    @cached_property
    def shown(self) -> np.ndarray:
        """Mark (labelled rows, versions): the labels that each version learns from."""
        return self.fold[self.labelled, None] != np.arange(self.n_versions)

    @cached_property
    def checked(self) -> np.ndarray:
        """Mark the labelled rows that some version does not see."""
        return self.fold[self.labelled] >= 0

    @cached_property
    def targets(self) -> np.ndarray:
        """Return (labelled rows, versions, classes): 1 at a label that the version sees."""
        return self.shown[:, :, None] * np.eye(self.n_classes, dtype=np.float32)[self.y, None]

    def only(self, version: int) -> "Folds":
        """Return the labels that `version` sees, with none hidden."""
        return Folds(
            np.where(self.fold == version, -1, self.codes), np.full(len(self.fold), -1), self.n_classes
        )

    def held_out(self, scores: np.ndarray) -> np.ndarray:
        """Take each labelled row's scores from the version that hid it, or else from the last."""
        return scores[self.labelled, self.fold[self.labelled]]


def deal_folds(codes: np.ndarray, n_classes: int, rng: np.random.Generator, count: int = N_FOLDS) -> Folds:
    """Deal each class's labels round the folds. A class's only label is never hidden."""
    labelled = rng.permutation(np.flatnonzero(codes >= 0))
    labelled = labelled[np.bincount(codes[labelled])[codes[labelled]] > 1]
    fold = np.full(len(codes), -1)
    fold[labelled[np.argsort(codes[labelled], kind="stable")]] = np.arange(len(labelled)) % count
    return Folds(codes, fold, n_classes)
