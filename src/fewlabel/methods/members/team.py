"""What every kind of member offers. A team is the members that are cheapest to fit together."""

from typing import Any, Protocol

import numpy as np


class Panel(Protocol):
    """A team as it was fitted."""

    def opinions(self, X: Any) -> np.ndarray:
        """Return the probabilities as (members, rows, classes)."""


class Team(Protocol):
    """`size` members. `loss` is a held-out loss by which teams compare, or 1 if there is none."""

    size: int
    loss: float

    def fit(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, cross_fit: bool
    ) -> tuple[Panel, np.ndarray | None]:
        """Fit to the task's `rows`, with `labels` and `weights` as (members, rows).

        With `cross_fit`, also return the opinions on the rows whose fold is not -1, each made without
        its fold.
        """
