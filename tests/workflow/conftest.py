"""A small table of mixed columns, as a frame and as a file."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

N_ROWS = 240


@pytest.fixture(scope="session")
def truth():
    return pl.Series(
        "kind", np.array(["cat", "dog", "eel"])[np.random.default_rng(0).integers(3, size=N_ROWS)]
    )


@pytest.fixture(scope="session")
def animals(truth):
    """Every tenth row has its label."""
    rng, code = np.random.default_rng(1), truth.rank("dense").to_numpy().astype(int)
    return pl.DataFrame(
        {
            "id": np.arange(1, N_ROWS + 1),
            "weight": (rng.normal(code * 2.5) * 500).round(1),
            "length": rng.normal(code % 2 * 2.5).round(2),
            "seen": [date(2024, 1, 1) + timedelta(int(days)) for days in rng.integers(300, size=N_ROWS)],
            "place": rng.choice(["north", "süd", "east, far"], N_ROWS),
            "tame": rng.random(N_ROWS) < 0.5,
            "kind": truth.set(pl.Series(np.arange(N_ROWS) % 10 > 0), None),
        }
    )


@pytest.fixture
def file(animals, tmp_path):
    animals.write_csv(tmp_path / "animals.csv")
    return tmp_path / "animals.csv"


@pytest.fixture(scope="session")
def expected(animals):
    import fewlabel

    return fewlabel.label(animals, "kind")
