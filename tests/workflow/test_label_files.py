"""`label` on files: formats, labels as typed, options and refusals."""

import errno

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fewlabel
from fewlabel import InputError
from fewlabel.workflow.columns import ADDED


def read(path, **options):
    return pl.read_csv(path, infer_schema=False, **options)


def relabelled(animals, file, names, blank=None):
    animals.with_columns(
        pl.col("kind").replace(["cat", "dog", "eel"], names).fill_null(pl.lit(blank))
    ).write_csv(file)
    return file


def test_the_output_is_the_input_with_five_more_columns(file, truth):
    output = fewlabel.label(file, "kind")
    before, after = read(file), read(output)
    assert output.name == "animals.labelled.csv"
    assert after.columns == [*before.columns, *ADDED]
    assert_frame_equal(after[before.columns], before)
    given = before["kind"].is_not_null()
    assert (after["fewlabel_source"] == "given").equals(given, check_names=False)
    assert after["fewlabel_label"].filter(given).equals(before["kind"].drop_nulls(), check_names=False)
    assert (after["fewlabel_label"] == truth).mean() > 0.8
    assert (after["fewlabel_label"] != after["fewlabel_runner_up"]).all()
    assert after["fewlabel_confidence"].cast(float).is_between(0, 1).all()


@pytest.mark.parametrize("form", ["csv", "german", "american", "parquet", "xlsx"])
def test_every_format_and_spelling_gives_the_frame_s_result(animals, expected, tmp_path, form):
    path = tmp_path / f"t.{form if form in ('parquet', 'xlsx') else 'csv'}"
    if form == "german":
        text = animals.write_csv(
            separator=";", decimal_comma=True, date_format="%d.%m.%Y", line_terminator="\r\n"
        )
        path.write_bytes(f"Tiere\r\n\r\n{text}".encode("cp1252"))
    elif form == "american":
        weights = pl.Series("weight", [f"${weight:,.2f}" for weight in animals["weight"]])
        animals.with_columns(weights).write_csv(path, date_format="%m/%d/%Y")
    else:
        getattr(animals, f"write_{form.replace('xlsx', 'excel')}")(path)
    result = pl.read_parquet(fewlabel.label(path, "kind", output=tmp_path / "out.parquet"))
    assert_frame_equal(result[list(ADDED)], expected[list(ADDED)])


def test_decimal_commas_are_written_back_with_decimal_commas(animals, expected, file):
    animals.write_csv(file, separator=";", decimal_comma=True)
    result = pl.read_csv(fewlabel.label(file, "kind"), separator=";", decimal_comma=True)
    assert result["fewlabel_confidence"].equals(expected["fewlabel_confidence"])


@pytest.mark.parametrize(
    "names", [["NA", "None", "nan"], ["0", "01", "1"], ["-1", "+1", "1.50"], ["Cat", "=1+1", "猫"]]
)
def test_classes_are_kept_as_typed(animals, file, names):
    assert set(read(fewlabel.label(relabelled(animals, file, names), "kind"))["fewlabel_label"]) == set(names)


def test_outer_spaces_do_not_count_and_case_variants_are_named(animals, file):
    assert set(
        read(fewlabel.label(relabelled(animals, file, ["cat", "cat ", "eel"]), "kind"))["fewlabel_label"]
    ) == {"cat", "eel"}
    with pytest.warns(fewlabel.FewLabelWarning, match="'Cat' and 'cat'"):
        fewlabel.label(relabelled(animals, file, ["cat", "Cat", "eel"]), "kind", overwrite=True)


@pytest.mark.parametrize("other", ["cat.", "ｃａｔ"])
def test_classes_that_look_like_one_are_named(animals, file, other):
    _, summary = fewlabel.label(relabelled(animals, file, ["cat", other, "eel"]), "kind", return_summary=True)
    assert f"kept apart, as typed: 'cat', {other!r}" in str(summary)


@pytest.mark.parametrize("marker", ["?", "unknown", "NA", "-1"])
def test_a_look_alike_marker_is_refused_until_it_is_named(animals, expected, file, marker):
    relabelled(animals, file, ["cat", "dog", "eel"], marker)
    with pytest.raises(InputError) as error:
        fewlabel.label(file, "kind")
    assert f"--unlabeled '{marker}'" in str(error.value)
    result = read(fewlabel.label(file, "kind", unlabeled=marker))
    assert result["fewlabel_label"].equals(expected["fewlabel_label"])
    assert result["kind"][1] == marker
    kept = read(fewlabel.label(file, "kind", unlabeled="", overwrite=True))
    assert set(kept["fewlabel_source"]) == {"given"}


def test_a_question_mark_is_refused_even_in_a_minority(animals, truth, file):
    animals.with_columns(truth.clone().scatter(range(60), "?")).write_csv(file)
    with pytest.raises(InputError, match="--unlabeled"):
        fewlabel.label(file, "kind")


def test_a_wrong_label_is_flagged_and_never_changed(animals, truth, file):
    row = animals["weight"].arg_min()
    animals.with_columns(truth.clone().scatter(row, "eel")).write_csv(file)
    result = read(fewlabel.label(file, "kind")).row(row, named=True)
    assert (result["fewlabel_label"], result["fewlabel_flag"], result["fewlabel_runner_up"]) == (
        "eel",
        "suspect_label",
        "cat",
    )


def test_a_class_with_one_label_has_a_confidence(animals, file):
    animals.with_columns(animals["kind"].clone().scatter(1, "fox")).write_csv(file)
    assert 0 <= float(read(fewlabel.label(file, "kind"))["fewlabel_confidence"][1]) <= 1


def test_min_confidence_blanks_only_unsure_predictions(file, expected):
    cut = expected["fewlabel_confidence"].median()
    path, summary = fewlabel.label(file, "kind", min_confidence=cut, return_summary=True)
    unsure = (expected["fewlabel_confidence"] < cut) & (expected["fewlabel_source"] == "predicted")
    assert read(path)["fewlabel_label"].is_null().equals(unsure, check_names=False)
    assert read(path)["fewlabel_flag"].filter(unsure).str.contains("low_confidence").all()
    assert sum(summary.label_counts.values()) == (~unsure).sum()


def test_the_summary_says_how_each_column_was_read(animals, file):
    animals.with_columns(animals["length"].cast(str).scatter(5, "n/a")).write_csv(file)
    _, summary = fewlabel.label(file, "KIND", ignore="tame", return_summary=True)
    kinds = {column.name: column.kind for column in summary.columns}
    assert kinds == {
        "id": "left out",
        "weight": "number",
        "length": "number",
        "seen": "date",
        "place": "category",
        "tame": "left out",
    }
    assert summary.given_counts == dict(animals["kind"].drop_nulls().value_counts().iter_rows())
    assert "'n/a' in row 6" in str(summary)


def test_stray_cells_in_many_columns_make_few_notes_and_hide_none(animals, file):
    gappy = animals["length"].cast(str).scatter(5, "n/a")
    animals.with_columns(gappy.alias(f"length {number}") for number in range(15)).write_csv(file)
    _, summary = fewlabel.label(file, "kind", save_model=file.with_name("model"), return_summary=True)
    assert str(summary).count("counted as empty") == 6
    assert "'length 14'." in str(summary)
    assert "encoded rows" in str(summary)


def test_a_table_of_nothing_but_text(tmp_path):
    rng = np.random.default_rng(0)
    topics = {
        "bill": ["invoice", "refund", "charge", "payment"],
        "post": ["parcel", "courier", "late", "delivery"],
    }
    truth = rng.choice(list(topics), 200)
    texts = [
        " ".join([*rng.choice(topics[topic], 3), *rng.choice(["my", "the", "please", "help"], 3)])
        for topic in truth
    ]
    pl.DataFrame({"text": texts, "topic": [*truth[:16], *[None] * 184]}).write_csv(tmp_path / "t.csv")
    assert (
        read(fewlabel.label(tmp_path / "t.csv", "topic"))["fewlabel_label"] == pl.Series(truth)
    ).mean() > 0.9


def test_a_workbook_s_whole_number_labels_stay_numbers(animals, tmp_path):
    animals.with_columns(pl.col("kind").rank("dense")).write_excel(tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(fewlabel.label(tmp_path / "t.xlsx", "kind")).active
    assert {cell.value for cell in sheet["H"]} == {"fewlabel_label", 1, 2, 3}


def test_parquet_keeps_its_types_and_the_pandas_index_is_no_feature(animals, tmp_path):
    import pandas as pd

    frame = (
        animals.to_pandas()
        .astype({"kind": "category", "id": "int16"})
        .iloc[np.random.default_rng(0).permutation(240)]
    )
    frame.to_parquet(tmp_path / "t.parquet")
    path, summary = fewlabel.label(tmp_path / "t.parquet", "kind", return_summary=True)
    pd.testing.assert_frame_equal(pd.read_parquet(path)[frame.columns], frame, check_categorical=False)
    assert {column.name for column in summary.columns} == set(frame) - {"kind"}


def test_class_shares_reach_the_model(file):
    shares = {"cat": 0.8, "dog": 0.1, "eel": 0.1}
    assert (
        fewlabel.label(file, "kind", class_shares=shares, return_summary=True)[1].model.class_shares == shares
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "kinds"}, "Did you mean 'kind'"),
        ({"target": "weight"}, "nearly all distinct"),
        ({"target": "id"}, "nearly all distinct"),
        ({"unlabeled": ["cat", "dog", "eel"]}, "has no labels"),
        ({"unlabeled": ["cat", "dog"]}, "only one class, 'eel'"),
        ({"ignore": "colour"}, "no column 'colour'"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"class_shares": {"fox": 1}}, "'fox'"),
        ({"class_shares": {"cat": 1}, "method": "dsm"}, "only with the default"),
        ({"output": "nowhere/out.csv"}, "no folder"),
        ({"output": "out.doc"}, "must end in"),
        ({"report": "nowhere/page.html"}, "no folder"),
        ({"report": "same", "save_model": "same"}, "place of its own"),
        ({"scheduler": "local"}, "folder of Parquet files"),
        ({"random_state": -1}, "seed"),
        ({"n_jobs": 0}, "cannot be 0"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(file, monkeypatch, options, cause):
    monkeypatch.chdir(file.parent)
    with pytest.raises(InputError, match=cause):
        fewlabel.label(file, **{"target": "kind"} | options)
    assert list(file.parent.iterdir()) == [file]


def test_if_the_table_cannot_be_written_the_report_and_model_stay_too(file, monkeypatch):
    outputs = {"output": "t.xlsx", "report": "page.html", "save_model": "model"}
    outputs = {option: file.with_name(name) for option, name in outputs.items()}
    fewlabel.label(file, "kind", **outputs)
    before = {path: path.read_bytes() for path in file.parent.iterdir()}

    def full_disk(book):
        book.fileclosed = True
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("xlsxwriter.Workbook.close", full_disk)
    with pytest.raises(InputError, match=r"t\.xlsx: No space"):
        fewlabel.label(file, "kind", random_state=1, **outputs)
    assert {path: path.read_bytes() for path in file.parent.iterdir()} == before


def test_times_of_day_are_numbers_whether_typed_or_text(animals, tmp_path):
    times = pl.Series("at", np.random.default_rng(0).integers(1440, size=240) * 60 * 10**9).cast(pl.Time)
    expected = fewlabel.label(animals.with_columns(times), "kind")["fewlabel_confidence"]
    for form in ("%H:%M", "%I:%M:%S %p"):
        animals.with_columns(times).write_csv(tmp_path / "t.csv", time_format=form)
        assert pl.read_csv(fewlabel.label(tmp_path / "t.csv", "kind"))["fewlabel_confidence"].equals(expected)


def test_a_sparsely_filled_measurement_is_no_target(animals, file):
    animals.with_columns(pl.when(pl.col("kind").is_not_null()).then("length").alias("kind")).write_csv(file)
    with pytest.raises(InputError, match="measurement"):
        fewlabel.label(file, "kind")


def test_too_many_classes_are_refused(tmp_path):
    pl.DataFrame({"x": range(3_000), "y": [f"c{row % 600}" for row in range(3_000)]}).write_csv(
        tmp_path / "t.csv"
    )
    with pytest.raises(InputError, match="limit is 500"):
        fewlabel.label(tmp_path / "t.csv", "y")
