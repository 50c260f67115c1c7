"""What a labelling run hands to the report."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

ROWS_TO_CHECK = 50


@dataclass(frozen=True, eq=False)
class ReportInput:
    """One labelling run, in a size that does not grow with the number of unlabelled rows.

    Attributes
    ----------
    model : estimator
        Fitted on `sample` and `sample_labels` with `fit_assessed`.
    source_name : str
        The table's name, for the title.
    target : str
        The column that holds the labels.
    method : str
        The method's command-line name.
    sample : polars.DataFrame
        The features that the model was fitted on: every labelled row, and all or some of the rest.
    sample_labels : ndarray of object
        The given label of each row of `sample`, None where blank.
    n_rows : int
        The rows of the whole table.
    label_counts : dict
        The rows of the whole table that ended with each label, given or predicted, keyed by `str(label)`.
    flag_counts : dict
        The rows of the whole table that carry each flag.
    to_check : polars.DataFrame
        Up to `ROWS_TO_CHECK` rows, the most urgent first: `fewlabel_row`, the original columns and the five
        added ones.
    min_confidence : float or None
        The confidence below which predicted labels were left blank.
    notes : list of str
        Plain sentences about how the table was read. The report adds the model's own notes.
    """

    model: Any
    source_name: str
    target: str
    method: str
    sample: pl.DataFrame
    sample_labels: np.ndarray
    n_rows: int
    label_counts: dict[str, int]
    flag_counts: dict[str, int]
    to_check: pl.DataFrame
    min_confidence: float | None = None
    notes: list[str] = field(default_factory=list)
