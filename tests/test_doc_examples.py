"""Every example in the README and the docs runs: Python blocks, and the `fewlabel` lines of shell blocks.

A page's examples run in order, in a folder of their own that holds `table.csv`, whose target is `class`,
and `new.csv`. A command with placeholders belongs in a `text` block.
"""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from sklearn.datasets import load_wine
from typer.main import get_command
from typer.testing import CliRunner

from fewlabel.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Return each example's language and text. Empty lines keep Python's line numbers those of the page."""
    text, found = page.read_text("utf-8"), []
    for block in re.finditer(r"(?ms)^```(python|sh)\n(.*?)^```", text):
        if block[1] == "python":
            found.append(("python", "\n" * text.count("\n", 0, block.start(2)) + block[2]))
        else:
            lines = block[2].replace("\\\n", " ")
            found += [("sh", line) for line in re.findall(r"(?m)^(?:\S*/)?fewlabel (.*)", lines)]
    return found


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_page_s_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = load_wine()
    rows = pl.DataFrame(wine.data, wine.feature_names)
    labels = pl.Series("class", ["ABC"[code] if at % 8 == 0 else None for at, code in enumerate(wine.target)])
    rows.with_columns(labels).write_csv("table.csv")
    rows.write_csv("new.csv")
    names = {"__name__": "__main__"}
    for language, example in examples(page):
        if language == "python":
            exec(compile(example, str(page), "exec"), names)
        else:
            result = CliRunner().invoke(app, shlex.split(example, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, f"fewlabel {example}\n{result.stderr}"


def test_the_reference_names_every_option():
    reference = (ROOT / "docs" / "commands.md").read_text("utf-8")
    for command in get_command(app).commands.values():
        for name in [name for option in command.params for name in option.opts if name.startswith("-")]:
            assert re.search(rf"`{name}[ `]", reference), name
