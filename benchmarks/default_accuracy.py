"""How accurate the default method is, and what each of its parts adds.

python benchmarks/default_accuracy.py DATA_FOLDER [--only curve,parts] [--images docs/images]
"""

from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from few_labels import Draw, coded_table, draws, peer_features, run_sections
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from protocols import load, measure, ours, sheng_split
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

from fewlabel import FewLabelClassifier
from fewlabel.methods import default, default_members

BUDGETS = (2, 5, 10, 20, 40)
LABELS_ONLY: dict[str, Callable[[int], Any]] = {
    "Extra trees": lambda seed: ExtraTreesClassifier(200, random_state=seed),
    "SVC": lambda seed: SVC(C=10),
}
SEMI_SUPERVISED: dict[str, Callable[[int], Any]] = {
    "Self-training, logistic": lambda seed: SelfTrainingClassifier(LogisticRegression(max_iter=300)),
    "Label spreading": lambda seed: LabelSpreading("knn", n_neighbors=10, alpha=0.8),
}
LARGE_TABLES = ("dev/adult", "large/fars", "large/skin")


def curve(arguments: Namespace) -> pd.DataFrame:
    """Percentage right, by labels per class"""
    runs = []
    for draw in draws(arguments.data, BUDGETS):
        X, given = peer_features(draw.X), draw.given
        labels = {"fewlabel": draw.fit().transduction_}
        for name, make in LABELS_ONLY.items():
            labels[name] = make(draw.seed).fit(X[given], draw.truth[given]).predict(X)
        for name, make in SEMI_SUPERVISED.items():
            with np.errstate(invalid="ignore"):
                labels[name] = make(draw.seed).fit(X, draw.y).predict(X)
        runs += [(name, draw.per_class, draw.accuracy(found)) for name, found in labels.items()]
    means = pd.DataFrame(runs, columns=["Method", "labels", "accuracy"])
    means = means.pivot_table("accuracy", "Method", "labels").sort_values(5, ascending=False)
    if arguments.images:
        _draw_curve(means, arguments.images / "accuracy-by-labels.png")
    return means.round(1).reset_index()


def _draw_curve(means: pd.DataFrame, path: Path) -> None:
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, row), marker in zip(means.iterrows(), "os^vD", strict=True):
        axes.plot(row.index, row, marker=marker, label=name, linewidth=3 if name == "fewlabel" else 1.2)
    axes.set(xscale="log", xlabel="Labels per class", ylabel="Unlabelled rows that are right, %")
    axes.set_xticks(BUDGETS, map(str, BUDGETS))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def parts(arguments: Namespace) -> pd.DataFrame:
    """Points gained or lost with each change, over 6 draws, with standard errors across the tables"""
    sample = list(draws(arguments.data, seeds=range(6)))
    index = pd.MultiIndex.from_tuples([(draw.per_class, draw.name) for draw in sample])

    def accuracies(change: Any, options: Callable[[Draw], dict] = lambda draw: {}) -> pd.Series:
        with change:
            found = [draw.accuracy(draw.fit(**options(draw)).transduction_) for draw in sample]
        return pd.Series(found, index).groupby(level=[0, 1]).mean()

    def without(*names: str) -> Any:
        fuse = default.fuse
        return patch.object(
            default,
            "fuse",
            lambda members, folds: fuse({k: members[k] for k in members if k not in names}, folds),
        )

    changes = {
        "Without the unlabelled rows' members": patch.object(default, "MIN_BLANKS", np.inf),
        "Without both forests": without("random forest", "extra trees"),
        "Without the kernel": without("kernel"),
        "Without diffusion and islands": without("graph diffusion", "islands"),
        "Without the smoothed kernel": without("smoothed kernel"),
        **{f"Without the {name}": without(name) for name in default_members.REFINING},
        "With the prior weights, not learnt ones": patch("fewlabel.methods.default_fusion.SHRINKAGE", 1e4),
        "Without estimated class shares": patch("fewlabel.methods.class_shares.FADE", 1e-6),
    }
    whole = accuracies(nullcontext())
    results = {name: accuracies(change) for name, change in changes.items()}
    results["With the true `class_shares`"] = accuracies(nullcontext(), _true_shares)
    gains = (pd.DataFrame(results).T - whole).T.groupby(level=0)
    table = gains.agg(lambda gain: f"{gain.mean():+.2f} ± {gain.sem():.2f}").T
    return table.rename(columns="{} labels per class".format).reset_index(names="Change")


def _true_shares(draw: Draw) -> dict:
    return {"class_shares": pd.Series(draw.truth).value_counts().to_dict()}


def sheng(arguments: Namespace) -> pd.DataFrame:
    """Mean accuracy over the 19 comparable cells of Sheng's table 2, 20 repeats, test rows unseen"""
    cells = pd.read_csv(Path(__file__).with_name("sheng2018_table2.csv")).query("comparable")
    splits = [
        [
            sheng_split(*load(arguments.data / f"papers/{name}.csv.gz"), share, seed)
            for name, share in cells.iloc[:, :2].to_numpy()
        ]
        for seed in range(20)
    ]
    make = ours(FewLabelClassifier)
    means = pd.Series(
        [np.mean([measure(make(s), split)["accuracy"] for split in row]) for s, row in enumerate(splits)]
    )
    published = round(cells["DSM-Co-Forest"].mean(), 3)
    return pd.DataFrame(
        [{"Default": f"{means.mean():.3f} ± {means.sem():.3f}", "Published DSM-Co-Forest": published}]
    )


def sampling(arguments: Namespace) -> pd.DataFrame:
    """Percentage right with 20 labels per class, by the unlabelled rows learnt from, over 30 draws"""
    runs = []
    for name in LARGE_TABLES:
        X, truth = coded_table(arguments.data / f"{name}.csv.gz")
        for seed in range(30):
            rows = np.random.default_rng(seed).permutation(len(truth))[:40_000]
            given = np.arange(len(rows)) < 20 * (truth.max() + 1)
            draw = Draw(name, 20, seed, X.iloc[rows], truth[rows], given, X[:0], truth[:0])
            run = {"Table": name.split("/")[1], "The sample": draw.accuracy(draw.fit().transduction_)}
            with (
                patch.object(default, "ANCHORS", 40_000),
                patch.object(FewLabelClassifier, "_max_unlabeled", 40_000),
            ):
                runs.append(run | {"All 40,000": draw.accuracy(draw.fit().transduction_)})
    frame = pd.DataFrame(runs).assign(Loss=lambda runs: runs["All 40,000"] - runs["The sample"])
    by_table = frame.groupby("Table")
    return by_table.mean().assign(**{"Standard error": by_table.Loss.sem()}).round(2).reset_index()


def many_labels(arguments: Namespace) -> pd.DataFrame:
    """Percentage right on 12,000 rows, with up to 50,000 labels"""
    runs = []
    for name in LARGE_TABLES:
        X, truth = coded_table(arguments.data / f"{name}.csv.gz")
        rows = np.random.default_rng(0).permutation(len(truth))[:62_000]
        given = np.arange(len(rows)) >= 12_000
        draw = Draw(name, 0, 0, X.iloc[rows], truth[rows], given, X[:0], truth[:0])
        run = {"fewlabel": draw.accuracy(draw.fit().transduction_)}
        features = peer_features(draw.X)
        for peer, model in (("Random forest", RandomForestClassifier), ("LightGBM", LGBMClassifier)):
            fitted = model(random_state=0, n_jobs=-1, verbose=-(peer == "LightGBM"))
            run[peer] = draw.accuracy(fitted.fit(features[given], draw.truth[given]).predict(features))
        runs.append({"Table": name.split("/")[1], "Labels": given.sum()} | run)
    return pd.DataFrame(runs).round(2)


if __name__ == "__main__":
    run_sections(__doc__, curve, parts, sheng, sampling, many_labels)
