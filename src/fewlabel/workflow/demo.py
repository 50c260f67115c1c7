"""A real table with most of its labels hidden, so that the true accuracy can be shown."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fewlabel.features.sampling import rank_within
from fewlabel.workflow.columns import LABEL
from fewlabel.workflow.label import label
from fewlabel.workflow.source import as_seed
from fewlabel.workflow.summary import Summary

TARGET = "digit"
LABELS_PER_CLASS = 5


def demo(random_state: int = 0, **options: Any) -> tuple[dict[str, float], Summary]:
    """Label scikit-learn's handwritten digits (E. Alpaydin and C. Kaynak) from a few of each.

    Returns the true accuracies of the method and of a forest, and the summary. `options` go to `label`.
    """
    from sklearn.datasets import load_digits
    from sklearn.ensemble import RandomForestClassifier

    digits, seed = load_digits(), as_seed(random_state)
    order = np.random.default_rng(seed).permutation(len(digits.target))
    given = np.zeros(len(order), bool)
    given[order[rank_within(digits.target[order]) < LABELS_PER_CLASS]] = True
    labels = pl.Series(TARGET, digits.target).set(pl.Series(~given), None)
    table = pl.DataFrame(digits.data, digits.feature_names, orient="row").with_columns(labels)
    options["return_summary"] = True
    result, summary = label(table, TARGET, random_state=seed, **options)
    forest = RandomForestClassifier(random_state=seed).fit(digits.data[given], digits.target[given])
    accuracy = np.mean((result[LABEL].to_numpy() == digits.target)[~given])
    scores = {
        "fewlabel": float(accuracy),
        "random forest on the labels alone": float(forest.score(digits.data[~given], digits.target[~given])),
    }
    origin = f"Took {len(given):,} handwritten digits and hid all but {LABELS_PER_CLASS} labels of each."
    return scores, replace(summary, headline=f"{origin} {summary.headline}")
