"""Rerun Sheng et al.'s table 2 and figures 2 to 4, and Xu and Wang's table 2.

    python benchmarks/papers.py DATA_FOLDER [--repeats 100] [--cache RUNS.jsonl] [--images docs/images]

Repeat i uses the seed i for its split and for every method. With a cache, a run that was cut off resumes.
`sheng2018_table2.csv` holds the figures of Acta Electronica Sinica 46(11), table 2.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from common import markdown
from paper_figures import draw_members, draw_table, draw_threshold
from protocols import (
    SHARES,
    SHENG_SETS,
    Runs,
    generated_split,
    load,
    mean_and_error,
    measure,
    ours,
    read_arguments,
    sheng_split,
    xu_split,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import fewlabel as fl

PRINTED = fl.DSMCoForestClassifier.PRINTED
FOREST, PLAIN_SVM = "Random forest", "SVM"
# By method and setting. The forest and the plain SVM see only the labelled rows.
SHENG_MODELS: dict[tuple[str, str], Callable[[int], Any]] = {
    (FOREST, "default"): lambda seed: RandomForestClassifier(random_state=seed),
    ("Tri-Training", "printed"): ours(fl.TriTrainingClassifier, **fl.TriTrainingClassifier.SHENG),
    ("Tri-Training", "default"): ours(fl.TriTrainingClassifier),
    ("Co-Forest", "printed"): ours(fl.CoForestClassifier, **fl.CoForestClassifier.SHENG),
    ("Co-Forest", "default"): ours(fl.CoForestClassifier),
    ("DS-Biased-SVM", "default"): ours(fl.DSBiasedSVMClassifier),
    ("DSM-Co-Forest", "printed"): ours(fl.DSMCoForestClassifier, **PRINTED),
    ("DSM-Co-Forest", "default"): ours(fl.DSMCoForestClassifier),
    ("DSM", "default"): ours(fl.DSMClassifier),
}
XU_MODELS: dict[tuple[str, str], Callable[[int], Any]] = {
    (PLAIN_SVM, "printed"): lambda seed: SVC(C=1, gamma=0.5),
    ("GA-SVM", "printed"): ours(fl.GASVMClassifier, scaling="minmax"),
    ("GA-SVM", "default"): ours(fl.GASVMClassifier),
    ("Semi-SVM", "printed"): ours(fl.SemiSVMClassifier, **fl.SemiSVMClassifier.PRINTED),
    ("Semi-SVM", "default"): ours(fl.SemiSVMClassifier),
}
# Labels per class, and the published accuracy of the SVM, GA-SVM and Semi-SVM.
XU_SETS = {
    "yeast4": (20, 0.70, 0.80, 0.83),
    "iris": (10, 0.90, 0.97, 1.00),
    "ionosphere": (10, 0.80, 0.90, 0.95),
}
SETTINGS = {"printed": PRINTED, "default": {}}
THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


def sheng_runs(folder: Path, repeats: int, runs: Runs) -> Iterator[dict[str, Any]]:
    for seed in range(repeats):
        for name in SHENG_SETS:
            for share in SHARES:
                split = sheng_split(*load(folder / f"{name}.csv.gz"), share, seed)
                for (method, setting), make in SHENG_MODELS.items():
                    run = partial(measure, make(seed), split, method == FOREST)
                    yield runs.get(run, set=name, share=share, method=method, setting=setting, seed=seed)


def xu_runs(folder: Path, repeats: int, runs: Runs) -> Iterator[dict[str, Any]]:
    for seed in range(repeats):
        for name, (per_class, *_) in XU_SETS.items():
            split = xu_split(*load(folder / f"{name}.csv.gz"), per_class, seed)
            for (method, setting), make in XU_MODELS.items():
                run = partial(measure, make(seed), split, method == PLAIN_SVM)
                yield runs.get(run, set=name, method=method, setting=setting, seed=seed)


def figure_runs(grid: list[tuple[int, dict[str, Any]]], repeats: int, runs: Runs) -> Iterator[dict[str, Any]]:
    """Run DSM-Co-Forest in both settings, for each number of classes and parameters in the `grid`."""
    for seed in range(repeats):
        for k, varied in grid:
            for setting, options in SETTINGS.items():
                model = ours(fl.DSMCoForestClassifier, **options | varied)(seed)
                run = partial(measure, model, generated_split(k, seed))
                yield runs.get(run, classes=k, **varied, setting=setting, seed=seed)


def print_sheng(scores: pd.DataFrame, published: pd.DataFrame) -> None:
    """A repeat's mean over the cells is one observation, so errors and differences are paired by split."""
    kept = scores.merge(published.loc[published.comparable, ["set", "share"]])
    by_seed = kept.pivot_table("accuracy", "seed", ["method", "setting"])
    summary = pd.DataFrame({"Method": list(dict.fromkeys(method for method, _ in SHENG_MODELS))})
    summary["Published"] = summary.Method.map(
        published[published.comparable].iloc[:, 2:-1].mean().map("{:.3f}".format)
    )
    for setting in SETTINGS:
        summary[setting.capitalize()] = summary.Method.map(
            by_seed.xs(setting, level=1, axis=1).apply(mean_and_error, digits=4)
        )
    print(f"### Mean over the {published.comparable.sum()} comparable cells\n\n{markdown(summary)}\n")

    paired = kept[kept.setting == "default"].pivot_table("accuracy", ["share", "seed"], "method")
    gain = 100 * (paired["DSM-Co-Forest"] - paired["DSM"])
    gains = {f"{share:.0%} labelled": [mean_and_error(gain[share], 2)] for share in SHARES}
    overall = 100 * (by_seed["DSM-Co-Forest", "default"] - by_seed["DSM", "default"])
    table = markdown(pd.DataFrame(gains | {"All": [mean_and_error(overall, 2)]}))
    print(f"### Points that DSM-Co-Forest gains over DSM\n\n{table}\n")

    cells = scores.groupby(["method", "setting", "set", "share"]).accuracy.agg(mean_and_error)
    for methods in (["DSM-Co-Forest", "DSM"], ["Tri-Training", "Co-Forest"], [FOREST, "DS-Biased-SVM"]):
        table = pd.DataFrame({"Set": published.set + published.comparable.map({True: "", False: " †"})})
        table["Labelled"] = published.share.map("{:.0%}".format)
        for method in methods:
            if method in published:
                table[f"{method}, published"] = published[method].map("{:.3f}".format)
            for setting in [setting for name, setting in SHENG_MODELS if name == method]:
                table[f"{method}, {setting}"] = [
                    cells[method, setting, *cell] for cell in zip(published.set, published.share, strict=True)
                ]
        print(f"### {' and '.join(methods)}\n\n{markdown(table)}\n")


def print_xu(scores: pd.DataFrame) -> None:
    rows = []
    for name, (_, *figures) in XU_SETS.items():
        for method, figure in zip((PLAIN_SVM, "GA-SVM", "Semi-SVM"), figures, strict=True):
            own = scores[(scores.set == name) & (scores.method == method)]
            means = own.groupby("setting").accuracy.agg(mean_and_error)
            rows.append([name, method, f"{figure:.2f}", means.get("printed"), means.get("default")])
    print(markdown(pd.DataFrame(rows, columns=["Set", "Method", "Published", "Printed", "Default"])), "\n")


def main() -> None:
    arguments, runs = read_arguments(__doc__, repeats=100)
    folder, repeats = arguments.data / "papers", arguments.repeats
    published = pd.read_csv(Path(__file__).with_name("sheng2018_table2.csv"))
    measure(ours(fl.DSMCoForestClassifier, **PRINTED)(0), generated_split(3, 0))  # loads the compiled kernels
    few = min(repeats, 20)
    by_members = [(k, {"n_estimators": n}) for k in (3, 4, 5, 6) for n in (3, 6, 9, 12, 18, 24)]
    by_threshold = [(4, {"n_estimators": 10, "threshold": t}) for t in THRESHOLDS]
    members, thresholds = (pd.DataFrame(figure_runs(grid, few, runs)) for grid in (by_members, by_threshold))
    xu = pd.DataFrame(xu_runs(folder, repeats, runs))
    sheng = pd.DataFrame(sheng_runs(folder, repeats, runs))

    print(f"## Sheng's table 2, {repeats} repeats\n")
    print_sheng(sheng, published)
    print(f"## Sheng's figures 2 and 4, {few} repeats\n")
    for scores, index in ((members, ["setting", "classes"]), (thresholds, ["setting"])):
        varied = "threshold" if "threshold" in scores else "n_estimators"
        print(markdown(scores.pivot_table("accuracy", index, varied).round(3).reset_index()), "\n")
    print(f"## Xu's table 2, {repeats} repeats\n")
    print_xu(xu)
    if arguments.images:
        draw_table(sheng, published, arguments.images / "sheng-table-2.png")
        draw_members(members, arguments.images / "sheng-figures-2-3.png")
        draw_threshold(thresholds, arguments.images / "sheng-figure-4.png")


if __name__ == "__main__":
    main()
