"""Blocks, folders and Dask give the labels of a table in memory."""

import os
import signal
from itertools import pairwise
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, WorkerPlugin
from polars.testing import assert_frame_equal

import fewlabel
from fewlabel import InputError
from fewlabel.features.sampling import row_priority
from fewlabel.io import delimited, table
from fewlabel.io.files import parquet_files
from fewlabel.workflow import sample
from fewlabel.workflow.cluster import Workers, local_cluster
from fewlabel.workflow.columns import ADDED
from fewlabel.workflow.target import Target

CUTS = [0, 1, 1, 5, 9, 50, 51, 100, 130, 170, 200, 240]


@pytest.fixture
def folder(animals, tmp_path):
    """Files of all sizes. pandas gives the target no type in those without a label."""
    (tmp_path / "parts").mkdir()
    for number, (start, stop) in enumerate(pairwise(CUTS)):
        part = animals[start:stop]
        part = part if part["kind"].count() else part.with_columns(kind=None)
        part.write_parquet(tmp_path / "parts" / f"part-{number}.parquet")
    return tmp_path / "parts"


@pytest.fixture
def sampled(animals, monkeypatch):
    """The result in memory, with a sample smaller than the table."""
    monkeypatch.setattr("fewlabel.workflow.study.sample_size", lambda n_features: 60)
    return fewlabel.label(animals, "kind")


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def read(folder):
    return pl.concat([pl.read_parquet(file) for file in parquet_files(folder)], how="vertical_relaxed")


def test_the_sample_is_every_label_and_the_blanks_of_lowest_priority(animals, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_ROWS", 7)
    gatherer = sample.Gatherer("t", ["id"], Target("kind"), 20, 5, None)
    found = Workers().run(gatherer, [table.FramePart(animals[:100]), table.FramePart(animals[100:], 100)])
    blanks = animals["kind"].is_null().arg_true().to_numpy()
    lowest = blanks[np.argsort(row_priority(blanks, 5))[:20]]
    assert found.rows["id"].to_list() == sorted(np.r_[0:240:10, lowest] + 1)


def test_a_streamed_csv_file(file, sampled, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", 900)
    monkeypatch.setattr("fewlabel.io.margins._CONTEXT_ROWS", 10)
    assert_frame_equal(pl.read_csv(fewlabel.label(file, "kind"), try_parse_dates=True), sampled)


def test_a_folder_gives_a_folder_or_one_text_file(folder, sampled, tmp_path):
    output = fewlabel.label(folder, "kind", report=tmp_path / "page.html")
    assert [file.name for file in parquet_files(output)] == [file.name for file in parquet_files(folder)]
    assert_frame_equal(read(output), sampled)
    assert fewlabel.label(folder, "kind") == tmp_path / "parts.labelled"
    joined = fewlabel.label(folder, "kind", output=tmp_path / "all.csv")
    assert_frame_equal(pl.read_csv(joined, try_parse_dates=True), sampled)


def test_answers_reach_a_folder(folder, truth):
    asked = fewlabel.suggest(folder, "kind", 30)
    answers = pl.read_csv(asked)
    answers.with_columns(truth.gather(answers["fewlabel_row"] - 1)).write_csv(asked)
    result = read(fewlabel.label(folder, "kind", labels=asked))
    assert (result["kind"].count(), (result["kind"] == truth).all()) == (54, True)


def test_folder_names_are_columns(animals, tmp_path):
    animals.to_pandas().to_parquet(tmp_path / "hive", partition_cols=["place"])
    output, summary = fewlabel.label(tmp_path / "hive", "kind", return_summary=True)
    assert "place" in summary.model.encoder_.used
    assert pd.read_parquet(output).sort_values("id")["place"].tolist() == animals["place"].to_list()


def test_a_folder_with_other_things_in_it_is_never_replaced(folder, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").touch()
    for output, cause in [
        (tmp_path / "mine", "thesis.txt"),
        (tmp_path, "holds the input"),
        (folder / "out", "inside"),
    ]:
        with pytest.raises(InputError, match=cause):
            fewlabel.label(folder, "kind", output=output, overwrite=True)


def test_label_and_predict_on_a_cluster(folder, sampled, client, tmp_path):
    output = fewlabel.label(folder, "kind", scheduler=client.scheduler.address, save_model=tmp_path / "model")
    assert_frame_equal(read(output), sampled)
    predicted = read(fewlabel.predict(tmp_path / "model", folder, scheduler=client))
    assert_frame_equal(*(frame.filter(pl.col("kind").is_null()) for frame in (predicted, sampled)))


def test_a_dask_frame(animals, sampled, client):
    frame = dask.dataframe.from_pandas(animals.to_pandas(), npartitions=5)
    with client.as_current():
        lazy = fewlabel.label(frame, "kind")
        result = lazy.compute()
    assert lazy.npartitions == 5
    assert lazy.dtypes.equals(result.dtypes)
    assert_frame_equal(pl.from_pandas(result[list(ADDED)]), sampled[list(ADDED)])


def test_a_failed_run_leaves_no_output(animals, folder, client, tmp_path, monkeypatch):
    """The model cannot read a cell that was not in its sample, so one worker fails while others write."""
    monkeypatch.setattr("fewlabel.workflow.study.sample_size", lambda n_features: 1)
    for file in parquet_files(folder):
        part = pl.read_parquet(file)
        part.with_columns(
            size=pl.when(pl.col("id") == 235).then(pl.lit("7,5")).otherwise(pl.col("id").cast(str))
        ).write_parquet(file)
    with pytest.raises(InputError, match="Row 235"):
        fewlabel.label(folder, "kind", scheduler=client)
    assert [path.name for path in tmp_path.iterdir() if not path.name.startswith(".")] == ["parts"]


def test_a_killed_worker_loses_and_repeats_no_rows(folder, sampled, client, tmp_path):
    class DieWhileWriting(WorkerPlugin):
        """Kills the first worker that has written a file and is about to give it its name."""

        def setup(self, worker):
            replace = Path.replace

            def replace_or_die(path, target):
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return replace(path, target)
                return os.kill(os.getpid(), signal.SIGKILL)

            Path.replace = replace_or_die

    client.register_plugin(DieWhileWriting())
    output = fewlabel.label(folder, "kind", scheduler=client)
    assert (tmp_path / "died").exists()
    assert len(list(output.iterdir())) == len(CUTS) - 1
    assert_frame_equal(read(output), sampled)
