"""Which columns mattered: how far the predictions move when one column is shuffled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.report.glimpse import Glimpse

MAX_COLUMNS = 30
MAX_ROWS = 200


@dataclass(frozen=True)
class Importance:
    """The share of probability that moves to another class, by column, largest first."""

    shifts: dict[str, float]
    n_used: int
    n_rows: int


def weigh_columns(model: Any, glimpse: Glimpse, rng: np.random.Generator) -> Importance:
    """Shuffle each column in turn, with all the features made from it. A wide table is shortlisted first."""
    sources = np.asarray(model.encoder_.sources)
    names = model.encoder_.used
    rows = glimpse.features[rng.permutation(len(glimpse.features))[:MAX_ROWS]]
    before = model._proba(rows)
    shifts = {}
    for column in _shortlist(glimpse, sources, len(names)):
        shuffled = rows.copy()
        # The rows are in random order, so each one takes the value of a random other.
        shuffled[:, sources == column] = np.roll(rows[:, sources == column], 1, axis=0)
        moved = np.abs(model._proba(shuffled) - before).sum(axis=1) / 2
        shifts[str(names[column])] = float(moved.mean())
    return Importance(dict(sorted(shifts.items(), key=lambda item: -item[1])), len(names), len(rows))


def _shortlist(glimpse: Glimpse, sources: np.ndarray, n_columns: int) -> np.ndarray:
    """Return the columns whose features differ most between the classes."""
    members = (glimpse.classes == np.unique(glimpse.classes)[:, None]).astype(np.float32)
    totals = members @ (glimpse.features - glimpse.features.mean(axis=0))
    between = (totals**2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    return np.argsort(-np.bincount(sources, between, n_columns), kind="stable")[:MAX_COLUMNS]
