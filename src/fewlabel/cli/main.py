"""The commands. Each wraps a function in `workflow`, which is imported only when the command runs."""

import gc
import sys
from typing import Annotated

import typer

from fewlabel import __version__
from fewlabel.cli import options as o
from fewlabel.cli.process import run_job
from fewlabel.cli.screen import show_comparison, show_demo, show_next_step

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fewlabel {__version__}")
        raise typer.Exit


@app.callback()
def fewlabel(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Label a whole table from a few labelled rows. To see it work, run `fewlabel demo`."""


@app.command()
def label(
    table: o.Table,
    target: o.Target,
    output: o.Output = None,
    method: o.Method = "auto",
    seed: o.Seed = 0,
    unlabeled: o.Unlabeled = None,
    ignore: o.Ignore = None,
    labels: o.Labels = None,
    class_shares: o.ClassShares = None,
    min_confidence: o.MinConfidence = None,
    report: o.Report = None,
    save_model: o.SaveModel = None,
    scheduler: o.Scheduler = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    header_row: o.HeaderRow = None,
    jobs: o.Jobs = -1,
    overwrite: o.Overwrite = False,
) -> None:
    """Label every row from the few that have a label.

    Writes NAME.labelled.EXT beside the table: every row as it was, with a label, its source, a confidence, a
    runner-up and flags. Type more labels into its target column, and run on it again.
    """
    run_job("label", locals())


@app.command()
def suggest(
    table: o.Table,
    target: o.Target,
    n: o.Count = 20,
    output: o.Output = None,
    audit: o.Audit = False,
    seed: o.Seed = 0,
    unlabeled: o.Unlabeled = None,
    ignore: o.Ignore = None,
    labels: o.Labels = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    header_row: o.HeaderRow = None,
    jobs: o.Jobs = -1,
    overwrite: o.Overwrite = False,
) -> None:
    """Choose the rows that are most worth labelling.

    Writes them to NAME.suggested.EXT. Fill in its target column, and pass it to any command as --labels.
    The table needs no labels yet.
    """
    given = dict(locals())
    show_next_step(given, run_job("suggest", given))


@app.command()
def predict(
    model: o.Model,
    table: o.Table,
    output: o.Output = None,
    min_confidence: o.MinConfidence = None,
    scheduler: o.Scheduler = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    header_row: o.HeaderRow = None,
    jobs: o.Jobs = -1,
    overwrite: o.Overwrite = False,
) -> None:
    """Label new rows with a saved model.

    Writes NAME.predicted.EXT beside the table, with the same added columns as `label`.
    """
    run_job("predict", locals())


@app.command()
def compare(
    table: o.Table,
    target: o.Target,
    methods: o.Methods = None,
    seed: o.Seed = 0,
    unlabeled: o.Unlabeled = None,
    ignore: o.Ignore = None,
    labels: o.Labels = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    header_row: o.HeaderRow = None,
    jobs: o.Jobs = -1,
    overwrite: Annotated[bool, typer.Option("--overwrite", hidden=True)] = False,
) -> None:
    """Cross-validate every method on the given labels."""
    del overwrite  # taken so that one set of options fits every command; nothing is written
    run_job("compare", locals(), show_comparison)


@app.command()
def demo(method: o.Method = "auto", seed: o.Seed = 0, report: o.Report = None, jobs: o.Jobs = -1) -> None:
    """Label a real table and show the true accuracy."""
    run_job("demo", locals(), show_demo)


def main() -> None:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="fewlabel")
    finally:
        gc.freeze()  # or Python would go through every object once more as it exits
