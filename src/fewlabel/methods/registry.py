"""The estimators by their command-line names. Importing this loads none of them."""

from importlib import import_module
from typing import Any

from fewlabel.runtime.errors import InputError

METHODS: dict[str, tuple[str, str]] = {
    "auto": ("fewlabel.methods.default", "FewLabelClassifier"),
    "dsm-co-forest": ("fewlabel.methods.dsm_co_forest", "DSMCoForestClassifier"),
    "dsm": ("fewlabel.methods.dsm", "DSMClassifier"),
    "co-forest": ("fewlabel.methods.co_forest", "CoForestClassifier"),
    "tri-training": ("fewlabel.methods.tri_training", "TriTrainingClassifier"),
    "co-training": ("fewlabel.methods.co_training", "CoTrainingClassifier"),
    "ds-biased-svm": ("fewlabel.methods.ds_biased_svm", "DSBiasedSVMClassifier"),
    "ga-svm": ("fewlabel.methods.ga_svm", "GASVMClassifier"),
    "semi-svm": ("fewlabel.methods.semi_svm", "SemiSVMClassifier"),
}


def estimator_class(method: str) -> Any:
    """Return the estimator class that `method` names."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    module, name = METHODS[method]
    return getattr(import_module(module), name)
