"""Labels of any type, with blanks, to integer codes."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import column_or_1d

from fewlabel.features.cells import MISSING_WORDS
from fewlabel.features.table import is_blank
from fewlabel.runtime.errors import FewLabelWarning, InputError

MAX_CLASSES = 500
_LOOK_ALIKES = MISSING_WORDS | {"-1", "-1.0", "??", "???", "unlabeled", "unlabelled", "tbd", "todo"}


@dataclass(frozen=True)
class Labels:
    """`codes` index `classes`, with -1 for unlabelled rows. `marker` is what marked those, besides blanks."""

    codes: np.ndarray
    classes: np.ndarray
    marker: Any


def read_labels(y: Any, unlabeled: Any = "auto") -> Labels:
    """Code the labels as they are, however few."""
    distinct, index, dtype = _distinct(y)
    blank = np.array([is_blank(value) for value in distinct], bool)
    if _is_auto(unlabeled):
        marker = None if blank.any() else _guess_marker(distinct, np.bincount(index))
    else:
        marker = None if is_blank(unlabeled) else _tidy(unlabeled)
    names = [
        None if empty or _is_marker(value, marker) else value
        for value, empty in zip(distinct, blank, strict=True)
    ]
    classes = sorted(
        {name for name in names if name is not None}, key=lambda name: (isinstance(name, str), name)
    )
    code_of = {name: code for code, name in enumerate(classes)}
    codes = np.array([code_of.get(name, -1) for name in names], np.intp)[index]
    return Labels(codes, _as_classes(classes, dtype), marker)


def encode_labels(y: Any, unlabeled: Any = "auto") -> Labels:
    """Code the labels, and refuse those from which no classifier can be learnt."""
    labels = read_labels(y, unlabeled)
    check_categorical(labels)
    if _is_auto(unlabeled) and (marker := look_alike_marker(labels)):
        raise InputError(
            f"Most of the labels are the text {marker!r}. Pass unlabeled={marker!r} if it marks the "
            "unlabelled rows, or unlabeled=None if it is a class."
        )
    if len(labels.classes) == 0:
        raise InputError("No row has a label. Label at least one row of each of two classes.")
    if len(labels.classes) == 1:
        raise InputError(
            f"The labelled rows hold only one class, {labels.classes.tolist()[0]!r}. "
            "Label at least one row of another class."
        )
    _warn_of_case_variants(labels.classes)
    return labels


def look_alike_marker(labels: Labels) -> str | None:
    """Return the class, if any, that fills most of the column and reads like a word for "no label"."""
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=1)
    if 2 * counts.max() <= len(labels.codes):
        return None
    names = labels.classes.tolist()
    name = names[counts.argmax()]
    signs = set(names) in ({"-1", "1"}, {"-1", "+1"}) or (name == "-" and "+" in names)
    return name if isinstance(name, str) and name.casefold() in _LOOK_ALIKES and not signs else None


def check_categorical(labels: Labels) -> None:
    """Refuse a target that is a measurement or an identifier, or has too many classes."""
    names = labels.classes.tolist()
    if odd := [name for name in names if isinstance(name, float) and not name.is_integer()]:
        raise InputError(
            f"Unknown label type: the target is continuous (it holds {odd[0]}), but classes are needed. "
            "Group the values into ranges, or pass them as text if each really is a class."
        )
    check_class_count(len(names), int((labels.codes >= 0).sum()), len(labels.codes), _are_amounts(names))


def check_class_count(n_classes: int, n_given: int, n_rows: int, amounts: bool = False) -> None:
    """Refuse too many classes, for the labels there are or at all."""
    mostly_given = n_given > max(20, n_rows / 2)
    if n_classes > 0.8 * n_given and (mostly_given or n_classes > 200 or amounts):
        raise InputError(
            f"The target is nearly all distinct values ({n_classes:,} in {n_given:,} labelled rows), "
            "like an id or a measurement. Choose a column whose values are classes that repeat."
        )
    if n_classes > MAX_CLASSES:
        raise InputError(f"The target has {n_classes:,} classes, and the limit is {MAX_CLASSES}.")


def _are_amounts(names: list[Any]) -> bool:
    """Tell whether many classes are numbers spread far apart, or text such as 3.14."""
    if len(names) > 20 and all(isinstance(name, Real) for name in names):
        return names[-1] - names[0] > 10 * len(names)
    fractions = [isinstance(name, str) and re.fullmatch(r"-?\d+[.,]\d+", name) for name in names]
    return sum(map(bool, fractions)) > max(12, len(names) / 2)


def _distinct(y: Any) -> tuple[list[Any], np.ndarray, np.dtype]:
    """Return the distinct labels as plain Python values, each row's index among them, and their type."""
    if isinstance(y, pl.Series) and (y.has_nulls() or not y.dtype.is_numeric()) and y.dtype != pl.Object:
        index = y.rank("dense").fill_null(0).to_numpy().astype(np.intp) - (not y.has_nulls())
        values = y.gather(np.unique(index, return_index=True)[1]).to_list()
        return [_tidy(value) for value in values], index, np.dtype(object)
    vector = _as_vector(y)
    if vector.dtype.kind in "biuf":
        distinct, index = np.unique(vector, return_inverse=True)
        return distinct.tolist(), index, vector.dtype
    seen: dict[Any, int] = {}
    # Each NaN would be a key of its own.
    values = [None if type(value) is float and value != value else value for value in vector.tolist()]
    try:
        index = np.fromiter((seen.setdefault(value, len(seen)) for value in values), np.intp, len(values))
    except TypeError as error:
        raise InputError(
            f"Unknown label type: each row needs one class, such as a word or a number ({error})."
        ) from None
    return [_tidy(value) for value in seen], index, vector.dtype


def _as_vector(y: Any) -> np.ndarray:
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, pl.DataFrame):
        values = np.array(y.rows(), object)  # `to_numpy` would turn integers with nulls into floats
    elif hasattr(y, "isna"):  # a pandas series, frame, index or array
        plain = isinstance(getattr(y, "dtype", None), np.dtype) and y.dtype.kind not in "Mm"
        values = np.asarray(y if plain else y.astype(object))
    elif np.ma.is_masked(y):
        values = np.array(y.tolist(), object)
    else:
        values = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise InputError(f"y should be a 1d array, with one label per row, but its shape is {values.shape}.")
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def _is_auto(unlabeled: Any) -> bool:
    return isinstance(unlabeled, str) and unlabeled == "auto"


def _is_marker(value: Any, marker: Any) -> bool:
    """Match -1 with "-1" too, which is what it becomes in an array of text."""
    return marker is not None and (value == marker or str(value) == str(marker))


def _tidy(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value.strip() if isinstance(value, str) else value


def _guess_marker(distinct: list[Any], counts: np.ndarray) -> int | None:
    """Decide whether -1 marks the unlabelled rows, as in scikit-learn, or is a class."""
    found = set(distinct)
    if -1 not in found or found == {-1, 1} or any(isinstance(value, Real) and value < -1 for value in found):
        return None
    if found == {-1, 0, 1} and counts[distinct.index(-1)] <= counts.sum() / 2:
        raise InputError(
            "The labels are -1, 0 and 1, so -1 could be a class or mark the unlabelled rows. "
            "Pass unlabeled=-1 if it marks them, or unlabeled=None if it is a class."
        )
    return -1


def _as_classes(classes: list[Any], dtype: np.dtype) -> np.ndarray:
    if dtype.kind != "O":
        return np.array(classes, dtype)
    return np.array(classes, None if all(isinstance(name, Real) for name in classes) else object)


def _warn_of_case_variants(classes: np.ndarray) -> None:
    spellings = defaultdict(list)
    for name in classes.tolist():
        if isinstance(name, str):
            spellings[name.casefold()].append(repr(name))
    if variants := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        message = f"These labels differ only in case and are kept as separate classes: {'; '.join(variants)}."
        warnings.warn(message, FewLabelWarning, stacklevel=4)
