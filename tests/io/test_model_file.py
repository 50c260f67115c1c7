import errno
import json
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from make_model_fixture import FLAGS, orchard
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fewlabel import DSMClassifier, FewLabelClassifier, InputError, load, save
from fewlabel.io.model_file import FORMAT_VERSION
from fewlabel.io.packing import Packer, Unpacker
from fewlabel.methods.registry import METHODS, estimator_class

TABLE, TRUTH = orchard(90, seed=0)
GIVEN = np.arange(90) < 24
Y = np.where(GIVEN, TRUTH, None)
NEW = orchard(60, seed=1)[0].with_columns(weight=np.r_[np.linspace(80, 170, 59), 9000])
NUMBERS = TABLE.select("weight", "sugar").to_numpy()


@cache
def fitted(method):
    return estimator_class(method)(random_state=0, n_jobs=1).fit_assessed(TABLE, Y)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fewlabel"


@pytest.fixture
def saved(path):
    save(fitted("auto"), path)
    return path


def round_trip(model, path):
    save(model, path)
    return load(path)


def rewrite(path, change):
    with safetensors.safe_open(path, "np") as file:
        entry = json.loads(file.metadata()["fewlabel"])
    change(entry)
    arrays = safetensors.numpy.load(path.read_bytes())
    path.write_bytes(safetensors.numpy.save(arrays, {"fewlabel": json.dumps(entry)}))


@pytest.mark.parametrize("method", METHODS)
def test_probabilities_and_flags_are_identical(method, path):
    model = fitted(method)
    loaded = round_trip(model, path)
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    assert loaded.accuracy_interval_ == model.accuracy_interval_
    np.testing.assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW), strict=True)
    np.testing.assert_array_equal(loaded.predict(NEW), model.predict(NEW), strict=True)
    before, after = model.review(NEW), loaded.review(NEW)
    assert before.unfamiliar[-1]
    for name in ("proba", *FLAGS):
        np.testing.assert_array_equal(getattr(after, name), getattr(before, name), strict=True)
    if hasattr(model, "predict_evidence"):
        np.testing.assert_array_equal(loaded.predict_evidence(NEW).belief, model.predict_evidence(NEW).belief)


@pytest.mark.parametrize("method", METHODS)
def test_a_plain_fit_on_an_array_round_trips(method, path):
    model = estimator_class(method)(preprocess=False, random_state=np.random.RandomState(0), n_jobs=1)
    loaded = round_trip(model.fit(NUMBERS, Y), path)
    np.testing.assert_array_equal(loaded.predict_proba(NUMBERS), model.predict_proba(NUMBERS))


@pytest.mark.parametrize("learner", ["svm", "tree"])
def test_a_named_built_in_learner_round_trips(learner, path):
    model = DSMClassifier(learner, class_weight={"plum": 2}, random_state=0, n_jobs=1).fit(TABLE, Y)
    np.testing.assert_array_equal(round_trip(model, path).predict_proba(NEW), model.predict_proba(NEW))


def test_a_wide_sparse_matrix_round_trips(path):
    X = sparse.random_array((90, 3000), density=0.02, rng=0)
    model = FewLabelClassifier(random_state=0).fit(X, Y)
    np.testing.assert_array_equal(round_trip(model, path).predict_proba(X), model.predict_proba(X))


def test_a_fresh_process_loads_every_method(tmp_path):
    for method in METHODS:
        save(fitted(method), tmp_path / method)
    script = """
import sys
for path in sys.argv[1:]:
    import fewlabel
    print(*fewlabel.load(path).classes_)
    for name in [name for name in sys.modules if name.startswith("fewlabel")]:
        del sys.modules[name]
"""
    output = subprocess.check_output([sys.executable, "-c", script, *METHODS], cwd=tmp_path, text=True)
    assert output.splitlines() == ["apple pear plum"] * len(METHODS)


@pytest.mark.parametrize(
    "classes",
    [
        ["01", "NA", "猫"],
        [-5, 0, 2**60 + 1],
        [1.0, 2.0, 3.0],
        [False, True, True],
        [1, "1", "one"],
        [b"a", b"b", b"\xff"],
        [date(2020, 1, day) for day in (1, 2, 3)],
        [datetime(2020, 1, 1, hour, tzinfo=UTC) for hour in (1, 2, 3)],
        [time(hour) for hour in (1, 2, 3)],
        [timedelta(days) for days in (1, 2, 3)],
        [Decimal(text) for text in ("1.10", "2", "3")],
        [UUID(int=number) for number in (1, 2, 3)],
        list(pd.interval_range(0, 3)),
        np.array(["a", "bb", "c"]),
        np.array([1, 2, 3], np.uint8),
        np.array(["2020-01-01", "2020-01-02", "2020-01-03"], "datetime64[ns]"),
    ],
    ids=lambda classes: type(classes[0]).__name__,
)
def test_classes_keep_their_type(classes, path):
    y = classes[np.arange(90) % 3] if isinstance(classes, np.ndarray) else [*classes * 8, *[None] * 66]
    model = FewLabelClassifier(random_state=0, n_jobs=1).fit(NUMBERS, y)
    loaded = round_trip(model, path)
    np.testing.assert_array_equal(loaded.predict(NUMBERS), model.predict(NUMBERS), strict=True)
    assert [type(name) for name in loaded.classes_] == [type(name) for name in model.classes_]
    assert loaded.score(NUMBERS, y) == model.score(NUMBERS, y)


def test_parameters_the_marker_and_extras_come_back(path):
    y = np.where(GIVEN, np.arange(90) % 3, 9)
    model = FewLabelClassifier(unlabeled=9, class_shares={0: 0.5, 1: 0.3, 2: 0.2}).fit(NUMBERS, y)
    save(model, path, {"target": "种类", "ignored": ["id"]})
    loaded = round_trip(load(path), path)
    assert loaded.get_params() == model.get_params() and loaded.score(NUMBERS, y) == model.score(NUMBERS, y)
    assert loaded.extras_ == {"target": "种类", "ignored": ["id"]}


def test_packing_keeps_precision_memory_order_and_sharing():
    matrix = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    value = [matrix, matrix, matrix[:, ::2], np.empty((0, 4)), np.float32(0.1), (float("inf"), {1: None})]
    packer = Packer()
    text = json.dumps([packer.pack(value), packer.parts], allow_nan=False)
    packed, parts = json.loads(text)
    arrays = safetensors.numpy.load(safetensors.numpy.save(packer.arrays))
    back = Unpacker(parts, arrays).unpack(packed)
    np.testing.assert_equal(back, value)
    assert back[0] is back[1] and back[0].flags.f_contiguous and type(back[4]) is np.float32


@pytest.mark.parametrize("method", METHODS)
def test_left_out_cells_are_not_in_the_file(method, path):
    model = fitted(method)
    assert [column.kind for column in model.columns_] == [
        *["left out"] * 2,
        *["number"] * 2,
        *["category", "date", "text"],
    ]
    save(model, path)
    assert b"SECRET" not in path.read_bytes() and b"Confidential" not in path.read_bytes()
    other = TABLE.with_columns(id=orchard(90, seed=5)[0]["id"], owner=np.full(90, "someone else"))
    save(estimator_class(method)(random_state=0, n_jobs=1).fit_assessed(other, Y), path.with_name("other"))
    assert path.with_name("other").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: DSMClassifier(estimator=LogisticRegression()).fit(TABLE, Y), "own estimator.*pickle"),
        (lambda: DSMClassifier([LogisticRegression()]).fit(TABLE, Y), r"own estimator \(Logistic"),
        (FewLabelClassifier, "not fitted"),
        (lambda: make_pipeline(FewLabelClassifier()), "this is a Pipeline"),
        (lambda: FewLabelClassifier().fit(NUMBERS, [Path(name) for name in TRUTH]), "holds a .*Path"),
    ],
)
def test_what_cannot_be_saved_is_refused_with_the_reason(make, reason, path):
    with pytest.raises(InputError, match=reason):
        save(make(), path)
    assert not list(path.parent.iterdir())


def test_a_full_disk_leaves_the_earlier_file(saved, monkeypatch):
    def fill_up(self, data):
        self.write_text("partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(InputError, match="No space left"):
        save(fitted("dsm"), saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("keep", [0, 40, 1000, -1000, -1])
def test_a_truncated_file(saved, keep):
    saved.write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(InputError, match="truncated"):
        load(saved)


def test_any_changed_byte_is_noticed(saved):
    data = saved.read_bytes()
    header = int.from_bytes(data[:8], "little")
    rng = np.random.default_rng(0)
    for at in [*range(100), *rng.integers(header, size=200), *rng.integers(header, len(data), size=50)]:
        saved.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(InputError, match=r"damaged|not a fewlabel model"):
            load(saved)


@pytest.mark.parametrize(
    "content",
    [b"a,b\n1,2\n", pickle.dumps(LogisticRegression()), safetensors.numpy.save({"weights": np.ones(3)})],
    ids=["csv", "pickle", "other safetensors"],
)
def test_a_foreign_file(content, path):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a fewlabel model file"):
        load(path)


def test_a_newer_file(saved):
    rewrite(saved, lambda entry: entry.update(format_version=FORMAT_VERSION + 1, model="of another shape"))
    with pytest.raises(InputError, match=r"newer fewlabel.*Upgrade"):
        load(saved)


def test_a_missing_file_or_a_folder(path):
    for missing in (path, path.parent):
        with pytest.raises(InputError, match="Cannot read the model file"):
            load(missing)


def test_a_loaded_model_outlives_its_file(saved):
    loaded = load(saved)
    saved.write_bytes(b"")
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted("auto").predict_proba(NEW))
