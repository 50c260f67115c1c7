import numpy as np
from scripted import Scripted, fit, reason_for_stopping, saying

from fewlabel import DSBiasedSVMClassifier

TRUTH = (np.arange(48) % 4 == 0).astype(int)
Y = np.where(np.arange(48) < 8, TRUTH, -1)


def test_each_class_adopts_its_surest_rows_up_to_its_given_count():
    said = saying([TRUTH, TRUTH], np.linspace(0.9, 0.99, 48))
    rule = DSBiasedSVMClassifier()._rule(Scripted(Y, said), np.full(2, 0.95))
    assert next(rule).lessons[0].rows.tolist() == list(range(40, 48))
    assert next(rule).lessons[1].rows.tolist() == list(range(32, 48))


def test_the_threshold_applies_to_the_fused_and_discounted_evidence():
    committee = Scripted(Y, saying([TRUTH] * 3, 0.8))
    assert next(DSBiasedSVMClassifier()._rule(committee, np.full(3, 0.95))).adopted == 8
    assert reason_for_stopping(DSBiasedSVMClassifier()._rule(committee, np.full(3, 0.3))) == "below_threshold"


def test_the_bias_finds_more_of_a_rare_class():
    truth = (np.arange(800) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(800, 5)) + 0.8 * truth[:, None]
    y = np.where(np.arange(800) < 150, truth, -1)
    biased, plain = (fit(DSBiasedSVMClassifier, X, y, class_weight=choice) for choice in ("balanced", None))
    rare = (truth == 1) & (y < 0)
    assert biased.transduction_[rare].mean() > plain.transduction_[rare].mean() + 0.15
