"""The plots of the reproduction. Bars and bands are one standard error."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

COLOURS = {"default": "#0072b2", "printed": "#d55e00"}


def draw_table(scores: pd.DataFrame, published: pd.DataFrame, path: Path) -> None:
    figure = Figure((10, 5), layout="constrained")
    own = scores[scores.method == "DSM-Co-Forest"]
    for axes, (name, cells) in zip(
        figure.subplots(2, 4).flat, published.groupby("set", sort=False), strict=True
    ):
        axes.plot(cells.share, cells["DSM-Co-Forest"], "ks--", markersize=4, label="published")
        for setting, runs in own[own.set == name].groupby("setting"):
            _curve(axes, runs, "share", "accuracy", label=setting, color=COLOURS[setting])
        axes.set(title=name, xticks=cells.share, xticklabels=cells.share.map("{:.0%}".format))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("Share of the training rows that is labelled")
    figure.supylabel("Accuracy of DSM-Co-Forest")
    figure.savefig(path, dpi=90)


def draw_members(scores: pd.DataFrame, path: Path) -> None:
    figure = Figure((9, 6), layout="constrained")
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    scores = scores.assign(
        time=scores.seconds / scores.groupby(["setting", "classes", "n_estimators"]).seconds.mean().min()
    )
    for (top, bottom), setting in zip(grid.T, ("printed", "default"), strict=True):
        for k, runs in scores[scores.setting == setting].groupby("classes"):
            _curve(top, runs, "n_estimators", "accuracy", label=f"{k} classes")
            _curve(bottom, runs, "n_estimators", "time")
        top.set(title=f"{setting.capitalize()} setting")
        bottom.set(xlabel="Members", xticks=scores.n_estimators.unique())
    grid[0, 0].set(ylabel="Accuracy")
    grid[1, 0].set(ylabel="Time, relative to the quickest", ylim=(0, None))
    grid[0, 1].legend(frameon=False)
    figure.savefig(path, dpi=90)


def draw_threshold(scores: pd.DataFrame, path: Path) -> None:
    figure = Figure((9, 3.2), layout="constrained")
    names = {"accuracy": "Accuracy", "unused": "Unused share of unlabelled rows"}
    for axes, (column, name) in zip(figure.subplots(1, 2), names.items(), strict=True):
        for setting, runs in scores.groupby("setting"):
            _curve(axes, runs, "threshold", column, label=setting, color=COLOURS[setting])
        axes.set(xlabel="Threshold", ylabel=name)
    figure.axes[1].legend(frameon=False)
    figure.savefig(path, dpi=90)


def draw_growth(scores: pd.DataFrame, path: Path) -> None:
    """Plot time against each `varied` size, beside the line of proportional growth."""
    figure = Figure((10, 3.2), layout="constrained")
    groups = scores.groupby("varied", sort=False)
    for axes, (name, runs) in zip(figure.subplots(1, len(groups)), groups, strict=True):
        times = runs.groupby("size").seconds.min()
        axes.loglog(times.index, times / times.iloc[0], "o-", color=COLOURS["default"], label="measured")
        axes.loglog(times.index, times.index / times.index[0], ":", color="grey", label="proportional")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlabel=name, xticks=times.index, xticklabels=[f"{size:,}" for size in times.index])
    figure.axes[0].set(ylabel="Time, relative to the smallest")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=90)


def _curve(axes: Any, runs: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    values = runs.groupby(x)[y]
    axes.errorbar(values.mean().index, values.mean(), values.sem(), marker="o", markersize=4, **style)
