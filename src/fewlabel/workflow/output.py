"""The second pass over a table: every block is labelled, and goes to a file, a folder or a frame."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from fewlabel.io.atomic import atomic_folder, atomic_path, check_writable
from fewlabel.io.files import beside, check_output_format, file_format, table_writer
from fewlabel.io.frames import PandasPart, is_dask, with_columns
from fewlabel.io.table import Table, Write
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.progress import listening, report
from fewlabel.workflow.cluster import Workers, sent_once
from fewlabel.workflow.columns import ADDED, LABEL, RUNNER_UP
from fewlabel.workflow.labeller import Labeller
from fewlabel.workflow.source import FilePath, numbered
from fewlabel.workflow.tally import Tally, add_up, count_block, most_doubtful


@dataclass(frozen=True)
class Pass:
    """Labels a part. It hands the blocks to `write`, or writes its own Parquet file in `folder`."""

    labeller: Labeller
    n_rows: int
    doubts: bool
    write: Write | None = None
    folder: Path | None = None
    stage: ClassVar[str] = "Labelling the rows"

    def __call__(self, part: Any) -> Tally:
        with ExitStack() as stack:
            write = stack.enter_context(self._own_file(part, self.folder)) if self.folder else self.write
            tally = None
            for positions, block in numbered(part):
                report(self.stage, int(positions[0]) if len(positions) else 0, self.n_rows)
                counted = self._label(block, positions, write)
                tally = add_up([tally, counted]) if tally else counted
        assert tally is not None
        return tally

    def merge(self, tallies: Sequence[Tally]) -> Tally:
        return add_up(tallies)

    def _label(self, block: pl.DataFrame, positions: np.ndarray, write: Write | None) -> Tally:
        with listening(None):
            verdicts, strays = self.labeller.judge(block, positions)
        block = block.drop(ADDED, strict=False).with_columns(
            self.labeller.columns(block, positions, verdicts)
        )
        if write:
            write(block, positions)
        doubtful = most_doubtful(block, positions, verdicts) if self.doubts else None
        withheld = self.labeller.withheld(verdicts)
        return count_block(verdicts, withheld, len(self.labeller.classes), strays, doubtful)

    @contextmanager
    def _own_file(self, part: Any, folder: Path) -> Iterator[Write]:
        """A part that is written twice, after its worker died, just replaces its file."""
        from fewlabel.io.parquet import parquet_writer

        in_path = [key for key in part.keys if key not in self.labeller.changed]
        with atomic_path(folder / part.place) as temporary, parquet_writer(temporary, part.schema) as write:
            yield lambda block, positions: write(block.drop(in_path), positions)


def choose_output(table: Table, output: FilePath | None, word: str, workers: bool = False) -> Path | None:
    """Return where a file's result goes, if it can go there. A frame's result is returned instead."""
    if table.path is None:
        if output is not None:
            raise InputError("`output` is for a table that is a file. For a frame, the result is returned.")
        return None
    path = beside(table.path, word) if output is None else Path(output)
    if not writes_folder(table, path):
        check_output_format(path)
        if workers and table.path.is_dir():
            raise InputError(
                f"With --scheduler, each worker writes its own files, so {path} must be a folder."
            )
    check_writable(path, folder=writes_folder(table, path))
    return path


def writes_folder(table: Table, output: Path) -> bool:
    return bool(table.path and table.path.is_dir() and file_format(output) in (None, "parquet"))


@contextmanager
def labelled(
    table: Table, job: Pass, output: Path | None, workers: Workers, counting: bool
) -> Iterator[tuple[Any, Tally | None]]:
    """Label every row, and yield the path or the frame, and the tally. A file appears when the block ends.

    A Dask frame stays lazy, and is gone through now only for `counting`.
    """
    if workers.on_dask:
        job = replace(job, labeller=replace(job.labeller, model=_on_one_thread(job.labeller.model)))
    if is_dask(table.frame):
        yield _lazy_frame(table, job), workers.run(job, table.parts) if counting else None
    elif output is None:
        yield _frame(job, table.parts[0])
    elif writes_folder(table, output):
        with atomic_folder(output) as folder:
            for part in table.parts:
                (folder / part.place).parent.mkdir(parents=True, exist_ok=True)
            tally = workers.run(replace(job, folder=folder), table.parts)
            _check_complete(table, tally, job.n_rows, all((folder / p.place).is_file() for p in table.parts))
            yield output, tally
    else:
        marks = {spelling.convention for spelling in job.labeller.spellings.values() if spelling.firm}
        with table_writer(
            output, table, job.n_rows, decimal_comma="," in marks and "." not in marks
        ) as write:
            ordered = partial(_write_in_order, write, [name for name in table.columns if name not in ADDED])
            tally = workers.run(replace(job, write=ordered), table.parts)
            _check_complete(table, tally, job.n_rows)
            yield output, tally


def _write_in_order(write: Write, first: list[str], block: pl.DataFrame, positions: np.ndarray) -> None:
    """The files of a folder may each order their columns differently."""
    write(block[list(dict.fromkeys([*first, *block.columns]))], positions)


def _check_complete(table: Table, tally: Tally, n_rows: int, files_found: bool = True) -> None:
    if tally.n_rows != n_rows:
        raise InputError(f"{table.name} changed while it was being labelled. Run the command again.")
    if not files_found:
        raise InputError("The workers' files did not reach the output folder. All machines must share it.")


def _on_one_thread(model: Any) -> Any:
    """Dask runs the threads, so the model must not start more."""
    return copy(model).set_params(n_jobs=1)


def _frame(job: Pass, part: Any) -> tuple[Any, Tally]:
    """Return a copy of a part's frame with the added columns."""
    blocks: list[pl.DataFrame] = []
    new = [*job.labeller.changed, *ADDED]
    tally = replace(job, write=lambda block, positions: blocks.append(block[new]))(part)
    target = job.labeller.target
    likeness = dict.fromkeys([LABEL, RUNNER_UP, target], target) if target else {}
    return with_columns(part.frame, pl.concat(blocks), ADDED, likeness), tally


def _lazy_frame(table: Table, job: Pass) -> Any:
    import dask
    import dask.dataframe

    job = replace(job, doubts=False)
    meta, _ = _frame(job, PandasPart(table.frame._meta))
    shared = sent_once(job)
    pieces = [dask.delayed(_frame)(shared, part)[0] for part in table.parts]
    return dask.dataframe.from_delayed(pieces, meta, table.frame.divisions, verify_meta=False)
