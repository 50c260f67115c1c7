"""Measure DSM-Co-Forest on Sheng's three open problems: the threshold, imbalance and time.

python benchmarks/open_problems.py DATA_FOLDER [--repeats 10] [--cache RUNS.jsonl] [--images docs/images]
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import markdown
from paper_figures import draw_growth
from protocols import (
    SHARES,
    SHENG_SETS,
    Runs,
    load,
    mean_and_error,
    measure,
    ours,
    read_arguments,
    sheng_split,
)
from sklearn.datasets import make_classification

import fewlabel as fl

THRESHOLDS = ("auto", 0.6, 0.7, 0.8, 0.9, 1.0)
SKEWED_SETS = ("mammography", "page_blocks", "ecoli")
SKEWED_MODELS = {
    "DSM": ours(fl.DSMClassifier),
    "DSM-Co-Forest": ours(fl.DSMCoForestClassifier),
    "DSM-Co-Forest, balanced": ours(fl.DSMCoForestClassifier, class_weight="balanced"),
    "DS-Biased-SVM": ours(fl.DSBiasedSVMClassifier),
}
SIZES = {
    "Classes": (3, 6, 12, 25, 50, 100),
    "Members": (9, 18, 36, 72, 144),
    "Rows": (4_000, 16_000, 64_000, 256_000),
}


def threshold_runs(folder: Path, repeats: int, runs: Runs) -> Iterator[dict[str, Any]]:
    for seed, name, share in product(range(repeats), SHENG_SETS, SHARES):
        split = sheng_split(*load(folder / f"{name}.csv.gz"), share, seed)
        for threshold in THRESHOLDS:
            run = partial(measure, ours(fl.DSMCoForestClassifier, threshold=threshold)(seed), split)
            yield runs.get(run, set=name, share=share, threshold=str(threshold), seed=seed)


def imbalance_runs(folder: Path, repeats: int, runs: Runs) -> Iterator[dict[str, Any]]:
    for seed, name in product(range(repeats), SKEWED_SETS):
        split = sheng_split(*load(folder / f"{name}.csv.gz"), 0.1, seed)
        for method, make in SKEWED_MODELS.items():
            yield runs.get(partial(measure, make(seed), split), set=name, method=method, seed=seed)


def time_at(varied: str, size: int) -> dict[str, float]:
    """Vary one size from 4 classes, the default members and 4,000 rows. There are always 640 labels."""
    sizes: dict[str, Any] = {"Classes": 4, "Members": "auto", "Rows": 4_000, varied: size}
    shape = {"n_informative": 16, "n_classes": sizes["Classes"], "n_clusters_per_class": 1, "class_sep": 2}
    X, y = make_classification(sizes["Rows"], 20, random_state=0, **shape)
    model = ours(fl.DSMCoForestClassifier, n_estimators=sizes["Members"])(0)
    return measure(model, sheng_split(X, y, 800 / len(y), 0))


def main() -> None:
    arguments, runs = read_arguments(__doc__, repeats=10)
    repeats = arguments.repeats

    scores = pd.DataFrame(threshold_runs(arguments.data / "papers", repeats, runs))
    by_seed = scores.pivot_table("accuracy", "seed", "threshold", sort=False)
    behind = 100 * by_seed.sub(by_seed["auto"], axis=0)
    table = pd.DataFrame(
        {
            "Accuracy": by_seed.apply(mean_and_error, digits=4),
            "Points above auto": behind.apply(mean_and_error, digits=2),
        }
    )
    print(f"## Threshold, {repeats} repeats\n\n{markdown(table.reset_index(names='Threshold'))}\n")

    scores = pd.DataFrame(imbalance_runs(arguments.data / "dev", 3 * repeats, runs))
    print(f"## Imbalance, {3 * repeats} repeats\n")
    for column in ("macro_f1", "g_mean"):
        table = scores.pivot_table(column, "method", "set", aggfunc=mean_and_error, sort=False)
        table["Mean"] = scores.pivot_table(column, "seed", "method").apply(mean_and_error)
        print(markdown(table.reset_index(names=column)), "\n")

    scores = pd.DataFrame(
        runs.get(partial(time_at, varied, size), varied=varied, size=size, attempt=attempt)
        for attempt in range(2)
        for varied, sizes in SIZES.items()
        for size in sizes
    )
    rows = []
    for varied, sizes in SIZES.items():
        times = scores[scores.varied == varied].groupby("size").seconds.min()
        exponent = np.polyfit(np.log(sizes), np.log(times), 1)[0]
        rows.append(
            [
                varied,
                f"{sizes[0]:,} to {sizes[-1]:,}",
                f"{times.iloc[-1] / times.iloc[0]:.1f}x",
                round(exponent, 2),
            ]
        )
    print(f"## Time\n\n{markdown(pd.DataFrame(rows, columns=['Varied', 'Range', 'Time grows', 'Exponent']))}")
    if arguments.images:
        draw_growth(scores, arguments.images / "dsm-growth.png")


if __name__ == "__main__":
    main()
