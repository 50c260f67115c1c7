"""The map of rows: where each dot and each class's tag goes, in pixels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewlabel.report.glimpse import Glimpse
from fewlabel.report.layout import lay_out

SIZE = np.array([720, 500])
MARGIN = 26
TAG_SIZE = np.array([26, 20])
# Columns that say nothing about the labels would scatter each class, so predictions count too.
PREDICTION_WEIGHT = 0.5


class Dot(NamedTuple):
    x: float
    y: float
    code: int
    given: bool
    flagged: bool


@dataclass(frozen=True)
class RowMap:
    """The dots in drawing order, and the position of each drawn class's tag."""

    width: int
    height: int
    dots: list[Dot]
    tags: dict[int, tuple[float, float]]


def draw_map(glimpse: Glimpse, rng: np.random.Generator) -> RowMap:
    """Lay the rows out, with given and flagged ones on top."""
    spread = max(np.sqrt(glimpse.features.var(axis=0).sum()), 1e-9)
    features = np.hstack([glimpse.features / spread, PREDICTION_WEIGHT * glimpse.proba])
    points = (MARGIN + lay_out(features, rng) * (SIZE - 2 * MARGIN)).round(1)
    order = np.lexsort([glimpse.flagged, glimpse.given])
    columns = (*points.T, glimpse.classes, glimpse.given, glimpse.flagged)
    dots = [Dot(*row) for row in zip(*(column[order].tolist() for column in columns), strict=True)]
    return RowMap(int(SIZE[0]), int(SIZE[1]), dots, _place_tags(points, glimpse.classes))


def _place_tags(points: np.ndarray, classes: np.ndarray) -> dict[int, tuple[float, float]]:
    """Put each tag near the middle of its class, where it hides few dots and no other tag."""
    ring = np.exp(2j * np.pi * np.arange(8) / 8)
    steps = np.concatenate([[0], *(radius * ring for radius in (16, 28, 44))])
    offsets = np.column_stack([steps.real, steps.imag])
    placed = np.empty((0, 2))
    codes = np.unique(classes).tolist()
    for code in codes:
        own = points[classes == code]
        middle = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        spots = np.clip(middle + offsets, TAG_SIZE / 2, SIZE - TAG_SIZE / 2)
        cost = (
            np.abs(steps) / 8
            + 24 * _covered(spots, own, TAG_SIZE / 2) / min(len(own), 200)
            + 100 * _covered(spots, placed, TAG_SIZE)
        )
        placed = np.vstack([placed, spots[cost.argmin()]])
    return {code: (x, y) for code, (x, y) in zip(codes, placed.round(1).tolist(), strict=True)}


def _covered(spots: np.ndarray, points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return (np.abs(spots[:, None] - points) < reach).all(axis=2).sum(axis=1)
