"""Writes the sample file of the current model format, and what it must predict.

Run `python tests/io/make_model_fixture.py` once after raising `FORMAT_VERSION`, and commit both files.
"""

import dataclasses
import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel import FewLabelClassifier, save
from fewlabel.io.model_file import FORMAT_VERSION
from fewlabel.methods.registry import METHODS, estimator_class
from fewlabel.runtime.state import STORED

FOLDER = Path(__file__).parent / "model_files"
FLAGS = ("unfamiliar", "conflict", "low_confidence")
WORDS = (["red", "ripe", "apple"], ["green", "soft", "pear"], ["dark", "sweet", "plum"])


def orchard(rows, seed):
    """Return a table with id, number, category, date and text columns, and its classes."""
    rng = np.random.default_rng(seed)
    kinds = np.arange(rows) % 3
    table = {
        "id": [f"SECRET-{seed}-{row:05}" for row in range(rows)],
        "owner": ["Confidential Holdings"] * rows,
        "weight": (100 + 25 * kinds + rng.normal(0, 12, rows)).round(1),
        "sugar": (9 + 2 * (kinds == 1) + rng.normal(0, 1, rows)).round(2),
        "field": np.array(["north", "south", "east"])[(kinds + (rng.random(rows) < 0.3)) % 3],
        "picked": [str(date(2024, 7, 1) + timedelta(int(20 * kind + rng.integers(40)))) for kind in kinds],
        "remark": [" ".join(rng.choice([*WORDS[kind], "big", "fine"], 6)) for kind in kinds],
    }
    return pl.DataFrame(table), np.array(["apple", "pear", "plum"], object)[kinds]


def stored_fields():
    """Return the fields of every class that a model file of any method can hold."""
    for method in METHODS:
        estimator_class(method)
    return {name: [field.name for field in dataclasses.fields(cls)] for name, cls in sorted(STORED.items())}


def write_fixture(folder):
    table, truth = orchard(45, seed=0)
    model = FewLabelClassifier(random_state=0).fit(table, np.where(np.arange(45) < 12, truth, None))
    rows = orchard(12, seed=1)[0].to_dicts()
    rows.append(rows[0] | {"weight": 9000.0, "field": "west", "remark": "unheard of"})
    rows.append(rows[1] | {"sugar": None, "picked": None, "field": "north", "remark": "dark sweet plum"})
    review = model.review(pl.DataFrame(rows))
    expected = {
        "stored_fields": stored_fields(),
        "rows": rows,
        "labels": model.predict(pl.DataFrame(rows)).tolist(),
        "proba": review.proba.tolist(),
        **{flag: getattr(review, flag).tolist() for flag in FLAGS},
    }
    folder.mkdir(exist_ok=True)
    path = folder / f"version_{FORMAT_VERSION}.fewlabel"
    save(model, path, {"target": "fruit"})
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
    return path


if __name__ == "__main__":
    print(write_fixture(FOLDER))
