"""What the user sees. Results go to standard output, and progress and summaries to standard error."""

import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewlabel.runtime.progress import listening

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_INDENT = 14
_ONLY_FOR_SUGGEST = ("table", "n", "output", "audit", "overwrite", "jobs", "seed")


def say(text: str) -> None:
    """Print to standard error. A table's text must not steer the terminal, so controls are spelled out."""
    print(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the stage and a bar while a job runs, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def update(stage: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total  # `update` cannot go back to an unknown total
            bar.tasks[0].finished_time = None
            bar.update(task, description=stage if total or not done else f"{stage}: {done:,}", completed=done)

        with listening(update):
            yield


def show_summary(summary: Any) -> None:
    width = min(110, shutil.get_terminal_size().columns) if sys.stderr.isatty() else sys.maxsize
    wrap = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    say(wrap.fill(summary.headline))
    wrap.subsequent_indent = " " * _INDENT
    for heading, text in summary.facts:
        say(wrap.fill(f"  {heading}".ljust(_INDENT) + text))


def show_next_step(given: dict[str, Any], answers: Path) -> None:
    """Spell out the `label` command that reads the answers, with the options that `suggest` was given."""
    table = str(given["table"])
    words = ["fewlabel", "label", f"./{table}" if table.startswith("-") else table]
    for name, value in (given | {"labels": [*(given["labels"] or []), answers]}).items():
        if value is not None and name not in _ONLY_FOR_SUGGEST:
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", str(each)]
    say("  Then run".ljust(_INDENT) + shlex.join(words))


def show_comparison(table: Any) -> None:
    print(f"{'Method':<20}{'Accuracy':>9}{'Error':>8}{'Macro F1':>10}{'Seconds':>9}  Result")
    for row in table.iter_rows(named=True):
        figures = " " * 36
        if row["accuracy"] is not None:
            figures = "{accuracy:>9.1%}{standard_error:>8.1%}{macro_f1:>10.3f}{seconds:>9.2f}".format(**row)
        print(f"{row['method']:<20}{figures}  {_CONTROLS.sub(' ', row['result'])}")
    print(flush=True)


def show_demo(scores: dict[str, float]) -> None:
    print("True accuracy on the hidden labels:")
    for name, accuracy in scores.items():
        print(f"  {name:<36}{accuracy:.1%}")
    print("\nOn your own table: fewlabel label TABLE --target COLUMN\n", flush=True)
