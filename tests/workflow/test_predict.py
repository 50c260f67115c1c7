"""A saved model labels new rows as `label` would have."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fewlabel
from fewlabel import InputError
from fewlabel.workflow.columns import ADDED


@pytest.fixture
def model(file):
    fewlabel.label(file, "kind", save_model=file.with_name("model"))
    return file.with_name("model")


@pytest.mark.parametrize("form", ["polars", "pandas", "csv"])
def test_new_rows_get_what_label_gave_them(model, expected, tmp_path, form):
    blanks = expected.filter(pl.col("kind").is_null())
    new = blanks.select("tame", "place", "seen", "length", "weight", extra=1)
    if form == "csv":
        new.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True, date_format="%d %b %Y")
        result = pl.read_csv(fewlabel.predict(model, tmp_path / "new.csv"), separator=";", decimal_comma=True)
    else:
        result = pl.DataFrame(fewlabel.predict(model, new if form == "polars" else new.to_pandas()))
    assert_frame_equal(result[list(ADDED)], blanks[list(ADDED)])


def test_the_model_remembers_a_spelling_that_one_row_leaves_open(animals, expected, file, tmp_path):
    animals.write_csv(file, date_format="%d/%m/%Y")
    fewlabel.label(file, "kind", save_model=tmp_path / "model")
    row = expected.filter(
        pl.col("seen").dt.day() < 13,
        pl.col("seen").dt.day() != pl.col("seen").dt.month(),
        pl.col("kind").is_null(),
    )[0]
    row.drop(ADDED).write_csv(file, date_format="%d/%m/%Y")
    assert (
        pl.read_csv(fewlabel.predict(tmp_path / "model", file))["fewlabel_confidence"][0]
        == row["fewlabel_confidence"][0]
    )


def test_a_missing_column_is_named(model, animals):
    with pytest.raises(InputError, match="'length'"):
        fewlabel.predict(model, animals.drop("length"))


def test_a_rerun_may_replace_its_own_output_but_not_the_model(model, file):
    assert (
        fewlabel.predict(model, file)
        == fewlabel.predict(model, file)
        == file.with_name("animals.predicted.csv")
    )
    with pytest.raises(InputError, match="is an input"):
        fewlabel.predict(model.rename(file.with_name("m.csv")), file, output=file.with_name("m.csv"))


def test_an_estimator_fitted_on_an_array_without_assessment(animals):
    X = animals.select("weight", "length")
    model = fewlabel.CoForestClassifier(random_state=0).fit(X.to_numpy(), animals["kind"])
    result, summary = fewlabel.predict(model, X, return_summary=True)
    assert result["fewlabel_label"].to_list() == model.predict(X.to_numpy()).tolist()
    assert "not calibrated" in str(summary)
