"""Results by class, and which classes are taken for which."""

from dataclasses import dataclass

import numpy as np

from fewlabel.report.inputs import ReportInput

FIRST_COLOURS = [
    "#2f6fb5",
    "#e8801a",
    "#2e9b57",
    "#d23c46",
    "#8a5cc2",
    "#1aa6b7",
    "#d96bb0",
    "#8c5e3c",
    "#a3a30f",
    "#66727f",
    "#123f6b",
    "#7a1f4d",
]
MAX_MIX_UPS = 15


@dataclass(frozen=True)
class ClassResult:
    """One class. `accuracy` is the share of its given labels found while hidden, None if unknown."""

    code: int
    name: str
    colour: str
    given: int
    rows: int
    checked: int
    right: int
    accuracy: float | None


def class_results(run: ReportInput, codes: np.ndarray) -> list[ClassResult]:
    """Return one result per class, in the order of `classes_`."""
    assessment = run.model.assessment_
    given = np.bincount(codes[codes >= 0], minlength=len(run.model.classes_))
    return [
        ClassResult(
            code=code,
            name=str(label),
            colour=_colour(code),
            given=int(given[code]),
            rows=run.label_counts.get(str(label), 0),
            checked=int(assessment.confusion[code].sum()),
            right=int(assessment.confusion[code, code]),
            accuracy=None if np.isnan(accuracy) else float(accuracy),
        )
        for code, (label, accuracy) in enumerate(
            zip(run.model.classes_, assessment.class_accuracy, strict=True)
        )
    ]


def commonest_mix_ups(confusion: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (given class, predicted class, count) for the commonest mistakes."""
    mistakes = [(int(a), int(b), int(confusion[a, b])) for a, b in np.argwhere(confusion) if a != b]
    return sorted(mistakes, key=lambda mistake: -mistake[2])[:MAX_MIX_UPS]


def _colour(code: int) -> str:
    if code < len(FIRST_COLOURS):
        return FIRST_COLOURS[code]
    # Steps of the golden angle keep successive hues far apart.
    return f"hsl({code * 137.5 % 360:.0f} 62% {34 + 8 * (code % 3)}%)"
