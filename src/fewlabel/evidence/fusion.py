"""Dempster's rule for members that each split the classes in two (Sheng et al. 2018, 2.2 and 3.1).

A member with reliability r and probability p for its side A has the masses m(A) = rp, m(not A) = r(1-p)
and m(all) = 1-r. Commonalities multiply across members, so their logarithms add.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewlabel.evidence.series import sum_series, walk_focal_sets
from fewlabel.runtime.errors import InputError

EXACT_CLASSES = 12
_EXACT_MEMBERS = 8
_BLOCK_CELLS = 1 << 18
# A commonality of 0 is read as this limit, so that total conflict stays finite.
_SMALLEST = 1e-300
_MOST_TERMS = 1 << 14
_LARGEST_BOUND = 2e-3
_NEGLIGIBLE = 1e-12
_SAMPLES = 4096


class Fusion(NamedTuple):
    """The combined evidence about each row.

    Attributes
    ----------
    pignistic, plausibility, belief : ndarray of shape (rows, classes)
    conflict : ndarray of shape (rows,)
        1 - Z, the mass that the members put on the empty set. It tends to 1 as members are added.
    conflict_per_member : ndarray of shape (rows,)
        1 - Z ** (1 / members), which does not.
    error : ndarray of shape (rows,)
        A bound on the error of the row's figures: under 1e-10 up to 12 classes. For a row that had to be
        sampled it is three standard errors.
    """

    pignistic: np.ndarray
    plausibility: np.ndarray
    belief: np.ndarray
    conflict: np.ndarray
    conflict_per_member: np.ndarray
    error: np.ndarray


def combine_splits(
    splits: ArrayLike, p: ArrayLike, reliability: ArrayLike = 1.0, *, without: ArrayLike | None = None
) -> Fusion:
    """Combine the members' evidence by Dempster's rule.

    Parameters
    ----------
    splits : array-like of bool, shape (members, classes)
        Marks each member's side A.
    p : array-like of shape (rows, members)
        Each member's probability of its side A.
    reliability : float or array-like of shape (members,), default=1.0
        The share of each member's mass that it commits. 1 is the undiscounted form.
    without : int or array-like of shape (rows,), optional
        The member to leave out, for all rows or for each.

    Returns
    -------
    Fusion

    Examples
    --------
    >>> fused = combine_splits([[True, False, False], [True, True, False]], [[0.9, 0.8]], [0.9, 0.9])
    >>> fused.pignistic.round(2)
    array([[0.82, 0.13, 0.05]])
    """
    sides, p, reliability = _checked(splits, p, reliability)
    left_out = None if without is None else np.broadcast_to(without, len(p))
    step = max(1, _BLOCK_CELLS // max(sides.shape))
    blocks = []
    for start in range(0, max(len(p), 1), step):
        rows = slice(start, start + step)
        inside, outside = _log_support(p[rows], reliability)
        vacuous = np.tile(np.log(np.maximum(1 - reliability, _SMALLEST)), (len(inside), 1))
        if left_out is not None:
            for logs in (inside, outside, vacuous):
                logs[np.arange(len(logs)), left_out[rows]] = 0.0
        blocks.append(_combine_block(sides, inside, outside, vacuous, len(sides) - (left_out is not None)))
    return Fusion(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))


def plausibility_without_each(splits: ArrayLike, p: ArrayLike, reliability: ArrayLike = 1.0) -> np.ndarray:
    """Return the most plausible class by all members but one, as (members, rows): a subtraction each."""
    sides, p, reliability = _checked(splits, p, reliability)
    inside, outside = _log_support(p, reliability)
    lean = inside - outside
    total = lean @ sides
    return np.stack([(total - np.outer(lean[:, i], side)).argmax(axis=1) for i, side in enumerate(sides)])


def combine_distributions(proba: np.ndarray, reliability: ArrayLike) -> np.ndarray:
    """Return the pignistic probabilities of members that each give every class a probability.

    `proba` is (members, rows, classes). A member's masses are r * p on each class and 1 - r on all of them,
    so no other set gets any. With r near 1 this is the product of the distributions.
    """
    trust = np.broadcast_to(reliability, len(proba)).astype(float)
    doubt = np.maximum(1 - trust, _SMALLEST)
    logs = sum(np.log(d + r * p) for d, r, p in zip(doubt, trust, proba, strict=True))
    top = np.max(logs, axis=1, keepdims=True)
    mass = np.exp(logs - top) - np.exp(np.log(doubt).sum() - top) * (1 - 1 / proba.shape[2])
    return mass / mass.sum(axis=1, keepdims=True)


def _checked(splits: ArrayLike, p: ArrayLike, reliability: ArrayLike) -> tuple[np.ndarray, ...]:
    sides, p, reliability = np.asarray(splits, bool), np.asarray(p, float), np.asarray(reliability, float)
    if sides.ndim != 2 or not len(sides) or not (sides.any(axis=1) & ~sides.all(axis=1)).all():
        raise InputError("splits must have the shape (members, classes), with a class on each side of each.")
    if p.ndim != 2 or p.shape[1] != len(sides) or reliability.shape not in ((), (len(sides),)):
        raise InputError(
            f"For {len(sides)} members, p must have the shape (rows, {len(sides)}) and reliability "
            f"({len(sides)},), not {p.shape} and {reliability.shape}."
        )
    for name, values in (("p", p), ("reliability", reliability)):
        if values.size and not (values.min() >= 0 and values.max() <= 1):
            raise InputError(f"{name} must lie between 0 and 1.")
    return sides, np.ascontiguousarray(p), np.broadcast_to(reliability, len(sides))


def _log_support(p: np.ndarray, reliability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log commonalities of the sets inside each member's side A, and of those outside it."""
    doubt = np.maximum(1 - reliability, _SMALLEST)
    return np.log(doubt + reliability * p), np.log(doubt + reliability * (1 - p))


def _least_apart(sides: np.ndarray) -> int:
    """Count the members that separate the closest pair of classes."""
    apart = sides.T.astype(np.float32) @ ~sides
    return int((apart + apart.T)[~np.eye(len(apart), dtype=bool)].min())


def _combine_block(
    sides: np.ndarray, inside: np.ndarray, outside: np.ndarray, vacuous: np.ndarray, voters: int
) -> Fusion:
    n_members, n_classes = sides.shape
    by_class = np.ascontiguousarray(sides.T)
    singles = inside @ sides + outside @ ~sides
    top = singles.max(axis=1)
    plausibility = np.exp(singles - top[:, None])
    pignistic, belief = plausibility.copy(), plausibility.copy()
    # Each member that parts two classes shrinks the pair's commonality. Many leave only single classes.
    shrink = np.sort(vacuous - np.minimum(inside, outside), axis=1)[:, n_members - _least_apart(sides) :]
    error = 2 * n_classes * plausibility.sum(axis=1) * np.exp(shrink.sum(axis=1))
    evidence = (by_class, inside, outside, vacuous, top)

    # Everything is scaled by the largest single commonality, so Z >= 1 and the cuts are relative.
    pending = np.flatnonzero(error > _NEGLIGIBLE)
    cuts = (
        (1e-15,) if n_classes <= EXACT_CLASSES else () if n_members <= _EXACT_MEMBERS else (1e-9, 1e-6, 1e-4)
    )
    for cut in cuts:
        sum_series(*evidence, pending, plausibility, cut, _MOST_TERMS, pignistic, belief, error)
        pending = pending[error[pending] > _LARGEST_BOUND]
    if len(pending):
        share = 0.0 if n_members <= _EXACT_MEMBERS else 1 / _SAMPLES
        walk_focal_sets(*evidence, pending, share, pignistic, belief)
        error[pending] = 1.5 * np.sqrt(share)

    np.maximum(pignistic, 0, out=pignistic)
    total = pignistic.sum(axis=1, keepdims=True)
    log_agreement = np.minimum(top + np.log(total[:, 0]), 0)
    pignistic /= total
    return Fusion(
        pignistic=pignistic,
        plausibility=np.clip(plausibility / total, pignistic, 1),
        belief=np.clip(belief / total, 0, pignistic),
        conflict=0 - np.expm1(log_agreement),
        conflict_per_member=0 - np.expm1(log_agreement / max(voters, 1)),
        error=error,
    )
