"""Which rows to label next."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fewlabel.features.encoder import fit_encoder
from fewlabel.features.labels import read_labels
from fewlabel.features.table import as_rows
from fewlabel.learners.clusters import k_means
from fewlabel.learners.neighbours import nearest


def suggest_rows(X: Any, y: Any, n: int, random_state: Any = None) -> np.ndarray:
    """Return the positions of the `n` unlabelled rows that are most worth labelling."""
    return suggest_with_reasons(X, y, n, random_state)[0]


def suggest_with_reasons(
    X: Any, y: Any, n: int, random_state: Any = None, unlabeled: Any = "auto", n_jobs: int | None = -1
) -> tuple[np.ndarray, list[str]]:
    """Return the positions, and why each row was chosen."""
    X = as_rows(X)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    given = read_labels(y, unlabeled).codes >= 0
    features = fit_encoder(X, given, rng)[0].transform(X)
    free = np.flatnonzero(~given)
    chosen = []
    for centre in k_means(features[free], min(n, len(free)), rng, fixed=features[given])[0]:
        chosen.append(free[nearest(centre[None], features[free], 1)[0][0, 0]])
        free = free[free != chosen[-1]]
    return np.array(chosen, np.intp), ["typical of rows with no label nearby"] * len(chosen)
