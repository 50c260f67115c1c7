from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabel import FewLabelWarning, InputError
from fewlabel.features.labels import MAX_CLASSES, encode_labels, read_labels

CODES = [1, -1, 0, 1, -1]
DAYS = [date(2020, 1, 1), date(2021, 1, 1)]


def column(classes, blank=None):
    return [blank if code < 0 else classes[code] for code in CODES]


@pytest.mark.parametrize("classes", [["a", "b"], [3, 2**60 + 1], [False, True], [-1, 1], DAYS], ids=str)
@pytest.mark.parametrize(
    "hold",
    [
        column,
        lambda classes: column(classes, float("nan")),
        lambda classes: column(classes, np.float32("nan")),
        lambda classes: column(classes, pd.NA),
        lambda classes: column(classes, pd.NaT),
        lambda classes: tuple(column(classes, "")),
        lambda classes: np.array(column(classes, "  "), object),
        lambda classes: np.ma.array(column(classes, classes[0]), mask=np.array(CODES) < 0),
        lambda classes: pd.Series(column(classes), dtype=object, index=[9, 9, 4, 0, 1]),
        lambda classes: pd.Series(pd.array(column(classes))),
        lambda classes: pd.Series(pd.Categorical.from_codes(CODES, classes)),
        lambda classes: pd.Categorical.from_codes(CODES, classes),
        lambda classes: pd.array(column(classes)),
        lambda classes: pl.Series(column(classes)),
    ],
)
def test_blanks_are_unlabelled_and_classes_keep_their_type(hold, classes):
    labels = encode_labels(hold(classes))
    assert labels.codes.tolist() == CODES and labels.marker is None
    assert labels.classes.tolist() == classes
    assert type(labels.classes.tolist()[0]) is type(classes[0])


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["z", "b", "a"])])
def test_polars_text_with_and_without_nulls(kind):
    assert encode_labels(pl.Series(column("ab"), dtype=kind)).codes.tolist() == CODES
    assert encode_labels(pl.Series(["b", "a", "b"], dtype=kind)).codes.tolist() == [1, 0, 1]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_one_column(frame):
    with pytest.warns(UserWarning, match="column-vector"):
        assert encode_labels(frame({"y": column("ab")})).codes.tolist() == CODES


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([0, 1, -1, -1, -1], [0, 1]),
        ([0, 1, 2, -1], [0, 1, 2]),
        ([0.0, 1.0, 2.0, -1.0], [0, 1, 2]),
        (["a", "b", -1], ["a", "b"]),
        ([-1, -1, -1, 1], [-1, 1]),
        ([-2, -1, 0, 1], [-2, -1, 0, 1]),
        ([-1, 0, 1, None], [-1, 0, 1]),
    ],
)
def test_minus_one_is_a_marker_or_a_class(y, classes):
    assert encode_labels(y).classes.tolist() == classes


def test_minus_one_zero_and_one_must_be_settled():
    y = [-1, -1, 0, 1]
    with pytest.raises(InputError, match=r"unlabeled=-1.*unlabeled=None"):
        encode_labels(y)
    assert encode_labels(y, -1).codes.tolist() == [-1, -1, 0, 1]
    assert encode_labels(y, None).codes.tolist() == [0, 0, 1, 2]


def test_classes_that_look_like_blanks_or_numbers_are_kept():
    y = ["NA", "None", "nan", "0", "01", None]
    assert encode_labels(y).classes.tolist() == sorted(y[:-1])


@pytest.mark.parametrize("marker", ["?", "Unknown", "nan", "-1"])
def test_a_look_alike_marker_is_refused_until_it_is_named(marker):
    y = np.array(["a", "b", marker, marker, marker])
    with pytest.raises(InputError, match=r"Most of the labels.*unlabeled="):
        encode_labels(y)
    assert (read_labels(y, marker).codes < 0).tolist() == [False, False, True, True, True]
    assert len(encode_labels(y, None).classes) == 3


def test_a_marker_matches_as_text_and_blanks_stay_blank():
    assert read_labels(np.array(["a", -1, "b"]), -1).codes.tolist() == [0, -1, 1]
    assert read_labels([0, 9, None], "9").codes.tolist() == [0, -1, -1]
    assert encode_labels(["-1", "-1", "-1", "+1"]).classes.tolist() == ["+1", "-1"]
    assert encode_labels(["-", "-", "-", "+"]).classes.tolist() == ["+", "-"]


def test_outer_spaces_do_not_count_and_case_variants_are_named():
    with pytest.warns(FewLabelWarning, match="'Cat' and 'cat'"):
        labels = encode_labels(["Cat", "cat", "cat ", "\u00a0dog"])
    assert labels.classes.tolist() == ["Cat", "cat", "dog"] and labels.codes.tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([None, ""], "No row has a label"),
        ([-1, -1], "No row has a label"),
        (pl.Series([None, None]), "No row has a label"),
        (["a", "a", None], "only one class, 'a'"),
        ([0.5, 1.25, None], "continuous"),
        ([1, np.inf], "continuous"),
        ([f"id{row}" for row in range(50)], "nearly all distinct"),
        ([*range(100_000, 400_000, 10_000), *[None] * 500], "nearly all distinct"),
        ([f"{row}.25" for row in range(15)] + [None] * 500, "nearly all distinct"),
        (np.arange(2 * MAX_CLASSES + 2) // 2, f"limit is {MAX_CLASSES}"),
        ([["a"], ["a", "b"]], "each row needs one class"),
        (np.eye(3), "one label per row"),
        (None, "y is None"),
    ],
)
def test_unusable_targets_say_what_is_needed(y, cause):
    with pytest.raises(InputError, match=cause):
        encode_labels(y)


@pytest.mark.parametrize("spell", [int, "class {}".format])
def test_one_label_in_each_of_a_hundred_classes(spell):
    assert len(encode_labels([*map(spell, range(100)), *[None] * 900]).classes) == 100


def test_reading_accepts_no_labels_and_leaves_y_alone():
    assert read_labels([None, None]).codes.tolist() == [-1, -1]
    y = np.array([0, 1, 2, -1])
    encode_labels(y).codes[:] = 7
    assert y.tolist() == [0, 1, 2, -1]
