"""Dempster's rule against pair-by-pair combination and evidencelib."""

from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewlabel.evidence import (
    combine_splits,
    draw_splits,
    estimate_threshold,
    fewest_splits,
    plausibility_without_each,
)
from fewlabel.runtime.errors import InputError


def pair_by_pair(splits, p, reliability):
    """Return pignistic probability, plausibility, belief and conflict for one row."""
    n_classes = splits.shape[1]
    everything = 2**n_classes - 1
    masses = {everything: 1.0}
    for side, chance, r in zip(splits, p, reliability, strict=True):
        a = sum(1 << int(c) for c in np.flatnonzero(side))
        combined = defaultdict(float)
        for focal, mass in masses.items():
            for other, weight in ((a, r * chance), (everything ^ a, r * (1 - chance)), (everything, 1 - r)):
                combined[focal & other] += mass * weight
        masses = {focal: mass for focal, mass in combined.items() if focal and mass}
    holds = np.array([[focal >> c & 1 for c in range(n_classes)] for focal in masses])
    mass, size = np.array(list(masses.values())), holds.sum(axis=1)
    z = mass.sum()
    return (mass / size) @ holds / z, mass @ holds / z, (mass * (size == 1)) @ holds / z, 1 - z


def evidence(n_classes, n_members, low=0.5, high=1.0, rows=2):
    rng = np.random.default_rng(n_classes * 1000 + n_members)
    splits = draw_splits(n_members, n_classes, rng)
    return splits, rng.random((rows, n_members)), rng.uniform(low, high, n_members)


def largest_gaps(splits, p, reliability):
    fused = combine_splits(splits, p, reliability)
    gaps = [
        max(np.abs(ours[row] - plain).max() for ours, plain in zip(fused, expected, strict=False))
        for row, expected in enumerate(pair_by_pair(splits, chances, reliability) for chances in p)
    ]
    return np.array(gaps), fused.error


@pytest.mark.parametrize(("low", "high"), [(0.5, 1), (1, 1), (0, 0.2)])
@pytest.mark.parametrize(
    ("n_classes", "n_members"), [(2, 1), (2, 5), (3, 6), (5, 2), (8, 16), (12, 24), (14, 4), (100, 7)]
)
def test_exact_up_to_twelve_classes_or_eight_members(n_classes, n_members, low, high):
    gaps, bound = largest_gaps(*evidence(n_classes, n_members, low, high))
    assert gaps.max() < 1e-10
    assert bound.max() < 1e-10


@pytest.mark.parametrize(
    ("n_classes", "n_members", "low", "high", "limit"),
    [(16, 32, 0.6, 0.95, 1e-6), (20, 12, 0.5, 0.9, 0.02), (40, 10, 0.1, 0.6, 0.02), (30, 20, 1, 1, 1e-8)],
)
def test_many_classes_stay_within_the_stated_error(n_classes, n_members, low, high, limit):
    gaps, bound = largest_gaps(*evidence(n_classes, n_members, low, high))
    assert (gaps <= bound + 1e-12).all()
    assert gaps.max() < limit


@pytest.mark.parametrize("low", [0.5, 1.0])
def test_agrees_with_evidencelib(low):
    evidencelib = pytest.importorskip("evidencelib")
    splits, p, reliability = evidence(4, 7, low, rows=1)
    frame = evidencelib.Frame.dst(list("abcd"))
    members = [
        frame.mass(
            {
                "|".join(np.array(list("abcd"))[side]): r * chance,
                "|".join(np.array(list("abcd"))[~side]): r * (1 - chance),
                "a|b|c|d": 1 - r,
            }
        )
        for side, chance, r in zip(splits, p[0], reliability, strict=True)
    ]
    theirs = members[0].dempster(*members[1:])
    ours = combine_splits(splits, p, reliability)
    assert_allclose(ours.belief[0], [theirs.belief(c) for c in "abcd"], atol=1e-9)
    assert_allclose(ours.plausibility[0], [theirs.plausibility(c) for c in "abcd"], atol=1e-9)
    assert_allclose(ours.pignistic[0], [theirs.pignistic()[c] for c in "abcd"], atol=1e-9)


@pytest.mark.parametrize(("n_classes", "n_members"), [(3, 6), (20, 6), (100, 200)])
def test_certain_members_in_total_conflict_stay_finite(n_classes, n_members):
    splits, p, _ = evidence(n_classes, n_members, rows=20)
    fused = combine_splits(splits, p.round(), 1.0)
    assert all(np.isfinite(part).all() for part in fused)
    assert_allclose(fused.pignistic.sum(axis=1), 1)


def test_leaving_a_member_out_equals_combining_the_rest():
    splits, p, reliability = evidence(5, 9, rows=9)
    each = combine_splits(splits, p, reliability, without=np.arange(9))
    choices = plausibility_without_each(splits, p, reliability)
    for member in range(9):
        rest = np.arange(9) != member
        expected = combine_splits(splits[rest], p[:, rest], reliability[rest])
        assert_allclose(each.pignistic[member], expected.pignistic[member], atol=1e-12)
        assert_allclose(each.conflict_per_member[member], expected.conflict_per_member[member])
        assert (choices[member] == expected.plausibility.argmax(axis=1)).all()


def test_blocks_do_not_change_the_result():
    splits, p, reliability = evidence(100, 200, 0.7, rows=1500)
    whole = combine_splits(splits, p, reliability)
    assert_allclose(whole.pignistic[-5:], combine_splits(splits, p[-5:], reliability).pignistic, atol=1e-12)
    assert combine_splits(splits, p[:0], reliability).belief.shape == (0, 100)


def test_the_papers_two_corollaries():
    rng = np.random.default_rng(0)
    masses = []
    for n_members in (6, 24, 200):
        splits = draw_splits(n_members, 5, rng)
        right = rng.random((500, n_members)) < 0.7
        p = np.where(right == splits[:, 2], 0.8, 0.2)
        assert combine_splits(splits, p, 0.7).belief.mean(axis=0).argmax() == 2
        masses.append(combine_splits(splits, p).belief[:, 2].mean())
    assert masses == sorted(masses)
    assert masses[-1] > 0.999


@pytest.mark.parametrize("n_classes", [2, 3, 4, 7, 26, 100])
def test_splits_are_balanced_and_separate_every_pair(n_classes):
    pairs = np.triu_indices(n_classes, 1)
    for n_members, least in ((fewest_splits(n_classes), 1), (2 * n_classes, 0.7 * n_classes)):
        splits = draw_splits(n_members, n_classes, np.random.default_rng(0))
        assert splits.shape == (n_members, n_classes)
        assert np.abs(2 * splits.sum(axis=1) - n_classes).max() <= 1
        assert (splits[:, :, None] != splits[:, None]).sum(axis=0)[pairs].min() >= least


def test_threshold_follows_the_formula():
    assert estimate_threshold(4, 8, 0.7, 0.75) == pytest.approx(1 / (1 + 3 * 3.0**-2))
    assert estimate_threshold(4, 8, 0.5, 0.75) == pytest.approx(1 / 4)
    assert estimate_threshold(4, 8, 1.0, 1.0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("splits", "p", "reliability", "cause"),
    [
        ([[True, True]], [[0.5]], [1], "each side"),
        ([[True, False]], [[0.5, 0.5]], [1], "shape"),
        ([[True, False]], [[np.nan]], [1], "p must lie"),
        ([[True, False]], [[0.5]], [1.5], "reliability must lie"),
    ],
)
def test_bad_evidence_is_named(splits, p, reliability, cause):
    with pytest.raises(InputError, match=cause):
        combine_splits(splits, p, reliability)
