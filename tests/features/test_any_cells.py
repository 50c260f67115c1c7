"""Whatever the cells hold, the encoder gives finite features or a clear refusal."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabel import InputError
from fewlabel.features.encoder import fit_encoder

CELLS = [
    st.floats(),
    st.integers(),
    st.booleans(),
    st.dates(),
    st.datetimes(),
    st.text(max_size=12),
    st.floats().map(str),
    st.datetimes().map(str),
    st.text("0123456789,./-$ e", max_size=8),
    st.sampled_from(["n/a", "inf", "TRUE", "0", "1", "- -", "1,5", "31/12/2020", "2020-02-30", "! ?"]),
]
COLUMNS = st.lists(st.sampled_from(CELLS), min_size=1, max_size=2).flatmap(
    lambda kinds: st.lists(st.one_of(st.none(), *kinds), min_size=1, max_size=14)
)


def as_pandas(cells):
    return pd.DataFrame({"cells": cells})


def as_polars(cells):
    return pl.DataFrame({"cells": pl.Series([cell if cell is None else str(cell) for cell in cells])})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frame", [as_pandas, as_polars])
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(fitted=COLUMNS, new=COLUMNS)
def test_any_column_is_encoded_or_refused(frame, fitted, new):
    try:
        encoder, _ = fit_encoder(frame(fitted), np.ones(len(fitted), bool), np.random.default_rng(0))
    except InputError as error:
        assert "No column can tell the rows apart" in str(error)
        return
    for cells in (fitted, new):
        features = encoder.transform(frame(cells))
        assert features.shape == (len(cells), len(encoder.sources)) and np.isfinite(features).all()
