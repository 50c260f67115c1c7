"""Choosing the rows to label."""

import numpy as np
import pandas as pd
import pytest

from fewlabel import FewLabelClassifier, InputError, suggest_rows
from fewlabel.methods.suggest import suggest_with_reasons

TRUTH = np.repeat(np.arange(5), [300, 150, 80, 40, 30])
X = 9 * np.eye(5)[TRUTH] + np.random.default_rng(0).normal(size=(600, 5))


@pytest.mark.parametrize("y", [None, [None] * 600, np.full(600, np.nan), np.full(600, -1), [""] * 600])
def test_with_no_labels_the_rows_cover_every_cluster(y):
    assert set(TRUTH[suggest_rows(X, y, 10, random_state=0)]) == set(range(5))


@pytest.mark.parametrize(("label", "blank"), [(1, -1), ("a", None), ("a", "?")])
def test_with_one_class_the_rows_come_from_elsewhere(label, blank):
    y = [label if row < 12 else blank for row in range(600)]
    assert set(TRUTH[suggest_rows(X, y, 7, random_state=0)]) >= {1, 2, 3, 4}


def test_reasons_name_new_regions_first_and_then_the_rival_classes():
    line = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    rows = np.vstack([line, 0.1 * line[:100] + [0, 6]])
    y = np.where(np.arange(600) < 24, np.where(rows[:, 0] > 0, "right", "left"), None)
    positions, reasons = suggest_with_reasons(rows, y, 6, 0)
    assert positions[0] >= 500 and "new class" in reasons[0]
    assert {"could be left or right", "could be right or left"} & set(reasons)


def test_positions_are_distinct_unlabelled_repeatable_and_ignore_the_index():
    frame = pd.DataFrame(X.round(), index=np.arange(600)[::-1])
    y = pd.Series(np.where(np.arange(600) % 20 == 0, TRUTH, np.nan), frame.index)
    first, again = (suggest_rows(frame, y, 80, random_state=3, n_jobs=jobs) for jobs in (1, 2))
    assert len(set(first)) == 80 and y.iloc[first].isna().all()
    np.testing.assert_array_equal(first, again)


def test_copies_and_short_tables_still_give_as_many_rows_as_there_are():
    copies = np.repeat([[0.0], [1.0]], 6, axis=0)
    assert sorted(suggest_rows(copies, [0] + [None] * 10 + [1], 50)) == list(range(1, 11))
    assert len(suggest_rows(copies, [0, 1] * 6, 3)) == len(suggest_rows(copies, None, 0)) == 0


@pytest.mark.parametrize(
    ("y", "n", "message"), [(None, -1, "whole number"), ([None] * 3, 2, "600 rows and 3")]
)
def test_bad_requests_are_named(y, n, message):
    with pytest.raises(InputError, match=message):
        suggest_rows(X, y, n)


def test_suggested_rows_teach_more_than_random_ones():
    gains = []
    for seed in range(3):
        given = np.zeros(600, bool)
        for _ in range(3):
            given[suggest_rows(X, np.where(given, TRUTH, None), 3, random_state=seed)] = True
        random = np.random.default_rng(seed).permutation(600) < 9
        fits = [FewLabelClassifier(random_state=0).fit(X, np.where(g, TRUTH, None)) for g in (given, random)]
        gains.append(fits[0].score(X, TRUTH) - fits[1].score(X, TRUTH))
    assert np.mean(gains) > 0.04
