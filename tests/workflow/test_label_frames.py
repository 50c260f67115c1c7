"""The jobs on pandas and Polars frames."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fewlabel
from fewlabel.workflow.columns import ADDED


def test_pandas_gives_a_copy_with_its_index_and_the_same_labels(animals, expected):
    frame = animals.to_pandas().set_axis(np.arange(240)[::-1] // 2)
    before = frame.copy()
    result = fewlabel.label(frame, target="kind")
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(result.drop(columns=list(ADDED)), before)
    assert result["fewlabel_label"].tolist() == expected["fewlabel_label"].to_list()


def test_the_labels_are_the_estimator_s(animals, expected):
    model = fewlabel.FewLabelClassifier(random_state=0).fit(animals.drop("kind"), animals["kind"])
    assert model.transduction_.tolist() == expected["fewlabel_label"].to_list()


@pytest.mark.parametrize(
    ("names", "dtype"),
    [
        ([2, 10, 30], "Int64"),
        ([2, 10, 30], "float64"),
        ([0.5, 1.5, 2], "float64"),
        ([2, 10, 30], "category"),
        ([2, 10, 30], "object"),
        ([True, False, False], "boolean"),
        ([True, False, False], "object"),
        (["1", "2", "3"], "string"),
        (["a", "b", "c"], "category"),
    ],
)
def test_predictions_keep_the_classes_type(animals, names, dtype):
    frame = animals.to_pandas()
    spelled = dict(zip(["cat", "dog", "eel"], names, strict=True))
    frame["kind"] = pd.Series([spelled.get(name) for name in animals["kind"]], dtype=object).astype(dtype)
    labels = fewlabel.label(frame, "kind")["fewlabel_label"]
    assert labels.dtype == frame["kind"].dtype
    assert set(labels) == set(names)


@pytest.mark.parametrize("kind", [pl.Enum(["eel", "dog", "cat"]), pl.Categorical])
def test_polars_categories_keep_their_type(animals, kind):
    assert fewlabel.label(animals.cast({"kind": kind}).lazy(), "kind")["fewlabel_label"].dtype == kind


def test_minus_one_marks_blanks_in_a_frame_as_in_scikit_learn(animals):
    frame = animals.with_columns(pl.col("kind").rank("dense").cast(int).fill_null(-1)).to_pandas()
    frame.columns = range(frame.shape[1])
    result = fewlabel.label(frame, 6)
    assert set(result["fewlabel_label"]) == {1, 2, 3}
    assert result[6].equals(frame[6])


def test_suggestions_come_back_as_answers(animals, truth):
    frame = animals.to_pandas()
    asked = fewlabel.suggest(frame, "kind", n=10)
    rows = asked["fewlabel_row"].to_numpy() - 1
    asked["kind"] = truth.gather(rows).to_list()
    result = fewlabel.label(frame, "kind", labels=asked)
    assert result["kind"].iloc[rows].tolist() == asked["kind"].tolist()
    assert result["kind"].count() == frame["kind"].count() + 10
    assert set(result["fewlabel_picked"].iloc[rows]) == {"suggested"}


def test_compare_returns_the_user_s_kind_of_frame(animals):
    table, summary = fewlabel.compare(animals.to_pandas(), "kind", methods=["auto"], return_summary=True)
    assert isinstance(table, pd.DataFrame)
    assert set(table["method"]) == {"auto", "labels-only forest"}
    assert "24 given labels" in summary.headline


def test_an_array_is_refused():
    with pytest.raises(fewlabel.InputError, match="FewLabelClassifier"):
        fewlabel.label(np.zeros((3, 3)), "kind")
