import pytest
from sklearn.utils.estimator_checks import check_estimator

from fewlabel.methods.registry import METHODS, estimator_class


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", METHODS)
def test_every_check_passes_with_none_excused(method):
    results = check_estimator(estimator_class(method)(n_jobs=1), on_fail=None)
    failures = {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    }
    assert not failures
    assert sum(result["status"] == "passed" for result in results) > 45
