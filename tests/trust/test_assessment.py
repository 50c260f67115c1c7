"""What a fit says about itself."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

from fewlabel import FewLabelClassifier, InputError
from fewlabel.trust.resemblance import unlike_share


def table(rows=900, distance=3.0, classes=3, seed=0):
    truth = np.arange(rows) % classes
    return distance * np.eye(classes)[truth] + np.random.default_rng(seed).normal(size=(rows, classes)), truth


def fit(X, truth, given, **options):
    return FewLabelClassifier(random_state=0, n_jobs=1).fit(X, np.where(given, truth, -1), **options)


def test_the_unlike_share_is_the_kolmogorov_smirnov_distance():
    rng = np.random.default_rng(0)
    labelled, rest = rng.uniform(size=(80, 1)), rng.uniform(0.5, 1.5, (400, 1))
    share = unlike_share(labelled, np.arange(80) % 2, rest, np.array([0.5, 0.5]))
    assert share == pytest.approx(ks_2samp(labelled[:, 0], rest[:, 0]).statistic, abs=0.03)


def test_labelling_as_many_of_each_class_is_not_taken_for_a_fault():
    rng = np.random.default_rng(0)
    y, truth = np.arange(200) % 2, rng.random(600) < 0.05
    labelled, rest = (6 * classes[:, None] + rng.normal(size=(len(classes), 3)) for classes in (y, truth))
    assert unlike_share(labelled, y, rest, np.array([0.95, 0.05])) == 0


def test_a_class_without_a_label_pulls_the_interval_down_to_the_truth():
    X, truth = table(distance=8)
    given = (np.arange(900) < 45) & (truth < 2)
    model = fit(X, truth, given)
    assert model.accuracy_interval_[0] <= np.mean((model.transduction_ == truth)[~given]) + 0.02
    assert "unfamiliar" in " ".join(model.assessment_.notes)


def test_an_audit_overrules_labels_that_were_put_on_obvious_rows():
    covered = []
    for seed in range(10):
        X, truth = table(2000, distance=1.2, classes=2, seed=seed)
        obvious = np.zeros(2000, bool)
        obvious[np.argsort((X[:, 0] - X[:, 1]) * (2 * truth - 1))[:300]] = True
        audit = ~obvious & (np.arange(2000) < 120)
        model = fit(X, truth, obvious | audit, picked=np.where(audit, "audit", None))
        low, high = model.accuracy_interval_
        covered.append(low <= np.mean((model.transduction_ == truth)[~obvious & ~audit]) <= high)
        assert high < 0.92 and "audited" in model.assessment_.basis
    assert np.mean(covered) >= 0.8


def test_columns_that_say_nothing_are_not_taken_for_skill():
    fits = [fit(*table(400, distance=0, classes=2, seed=seed), np.arange(400) < 40) for seed in range(12)]
    assert np.mean([model.accuracy_interval_[0] <= 0.5 for model in fits]) > 0.8
    assert np.mean([model.estimated_accuracy_ for model in fits]) < 0.6


def test_suggested_labels_count_for_less_than_random_ones():
    X, truth = table(distance=2)
    given = np.arange(900) < 60
    plain, marked = (
        fit(X, truth, given, picked=np.where(given, mark, None)) for mark in ("audit", "suggested")
    )
    assert marked.estimated_accuracy_ > plain.estimated_accuracy_
    assert np.ptp(np.arcsin(np.sqrt(marked.accuracy_interval_))) > np.ptp(
        np.arcsin(np.sqrt(plain.accuracy_interval_))
    )
    with pytest.raises(InputError, match="'random'"):
        fit(X, truth, given, picked=np.where(given, "random", None))


def test_one_label_per_class_gives_a_wide_interval_and_says_why():
    X, truth = table(distance=2)
    assessment = fit(X, truth, np.arange(900) < 3).assessment_
    assert assessment.n_checked == 0 and np.ptp(assessment.interval) > 0.3
    assert "none could be checked" in assessment.basis and np.isnan(assessment.class_accuracy).all()


def test_flipped_labels_are_suspect_and_stay_as_given():
    X, truth = table(distance=4)
    flipped = np.arange(900) % 10 == 0
    noisy = np.where(flipped, (truth + 1) % 3, truth)
    model = fit(X, noisy, np.arange(900) < 90)
    suspect = model.assessment_.suspect
    assert suspect[flipped[:90]].mean() > 0.85 and suspect[~flipped[:90]].mean() < 0.05
    np.testing.assert_array_equal(model.transduction_[:90], noisy[:90])


def test_flagged_rows_are_wrong_more_often():
    X, truth = table(3000, distance=1.8)
    model = fit(X, truth, np.arange(3000) < 45)
    review, wrong = model.review(X), model.predict(X) != truth
    for flag in (review.conflict, review.low_confidence):
        assert wrong[flag].mean() > 1.5 * wrong[~flag].mean()
