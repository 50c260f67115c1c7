"""The column of labels: which cells are labels, and what is wrong with them as a whole."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fewlabel.features.cells import MISSING_WORDS, as_numbers, as_text
from fewlabel.features.labels import (
    MAX_CLASSES,
    check_categorical,
    check_class_count,
    look_alike_marker,
    read_labels,
)
from fewlabel.features.notation import tidy
from fewlabel.io.frames import is_dask
from fewlabel.io.table import Table, listed, spelled
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.columns import is_own
from fewlabel.workflow.source import as_list

# Unlike NA or unknown, these are hardly ever a class.
_PLACEHOLDER = re.compile(r"(?i)\?+|un-?labell?ed|tb[acd]|to ?do")
_WHOLE = r"^(0|-?[1-9][0-9]{0,14})$"


@dataclass(frozen=True)
class Target:
    """A column, and the texts that mark its unlabelled rows. `stated` means that the user chose those."""

    column: str
    markers: tuple[str, ...] = ()
    stated: bool = False

    def labels(self, cells: pl.Series) -> pl.Series:
        """Return the cells as text without outer spaces, and null where there is no label."""
        text = label_text(cells)
        return text.set(text.is_in(self.markers).fill_null(False), None) if self.markers else text

    def check(self, labels: pl.Series, n_rows: int) -> list[str]:
        """Refuse labels that are markers, measurements or ids, and return notes on doubtful classes."""
        if (n_classes := labels.n_unique()) > MAX_CLASSES:  # refused before each becomes a Python object
            check_class_count(n_classes, len(labels), n_rows)
        # The checks ask only whether the labels are most of the rows, so a few blanks stand for many.
        coded = read_labels(labels.extend_constant(None, min(n_rows - len(labels), len(labels))), None)
        counts = dict(zip(coded.classes.tolist(), np.bincount(coded.codes[coded.codes >= 0]), strict=True))
        doubtful = [] if self.stated else [name for name in counts if _may_mark(name, counts)]
        placeholders = [] if self.stated else list(filter(_PLACEHOLDER.fullmatch, counts))
        plain = [name for name in placeholders if 2 * counts[name] > len(labels) or len(labels) == n_rows]
        if not self.stated and (marker := look_alike_marker(coded) or next(iter(plain), None)):
            raise InputError(
                f"{marker!r} fills {counts[marker]:,} of the {n_rows:,} rows of the column {self.column!r}. "
                f"{_advice(marker)} If it really is a class, pass --unlabeled ''."
            )
        check_categorical(coded)
        notes = [
            f"{name!r} was kept as a class. {_advice(name)}" for name in sorted({*doubtful, *placeholders})
        ]
        return notes + _look_alike_notes(list(counts))


def _look_alike_notes(names: list[str]) -> list[str]:
    """Name classes such as `01` and `1`, or `cat.` and `cat`. The estimator names case variants."""
    alike = defaultdict(list)
    for name, value in zip(names, as_numbers(pl.Series(names, dtype=pl.String)), strict=True):
        alike[unicodedata.normalize("NFKC", name).rstrip(".,;") if value is None else value].append(name)
    groups = [listed(group) for group in alike.values() if len(group) > 1]
    note = f"These labels look like one class, but were kept apart, as typed: {'; '.join(groups[:12])}."
    return [note] if groups else []


def _may_mark(name: str, classes: Container[str]) -> bool:
    return name.lower() in MISSING_WORDS and not (name == "-" and "+" in classes)


def _advice(marker: str) -> str:
    return f"If it marks the unlabelled rows, pass --unlabeled {marker!r}."


def find_target(table: Table, name: Any, unlabeled: Any) -> Target:
    """Look up the user's target. With "auto", -1 is guessed only in a frame that is in memory."""
    column = table.find(name, " to take the labels from")
    if is_own(column):
        raise InputError(
            f"{column!r} is one of fewlabel's own columns, and a guess must not become a given label. "
            "Type labels into the column that was the target before."
        )
    stated = not (isinstance(unlabeled, str) and unlabeled == "auto")
    if not stated:
        in_memory = table.frame is not None and not is_dask(table.frame)
        cells = table.frame[table.frame.columns[table.columns.index(column)]] if in_memory else None
        unlabeled = None if cells is None else read_labels(cells).marker
    return Target(column, tuple(filter(None, map(text_of, as_list(unlabeled)))), stated)


def label_text(cells: pl.Series) -> pl.Series:
    """Spell labels of any type, so that 1, 1.0 and " 1" are one class."""
    text = as_text(cells if cells.dtype.is_float() else spelled(cells))
    return tidy(text).alias("label")


def class_key(labels: pl.Expr) -> pl.Expr:
    """Reduce labels to what survives pandas and spreadsheets, which write 1 as 1.0, and true as TRUE."""
    whole = labels.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "$1")
    return pl.when(labels.str.contains("(?i)^(true|false)$")).then(labels.str.to_lowercase()).otherwise(whole)


def text_of(label: Any) -> str | None:
    """Spell one label as `label_text` would."""
    return label_text(pl.Series([label.item() if isinstance(label, np.generic) else label]))[0]


def typed_labels(text: pl.Series, kind: pl.DataType) -> pl.Series:
    """Return labels in the type `kind`, or as text if it cannot hold them all."""
    if kind == pl.Boolean:
        typed = text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    elif kind == pl.Date:
        typed = text.str.to_date("%Y-%m-%d", strict=False)
    elif kind.is_numeric() or kind in (pl.Categorical, pl.Enum):
        typed = text.cast(kind, strict=False)
    else:
        return text
    return typed if typed.null_count() == text.null_count() else text


def model_labels(text: pl.Series, kind: pl.DataType, from_file: bool) -> np.ndarray:
    """Return `y`. Whole numbers are ordered as numbers, so that every file format gives the same model."""
    if kind == pl.Boolean:
        text = typed_labels(text, kind)
    elif (from_file or kind != pl.String) and text.str.contains(_WHOLE).all():
        text = text.cast(pl.Int64)
    return np.array(text.to_list(), object)
