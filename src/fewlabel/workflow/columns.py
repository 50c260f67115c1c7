"""The columns that fewlabel adds to a table, and which of the others are features."""

import re
from collections.abc import Sequence

from fewlabel.features.encoder import OWN_PREFIX
from fewlabel.io.table import Table, name_key

LABEL, SOURCE, CONFIDENCE = "fewlabel_label", "fewlabel_source", "fewlabel_confidence"
RUNNER_UP, FLAG = "fewlabel_runner_up", "fewlabel_flag"
ADDED = (LABEL, SOURCE, CONFIDENCE, RUNNER_UP, FLAG)
ROW, REASON, PICKED = "fewlabel_row", "fewlabel_reason", "fewlabel_picked"
SUGGESTED, AUDIT = "suggested", "audit"
FLAGS = ("unfamiliar", "conflict", "low_confidence", "suspect_label")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def is_own(column: str) -> bool:
    return name_key(column).startswith(OWN_PREFIX)


def feature_columns(table: Table, excluded: Sequence[str] = ()) -> list[str]:
    """Return the columns that a model may learn from."""
    return [
        column
        for column in table.columns
        if not (column in excluded or is_own(column) or _PANDAS_INDEX.fullmatch(column))
    ]
