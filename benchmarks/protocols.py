"""The papers' protocols, and a cache that lets a long run resume. A run is one fit on one split."""

import argparse
import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import load_table
from sklearn.datasets import make_classification
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split

SHENG_SETS = ("german", "glass", "wine", "wifi", "vehicle", "letter_abcd", "abalone6", "segment")
SHARES = (0.1, 0.3, 0.5)


class Split(NamedTuple):
    """Training rows with -1 for a hidden label, and test rows that no fit sees."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


@cache
def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return a table of numbers, and its classes as codes. Classes under 10 rows are dropped."""
    frame, names = load_table(path)
    kept = pd.Series(names).groupby(names).transform("size").to_numpy() >= 10
    return frame.to_numpy(float)[kept], np.unique(names[kept], return_inverse=True)[1]


def sheng_split(X: np.ndarray, y: np.ndarray, share: float, seed: int) -> Split:
    """Keep 20% for the test, and label a `share` of the rest. Both draws are stratified."""
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=seed)
    hidden = train_test_split(np.arange(len(y)), train_size=share, stratify=y, random_state=seed)[1]
    y[hidden] = -1
    return _scaled(X, y, X_test, y_test)


def xu_split(X: np.ndarray, y: np.ndarray, per_class: int, seed: int) -> Split:
    """Take, from each class, 10 test rows and `per_class` labelled ones. The rest are unlabelled."""
    order = np.random.default_rng(seed).permutation(len(y))
    X, y = X[order], y[order]
    rank = pd.Series(y).groupby(y).cumcount().to_numpy()
    test = rank < 10
    return _scaled(X[~test], np.where(rank < 10 + per_class, y, -1)[~test], X[test], y[test])


def generated_split(n_classes: int, seed: int, rows: int = 1_000) -> Split:
    """Make the data of Sheng's figures. He gives only the sizes; the rest is our choice."""
    X, y = make_classification(
        rows, 10, n_informative=8, n_classes=n_classes, n_clusters_per_class=1, random_state=seed
    )
    return sheng_split(X, y, 0.3, seed)


def _scaled(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray) -> Split:
    low, span = X.min(axis=0), np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    return Split((X - low) / span, y, (X_test - low) / span, y_test)


def ours(method: Any, **options: Any) -> Callable[[int], Any]:
    """Return what makes one of fewlabel's estimators from a seed."""
    return lambda seed: method(unlabeled=-1, random_state=seed, n_jobs=1, **options)


def measure(model: Any, split: Split, labels_only: bool = False) -> dict[str, float]:
    """Fit, predict the test rows, and return the scores and the processor time."""
    rows = split.y >= 0 if labels_only else slice(None)
    start = time.process_time()
    guess = model.fit(split.X[rows], split.y[rows]).predict(split.X_test)
    seconds = time.process_time() - start
    counts = confusion_matrix(split.y_test, guess)
    right, true, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    return {
        "accuracy": right.sum() / counts.sum(),
        "macro_f1": np.mean(2 * right / (true + predicted)),
        "g_mean": np.prod(right[true > 0] / true[true > 0]) ** (1 / np.sum(true > 0)),
        "unused": 1 - sum(getattr(model, "n_adopted_", [])) / max(1, np.sum(split.y < 0)),
        "seconds": seconds,
    }


class Runs:
    """Remembers each run by its key, in a file of JSON lines if one is given."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        lines = file.read_text().splitlines() if file and file.exists() else []
        self.known = {json.dumps(key): scores for key, scores in map(json.loads, lines)}

    def get(self, run: Callable[[], dict[str, float]], **key: Any) -> dict[str, Any]:
        """Return the key with its scores, from `run` unless they are known."""
        name = json.dumps(key)
        if name not in self.known:
            self.known[name] = run()
            if self.file:
                with self.file.open("a") as lines:
                    lines.write(json.dumps([key, self.known[name]]) + "\n")
        return key | self.known[name]


def read_arguments(description: str, repeats: int) -> tuple[argparse.Namespace, Runs]:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds papers/ and dev/")
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--cache", type=Path, help="keep finished runs in this file")
    parser.add_argument("--images", type=Path, help="draw the plots into this folder")
    arguments = parser.parse_args()
    return arguments, Runs(arguments.cache)


def mean_and_error(values: pd.Series, digits: int = 3) -> str:
    """Write a mean with its standard error."""
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}"
