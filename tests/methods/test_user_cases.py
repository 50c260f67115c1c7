"""What every method must do with the labels and columns that people really have."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fewlabel import FewLabelWarning, InputError
from fewlabel.methods.registry import METHODS, estimator_class

N = 120
RNG = np.random.default_rng(0)
TRUTH = np.arange(N) % 3
GIVEN = np.arange(N) < 18
X = 6 * np.eye(3)[TRUTH] + RNG.normal(size=(N, 3))
Y = np.where(GIVEN, TRUTH, -1)
NAMES = np.array(["cat", "dog", "猫"], object)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(coat=NAMES[TRUTH])


@pytest.fixture(params=METHODS)
def make(request):
    return lambda **options: estimator_class(request.param)(random_state=0, n_jobs=1, **options)


def accuracy(model, truth=TRUTH):
    return np.mean(model.transduction_[~GIVEN] == truth[~GIVEN])


def test_every_kind_of_label_gives_the_same_model_and_keeps_its_type(make):
    codes = make().fit(X, Y).transduction_
    assert np.mean(codes == TRUTH) > 0.9
    blanks = np.resize(np.array([None, np.nan, pd.NA, ""], object), N)
    for y, classes in [
        (np.where(GIVEN, NAMES[TRUTH], blanks), NAMES),
        (pd.Series(NAMES[TRUTH], dtype="category").where(GIVEN).set_axis(range(N, 0, -1)), NAMES),
        (pd.Series(10 * TRUTH, dtype="Int64").where(GIVEN), np.array([0, 10, 20])),
        (pl.Series(np.where(GIVEN, TRUTH, None).tolist()), np.arange(3)),
    ]:
        model = make().fit(X, y)
        np.testing.assert_array_equal(model.transduction_, classes[codes], strict=True)
        np.testing.assert_array_equal(model.predict(X)[~GIVEN], classes[codes][~GIVEN], strict=True)


@pytest.mark.parametrize("classes", [[False, True], [-1, 1]], ids=str)
def test_two_classes_with_blanks(make, classes):
    truth = np.array(classes)[np.minimum(TRUTH, 1)]
    model = make().fit(X, np.where(GIVEN, truth, None))
    np.testing.assert_array_equal(model.classes_, np.array(classes), strict=True)
    assert accuracy(model, truth) > 0.9 and model.score(X, truth) > 0.9


def test_a_named_marker_and_classes_that_look_like_blanks(make):
    truth = np.array(["NA", "None", "01"])[TRUTH]
    y = np.where(GIVEN, truth, "?")
    with pytest.raises(InputError, match=r"unlabeled='\?'"):
        make().fit(X, y)
    assert accuracy(make(unlabeled="?").fit(X, y), truth) > 0.9


def test_outer_spaces_do_not_count_and_case_variants_are_named(make):
    y = np.where(GIVEN, np.array(["Cat", "cat", "dog"], object)[TRUTH], None)
    y[1] = "cat "
    with pytest.warns(FewLabelWarning, match="'Cat' and 'cat'"):
        assert make().fit(X, y).classes_.tolist() == ["Cat", "cat", "dog"]


def test_a_class_with_one_label_is_predicted_and_its_accuracy_unknown(make):
    model = make().fit_assessed(X, np.where((TRUTH == 2) & (np.arange(N) > 2), -1, Y))
    assert model.label_counts_.tolist() == [6, 6, 1]
    assert np.mean(model.transduction_[TRUTH == 2] == 2) > 0.5
    assert np.isnan(model.assessment_.class_accuracy).tolist() == [False, False, True]


@pytest.mark.parametrize("fit", ["fit", "fit_assessed"])
def test_one_label_in_every_class(make, fit):
    model = getattr(make(), fit)(X, np.where(np.arange(N) < 3, NAMES[TRUTH], None))
    assert accuracy(model, NAMES[TRUTH]) > 0.7
    anywhere = np.vstack([X, np.random.default_rng(0).normal(2, 6, (200, 3))])
    np.testing.assert_array_equal(
        model.predict(anywhere), NAMES[model.predict_proba(anywhere).argmax(axis=1)]
    )


def test_unusable_targets_say_what_is_needed(make):
    for y, cause in [
        (np.where(GIVEN, "cat", None), "only one class.*another class"),
        ([None] * N, "No row has a label"),
        (np.where(GIVEN, X[:, 0], np.nan), "continuous"),
        (Y[:-1], "inconsistent numbers"),
    ]:
        with pytest.raises(InputError, match=cause):
            make().fit(X, y)


def test_no_unlabelled_rows_is_an_ordinary_fit(make):
    model = make().fit(X[:45], TRUTH[:45])
    assert model.transduction_.tolist() == TRUTH[:45].tolist() and not any(model.n_adopted_)
    assert model.score(X[45:], TRUTH[45:]) > 0.9


def test_a_wrong_label_is_kept_and_flagged(make):
    y = np.where(np.arange(N) < 45, TRUTH, -1)
    y[7] = 2
    model = make().fit_assessed(X, y)
    np.testing.assert_array_equal(model.transduction_[:45], y[:45])
    assert model.assessment_.suspect[7] and model.assessment_.suspect.sum() <= 3


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_messy_columns_need_no_preparation(make, frame):
    rng = np.random.default_rng(0)
    columns = {
        "small": X[:, 0] / 1e3,
        "large": np.where(rng.random(N) < 0.1, np.nan, X[:, 1] * 1e6),
        "heavy": rng.standard_cauchy(N),
        "stray": ["n/a", *map(str, X[1:, 2])],
        "constant": [1] * N,
        "coat": np.where(rng.random(N) < 0.3, None, NAMES[TRUTH]).tolist(),
        "born": np.datetime64("2020-01-01") + 100 * TRUTH + rng.integers(120, size=N),
    }
    model = make().fit(frame(columns), Y)
    assert [column.kind for column in model.columns_] == [*["number"] * 4, "left out", "category", "date"]
    assert accuracy(model) > 0.85


def test_an_id_in_a_file_sorted_by_class_is_left_out(make):
    order = np.argsort(TRUTH, kind="stable")
    plain = pd.DataFrame({"sorted": np.sort(X[:, 0]), "whole": (X[order, 1] * 20).round().astype(int)})
    model = make().fit(plain.assign(n=np.arange(N), code=[f"A{row}" for row in range(N)]), Y[order])
    assert [column.name for column in model.columns_ if column.kind == "left out"] == ["n", "code"]
    np.testing.assert_array_equal(
        model.predict_proba(plain), make().fit(plain, Y[order]).predict_proba(plain)
    )


def test_a_table_of_only_text(make):
    topics = [
        ["parcel", "late", "courier", "track"],
        ["refund", "invoice", "charge", "card"],
        list("坏破裂碎"),
    ]
    rng = np.random.default_rng(0)
    notes = [" ".join([*rng.choice(topics[topic], 4), rng.choice(["please", "help"])]) for topic in TRUTH]
    assert accuracy(make().fit(pl.DataFrame({"note": notes}), Y)) > 0.85


def test_a_sparse_matrix(make):
    dense = np.where(X > 0, X, 0)
    model = make().fit(sparse.csr_matrix(dense), Y)
    np.testing.assert_array_equal(model.transduction_, make().fit(dense, Y).transduction_)


def test_new_categories_and_moved_extra_or_missing_columns(make):
    model = make().fit(FRAME, Y)
    moved = FRAME.iloc[:, ::-1].assign(extra=1)
    np.testing.assert_array_equal(model.predict_proba(moved), model.predict_proba(FRAME))
    assert model.score(FRAME.assign(coat="new"), TRUTH) > 0.8
    with pytest.raises(InputError, match=r"lacks.*'b'"):
        model.predict(FRAME.drop(columns="b"))


def test_a_far_row_is_flagged_and_harms_no_other(make):
    wild = X.copy()
    wild[-1] = 50 * np.abs(X).max()
    model = make().fit_assessed(wild, Y)
    review = model.review(wild)
    assert np.isfinite(review.proba).all()
    np.testing.assert_allclose(review.proba.sum(axis=1), 1)
    assert review.unfamiliar[-1] and review.unfamiliar.mean() < 0.1
    assert accuracy(model) >= accuracy(make().fit(X, Y)) - 0.03


def test_the_inputs_are_not_changed(make):
    table, y = X.astype(np.float32), Y.copy()
    make(preprocess=False).fit(table, y)
    np.testing.assert_array_equal(table, X.astype(np.float32))
    np.testing.assert_array_equal(y, Y)


@pytest.mark.parametrize(
    "method", [name for name in METHODS if hasattr(estimator_class(name)(), "estimator")]
)
def test_a_pipeline_gets_the_raw_columns(method):
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["coat"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    model = estimator_class(method)(estimator=pipeline, preprocess=False, random_state=0, n_jobs=1)
    assert accuracy(model.fit(FRAME, Y)) > 0.9
