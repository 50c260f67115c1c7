"""What the summary and the report need to know about all the rows, in a size that does not grow with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.features.cells import MISSING_WORDS
from fewlabel.io.spelling import Strays
from fewlabel.io.table import listed
from fewlabel.report.inputs import ROWS_TO_CHECK
from fewlabel.workflow.columns import FLAGS, ROW
from fewlabel.workflow.labeller import CONFLICT, SUSPECT, UNFAMILIAR
from fewlabel.workflow.summary import counted

_RANK = "fewlabel_rank"
_DESCRIBED = 5


@dataclass(frozen=True)
class Tally:
    """The rows with each label and with each of `FLAGS`, the unread cells, and the most doubtful rows."""

    n_rows: int
    labels: np.ndarray
    flags: np.ndarray
    strays: dict[str, Strays]
    doubtful: pl.DataFrame | None

    @property
    def to_check(self) -> pl.DataFrame:
        return pl.DataFrame() if self.doubtful is None else self.doubtful.drop(_RANK)

    @property
    def notes(self) -> list[str]:
        """Describe the unread cells of a few columns, the oddest first, and name the other columns."""
        names = sorted(self.strays, key=lambda name: self.strays[name].text.strip().lower() in MISSING_WORDS)
        notes = [
            f"In the column {name!r}, {counted(strays.count, 'cell')} counted as empty, starting with "
            f"{strays.text[:40]!r} in row {strays.position + 1:,}."
            for name in names[:_DESCRIBED]
            for strays in [self.strays[name]]
        ]
        rest = names[_DESCRIBED:]
        return notes + ([f"Some cells also counted as empty in {listed(rest)}."] if rest else [])


def count_block(
    verdicts: np.ndarray,
    withheld: np.ndarray,
    n_classes: int,
    strays: dict[str, Strays],
    doubtful: pl.DataFrame | None,
) -> Tally:
    labels = np.bincount(verdicts["best"][~withheld], minlength=n_classes)
    flags = np.array([np.count_nonzero(verdicts["flags"] >> bit & 1) for bit in range(len(FLAGS))])
    return Tally(len(verdicts), labels, flags, strays, doubtful)


def most_doubtful(block: pl.DataFrame, positions: np.ndarray, verdicts: np.ndarray) -> pl.DataFrame:
    """Return the rows to check first: suspect labels, unfamiliar or disputed rows, then the least sure."""
    flags = verdicts["flags"]
    rank = verdicts["confidence"] - 4 * (flags & SUSPECT > 0) - 2 * (flags & (UNFAMILIAR | CONFLICT) > 0)
    rows = np.flatnonzero(~verdicts["given"] | (flags > 0))
    rows = rows[np.argsort(rank[rows], kind="stable")[:ROWS_TO_CHECK]]
    chosen = block[rows].drop(ROW, strict=False)
    return chosen.insert_column(0, pl.Series(ROW, positions[rows] + 1)).with_columns(
        pl.Series(_RANK, rank[rows])
    )


def add_up(tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of consecutive rows."""
    strays: dict[str, Strays] = {}
    for tally in tallies:
        for name, later in tally.strays.items():
            first = strays.get(name)
            strays[name] = Strays(first.count + later.count, first.position, first.text) if first else later
    frames = [tally.doubtful for tally in tallies if tally.doubtful is not None]
    doubtful = (
        pl.concat(frames, how="diagonal_relaxed").sort(_RANK, ROW).head(ROWS_TO_CHECK) if frames else None
    )
    labels, flags = np.sum([t.labels for t in tallies], axis=0), np.sum([t.flags for t in tallies], axis=0)
    return Tally(sum(tally.n_rows for tally in tallies), labels, flags, strays, doubtful)
