"""The first pass over a table: its labels, and a bounded sample that no cutting into parts changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import polars as pl

from fewlabel.features.labels import MAX_CLASSES
from fewlabel.features.sampling import row_priority
from fewlabel.io.table import Part, check_cell_sizes
from fewlabel.runtime.progress import report
from fewlabel.workflow.columns import AUDIT, PICKED, ROW, SUGGESTED
from fewlabel.workflow.source import numbered
from fewlabel.workflow.target import Target, label_text

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 20_000_000
# With this many labels in hand, a wrong target is refused before more memory goes on it.
_MANY_LABELS = 200_000
GIVEN = pl.Schema({ROW: pl.Int64, "label": pl.String, "picked": pl.String})


@dataclass(frozen=True)
class Sample:
    """What was gathered from `n_rows` rows. Each frame has the column `fewlabel_row`, which counts from 1.

    `given` holds every label, `kept` the rows that must all be kept, and `drawn` a sample of the others.
    """

    n_rows: int
    given: pl.DataFrame
    kept: pl.DataFrame
    drawn: pl.DataFrame

    @property
    def rows(self) -> pl.DataFrame:
        return _stack([self.kept, self.drawn]).sort(ROW)


def picking(block: pl.DataFrame) -> pl.Series:
    """Return how each row of a block was picked: "suggested", "audit" or null."""
    if PICKED not in block:
        return GIVEN.to_frame()["picked"].clear(block.height)
    words = label_text(block[PICKED]).str.to_lowercase().alias("picked")
    return words.set(~words.is_in([SUGGESTED, AUDIT]).fill_null(False), None)


def sample_size(n_features: int) -> int:
    """Return how many unlabelled rows to draw."""
    return max(2_000, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, n_features)))


@dataclass(frozen=True)
class Gatherer:
    """Gathers `columns` of the rows numbered `answered`, the labelled ones if `learning`, and `size` more."""

    name: str
    columns: list[str]
    target: Target | None
    size: int
    seed: int
    n_rows: int | None
    learning: bool = True
    answered: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    stage: ClassVar[str] = "Reading the table"

    def __call__(self, part: Part) -> Sample:
        samples: list[Sample] = []
        cutoff, classes, n_labels = np.uint64(2**64 - 1), set[str](), 0
        for positions, block in numbered(part):
            report(self.stage, int(positions[0]) if len(positions) else 0, self.n_rows)
            check_cell_sizes(self.name, block, positions)
            samples.append(self._from_block(positions, block, cutoff))
            classes.update(samples[-1].given["label"].unique().head(MAX_CLASSES + 1))
            n_labels, n_before = n_labels + samples[-1].given.height, n_labels
            alarming = len(classes) > MAX_CLASSES or n_before < _MANY_LABELS <= n_labels
            if alarming and self.learning and self.target:
                so_far = self.merge(samples)
                self.target.check(so_far.given["label"], so_far.n_rows)
            if sum(sample.drawn.height for sample in samples) > 1.5 * self.size:
                samples = [self.merge(samples)]
                cutoff = self._priority(samples[0].drawn).max()
        return self.merge(samples)

    def merge(self, samples: Sequence[Sample]) -> Sample:
        drawn = _stack([sample.drawn for sample in samples])
        if drawn.height > self.size:
            drawn = drawn[np.sort(np.argpartition(self._priority(drawn), self.size)[: self.size])]
        given, kept = _stack([s.given for s in samples]), _stack([s.kept for s in samples])
        return Sample(sum(sample.n_rows for sample in samples), given, kept, drawn)

    def _from_block(self, positions: np.ndarray, block: pl.DataFrame, cutoff: np.uint64) -> Sample:
        numbers = pl.Series(ROW, positions + 1, pl.Int64)
        given, keep = GIVEN.to_frame(), np.isin(positions + 1, self.answered)
        if self.target:
            labels = self.target.labels(block[self.target.column])
            given = pl.DataFrame([numbers, labels, picking(block)]).drop_nulls("label")
            keep |= labels.is_not_null().to_numpy() & self.learning
        rows = block[self.columns].with_columns(numbers)
        draw = ~keep & (row_priority(positions, self.seed) <= cutoff)
        return Sample(block.height, given, rows.filter(keep), rows.filter(draw))

    def _priority(self, rows: pl.DataFrame) -> np.ndarray:
        return row_priority(rows[ROW].to_numpy() - 1, self.seed)


def _stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Join frames whose types may differ, as in files whose column happens to be empty."""
    return pl.concat([frame for frame in frames if frame.height] or frames[:1], how="vertical_relaxed")
