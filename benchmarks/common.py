"""What the benchmarks share. A table is a gzipped CSV whose last column is `class`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def tables(folder: Path) -> dict[str, Path]:
    """Return a folder's tables by name."""
    return {path.name.split(".")[0]: path for path in sorted(Path(folder).glob("*.csv.gz"))}


def load_table(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"class": str})
    return table.drop(columns="class"), table["class"].to_numpy(object)


def best_time(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the shortest of several runs in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def markdown(frame: pd.DataFrame) -> str:
    """Write a frame, without its index, as a Markdown table with numbers to the right."""
    rule = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in frame.dtypes]
    cells = [["" if pd.isna(cell) else str(cell) for cell in row] for row in frame.itertuples(index=False)]
    return "\n".join("| " + " | ".join(row) + " |" for row in [list(map(str, frame.columns)), rule, *cells])
