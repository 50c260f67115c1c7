import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler

from fewlabel import InputError
from fewlabel.features import numbers
from fewlabel.features.encoder import fit_encoder, plain_encoder
from fewlabel.features.numbers import fit_scaler
from fewlabel.features.table import as_rows, take_rows

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": np.arange(200),
        "size": RNG.normal(1e6, 1e5, 200),
        "colour": RNG.choice(["red", "green", None], 200),
        "gaps": np.where(RNG.random(200) < 0.2, np.nan, RNG.random(200)),
        "day": pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(900, size=200), unit="D"),
        "note": [" ".join(RNG.choice(["late", "parcel", "broken", "refund", "size"], 4)) for _ in range(200)],
    },
    index=RNG.integers(50, size=200),
)


def fit(X):
    return fit_encoder(
        as_rows(X), np.arange(len(X) if isinstance(X, list) else X.shape[0]) < 40, np.random.default_rng(0)
    )[0]


ENCODER = fit(TABLE)
FEATURES = ENCODER.transform(TABLE)


@pytest.mark.parametrize(
    "X",
    [pl.from_pandas(TABLE), pl.from_pandas(TABLE).lazy(), TABLE.to_numpy(), TABLE.to_numpy().tolist()],
    ids=["Polars", "lazy", "objects", "lists"],
)
def test_every_container_gives_the_same_features(X):
    X = as_rows(X)
    np.testing.assert_array_equal(fit(X).transform(X), FEATURES)
    np.testing.assert_array_equal(ENCODER.transform(X), FEATURES)


def test_features_are_traced_to_their_columns():
    assert ENCODER.used == ["size", "gaps", "colour", "day", "note"]
    assert len(ENCODER.sources) == len(ENCODER.numeric) == FEATURES.shape[1]
    assert ENCODER.sources[ENCODER.numeric].tolist() == [0, 1, 3]
    changed = (ENCODER.transform(TABLE.assign(colour="red")) != FEATURES).any(axis=0)
    assert set(ENCODER.sources[changed]) == {2}


def test_a_row_is_encoded_the_same_alone_and_after_pickling():
    encoder = pickle.loads(pickle.dumps(ENCODER))
    for row in range(0, 200, 23):
        np.testing.assert_array_equal(
            encoder.transform(take_rows(TABLE, slice(row, row + 1)))[0], FEATURES[row]
        )


def test_columns_are_matched_by_name():
    moved = TABLE.iloc[:, ::-1].drop(columns="id").assign(extra="anything")
    np.testing.assert_array_equal(ENCODER.transform(moved), FEATURES)
    with pytest.raises(InputError, match=r"lacks.*'size', 'day'"):
        ENCODER.transform(TABLE.drop(columns=["size", "day"]))


def test_new_categories_and_empty_columns_at_prediction():
    new = pl.DataFrame({"size": ["n/a"], "gaps": [None], "colour": ["mauve"], "day": [None], "note": [None]})
    features = ENCODER.transform(new)[0]
    assert np.abs(features[ENCODER.numeric]).max() < 0.5 and not features[~ENCODER.numeric].any()


def test_a_category_of_digits_matches_when_it_comes_back_as_numbers():
    table = pd.DataFrame({"grade": ["1", "2", "x", "y"] * 10})
    encoder = fit(table)
    for numbers_only in (pd.DataFrame({"grade": [1, 2]}), pl.DataFrame({"grade": [1.0, 2.0]})):
        np.testing.assert_array_equal(encoder.transform(numbers_only), encoder.transform(table[:2]))


@pytest.mark.parametrize(("name", "kind"), [("size", "numbers"), ("day", "dates")])
def test_a_column_that_has_become_text_is_refused(name, kind):
    with pytest.raises(InputError, match=f"'{name}' was read as {kind}"):
        ENCODER.transform(TABLE.assign(**{name: TABLE["note"]}))


def test_tame_numbers_get_scikit_learns_standard_scores():
    X = RNG.uniform(size=(300, 3)) * [1, 1e6, 1e-6] + [0, 1e12, 0]
    np.testing.assert_allclose(fit(X).transform(X), StandardScaler().fit_transform(X), atol=1e-4)


@pytest.mark.parametrize("far", [50, 1e12, -1e300, np.inf])
def test_a_far_row_stays_far_and_leaves_the_others_alone(far):
    X = np.random.default_rng(1).normal(size=(200, 2))
    wild = np.vstack([X, [far * 3, far * 3]])
    features = fit(wild).transform(wild)
    assert (np.abs(features[-1]) > 6).all() and np.isfinite(features).all()
    np.testing.assert_allclose(features[:-1], fit(X).transform(X), atol=0.4)


def test_a_masked_cell_is_empty():
    X = np.ma.masked_greater(RNG.random((50, 2)), 0.8)
    np.testing.assert_array_equal(
        fit(X).transform(as_rows(X)), fit(X.filled(np.nan)).transform(X.filled(np.nan))
    )


def test_the_table_is_not_changed():
    X = TABLE[["size", "gaps"]].to_numpy().copy()
    X.flags.writeable = False
    assert not np.shares_memory(fit(X).transform(X), X)


def test_pieces_give_the_same_scores_as_the_whole(monkeypatch):
    X = RNG.lognormal(size=(100, 7))
    whole = fit_scaler(X).transform(X)
    monkeypatch.setattr(numbers, "CELLS_AT_ONCE", 60)
    np.testing.assert_allclose(fit_scaler(X).transform(X), whole, atol=1e-6)


def test_five_thousand_columns():
    X = pl.DataFrame(RNG.poisson(3, (300, 5_000))).with_row_index("n")
    encoder = fit(X)
    assert encoder.used == X.columns[1:]
    np.testing.assert_allclose(encoder.transform(X).std(axis=0), 1, atol=0.1)


def test_a_category_with_a_hundred_thousand_values():
    codes = np.concatenate([RNG.integers(20, size=100_000), np.arange(100_000)])
    table = pd.DataFrame({"shop": pd.Categorical.from_codes(codes, [f"shop{n}" for n in range(100_000)])})
    encoder = fit(table)
    assert sorted(encoder.codecs[0].levels) == sorted(f"shop{n}" for n in range(20))
    np.testing.assert_array_equal(encoder.transform(table).sum(axis=1), codes < 20)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix])
def test_a_narrow_sparse_matrix_is_read_as_the_dense_one(form):
    X = RNG.random((60, 8)) * (RNG.random((60, 8)) < 0.3)
    np.testing.assert_array_equal(fit(form(X)).transform(as_rows(form(X))), fit(X).transform(X))


@pytest.mark.parametrize("dtype", [np.float64, np.int32, bool])
def test_a_wide_sparse_matrix_keeps_its_classes_in_few_features(dtype):
    rng = np.random.default_rng(0)
    classes = np.arange(900) % 3
    columns = np.hstack(
        [rng.integers(100, size=(900, 12)) + 100 * classes[:, None], rng.integers(2**22, size=(900, 20))]
    )
    X = sparse.csr_array(
        (np.ones(columns.size, dtype), (np.arange(900).repeat(32), columns.ravel())), (900, 2**22)
    )
    before = X.copy()
    features = fit(X).transform(X)
    assert features.shape == (900, 128) and features.dtype == np.float32 and not (before != X).nnz
    assert NearestCentroid().fit(features[:15], classes[:15]).score(features, classes) > 0.9


def test_measurements_and_an_id_beside_wide_indicators_are_read_as_in_a_dense_table():
    rng = np.random.default_rng(0)
    dense = np.column_stack([np.arange(300), rng.normal(100, 1, (300, 2))])
    X = sparse.hstack([dense, sparse.random_array((300, 3_000), density=0.01, rng=0)], "csr")
    encoder = fit(X)
    assert encoder.used[:3] == ["x1", "x2", "axis 0"]
    np.testing.assert_array_equal(encoder.transform(X)[:, encoder.numeric], fit(dense).transform(dense))


def test_without_preprocessing_rows_pass_untouched():
    assert plain_encoder(TABLE, raw=True)[0].transform(TABLE) is TABLE
    plain = TABLE[["id", "size"]]
    np.testing.assert_array_equal(
        plain_encoder(plain, raw=False)[0].transform(plain), plain.to_numpy(np.float32)
    )
    with pytest.raises(InputError, match="preprocess=True"):
        plain_encoder(TABLE[["gaps"]], raw=False)[0].transform(TABLE)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.arange(5.0), "Reshape"),
        (pd.Series([1.0, 2.0]), "Reshape"),
        (np.empty((0, 3)), "0 sample"),
        (pd.DataFrame(index=range(3)), "0 feature"),
        (np.ones((3, 2), complex), "Complex"),
        (pd.DataFrame([[1, 2], [3, 5]], columns=["a", "a"]), "More than one column is named 'a'"),
    ],
)
def test_what_is_not_a_table_is_explained(X, cause):
    with pytest.raises(InputError, match=cause):
        fit(X)


def test_encoding_does_not_import_pandas():
    script = (
        "import sys, numpy as np, polars as pl; from fewlabel.features.encoder import fit_encoder; "
        "X = pl.DataFrame({'a': ['x', 'y', 'x'], 'b': [1, 2, 2]}); "
        "fit_encoder(X, np.ones(3, bool), None)[0].transform(X); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
