"""Suggest, answer, run again: nothing that was typed is ever lost."""

import openpyxl
import polars as pl
import pytest

import fewlabel
from fewlabel import InputError
from fewlabel.workflow.answers import same_cells


def read(path):
    return pl.read_csv(path, infer_schema=False)


def answer(path, truth):
    asked = read(path)
    asked.with_columns(truth.gather(asked["fewlabel_row"].cast(int) - 1)).write_csv(path)
    return path


def type_into(path, column, row, text):
    table = read(path)
    table.with_columns(table[column].scatter(row, text)).write_csv(path)


def test_a_run_on_the_output_gives_the_same_bytes(file):
    first = fewlabel.label(file, "kind")
    assert fewlabel.label(first, "kind").read_bytes() == first.read_bytes()
    assert fewlabel.label(file, "kind") == first


def test_a_guess_never_becomes_a_given_label(file):
    with pytest.raises(InputError, match="own columns"):
        fewlabel.label(fewlabel.label(file, "kind"), "fewlabel_label")


def test_the_loop_from_no_labels(animals, truth, file):
    animals.with_columns(kind=None).write_csv(file)
    first = answer(fewlabel.suggest(file, "kind", 15), truth)
    second = answer(fewlabel.suggest(file, "kind", 15, labels=first), truth)
    audit = answer(fewlabel.suggest(file, "kind", 30, audit=True, labels=[first, second]), truth)
    assert [path.name for path in (first, second, audit)] == [
        "animals.suggested.csv",
        "animals.suggested-2.csv",
        "animals.audit.csv",
    ]
    assert read(first)["fewlabel_reason"].str.len_chars().min() > 5
    output = fewlabel.label(file, "kind", labels=[first, second, audit])
    result = read(output)
    assert dict(result["fewlabel_picked"].value_counts().iter_rows()) == {
        "suggested": 30,
        "audit": 30,
        None: 180,
    }
    assert result["kind"].count() == 60
    assert (result["kind"] == truth).all()
    assert (result["fewlabel_label"] == truth).mean() > 0.85
    assert fewlabel.label(output, "kind").read_bytes() == output.read_bytes()


def test_answers_survive_a_spreadsheet_s_sorting_and_respelling(file, truth):
    asked = answer(fewlabel.suggest(file, "kind", 8), truth)
    resaved = (
        pl.read_csv(asked, try_parse_dates=True)
        .reverse()
        .with_columns(pl.col("tame").cast(str).str.to_uppercase())
    )
    resaved.write_csv(asked, separator=";", decimal_comma=True, date_format="%d/%m/%y")
    assert read(fewlabel.label(file, "kind", labels=asked))["kind"].count() == 32


@pytest.mark.parametrize(
    ("theirs", "ours", "same"),
    [
        ("7", "007", True),
        ("1.23457E+17", "123456789012345678", True),
        ("0.333333333", "0.3333333333333333", True),
        ("1/31/2024 9:05", "2024-01-31 09:05:59", True),
        ("2", "=1+1", True),
        (None, "NA", True),
        ("1000001", "1000002", False),
        ("1.5", "1.6", False),
        ("north", "south", False),
        (None, "3", False),
    ],
)
def test_which_cells_count_as_the_same(theirs, ours, same):
    assert same_cells(pl.Series([theirs], dtype=pl.String), pl.Series([ours]))[0] is same


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8-sig"])
def test_a_few_answers_are_read_in_the_table_s_code_page_or_in_unicode(animals, tmp_path, saved_as):
    table = animals.drop("place").with_columns(pl.col("kind").replace("cat", "Müller, 20°C"))
    (file := tmp_path / "t.csv").write_bytes(table.write_csv().encode("cp1252"))
    (asked := tmp_path / "a.csv").write_bytes("fewlabel_row,kind\n2,Käse\n3,Öl\n".encode(saved_as))
    assert {"Käse", "Öl"} < set(
        fewlabel.label(file, "kind", labels=asked, return_summary=True)[1].given_counts
    )


def test_answers_for_rows_that_moved_are_refused(animals, file, truth):
    asked = answer(fewlabel.suggest(file, "kind", 8), truth)
    animals.reverse().write_csv(file)
    with pytest.raises(InputError, match="does not match"):
        fewlabel.label(file, "kind", labels=asked)
    animals.head(20).write_csv(file)
    with pytest.raises(InputError, match="has 20 rows"):
        fewlabel.label(file, "kind", labels=asked)


def test_an_answer_that_contradicts_the_table_is_refused(file, truth):
    asked = answer(fewlabel.suggest(file, "kind", 3), truth)
    type_into(file, "kind", int(read(asked)["fewlabel_row"][0]) - 1, "fox")
    with pytest.raises(InputError, match="different labels: 'fox'"):
        fewlabel.label(file, "kind", labels=asked)


def test_the_loop_in_a_workbook_with_a_new_kind_of_class(animals, tmp_path):
    animals.with_columns(pl.col("kind").rank("dense")).write_excel(tmp_path / "t.xlsx")
    asked = fewlabel.suggest(tmp_path / "t.xlsx", "kind", 3)
    book = openpyxl.load_workbook(asked)
    book.active["B2"], book.active["B3"] = "other", 2
    book.save(asked)
    sheet = openpyxl.load_workbook(fewlabel.label(tmp_path / "t.xlsx", "kind", labels=asked)).active
    assert [str(sheet.cell(book.active[f"A{row}"].value + 1, 7).value) for row in (2, 3)] == ["other", "2"]
    assert isinstance(sheet["G2"].value, int)


@pytest.mark.parametrize(
    "rerun",
    [
        lambda file, out: fewlabel.label(file, "kind"),
        lambda file, out: fewlabel.label(file, "place"),
        lambda file, out: fewlabel.label(out, "kind", output=out),
        lambda file, out: fewlabel.label(file, "kind", output=file.with_name("o.csv"), report=out),
        lambda file, out: fewlabel.label(file, "kind", output=file.with_name("o.csv"), save_model=out),
        lambda file, out: fewlabel.suggest(file, "kind", output=out),
        lambda file, out: fewlabel.predict(file.with_name("model"), file, output=out),
    ],
)
def test_no_rerun_erases_a_label_typed_into_the_output(file, rerun):
    output = fewlabel.label(file, "kind", save_model=file.with_name("model"))
    type_into(output, "kind", 1, "cat")
    typed = output.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        rerun(file, output)
    assert output.read_bytes() == typed


def test_overwrite_allows_a_run_in_place(file):
    output = fewlabel.label(file, "kind")
    type_into(output, "kind", 1, "cat")
    result = read(fewlabel.label(output, "kind", output=output, overwrite=True))
    assert result.row(1)[6:9] == ("cat", "cat", "given")


@pytest.mark.parametrize("target", ["kind", "place"])
def test_no_rerun_erases_answers(animals, file, truth, target):
    animals.with_columns(pl.when(pl.col("kind").is_not_null()).then("place")).write_csv(file)
    asked = fewlabel.suggest(file, "kind", 5)
    assert fewlabel.suggest(file, "kind", 6) == asked
    answer(asked, truth)
    with pytest.raises(InputError, match="--labels"):
        fewlabel.suggest(file, target)


def test_a_run_without_the_answers_does_not_replace_one_with_them(file, truth):
    fewlabel.label(file, "kind", labels=answer(fewlabel.suggest(file, "kind", 5), truth))
    with pytest.raises(InputError, match="would lack"):
        fewlabel.label(file, "kind")


def test_a_correction_typed_over_a_guess_is_protected_and_named(file):
    output = fewlabel.label(file, "kind")
    type_into(output, "fewlabel_label", 1, read(output)["fewlabel_runner_up"][1])
    with pytest.raises(InputError, match="would lack"):
        fewlabel.label(file, "kind")
    assert "Row 2 has" in str(fewlabel.label(output, "kind", return_summary=True)[1])


@pytest.mark.parametrize("job", ["label", "predict", "suggest"])
def test_an_output_that_was_edited_anywhere_is_kept(file, job):
    model = file.with_name("model")
    fewlabel.label(file, "kind", save_model=model)
    arguments = (model, file) if job == "predict" else (file, "kind")
    output = getattr(fewlabel, job)(*arguments)
    getattr(fewlabel, job)(*arguments)
    assert not list(file.parent.glob("*edited*"))
    for copy in ("edited", "edited-2"):
        read(output).with_columns(mine=pl.lit(f"a label for {copy}")).write_csv(output)
        typed = output.read_bytes()
        _, summary = getattr(fewlabel, job)(*arguments, return_summary=True)
        assert output.with_suffix(f".{copy}.csv").read_bytes() == typed
        assert f"{copy}.csv" in str(summary)


def test_a_third_choice_typed_over_a_guess_is_kept(file):
    output = fewlabel.label(file, "kind")
    (third,) = {"cat", "dog", "eel"} - set(read(output)["fewlabel_label", "fewlabel_runner_up"].row(1))
    type_into(output, "fewlabel_label", 1, third)
    fewlabel.label(file, "kind")
    assert read(output.with_suffix(".edited.csv"))["fewlabel_label"][1] == third


@pytest.mark.parametrize(
    ("saved", "typed"),
    [(["1.0", "2.0", "3.0"], ["1", "2", "3"]), (["True", "False", "x"], ["TRUE", "FALSE", "x"])],
)
def test_answers_join_the_classes_that_pandas_spelled_otherwise(animals, truth, file, saved, typed):
    names = ["cat", "dog", "eel"]
    animals.with_columns(pl.col("kind").replace(names, saved)).write_csv(file)
    asked = answer(fewlabel.suggest(file, "kind", 9), truth.replace(names, typed))
    for _ in range(2):
        assert set(read(fewlabel.label(file, "kind", labels=asked))["fewlabel_label"]) == set(saved)


def test_the_input_is_protected_under_another_name(file):
    file.with_name("link.csv").symlink_to(file)
    with pytest.raises(InputError, match="is an input"):
        fewlabel.label(file, "kind", output=file.with_name("link.csv"))


def test_other_sheets_are_never_lost(animals, tmp_path):
    animals.write_excel(path := tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(path)
    book.create_sheet("Notes")
    book.save(path)
    with pytest.raises(InputError, match="2 sheets"):
        fewlabel.label(path, "kind", output=path, overwrite=True)
