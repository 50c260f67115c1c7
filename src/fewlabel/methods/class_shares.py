"""How common each class is: as the user states it, or as far as the table shows it."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fewlabel.learners.folds import Folds
from fewlabel.learners.gaussians import normalise
from fewlabel.runtime.errors import InputError

# Beforehand: the chance that the classes are equally common, and the spread of their log shares if not.
CHANCE_OF_EQUAL = 0.35
SPREAD = 0.6
# The estimate counts for half at this many labels per class. Beyond that, the members know the shares.
FADE = 60
# The weights of the counts, and of precision less recall. Unequal labels have tilted the members already.
EQUAL_LABELS = (1.2, 1.0)
UNEQUAL_LABELS = (0.8, 0.5)
_SMALLEST = 1e-4


def read_shares(stated: Any, classes: np.ndarray) -> np.ndarray:
    """Return a share per class, and NaN for those not named. Naming all allows any unit, such as counts."""
    if not isinstance(stated, Mapping):
        raise InputError("class_shares must map classes to shares, as in {'yes': 0.1, 'no': 0.9}.")
    place = {key: at for at, name in enumerate(classes.tolist()) for key in (str(name), name)}
    shares = np.full(len(classes), np.nan)
    for name, share in stated.items():
        if name not in place:
            known = ", ".join(repr(known) for known in classes.tolist()[:20])
            raise InputError(
                f"The class shares name {name!r}, which no row is labelled with. Classes: {known}."
            )
        if not isinstance(share, Real) or not 0 < float(share) < np.inf:
            raise InputError(f"The share of class {name!r} must be a number above 0, not {share!r}.")
        shares[place[name]] = share
    if not np.isnan(shares).any():
        return shares / shares.sum()
    if np.nansum(shares) >= 1:
        raise InputError(
            f"The class shares add up to {np.nansum(shares):g}, which leaves nothing for class "
            f"{classes[np.isnan(shares)].tolist()[0]!r}. Give it a share too."
        )
    return shares


def complete_shares(stated: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Divide what the stated shares leave among the other classes."""
    rest = np.where(np.isnan(stated), estimate, 0)
    return np.nan_to_num(stated) + rest * (1 - np.nansum(stated)) / max(rest.sum(), _SMALLEST)


def estimate_shares(scores: np.ndarray, folds: Folds) -> np.ndarray:
    """Estimate the shares from the scores (rows, versions, classes) of a sample of the table.

    The labels' own shares are not used, as people often label as many of each class. Mean probabilities lean
    towards the labels' shares, so the count of first choices is the start. Differences between the counts
    that errors alone could explain are evened out. Otherwise a class is taken to be commoner than its count
    if its rows are missed (low recall) more than other rows are mistaken for it (high precision).
    """
    proba, held_out = normalise(scores[:, -1]), normalise(folds.held_out(scores))
    k, per_class = folds.n_classes, len(folds.y) / folds.n_classes
    counts = _centred(np.log(np.bincount(proba.argmax(axis=1), minlength=k) + 2))
    error = 1.05 - proba.max(axis=1).mean() + np.mean(held_out.argmax(axis=1) != folds.y)
    noise = 0.25 * error**2 / np.sqrt(per_class) + 0.003
    evidence = (k - 1) * np.log1p(SPREAD**2 / noise) - counts @ counts * (1 / noise - 1 / (noise + SPREAD**2))
    equal = expit(np.log(CHANCE_OF_EQUAL / (1 - CHANCE_OF_EQUAL)) + evidence / 2)
    precision = (proba * proba).sum(axis=0) / proba.sum(axis=0)
    labels = np.bincount(folds.y)
    recall = np.bincount(folds.y, held_out[np.arange(len(folds.y)), folds.y]) / labels
    by_count, by_errors = EQUAL_LABELS if np.mean(labels == labels.max()) > 0.5 else UNEQUAL_LABELS
    estimate = equal * 0.2 * counts + (1 - equal) * (by_count * counts + by_errors * (precision - recall))
    trust = 1 / (1 + (per_class / FADE) ** 2)
    return softmax(trust * estimate + (1 - trust) * np.log(proba.mean(axis=0)))


def match_shares(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the offsets to `scores` (rows, classes) at which the mean probabilities equal `shares`."""
    proba, scale = normalise(scores).astype(np.float64), np.ones(len(shares))
    for _ in range(30):  # Sinkhorn's iteration
        scale = np.maximum(shares, _SMALLEST) / ((1 / (proba @ scale)) @ proba)
        scale /= scale.max()
    return _centred(np.log(scale)).astype(np.float32)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean()
