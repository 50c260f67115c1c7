"""The five added columns, for one block of rows at a time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from fewlabel.io.spelling import Spelling, Strays, apply_spellings
from fewlabel.runtime.errors import InputError
from fewlabel.workflow.columns import CONFIDENCE, FLAG, FLAGS, LABEL, PICKED, ROW, RUNNER_UP, SOURCE
from fewlabel.workflow.sample import GIVEN
from fewlabel.workflow.target import label_text

# Bit i of a row's flags stands for FLAGS[i].
UNFAMILIAR, CONFLICT, LOW_CONFIDENCE, SUSPECT = 1, 2, 4, 8
_FLAG_TEXTS = pl.Series(
    FLAG,
    [";".join(name for bit, name in enumerate(FLAGS) if flags >> bit & 1) or None for flags in range(16)],
)
_SOURCES = pl.Series(SOURCE, ["predicted", "given"])
VERDICT = np.dtype([("best", "i4"), ("second", "i4"), ("confidence", "f8"), ("flags", "u1"), ("given", "?")])
_DECIMALS = 4
_PROBABILITIES_AT_ONCE = 2_000_000


def verdicts_of(proba: np.ndarray, best: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Return, per row, the class `best` with its probability and flags, and the likeliest other class."""
    verdicts, rows = np.zeros(len(best), VERDICT), np.arange(len(best))
    verdicts["best"], verdicts["flags"] = best, flags
    verdicts["confidence"] = proba[rows, best].round(_DECIMALS)
    others = proba.copy()
    others[rows, best] = -1
    verdicts["second"] = others.argmax(axis=1)
    return verdicts


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(
            f"--min-confidence is a probability from 0 to 1, such as 0.8, not {min_confidence:g}."
        )


@dataclass(frozen=True)
class Labeller:
    """Everything that labelling a block needs, on any machine.

    `features` maps the model's names to the table's, and `classes` are the labels as they are written.
    The rows at `given_positions` get `given_verdicts`, and those in `answered` get their label written
    into the column `target` too.
    """

    model: Any
    features: dict[str, str]
    spellings: dict[str, Spelling]
    classes: pl.Series
    min_confidence: float | None = None
    target: str | None = None
    given_positions: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    given_verdicts: np.ndarray = field(default_factory=lambda: np.empty(0, VERDICT))
    answered: pl.DataFrame = field(default_factory=GIVEN.to_frame)

    @property
    def changed(self) -> list[str]:
        """The columns that answers are written into."""
        return [self.target, PICKED] if self.target and self.answered.height else []

    def judge(self, block: pl.DataFrame, positions: np.ndarray) -> tuple[np.ndarray, dict[str, Strays]]:
        """Return each row's verdict, and the cells that could not be read."""
        X, strays = apply_spellings(block[list(self.features.values())], self.spellings, positions)
        X.columns = list(self.features)
        verdicts = np.zeros(len(positions), VERDICT)
        if len(positions):
            span = slice(*self.given_positions.searchsorted([positions[0], positions[-1] + 1]))
            verdicts[self.given_positions[span] - positions[0]] = self.given_verdicts[span]
        blanks, step = np.flatnonzero(~verdicts["given"]), _PROBABILITIES_AT_ONCE // len(self.classes)
        for rows in (blanks[start : start + step] for start in range(0, len(blanks), step)):
            verdicts[rows] = self._predict(X if len(rows) == X.height else X[rows])
        return verdicts, strays

    def withheld(self, verdicts: np.ndarray) -> np.ndarray:
        """Mark the predictions that are left blank."""
        return ~verdicts["given"] & (verdicts["confidence"] < (self.min_confidence or 0))

    def columns(self, block: pl.DataFrame, positions: np.ndarray, verdicts: np.ndarray) -> pl.DataFrame:
        """Return the columns that the output adds to the block, or changes in it."""
        best = pl.Series(verdicts["best"]).set(pl.Series(self.withheld(verdicts)), None)
        added = [
            self.classes.gather(best).alias(LABEL),
            _SOURCES.gather(verdicts["given"].astype(np.uint32)),
            pl.Series(CONFIDENCE, verdicts["confidence"]),
            self.classes.gather(verdicts["second"]).alias(RUNNER_UP),
            _FLAG_TEXTS.gather(verdicts["flags"].astype(np.uint32)),
        ]
        return pl.DataFrame([*self._answer(block, positions, added[0]), *added])

    def _predict(self, X: pl.DataFrame) -> np.ndarray:
        if hasattr(self.model, "guard_"):
            review = self.model.review(X)
            proba = review.proba
            flags = (
                UNFAMILIAR * review.unfamiliar
                + CONFLICT * review.conflict
                + LOW_CONFIDENCE * review.low_confidence
            )
        else:
            proba, flags = self.model.predict_proba(X), np.zeros(X.height, int)
        verdicts = verdicts_of(proba, proba.argmax(axis=1), flags)
        verdicts["flags"][self.withheld(verdicts)] |= LOW_CONFIDENCE
        return verdicts

    def _answer(self, block: pl.DataFrame, positions: np.ndarray, labels: pl.Series) -> list[pl.Series]:
        """Return the target with the answers written in, and how each answered row was picked."""
        if not (self.target and self.changed):
            return []
        here = pl.DataFrame({ROW: positions + 1}).join(self.answered, ROW, how="left", maintain_order="left")
        cells = block[self.target]
        if cells.dtype != labels.dtype:
            cells = label_text(cells) if labels.dtype == pl.String else cells.cast(labels.dtype)
        cells = labels.zip_with(
            here["label"].is_not_null() & here["label"].ne_missing(label_text(cells)), cells
        )
        picked = here["picked"].fill_null(label_text(block[PICKED])) if PICKED in block else here["picked"]
        return [cells.alias(self.target), picked.alias(PICKED)]
