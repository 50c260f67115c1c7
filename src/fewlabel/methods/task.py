"""What a method is given to learn from, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

# The reason for stopping of a method that falls back to the labels alone.
MISLED = "unlabelled rows misled"


class Predictor(Protocol):
    """A fitted model. It may also offer `proba_and_conflict(X)`, if its members can disagree."""

    def predict_proba(self, X: Any) -> np.ndarray: ...


@dataclass(frozen=True)
class Task:
    """The labelled rows and a bounded sample of the others.

    `X` is the encoded float32 matrix or, for a user's estimator with `preprocess=False`, the raw rows.
    `y` holds codes, with -1 for unlabelled rows; every class has a label. `numeric` marks the features
    that are standard scores, and `sources` gives each feature's index in `columns`.
    """

    X: Any
    y: np.ndarray
    n_classes: int
    numeric: np.ndarray
    sources: np.ndarray
    columns: list[str]
    classes: np.ndarray
    rng: np.random.Generator
    threads: int

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.y >= 0)

    @cached_property
    def unlabelled(self) -> np.ndarray:
        return np.flatnonzero(self.y < 0)


@dataclass(frozen=True)
class Outcome:
    """A fitted predictor, the rows adopted per round, why it stopped, and further fitted attributes.

    `held_out` is for methods that can cheaply give each labelled row's probabilities without its label.
    """

    predictor: Predictor
    adopted: list[int] = field(default_factory=list)
    termination: str = "supervised"
    details: dict[str, Any] = field(default_factory=dict)
    held_out: np.ndarray | None = None
