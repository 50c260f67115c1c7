"""The protocol by which the default method is measured.

Classes under 10 rows are dropped, and up to 1,950 random rows, at most three quarters of the table, are
given to `fit`. Even draws label random rows, at least one per class; odd draws label as many of each class.
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import load_table, markdown, tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fewlabel import FewLabelClassifier, FewLabelWarning, suggest_rows

warnings.simplefilter("ignore", FewLabelWarning)


class Draw(NamedTuple):
    """A raw table with its true classes as codes, the rows that are labelled, and rows that no fit sees."""

    name: str
    per_class: int
    seed: int
    X: pd.DataFrame
    truth: np.ndarray
    given: np.ndarray
    X_unseen: pd.DataFrame
    truth_unseen: np.ndarray

    @property
    def y(self) -> np.ndarray:
        return np.where(self.given, self.truth, -1)

    def accuracy(self, labels: np.ndarray) -> float:
        """Return the percentage of the unlabelled rows that `labels` gets right."""
        return 100 * np.mean((labels == self.truth)[~self.given])

    def fit(self, picked: Any = None, **options: Any) -> FewLabelClassifier:
        return FewLabelClassifier(unlabeled=-1, random_state=self.seed, **options).fit(self.X, self.y, picked)

    def suggested(self) -> "Draw":
        """Let `suggest_rows` choose as many labels, in five batches, starting from none."""
        given = np.zeros_like(self.given)
        for batch in np.array_split(np.arange(self.given.sum()), 5):
            y = np.where(given, self.truth, -1)
            given[suggest_rows(self.X, y, len(batch), self.seed, unlabeled=-1)] = True
        return self._replace(given=given)


@cache
def coded_table(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    X, names = load_table(path)
    kept = pd.Series(names).groupby(names).transform("size").to_numpy() >= 10
    return X[kept], np.unique(names[kept], return_inverse=True)[1]


def draws(data: Path, budgets: tuple[int, ...] = (5, 20), seeds: Any = range(4)) -> Iterator[Draw]:
    for name, path in (tables(data / "papers") | tables(data / "dev")).items():
        X, truth = coded_table(path)
        for seed in seeds:
            rows = np.random.RandomState(seed).permutation(len(truth))[:2600]
            pool, unseen = np.split(rows, [len(rows) * 3 // 4])
            for per_class in budgets:
                given = _choose(truth[pool], per_class, balanced=seed % 2 == 1)
                yield Draw(
                    name, per_class, seed, X.iloc[pool], truth[pool], given, X.iloc[unseen], truth[unseen]
                )


def _choose(truth: np.ndarray, per_class: int, balanced: bool) -> np.ndarray:
    classes = pd.Series(truth).groupby(truth)
    rank, size = classes.cumcount().to_numpy(), classes.transform("size").to_numpy()
    if balanced:
        return rank < np.clip(size // 2, 1, per_class)
    return (rank == 0) | (np.arange(len(truth)) < min(per_class * len(classes), len(truth) // 2))


def peer_features(X: pd.DataFrame) -> np.ndarray:
    """Prepare a table as a careful scikit-learn user would."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=OneHotEncoder(sparse_output=False)
    ).fit_transform(X)


def run_sections(description: str, *sections: Any) -> None:
    """Print, under its docstring, the table of each section that the command line asks for."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds papers/, dev/ and large/")
    parser.add_argument("--only", default=",".join(s.__name__ for s in sections), help="any of %(default)s")
    parser.add_argument("--images", type=Path, help="draw the plots into this folder")
    arguments = parser.parse_args()
    for section in sections:
        if section.__name__ in arguments.only.split(","):
            print(f"### {section.__doc__}\n\n{markdown(section(arguments))}\n", flush=True)
