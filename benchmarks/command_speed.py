"""Times every command as a whole process, beside a short pandas and scikit-learn script for the same job.

    python benchmarks/command_speed.py DATA_FOLDER [--only small,large] [--full]

`--full` adds 10,000,000 rows, which need 12 GB of disk, and the peer on 1,000,000 rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
from common import markdown

from fewlabel.methods.registry import METHODS

FEWLABEL = [sys.executable, "-m", "fewlabel"]
PEER = [sys.executable, str(Path(__file__).with_name("command_peers.py"))]
IMPORT = [sys.executable, "-c", "import sklearn.ensemble"]
SMALL_TABLES = ("adult", "spambase")
# A child's peak starts at its parent's size, so a small process starts the one that is measured.
LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: int
    messages: str


def run(command: list, repeats: int = 1, **environment: str) -> Run:
    """Return the quickest of several runs."""
    runs = []
    for _ in range(repeats):
        launched = [sys.executable, "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launched, capture_output=True, text=True, env=os.environ | environment)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, peak = done.stdout.split()
        runs.append(Run(float(seconds), int(peak) >> (20 if sys.platform == "darwin" else 10), done.stderr))
    return min(runs, key=lambda found: found.seconds)


def label(table: object, *options: object) -> list:
    return [*FEWLABEL, "label", table, "--target", "class", "--overwrite", *options]


def beside(job: str, ours: Run, peer: Run | None, what: str = "", floor: str = "") -> dict:
    row = {"Job": job, "Seconds": round(ours.seconds, 2), "Peak MiB": ours.mebibytes}
    if peer:
        ratio = round(ours.seconds / peer.seconds, 2)
        row |= {"Beside": what, "Its seconds": round(peer.seconds, 2), "Time ratio": ratio}
    return row | {"Floor": floor}


def small_table(data: Path, name: str) -> str:
    """Write 2,000 random rows of a real table, with 100 labels."""
    table = pd.read_csv(data / "dev" / f"{name}.csv.gz").sample(2_000, random_state=0, ignore_index=True)
    table["class"] = table["class"].astype(str).where(table.index < 100)
    table.to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def pieces(
    n_rows: int, n_columns: int = 50, n_classes: int = 5, n_labels: int = 250
) -> Iterator[pl.DataFrame]:
    """Yield a table of overlapping Gaussian classes, 125,000 rows at a time."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_classes, n_columns)) * 3 / np.sqrt(n_columns)
    for start in range(0, n_rows, 125_000):
        rows = np.arange(start, min(n_rows, start + 125_000))
        truth = rng.integers(n_classes, size=len(rows))
        values = (centres[truth] + rng.normal(size=(len(rows), n_columns))).round(4)
        labels = ("c" + pl.Series("class", truth).cast(pl.String)).alias("class")
        blank = pl.Series(rows % (n_rows // n_labels) != 0)
        yield pl.DataFrame(values, orient="row").with_columns(labels.set(blank, None))


def write(name: str, frames: Iterator[pl.DataFrame]) -> str:
    """Write a CSV file, a Parquet file or a folder."""
    if name.endswith(".csv"):
        with Path(name).open("wb") as file:
            for number, frame in enumerate(frames):
                frame.write_csv(file, include_header=number == 0)
    elif name.endswith(".parquet"):
        first = next(frames).to_arrow()
        with pq.ParquetWriter(name, first.schema, use_dictionary=False) as writer:
            writer.write_table(first)
            for frame in frames:
                writer.write_table(frame.to_arrow())
    else:
        Path(name).mkdir()
        for number, frame in enumerate(frames):
            frame.write_parquet(f"{name}/part-{number}.parquet")
    return name


def start(data: Path, full: bool) -> Iterator[dict]:
    """Start-up"""
    imported, what = run(IMPORT, 3), "import sklearn.ensemble"
    yield beside("`--help`", run([*FEWLABEL, "--help"], 3), imported, what, "ratio at most 0.33")
    command, cache = label(small_table(data, "satimage")), str(Path("compiled").resolve())
    first, second = (run(command, NUMBA_CACHE_DIR=cache) for _ in range(2))
    announced = first.messages.count("Compiling"), second.messages.count("Compiling")
    compiling = Run(first.seconds - second.seconds, first.mebibytes, "")
    job = f"Compilation (announced {announced[0]} time, then {announced[1]})"
    yield beside(job, compiling, imported, what, "once; ratio at most 20, goal 5")


def small(data: Path, full: bool) -> Iterator[dict]:
    """Every command on 2,000 rows with 100 labels"""
    tiny = write("tiny.csv", pieces(300, 4, 3, 30))
    run(label(tiny, "--report", "report.html"))  # these two compile every kernel
    run([*FEWLABEL, "compare", tiny, "--target", "class"])
    for name in SMALL_TABLES:
        table = small_table(data, name)
        ours, peer = run(label(table), 2), run([*PEER, "self-training", table])
        yield beside(f"`label` {name}", ours, peer, "self-training", "ratio at most 1")
    reported = run(label(table, "--report", "report.html"), 2)
    yield beside("`label --report`", reported, ours, "`label`", "ratio at most 2")
    pd.read_csv(table).to_excel("table.xlsx", index=False)
    pd.read_csv(table).to_parquet("table.parquet")
    for file in ("table.xlsx", "table.parquet"):
        ours, other = run(label(file, "--save-model", "model")), run([*PEER, "self-training", file])
        yield beside(f"`label` {file}", ours, other, "self-training")
    run([*PEER, "forest", table])
    ours = run([*FEWLABEL, "predict", "model", table], 2)
    yield beside("`predict`", ours, run([*PEER, "predict", table], 2), "a pickled forest")
    ours = run([*FEWLABEL, "suggest", table, "--target", "class"], 2)
    yield beside("`suggest`", ours, run([*PEER, "suggest", table], 2), "a forest's least sure rows")
    ours = run([*FEWLABEL, "compare", table, "--target", "class", "--method", "auto"])
    yield beside("`compare --method auto`", ours, run([*PEER, "compare", table]), "5 folds of self-training")
    yield beside("`demo`", run([*FEWLABEL, "demo"]), None)
    everything = [*FEWLABEL, "compare", table, "--target", "class"]
    yield beside(f"`compare`, all {len(METHODS)} methods", run(everything), None)
    for method in list(METHODS)[1:]:
        yield beside(
            f"`label --method {method}`", run(label(table, "--method", method)), peer, "self-training"
        )


def large(data: Path, full: bool) -> Iterator[dict]:
    """`label` on 50 columns with 250 labels"""
    for ending in (".parquet", ".csv"):
        tenth = None
        for n_rows in (100_000, 1_000_000, 10_000_000)[: 2 + full]:
            table, job = write(f"large{ending}", pieces(n_rows)), f"{n_rows:,} rows, {ending}"
            ours = run(label(table))
            if tenth:
                yield beside(
                    job, ours, tenth, "a tenth of the rows", "ratio at most 12; 2,048 MiB, goal 1,024"
                )
            if n_rows <= (1_000_000 if full else 100_000):
                yield beside(job, ours, run([*PEER, "forest", table]), "a forest on the labels alone")
            tenth = ours


def shapes(data: Path, full: bool) -> Iterator[dict]:
    """`label` on awkward shapes"""
    crowded = pl.concat(pieces(200_000, 10))
    crowded = crowded.with_columns(shop=pl.format("s{}", pl.int_range(pl.len()).shuffle(0) // 2))
    for job, frames, floor in [
        ("2,000 rows, 5,000 columns", pieces(2_000, 5_000), ""),
        ("200,000 rows, a category of 100,000 values", iter([crowded]), ""),
        ("50,000 rows, 100 classes", pieces(50_000, 20, 100, 1_000), ""),
        ("100,000 rows, 50,000 labels", pieces(100_000, 20, 5, 50_000), "4,096 MiB"),
    ]:
        yield beside(job, run(label(write("shape.csv", frames))), None, floor=floor)


def cluster(data: Path, full: bool) -> Iterator[dict]:
    """`fewlabel.label` on a running Dask cluster, one thread a worker, fit included"""
    from distributed import Client

    import fewlabel
    from fewlabel.workflow.cluster import local_cluster

    n_rows = 10_000_000 if full else 1_500_000
    folder, warm_up, runs = write("folder", pieces(n_rows)), write("warm", pieces(250_000, 1, 2)), []
    for n_workers in (1, 2):
        with local_cluster(n_workers) as workers, Client(workers) as client:
            fewlabel.label(warm_up, "class", scheduler=client, overwrite=True)
            begin = time.perf_counter()
            fewlabel.label(folder, "class", scheduler=client, output=f"labelled-{n_workers}")
            runs.append(time.perf_counter() - begin)
    yield {
        "Rows": f"{n_rows:,}",
        "One worker, seconds": round(runs[0], 1),
        "Two workers, seconds": round(runs[1], 1),
        "Speed-up": round(runs[0] / runs[1], 2),
        "Floor": "1.6, goal 1.9",
    }


def main() -> None:
    sections = {section.__name__: section for section in (start, small, large, shapes, cluster)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", default=",".join(sections), help="any of %(default)s")
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            table = pd.DataFrame(sections[name](arguments.data, arguments.full))
        table = table[[*table.columns.drop("Floor"), "Floor"]]
        print(f"### {sections[name].__doc__}\n\n{markdown(table)}\n", flush=True)


if __name__ == "__main__":
    main()
