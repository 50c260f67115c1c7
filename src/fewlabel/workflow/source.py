"""What every job starts from: the user's file or frame, opened as a table."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from fewlabel.io.files import open_table
from fewlabel.io.frames import open_frame
from fewlabel.io.table import Part, ReadOptions, Table
from fewlabel.runtime.errors import InputError

FilePath = str | os.PathLike[str]


def open_source(source: Any, options: ReadOptions, wanted: Sequence[str], name: str = "The frame") -> Table:
    """Open a path or a frame. `wanted` columns help to find a file's sheet and header."""
    if isinstance(source, str | os.PathLike):
        return open_table(source, options, wanted)
    return open_frame(source, name)


def numbered(part: Part) -> Iterator[tuple[np.ndarray, pl.DataFrame]]:
    """Yield each block of a part with its rows' positions in the table."""
    start = part.start
    for block in part.blocks():
        yield np.arange(start, start + block.height), block
        start += block.height


def as_list(value: Any) -> list[Any]:
    """Read an option that takes nothing, one thing or several."""
    if isinstance(value, list | tuple | set):
        return list(value)
    return [] if value is None else [value]


def as_seed(random_state: int | None) -> int:
    """Return the one seed from which a job's sample and model follow."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, int | np.integer) or not 0 <= random_state < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}, not {random_state!r}.")
    return int(random_state)
