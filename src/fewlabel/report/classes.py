"""Results by class, and which classes are taken for which."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from fewlabel.report.inputs import ReportInput

FIRST_COLOURS = (
    *("#2f6fb5", "#e8801a", "#2e9b57", "#d23c46", "#8a5cc2", "#1aa6b7"),
    *("#d96bb0", "#8c5e3c", "#a3a30f", "#66727f", "#123f6b", "#7a1f4d"),
)
MAX_MIX_UPS = 15


@dataclass(frozen=True)
class ClassResult:
    """One class. `accuracy` is the share of its given labels found while hidden, None if unknown.

    `code` is its position in `classes_`, and `tag` the character or two that stand for it beside its colour.
    """

    code: int
    name: str
    tag: str
    colour: str
    given: int
    rows: int
    checked: int
    right: int
    accuracy: float | None


def class_results(run: ReportInput, codes: np.ndarray) -> list[ClassResult]:
    """Return one result per class, by name, with 2 before 10."""
    assessment = run.model.assessment_
    names = [str(label) for label in run.model.classes_]
    given = np.bincount(codes[codes >= 0], minlength=len(names))
    order = sorted(range(len(names)), key=lambda code: _reading_order(names[code]))
    tags = _tags([names[code] for code in order])
    return [
        ClassResult(
            code=code,
            name=names[code],
            tag=tags[place],
            colour=_colour(place),
            given=int(given[code]),
            rows=run.label_counts.get(names[code], 0),
            checked=int(assessment.confusion[code].sum()),
            right=int(assessment.confusion[code, code]),
            accuracy=None if np.isnan(share := assessment.class_accuracy[code]) else float(share),
        )
        for place, code in enumerate(order)
    ]


def commonest_mix_ups(confusion: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (given class, predicted class, count) for the commonest mistakes."""
    mistakes = [(int(a), int(b), int(confusion[a, b])) for a, b in np.argwhere(confusion) if a != b]
    return sorted(mistakes, key=lambda mistake: -mistake[2])[:MAX_MIX_UPS]


def _reading_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _tags(names: list[str]) -> list[str]:
    """Let short names stand for themselves. Otherwise use letters, or numbers if a class is a letter."""
    if all(len(name) <= (2 if name.isascii() else 1) for name in names):
        return names
    if any(re.fullmatch("[A-Z]{1,2}", name) for name in names):
        return [str(place + 1) for place in range(len(names))]
    return [_letters(place) for place in range(len(names))]


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + ascii_uppercase[place % 26]


def _colour(place: int) -> str:
    if place < len(FIRST_COLOURS):
        return FIRST_COLOURS[place]
    # Steps of the golden angle keep successive hues far apart, and each is dark enough for white text.
    return f"oklch({42 + 9 * (place % 3)}% 0.14 {place * 137.5 % 360:.0f})"
