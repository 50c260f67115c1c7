"""The accuracy estimate and calibration, on simulated predictions whose truth is known."""

import numpy as np
import pytest

from fewlabel.trust.accuracy import Checks, Estimate, estimate_accuracy
from fewlabel.trust.calibration import match_accuracy


def simulate(rng, n_checked, skill=1.0, hardest=False):
    """Return checks, two-class probabilities of other rows, and those rows' true accuracy."""
    confidence = rng.uniform(0.5, 1, 3000)
    right = rng.random(3000) < 0.5 + skill * (confidence - 0.5)
    rows = np.flatnonzero(confidence < (0.8 if hardest else 1))[:n_checked]
    checks = Checks(rows % 2, confidence[rows], right[rows], np.zeros(n_checked, bool))
    return checks, np.column_stack([confidence, 1 - confidence]), right.mean()


@pytest.mark.parametrize("n_checked", [10, 60, 600])
@pytest.mark.parametrize("skill", [0.0, 0.6, 1.0])
def test_the_interval_covers_however_overconfident_the_method_is(n_checked, skill):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        checks, proba, truth = simulate(rng, n_checked, skill)
        estimate = estimate_accuracy(checks, proba, len(proba), None)
        assert 0 <= estimate.low < estimate.accuracy < estimate.high <= 1
        covered.append(estimate.low <= truth <= estimate.high)
    assert np.mean(covered) >= 0.85


def test_labels_on_hard_rows_are_carried_over_to_the_easier_rest():
    checks, proba, truth = simulate(np.random.default_rng(0), 1500, hardest=True)
    assert checks.right.mean() < truth - 0.07
    assert estimate_accuracy(checks, proba, len(proba), None).accuracy == pytest.approx(truth, abs=0.04)


def test_more_labels_narrow_the_interval_and_few_predicted_rows_widen_it():
    def width(n_checked, n_rows):
        estimate = estimate_accuracy(*simulate(np.random.default_rng(0), n_checked)[:2], n_rows, None)
        return estimate.high - estimate.low

    assert width(1000, np.inf) < width(100, np.inf) < width(100, 10) < width(0, 10)


@pytest.mark.parametrize("accuracy", [0.0, 0.6, 1.0])
@pytest.mark.parametrize("confidence", [0.5, 1.0])
def test_many_labels_overrule_any_confidence(accuracy, confidence):
    right = np.arange(5000) < 5000 * accuracy
    checks = Checks(np.arange(5000) % 2, np.full(5000, confidence), right, np.zeros(5000, bool))
    estimate = estimate_accuracy(checks, np.array([[confidence, 1 - confidence]]), np.inf, 0.9)
    assert estimate.accuracy == pytest.approx(accuracy, abs=0.015)


def test_doubt_lowers_the_estimate_and_its_lower_end():
    assert Estimate(0.9, 0.87, 0.95).doubting(0.04, 0.4) == pytest.approx((0.884, 0.85, 0.95))


@pytest.mark.parametrize("accuracy", [0.4, 0.9])
def test_calibration_meets_the_accuracy_and_keeps_the_order(accuracy):
    proba = np.random.default_rng(0).dirichlet(np.ones(4), 300)
    calibrated = match_accuracy(proba, accuracy).apply(proba)
    assert calibrated.max(axis=1).mean() == pytest.approx(accuracy, abs=0.005)
    np.testing.assert_array_equal(calibrated.argsort(axis=1), proba.argsort(axis=1))
