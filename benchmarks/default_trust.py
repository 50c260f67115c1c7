"""How honest the accuracy interval is, and how well the flags and suggestions work.

python benchmarks/default_trust.py DATA_FOLDER [--only intervals,suspects]
"""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from few_labels import Draw, draws, peer_features, run_sections
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors

from fewlabel.methods.registry import METHODS, estimator_class


def judge(model: Any, draw: Draw) -> dict[str, float]:
    accuracy, (low, high) = draw.accuracy(model.transduction_), 100 * np.array(model.accuracy_interval_)
    confidence = model.predict_proba(draw.X[~draw.given]).max(axis=1)
    gaps = (confidence - (model.transduction_ == draw.truth)[~draw.given])[
        np.argsort(confidence, kind="stable")
    ]
    return {
        "Right on unseen rows": 100 * model.score(draw.X_unseen, draw.truth_unseen),
        "Covered": 100.0 * (low <= accuracy <= high),
        "Width": high - low,
        "Error of the estimate": abs(100 * model.estimated_accuracy_ - accuracy),
        "Calibration error": 100 * sum(abs(part.sum()) for part in np.array_split(gaps, 10)) / len(gaps),
    }


def means(runs: list[dict], *keys: str) -> pd.DataFrame:
    return pd.DataFrame(runs).groupby(list(keys), sort=False).mean().round(1).reset_index()


def intervals(arguments: Namespace) -> pd.DataFrame:
    """The default method, in per cent"""
    runs = []
    for draw in draws(arguments.data):
        runs.append({"Labels": "given", "Per class": draw.per_class} | judge(draw.fit(), draw))
    for draw in map(Draw.suggested, draws(arguments.data, seeds=(0, 2))):
        if len(set(draw.truth[draw.given])) > 1:
            model = draw.fit(np.where(draw.given, "suggested", None))
            runs.append({"Labels": "suggested", "Per class": draw.per_class} | judge(model, draw))
    return means(runs, "Labels", "Per class")


def published(arguments: Namespace) -> pd.DataFrame:
    """The published methods after `fit_assessed`, on tables of up to 6 classes, in per cent"""
    sample = [draw for draw in draws(arguments.data, seeds=(0, 1)) if draw.truth.max() < 6]
    runs = []
    for method in list(METHODS)[1:]:
        for draw in sample:
            model = estimator_class(method)(unlabeled=-1, random_state=draw.seed).fit_assessed(draw.X, draw.y)
            runs.append({"Method": method} | judge(model, draw))
    return means(runs, "Method")


def unfamiliar(arguments: Namespace) -> pd.DataFrame:
    """Rows flagged unfamiliar when a class that forms its own cluster has no label, in per cent"""
    runs = []
    for draw in draws(arguments.data, seeds=(1, 3)):
        X = peer_features(draw.X)
        near = draw.truth[NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[1]]
        for code in range(draw.truth.max() + 1 if draw.truth.max() > 1 else 0):
            inside = draw.truth == code
            crossing = np.sum((near == code) != inside[:, None])
            if inside.sum() >= 15 and crossing < 0.03 * near[inside].size:
                flagged = draw._replace(given=draw.given & ~inside).fit().review(draw.X).unfamiliar
                shares = 100 * flagged[inside].mean(), 100 * flagged[~inside & ~draw.given].mean()
                runs.append({"Per class": draw.per_class, "Its rows": shares[0], "Other rows": shares[1]})
    return means(runs, "Per class").assign(Runs=len(runs) // 2)


def suspects(arguments: Namespace) -> pd.DataFrame:
    """Finding the 10% of given labels that were flipped, in per cent"""
    runs = []
    for draw in draws(arguments.data, seeds=(1, 3)):
        rng, labelled, k = np.random.default_rng(draw.seed), np.flatnonzero(draw.given), draw.truth.max() + 1
        flipped = rng.permutation(len(labelled)) < round(len(labelled) / 10)
        noisy = draw.truth.copy()
        noisy[labelled[flipped]] = (noisy[labelled[flipped]] + rng.integers(1, k, flipped.sum())) % k
        y, X = noisy[labelled], peer_features(draw.X)[labelled]
        forest, folds = ExtraTreesClassifier(random_state=0), StratifiedKFold(5, shuffle=True, random_state=0)
        proba = cross_val_predict(forest, X, y, cv=folds, method="predict_proba")
        found = {
            "`suspect_label`": draw._replace(truth=noisy).fit().assessment_.suspect,
            "cleanlab on extra trees": find_label_issues(y, proba, n_jobs=1),
        }
        for name, marks in found.items():
            runs.append((draw.per_class, name, np.sum(marks & flipped), marks.sum(), flipped.sum()))
    sums = pd.DataFrame(runs, columns=["Per class", "Finder", "hits", "marked", "flipped"])
    sums = sums.groupby(["Per class", "Finder"]).sum()
    shares = {"Precision": sums.marked, "Recall": sums.flipped, "F1": (sums.marked + sums.flipped) / 2}
    return (
        pd.DataFrame({name: 100 * sums.hits / total for name, total in shares.items()}).round(1).reset_index()
    )


if __name__ == "__main__":
    run_sections(__doc__, intervals, published, unfamiliar, suspects)
