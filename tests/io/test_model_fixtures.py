"""The committed model files. `python tests/io/make_model_fixture.py` writes that of the current format."""

import json

import numpy as np
import polars as pl
import pytest
from make_model_fixture import FLAGS, FOLDER, stored_fields

from fewlabel import load
from fewlabel.io.model_file import FORMAT_VERSION


def recorded(version):
    return json.loads((FOLDER / f"version_{version}.json").read_text())


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_format_version_predicts_as_it_did(version):
    model, expected = load(FOLDER / f"version_{version}.fewlabel"), recorded(version)
    rows = pl.DataFrame(expected["rows"])
    review = model.review(rows)
    assert model.predict(rows).tolist() == expected["labels"] and model.extras_ == {"target": "fruit"}
    # Another processor may round single-precision products differently.
    np.testing.assert_allclose(review.proba, expected["proba"], atol=1e-3)
    assert {flag: getattr(review, flag).tolist() for flag in FLAGS} == {
        flag: expected[flag] for flag in FLAGS
    }


def test_stored_classes_change_only_with_the_format_version():
    assert stored_fields() == recorded(FORMAT_VERSION)["stored_fields"]
