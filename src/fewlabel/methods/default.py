"""The default method: the fused evidence of unlike members."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from fewlabel.features.sampling import at_most
from fewlabel.learners.folds import Folds, deal_folds
from fewlabel.learners.gaussians import normalise
from fewlabel.learners.metrics import fit_deskew
from fewlabel.learners.views import fit_view
from fewlabel.methods import default_members
from fewlabel.methods.base import BaseFewLabel
from fewlabel.methods.class_shares import complete_shares, estimate_shares, match_shares, read_shares
from fewlabel.methods.default_fusion import Fusion, Panel, call_witnesses, fuse
from fewlabel.methods.default_members import Fitted, Sample
from fewlabel.methods.task import MISLED, Outcome, Task
from fewlabel.runtime.progress import report
from fewlabel.runtime.threads import thread_map

# Unlabelled rows are learnt from if there are enough of them, and not so many labels that they add nothing.
MIN_BLANKS = 10
MAX_LABELS = 2_000
# They mislead if the members that use them earn less than this share of the weight, or if they lose this
# many standard errors on the hidden labels.
MIN_SHARE = 0.15
MISLEADING = 2.0
ANCHORS = 2_500


class FewLabelClassifier(BaseFewLabel):
    """Label a table from a few labels, with nothing to tune.

    Kernel models, forests, a graph of neighbours and mixtures each give evidence. The evidence is weighed
    by how well it predicts labels that were hidden from it, and fused.

    Parameters
    ----------
    class_shares : dict, optional
        Roughly how common each class is in the table, as in ``{"fraud": 0.02, "fine": 0.98}``. Classes
        left out share the remainder. By default the shares are estimated.
    unlabeled : default="auto"
        What marks an unlabelled row in `y`. None means blanks only; "auto" means blanks if there are any,
        and otherwise -1.
    preprocess : bool, default=True
        Has no effect here: the members always see the encoded table.
    random_state : int, RandomState or None
    n_jobs : int or None, default=-1
        The number of threads. It never changes the result.
    verbose : int, default=0

    Attributes
    ----------
    transduction_ : ndarray
        A label for every row, with the given ones unchanged.
    estimated_accuracy_ : float
    accuracy_interval_ : (float, float)
        A 90% interval for the share of predicted rows that are right.
    assessment_ : Assessment
        Figures by class, labels that look wrong, and notes.
    member_weights_ : dict
        Each member's share of the weight.
    class_shares_ : dict
        The shares that were stated or estimated.
    unlabeled_helped_ : bool
        False if the model rests on the labels alone. `termination_condition_` then says why.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, species = load_iris(return_X_y=True)
    >>> y = [label if row % 10 == 0 else None for row, label in enumerate(species)]
    >>> model = FewLabelClassifier(random_state=0).fit(X, y)
    >>> bool((model.transduction_ == species).mean() > 0.9)
    True
    """

    _always_assessed: ClassVar[bool] = True
    _encodes = True

    def __init__(
        self,
        *,
        class_shares: Mapping[Any, float] | None = None,
        unlabeled: Any = "auto",
        preprocess: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            unlabeled=unlabeled,
            preprocess=preprocess,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.class_shares = class_shares

    def _learn(self, task: Task) -> Outcome:
        stated = None if self.class_shares is None else read_shares(self.class_shares, task.classes)
        blanks = at_most(task.unlabelled, max(ANCHORS, 60 * task.n_classes), task.rng)
        rows = np.union1d(task.labelled, blanks)
        deskew = fit_deskew(task.X[rows], task.numeric)
        X = deskew.transform(task.X[rows])
        view = fit_view("standard", X, task.numeric)
        folds = deal_folds(task.y[rows], task.n_classes, task.rng)
        sample = Sample(view.transform(X), folds, task.threads)
        semi_supervised = len(blanks) >= MIN_BLANKS and len(task.labelled) <= MAX_LABELS

        report("Learning from the labels")
        members = _fit_members(task, default_members.SUPERVISED, sample)
        fusion = alone = fuse(members, folds)
        termination = "supervised"
        if semi_supervised:
            report("Learning from the unlabelled rows")
            members |= default_members.graph_members(sample, task.rng)
            first = fuse(members, folds)
            offset = 0 if stated is None else _shares_and_offset(first, folds, stated)[1]
            guesses = np.ascontiguousarray(normalise(first.scores + offset))
            members |= _fit_members(task, default_members.REFINING, sample, guesses)
            fusion, termination = fuse(members, folds), "converged"
            if _misleads(fusion, alone, folds):
                fusion, termination = alone, MISLED

        shares, offset = _shares_and_offset(fusion, folds, stated)
        details = {
            "member_weights_": dict.fromkeys(members, 0.0) | fusion.shares,
            "class_shares_": dict(zip(task.classes.tolist(), shares.tolist(), strict=True)),
            "unlabeled_helped_": fusion is not alone,
        }
        return Outcome(
            Panel(deskew, view, call_witnesses(fusion, members), offset),
            [len(blanks)] if fusion is not alone else [],
            termination,
            details,
            normalise(folds.held_out(fusion.scores) + offset),
        )


def _fit_members(task: Task, recipes: Mapping[str, Callable[..., Fitted]], *inputs: Any) -> dict[str, Fitted]:
    jobs = zip(recipes.values(), task.rng.spawn(len(recipes)), strict=True)
    return dict(
        zip(recipes, thread_map(lambda job: job[0](*inputs, job[1]), jobs, task.threads), strict=True)
    )


def _misleads(fusion: Fusion, alone: Fusion, folds: Folds) -> bool:
    """Tell whether the hidden labels speak against the members that use unlabelled rows."""
    rows = np.flatnonzero(folds.checked)
    if len(rows) < 4:
        return False
    if sum(share for name, share in fusion.shares.items() if name not in alone.shares) < MIN_SHARE:
        return True
    with_blanks, without = (normalise(folds.held_out(f.scores))[rows, folds.y[rows]] for f in (fusion, alone))
    loss = np.log(without + 0.01) - np.log(with_blanks + 0.01)
    return bool(loss.mean() > MISLEADING * loss.std() / np.sqrt(len(rows)) + 0.02)


def _shares_and_offset(
    fusion: Fusion, folds: Folds, stated: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    scores, shares = fusion.scores[:, -1], estimate_shares(fusion.scores, folds)
    if stated is not None:
        shares = complete_shares(stated, shares)
        return shares, match_shares(scores, shares)
    # The estimate counts labelled rows too, and says little about the others if they are a large part.
    offset = match_shares(scores, shares) * np.float32(np.mean(folds.codes < 0) ** 2)
    return normalise(scores + offset).mean(axis=0), offset
