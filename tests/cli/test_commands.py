"""The command line: its streams, exit statuses and start-up, and what a signal or a full disk leaves."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from sklearn.datasets import load_wine
from typer.testing import CliRunner

from fewlabel import InputError
from fewlabel.cli.main import app
from fewlabel.cli.options import parse_shares

LABEL = ["label", "wine.csv", "--target", "grape"]


@pytest.fixture(autouse=True)
def wine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = load_wine()
    labels = [f"grape {code}" if row % 8 == 0 else None for row, code in enumerate(data.target)]
    table = pl.DataFrame(data.data, data.feature_names).with_columns(grape=pl.Series(labels))
    table.write_csv("wine.csv")
    return table


def fewlabel(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def process(*arguments, before="", **options):
    script = f"{before}\nfrom fewlabel.cli.main import main\nif __name__ == '__main__': main()"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, **options
    )


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_label_and_predict_summarise_on_standard_error():
    result = fewlabel(*LABEL, "--report", "r.html", "--save-model", "m", "--ignore", "ash", "--ignore", "hue")
    assert (result.exit_code, result.stdout) == (0, "")
    for words in [
        "155 rows from 23 given",
        "likely between",
        "(8 given)",
        "Rounds",
        "encoded rows",
        "hue (ignored",
        "wine.labelled.csv",
    ]:
        assert words in result.stderr
    assert "Labelled 178 rows" in fewlabel("predict", "m", "wine.csv", "-o", "new.xlsx").stderr
    assert set(files()) == {"wine.csv", "wine.labelled.csv", "r.html", "m", "new.xlsx"}


def test_dsm_co_forest_shows_its_rounds():
    assert "stopped:" in fewlabel(*LABEL, "--method", "dsm-co-forest").stderr


def test_suggest_prints_a_next_command_that_works(wine):
    wine.rename({"grape": "it's $x"}).fill_null("?").write_csv("my wine.csv")
    result = fewlabel("suggest", "my wine.csv", "--target", "it's $x", "-n", "4", "--unlabeled", "?")
    following = fewlabel(*shlex.split(result.stderr.split("Then run")[1])[1:])
    assert following.exit_code == 0
    assert "holds no answers yet" in following.stderr


def test_compare_prints_its_table_on_standard_output():
    result = fewlabel("compare", *LABEL[1:], "--method", "auto", "--method", "co-forest")
    assert len(result.stdout.strip().splitlines()) == 4
    assert "noise" in result.stderr


def test_the_demo_shows_true_accuracies_and_writes_nothing():
    shares = [float(word[:-1]) for word in fewlabel("demo").stdout.split() if word.endswith("%")]
    assert len(shares) == 2
    assert shares[0] > shares[1] > 50
    assert set(files()) == {"wine.csv"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["label", "none.csv", "--target", "grape"],
        ["label", "wine.csv", "--target", "colour"],
        [*LABEL, "--unlabeled", "grape 0", "--unlabeled", "grape 1"],
        [*LABEL, "-o", "wine.csv"],
        [*LABEL, "-o", "wine.csv/out.csv"],
        [*LABEL, "--class-shares", "half"],
        [*LABEL, "--decimal", ";"],
        [*LABEL, "--encoding", "klingon"],
        [*LABEL, "--labels", "wine.csv"],
        ["predict", "wine.csv", "wine.csv"],
        ["suggest", *LABEL[1:], "-n", "0"],
    ],
    ids=" ".join,
)
def test_a_mistake_is_one_line_and_status_2(arguments):
    before, result = files(), fewlabel(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert files() == before


def test_labels_cannot_steer_the_terminal_and_warnings_become_notes(wine):
    names = {"grape 0": "\x1b[2J[red]a", "grape 1": "Cat", "grape 2": "cat"}
    wine.with_columns(pl.col("grape").replace(names)).write_csv("wine.csv")
    text = fewlabel(*LABEL).stderr
    assert "\\x1b[2J[red]a" in text
    assert "Note        These labels differ only in case" in text


def test_class_shares():
    assert parse_shares("a, b=0.7, x=y=30%") == {"a, b": 0.7, "x=y": 0.3}
    with pytest.raises(InputError, match="twice"):
        parse_shares("a=0.5,a=0.5")


def imported_by(*arguments):
    return set(
        process(
            *arguments, before="import atexit, sys; atexit.register(lambda: print(*sys.modules))"
        ).stdout.split()
    )


def test_help_imports_nothing_heavy():
    imported = imported_by("label", "--help")
    assert "--target" in imported
    assert not imported & {"numpy", "polars", "sklearn", "numba", "rich"}


def test_label_loads_only_what_it_needs():
    assert not imported_by(*LABEL) & {"scipy.stats", "pandas", "dask", "openpyxl", "jinja2"}
    assert "wine.labelled.csv" in files()


def test_a_deferred_module_loads_when_it_is_used():
    script = """
import sys
from fewlabel.cli.startup import deferred
with deferred("colorsys"):
    import colorsys
    assert "rgb_to_hls" not in vars(colorsys)
    from colorsys import rgb_to_hls
assert sys.modules["colorsys"].rgb_to_hls is rgb_to_hls
"""
    assert process("--version", before=script).stdout.startswith("fewlabel 0")


def test_compilation_is_announced_once(tmp_path):
    """A kernel of the test's own stands for the real ones, which would take long to compile afresh."""
    Path("job.py").write_text("""
import fewlabel.workflow.demo as demo
from fewlabel.runtime.jit import kernel
from fewlabel.workflow.summary import Summary
@kernel
def half(x): return x / 2
demo.demo = lambda **options: ({"whole": half(1), "fraction": half(1.0)}, Summary("Done."))
""")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [process("demo", before="import job", env=environment) for _ in range(2)]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]


@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGHUP", 130), ("SIGKILL", -signal.SIGKILL)]
)
def test_a_signal_while_writing_leaves_the_earlier_output(name, status):
    fewlabel(*LABEL)
    before = files()
    interrupt = f"""
import os, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.fsync = lambda file: (os.kill(os.getpid(), signal.{name}), time.sleep(10))
"""
    result = process(*LABEL, "--seed", "1", before=interrupt)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)
    assert {key: content for key, content in files().items() if name != "SIGKILL" or key[0] != "."} == before


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_output(output):
    fewlabel(*LABEL, "-o", output)
    before = files()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    result = process(*LABEL, "-o", output, "--seed", "1", before=limit)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert files() == before


def test_a_local_cluster_from_the_command_line(wine):
    Path("parts").mkdir()
    for number, part in enumerate(wine.iter_slices(100)):
        part.write_parquet(f"parts/{number}.parquet")
    command = [
        sys.executable,
        "-m",
        "fewlabel",
        "label",
        "parts",
        "--target",
        "grape",
        "--scheduler",
        "local",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr.startswith("Labelled 155 rows")
    fewlabel(*LABEL)
    assert pl.read_parquet("parts.labelled")["fewlabel_label"].equals(
        pl.read_csv("wine.labelled.csv")["fewlabel_label"]
    )
