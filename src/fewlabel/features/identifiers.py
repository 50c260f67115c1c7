"""Tells ids and row numbers from measurements. In a file sorted by class, an id would give the class away."""

import re

import numpy as np
import polars as pl
from scipy.special import bdtr

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|ids|uid|uuid|guid|key|idx|row|rowid|rownum|no|nr|serial)\.?$"
    r"|^id[\W_]|^unnamed|^(row[\W_]?)?index$|^#$)|[a-z](Id|ID|No)$|编号|序号|番号"
)
# These also end the names of measurements, such as a heat index, so they count only in a sorted column.
_COUNTER_NAME = re.compile(r"(?i)(index|number|num|code|ref)$")
_FEWEST_ROWS = 8
_LARGEST_EXACT = 2.0**53


def is_numbered(name: str, values: np.ndarray) -> bool:
    """Tell whether whole numbers are ids: measurements repeat by chance when they are packed as closely."""
    values = np.clip(values, -1e30, 1e30)
    count, span = len(values), np.ptp(values) + 1
    if count < _FEWEST_ROWS or span < 0.9 * count:
        return False
    gaps = np.diff(np.sort(values))
    ties = np.count_nonzero(gaps == 0)
    if _ID_NAME.search(name) and (ties <= 0.1 * count or np.abs(values).max() > _LARGEST_EXACT):
        return True
    if ties > 0.1 * count:
        return False
    # Whatever a measurement's distribution, it has at least one tie for every two gaps of the smallest step.
    step = np.gcd.reduce(gaps.astype(np.int64)) if span < _LARGEST_EXACT else 1
    chance = bdtr(ties, ties + np.count_nonzero(gaps == step), 1 / 3)
    steps = np.diff(values)
    if not ((steps > 0).all() or (steps < 0).all()):
        return bool(chance < 1e-5)
    return bool(chance < 1e-3 or (gaps == step).all() or _COUNTER_NAME.search(name) or _is_thinned(gaps))


def is_serial(name: str, text: pl.Series) -> bool:
    """Tell whether distinct cells of several words are ids, as "Lab sample 12" and "Lab sample 13" are."""
    return bool(_ID_NAME.search(name)) or text.str.replace_all(r"\d+", "0").n_unique() == 1


def _is_thinned(gaps: np.ndarray) -> bool:
    """Tell whether values rise evenly over thousands of rows, as sampled row numbers do."""
    climb = np.cumsum(gaps) / gaps.sum()
    return len(gaps) >= 5_000 and np.abs(climb - np.linspace(0, 1, len(gaps))).max() < 0.05
