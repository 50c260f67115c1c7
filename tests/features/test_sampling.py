import numpy as np
from scipy.stats import chisquare

from fewlabel.features.sampling import at_most, balanced_sample, rank_within, row_priority


def test_priorities_do_not_depend_on_the_pieces_and_sample_evenly():
    whole = row_priority(np.arange(100_000), seed=3)
    np.testing.assert_array_equal(row_priority(range(500, 700), seed=3), whole[500:700])
    assert len(np.unique(whole)) == len(whole) and (row_priority(np.arange(9), seed=4) != whole[:9]).all()
    sample = np.argsort(whole)[:5_000]
    assert min(chisquare(np.bincount(groups)).pvalue for groups in (sample // 5_000, sample % 20)) > 0.001


def test_at_most_keeps_the_order():
    rows, rng = np.arange(100)[::-1], np.random.default_rng(0)
    assert at_most(rows, 100, rng) is rows
    sample = at_most(rows, 30, rng)
    assert len(sample) == 30 and (np.diff(sample) < 0).all()


def test_a_balanced_sample_keeps_rare_classes():
    codes = np.repeat([0, 1, 2], [10_000, 3, 1])
    sample = balanced_sample(codes, 100, np.random.default_rng(0))
    assert np.bincount(codes[sample]).tolist() == [96, 3, 1] and (np.diff(sample) > 0).all()


def test_rank_within_matches_a_plain_count():
    groups = np.random.default_rng(0).integers(5, size=60)
    assert rank_within(groups).tolist() == [np.sum(groups[:at] == group) for at, group in enumerate(groups)]
