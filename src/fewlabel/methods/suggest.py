"""Which rows to label next."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fewlabel.features.encoder import fit_encoder
from fewlabel.features.labels import look_alike_marker, read_labels
from fewlabel.features.sampling import at_most
from fewlabel.features.table import as_rows, take_rows
from fewlabel.methods.base import check_length
from fewlabel.methods.default import FewLabelClassifier
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.threads import single_threaded_blas
from fewlabel.trust.picking import doubt, pick_rows

_CANDIDATE_ROWS = 10_000
_CLOSE_CALL = 0.5


def suggest_rows(
    X: Any, y: Any, n: int, random_state: Any = None, *, unlabeled: Any = "auto", n_jobs: int | None = -1
) -> np.ndarray:
    """Return the positions of the `n` unlabelled rows that are most worth labelling, the best first.

    With no labels, or one class, the rows cover the table. After that they are rows unlike any labelled one,
    and rows on which the default method is unsure. They are not a random sample, so mark them "suggested" in
    `fit(X, y, picked=...)`.

    Parameters
    ----------
    X : array, sparse matrix, or pandas or Polars frame
    y : array-like or None
        The labels so far, blank where unknown. None stands for no labels at all.
    n : int
        If fewer rows are unlabelled, all of them are returned.
    random_state, unlabeled, n_jobs
        As for `FewLabelClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, species = load_iris(return_X_y=True)
    >>> sorted(set(species[suggest_rows(X, None, 8, random_state=0)].tolist()))
    [0, 1, 2]
    """
    return suggest_with_reasons(X, y, n, random_state, unlabeled, n_jobs)[0]


def suggest_with_reasons(
    X: Any, y: Any, n: int, random_state: Any = None, unlabeled: Any = "auto", n_jobs: int | None = -1
) -> tuple[np.ndarray, list[str]]:
    """Return the positions, and why each row was chosen."""
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"The number of rows to suggest must be a whole number, 0 or more, not {n!r}.")
    X = as_rows(X)
    labels = read_labels([None] * X.shape[0] if y is None else y, unlabeled)
    check_length(X, labels.codes, "y")
    if isinstance(unlabeled, str) and unlabeled == "auto" and labels.codes.min() >= 0:
        # Rows are asked for, so some must be unlabelled, and a marker that could be a class is not one.
        labels = read_labels(y, look_alike_marker(labels) or -1)
    blanks = np.flatnonzero(labels.codes < 0)
    if min(n, len(blanks)) == 0:
        return blanks[:0], []
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    rows = np.union1d(np.flatnonzero(labels.codes >= 0), at_most(blanks, max(_CANDIDATE_ROWS, 2 * n), rng))
    X, codes = take_rows(X, rows), labels.codes[rows]
    proba, unfamiliar = None, np.zeros(len(rows), bool)
    with single_threaded_blas():
        if len(labels.classes) < 2:
            encoder = fit_encoder(X, codes >= 0, rng)[0]
        else:
            model = FewLabelClassifier(unlabeled=None, random_state=int(rng.integers(2**31)), n_jobs=n_jobs)
            model.fit(X, np.where(codes < 0, None, labels.classes.astype(object)[codes]))
            encoder, (proba, unfamiliar, *_) = model.encoder_, model.review(X)
        features = encoder.transform(X)
        chosen = pick_rows(features, encoder.numeric, codes >= 0, proba, unfamiliar, min(n, len(blanks)), rng)

    def reason(row: int) -> str:
        if unfamiliar[row]:
            return "unlike any labelled row, so perhaps a new class"
        if proba is not None and doubt(proba[[row]])[0] > _CLOSE_CALL:
            first, second = labels.classes[np.argsort(-proba[row])[:2]].tolist()
            return f"could be {first} or {second}"
        return "stands for many rows with no label nearby"

    return rows[chosen], [reason(row) for row in chosen]
