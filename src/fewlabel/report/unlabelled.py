"""Whether the unlabelled rows helped."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.base import clone

from fewlabel.methods.comparison import NOISE_LEVEL, chance_of_gap
from fewlabel.report.inputs import ReportInput
from fewlabel.runtime.progress import listening


@dataclass(frozen=True)
class Effect:
    """The verdict and, where it rests on a second fit, the hidden labels that each fit got right."""

    verdict: Literal["no blanks", "unknown", "fell back", "none adopted", "helped", "maybe", "noise", "hurt"]
    checked: int = 0
    right_with: int = 0
    right_without: int = 0


def weigh_unlabelled(run: ReportInput, codes: np.ndarray) -> Effect:
    """If the model relies on unlabelled rows, check the same method on the labels alone."""
    model = run.model
    given = codes >= 0
    if given.all():
        return Effect("no blanks")
    checked = model.assessment_.checked
    if not checked.any():
        return Effect("unknown")
    if not getattr(model, "unlabeled_helped_", True):
        return Effect("fell back")
    if not any(model.n_adopted_):
        return Effect("none adopted")
    with listening(None):
        alone = clone(model).fit_assessed(run.sample.filter(given), run.sample_labels[given])
    with_blanks, without = (
        (fit.assessment_.held_out.argmax(axis=1) == codes[given])[checked] for fit in (model, alone)
    )
    counts = int(checked.sum()), int(with_blanks.sum()), int(without.sum())
    ahead = with_blanks.sum() > without.sum()
    if chance_of_gap(with_blanks, without) > NOISE_LEVEL:
        return Effect("maybe" if ahead else "noise", *counts)
    return Effect("helped" if ahead else "hurt", *counts)
