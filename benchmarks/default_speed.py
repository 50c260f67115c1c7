"""Times the default method in Python, beside scikit-learn's self-training with extra trees.

python benchmarks/default_speed.py DATA_FOLDER
"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import best_time
from few_labels import Draw, coded_table, peer_features, run_sections
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.semi_supervised import SelfTrainingClassifier


def cases(arguments: Namespace) -> Iterator[Draw]:
    generated = make_classification(250_000, 50, n_informative=15, n_classes=5, class_sep=2, random_state=0)
    real = {
        name: coded_table(arguments.data / f"{name}.csv.gz")
        for name in ("dev/wdbc", "dev/adult", "large/skin")
    }
    sizes = {
        "dev/wdbc": [500],
        "dev/adult": [20_000],
        "large/skin": [250_000],
        "generated": [500, 20_000, 250_000],
    }
    for name, (X, truth) in (real | {"generated": (pd.DataFrame(generated[0]), generated[1])}).items():
        for size in sizes[name]:
            rows = np.random.default_rng(0).permutation(len(truth))[:size]
            given = np.arange(len(rows)) < 20 * (truth.max() + 1)
            yield Draw(name.split("/")[-1], 20, 0, X.iloc[rows], truth[rows], given, X[:0], truth[:0])


def self_training(draw: Draw) -> np.ndarray:
    X = peer_features(draw.X)
    return SelfTrainingClassifier(ExtraTreesClassifier(n_jobs=-1, random_state=0)).fit(X, draw.y).predict(X)


def default(arguments: Namespace) -> pd.DataFrame:
    """The default method: `fit`, then `predict` on every row, with 20 labels per class"""
    runs = []
    for draw in cases(arguments):
        seconds, labels = best_time(lambda draw=draw: draw.fit().predict(draw.X), 2)
        slow, guesses = best_time(lambda draw=draw: self_training(draw), 1)
        runs.append(
            {
                "Table": f"{draw.name}, {len(draw.X):,} x {draw.X.shape[1]}",
                "Seconds": round(seconds, 2),
                "Self-training, seconds": round(slow, 2),
                "Times faster": round(slow / seconds, 1),
                "Right, %": round(draw.accuracy(labels), 1),
                "Self-training, %": round(draw.accuracy(guesses), 1),
            }
        )
    return pd.DataFrame(runs)


if __name__ == "__main__":
    run_sections(__doc__, default)
