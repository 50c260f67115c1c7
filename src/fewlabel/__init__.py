"""Label a whole table from a few labelled rows.

Public names load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewlabel.methods.registry import METHODS
from fewlabel.runtime.errors import FewLabelWarning as FewLabelWarning
from fewlabel.runtime.errors import InputError as InputError

if TYPE_CHECKING:
    from fewlabel.io.model_file import load as load
    from fewlabel.io.model_file import save as save
    from fewlabel.methods.co_forest import CoForestClassifier as CoForestClassifier
    from fewlabel.methods.co_training import CoTrainingClassifier as CoTrainingClassifier
    from fewlabel.methods.default import FewLabelClassifier as FewLabelClassifier
    from fewlabel.methods.ds_biased_svm import DSBiasedSVMClassifier as DSBiasedSVMClassifier
    from fewlabel.methods.dsm import DSMClassifier as DSMClassifier
    from fewlabel.methods.dsm_co_forest import DSMCoForestClassifier as DSMCoForestClassifier
    from fewlabel.methods.ga_svm import GASVMClassifier as GASVMClassifier
    from fewlabel.methods.semi_svm import SemiSVMClassifier as SemiSVMClassifier
    from fewlabel.methods.suggest import suggest_rows as suggest_rows
    from fewlabel.methods.tri_training import TriTrainingClassifier as TriTrainingClassifier
    from fewlabel.methods.validation import FewLabelKFold as FewLabelKFold
    from fewlabel.methods.validation import labeled_scorer as labeled_scorer
    from fewlabel.workflow.compare import compare as compare
    from fewlabel.workflow.label import label as label
    from fewlabel.workflow.predict import predict as predict
    from fewlabel.workflow.suggest import suggest as suggest

__version__ = "0.1.0"

_HOMES = {
    **{name: module for module, name in METHODS.values()},
    "FewLabelKFold": "fewlabel.methods.validation",
    "labeled_scorer": "fewlabel.methods.validation",
    "suggest_rows": "fewlabel.methods.suggest",
    "save": "fewlabel.io.model_file",
    "load": "fewlabel.io.model_file",
    **{job: f"fewlabel.workflow.{job}" for job in ("label", "predict", "suggest", "compare")},
}
__all__ = ["FewLabelWarning", "InputError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name == "evidence":
        return import_module("fewlabel.evidence")
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
