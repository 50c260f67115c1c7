"""The few rows that the report looks at closely, so that its cost does not grow with the table."""

from dataclasses import dataclass

import numpy as np

from fewlabel.features.labels import read_labels
from fewlabel.features.sampling import at_most, balanced_sample
from fewlabel.report.inputs import ReportInput

MAX_GIVEN = 400
MAX_ROWS = 1800


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Given labels of every class and a uniform sample of the predicted rows. One entry per row."""

    features: np.ndarray
    proba: np.ndarray
    classes: np.ndarray  # the given class, or else the predicted one, as a position in `classes_`
    given: np.ndarray
    flagged: np.ndarray


def given_codes(run: ReportInput) -> np.ndarray:
    """Return the position in `classes_` of each sampled row's given label, and -1 for a blank."""
    return read_labels(run.sample_labels, run.model.unlabeled_).codes


def take_glimpse(run: ReportInput, codes: np.ndarray, rng: np.random.Generator) -> Glimpse:
    """Choose the rows and ask the model about them."""
    blank, given = np.flatnonzero(codes < 0), np.flatnonzero(codes >= 0)
    given = given[balanced_sample(codes[given], max(MAX_GIVEN, MAX_ROWS - len(blank)), rng)]
    rows = np.concatenate([at_most(blank, MAX_ROWS - len(given), rng), given])
    table = run.sample[rows]
    review = run.model.review(table)
    suspect = np.zeros(len(codes), bool)
    suspect[codes >= 0] = run.model.assessment_.suspect
    is_given = codes[rows] >= 0
    return Glimpse(
        features=run.model.encode(table),
        proba=review.proba,
        classes=np.where(is_given, codes[rows], review.proba.argmax(axis=1)),
        given=is_given,
        flagged=np.where(
            is_given, suspect[rows], review.unfamiliar | review.conflict | review.low_confidence
        ),
    )
