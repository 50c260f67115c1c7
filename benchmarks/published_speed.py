"""Time the published methods and the SVM engine beside their peers.

    python benchmarks/published_speed.py DATA_FOLDER

Each side gets one thread and the same rows, scaled to [0, 1]. A time is the processor time to fit and
predict; ours includes labelling the unlabelled rows, which the peers do not do. Ratios are geometric means
over the papers' tables, with 30% labelled.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peers
from common import markdown, tables
from protocols import Split, load, measure, ours, sheng_split, xu_split
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import fewlabel as fl
from fewlabel.learners.svm.cells import fit_machines
from fewlabel.learners.svm.platt import fit_platt

XU_LABELS = {"yeast4": 20, "iris": 10, "ionosphere": 10}


def race(
    name: str, make: Callable[[int], Any], peer: Callable[[Split], Any], splits: list[Split]
) -> dict[str, Any]:
    measure(make(0), splits[0])  # loads the compiled kernels
    pairs = []
    for split in splits:
        try:
            result = measure(peer(split), split)
        except ValueError as error:  # sslearn's CoForest fails when it draws no rows
            print(f"{name}: a split is left out, since the peer failed: {error}", file=sys.stderr)
        else:
            pairs.append((measure(make(0), split), result))
    own, theirs = (pd.DataFrame(side) for side in zip(*pairs, strict=True))
    ratios = theirs.seconds / own.seconds
    return {
        "Method and peer": name,
        "Splits": f"{len(pairs)} of {len(splits)}",
        "Times faster": round(gmean(ratios), 1),
        "Least": round(ratios.min(), 1),
        "Accuracy": round(own.accuracy.mean(), 3),
        "Peer's accuracy": round(theirs.accuracy.mean(), 3),
    }


def method_races(folder: Path) -> Iterator[dict[str, Any]]:
    data = [load(path) for path in tables(folder).values()]
    splits = [sheng_split(X, y, 0.3, seed) for seed in range(3) for X, y in data]
    yield race(
        "DSM-Co-Forest; sslearn's CoForest on 2k calibrated SVCs",
        ours(fl.DSMCoForestClassifier),
        lambda split: peers.co_forest(peers.calibrated_svc(), 2 * (split.y.max() + 1)),
        splits[: len(data)],
    )
    yield race(
        "Tri-Training; sslearn's on calibrated SVCs",
        ours(fl.TriTrainingClassifier),
        lambda split: peers.tri_training(),
        splits,
    )
    yield race(
        "Co-Forest; sslearn's, 30 trees each",
        ours(fl.CoForestClassifier, n_estimators=30),
        lambda split: peers.co_forest(peers.random_tree(), 30),
        splits[: len(data)],
    )
    yield race(
        "GA-SVM; the same search through cross_val_score(SVC), at Xu's sizes",
        ours(fl.GASVMClassifier, scaling="minmax"),
        lambda split: peers.SearchedSVC(population=20, generations=10),
        [
            xu_split(*load(folder / f"{name}.csv.gz"), n, seed)
            for name, n in XU_LABELS.items()
            for seed in range(5)
        ],
    )


def engine(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, gamma: float) -> np.ndarray:
    """Do a calibrated SVC's work: five held-out fits, a sigmoid, a last fit and a prediction."""
    side = 2.0 * y[None] - 1
    machines, held_out = fit_machines(X, gamma, side, np.arange(len(y)) % 5)
    slope, intercept = fit_platt(held_out, side.T)
    return (slope * machines.margins(X_test) + intercept)[:, 0] > 0


def engine_races(path: Path) -> Iterator[dict[str, Any]]:
    """Tell the letters A and B from C and D, and predict 1,000 rows."""
    X, y = load(path)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = ((X - X.mean(axis=0)) / X.std(axis=0))[order], y[order] // 2
    gamma = 1 / X.shape[1]
    runners = {"fewlabel": partial(engine, gamma=gamma)}
    for name, kind in peers.svc_kinds().items():
        runners[name] = lambda X, y, X_test, kind=kind: (
            peers.calibrated_svc(kind, gamma=gamma).fit(X, y).predict(X_test)
        )
    for rows in (60, 300, 2_000):
        times = {}
        for name, run in runners.items():
            for _ in range(5):
                start = time.process_time()
                guess = run(X[:rows], y[:rows], X[-1_000:])
                times[name] = min(times.get(name, np.inf), time.process_time() - start)
            yield {
                "Rows": rows,
                "Calibrated SVM": name,
                "Milliseconds": round(1_000 * times[name], 2),
                "Times ours": round(times[name] / times["fewlabel"], 1),
                "Accuracy": round(np.mean(guess == y[-1_000:]), 3),
            }


def peak_memory(path: Path) -> str:
    """Run in a process of its own. Linux only: elsewhere a child's peak may include its parent's."""
    accuracy = measure(ours(fl.DSMCoForestClassifier)(0), sheng_split(*load(path), 0.3, 0))["accuracy"]
    kib = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return f"DSM-Co-Forest on letter's 26 classes: {kib // 1024} MiB at the peak, accuracy {accuracy:.3f}."


def main() -> None:
    folder = Path(sys.argv[1])
    warnings.filterwarnings("ignore", module="sslearn")
    peers.svc_kinds()  # so that the limit reaches every library
    with threadpool_limits(1):
        print(markdown(pd.DataFrame(method_races(folder / "papers"))), "\n", flush=True)
        print(
            markdown(pd.DataFrame(engine_races(folder / "papers" / "letter_abcd.csv.gz"))), "\n", flush=True
        )
    if sys.platform == "linux":
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(pool.submit(peak_memory, folder / "dev" / "letter.csv.gz").result())


if __name__ == "__main__":
    main()
