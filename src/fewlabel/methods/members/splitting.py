"""The committee of Sheng's methods: steps 1 to 3 of algorithm 1, and the weight of each member's evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from fewlabel.evidence import draw_splits, fewest_splits
from fewlabel.features.sampling import rank_within
from fewlabel.learners.svm.spaces import fit_space
from fewlabel.methods.members.committee import Committee
from fewlabel.methods.members.pooling import SplitVote
from fewlabel.methods.members.recruiting import (
    AUTO_SCALINGS,
    Seat,
    class_weights,
    draw_bootstraps,
    draw_subspace,
    is_svm,
    recruit,
    scalings_of,
)
from fewlabel.methods.members.svms import SVMTeam
from fewlabel.methods.task import Task
from fewlabel.runtime.errors import InputError

_SPARE_SUBSPACE = 0.8
# A kernel whose loss is a tenth higher gets about 60% of the say.
_LOSS_POWER = 5
_STRENGTHS = 2.0 ** np.arange(-2, 6.1, 0.5)


class SplitCommittee(Committee):
    """Binary members on class splits. `vote` fuses them; it is weighed once, before any lesson."""

    def __init__(self, method: Any, task: Task) -> None:
        # Step 1: the estimation part, which no member trains on.
        self._set_aside = _estimation_part(task, method.estimation_size)
        y = task.y.copy()
        y[self._set_aside] = -1
        trains = y[task.labelled] >= 0

        # Step 2: bootstraps and subspaces.
        sizes = _group_sizes(method, task.n_classes)
        bags = np.tile(trains.astype(np.float32), (sum(sizes), 1))
        if not is_svm(method) if method.bootstrap == "auto" else method.bootstrap:
            bags[:, trains] = draw_bootstraps(y[y >= 0], len(bags), task.rng)
        teams = recruit(method, task, _seats(method, task, sizes), 2, y)

        # Step 3: a class split each.
        splits = np.vstack([draw_splits(size, task.n_classes, task.rng) for size in sizes])
        weights = class_weights(method.class_weight, task)
        super().__init__(task, teams, weights, bags, splits, cross_fit=not len(self._set_aside))
        if len(self._set_aside):
            self.checked = self._set_aside
        self.truth = task.y[self.checked]

        held_out = self.held_out
        right = (held_out[:, :, 1] > 0.5) == splits[:, self.truth]
        self.accuracy = smoothed_accuracy(right)
        self.confidence = float(held_out.max(axis=2)[right].mean()) if right.any() else 0.5
        self.vote = SplitVote([], splits, self.accuracy if method.discount else np.ones(len(splits)), None)
        if method.calibrate:
            self.vote = self._calibrated(held_out)

    @property
    def held_out(self) -> np.ndarray:
        return self.opinions(self._set_aside) if len(self._set_aside) else super().held_out

    def reshape(self, labels: np.ndarray) -> None:
        """Measure the scatter within the classes again, with the adopted rows in `labels`."""
        task, y = self.task, labels.copy()
        y[self._set_aside] = -1
        for team in self.teams:
            if isinstance(team, SVMTeam) and team.space.scaling == "within":
                team.move_to(fit_space("within", task.X, y, task.numeric, team.space.features), task.X)

    def _decide(self, opinions: np.ndarray) -> np.ndarray:
        return self._plausibility(self.vote, opinions).argmax(axis=1)

    def _plausibility(self, vote: SplitVote, opinions: np.ndarray) -> np.ndarray:
        """Return the classes' log plausibilities, up to a constant per row."""
        p, r = vote.support(opinions), vote.reliability
        return (np.log(1 - r + r * p + 1e-12) - np.log(1 - r * p + 1e-12)) @ vote.splits

    def _calibrated(self, held_out: np.ndarray) -> SplitVote:
        """Share the say among teams by their loss, and find the total that best fits the held-out labels."""
        sizes = [team.size for team in self.teams]
        say = np.repeat([team.loss**-_LOSS_POWER for team in self.teams], sizes)
        say *= (1 if self.task.n_classes == 2 else 1.5) / say.sum()

        def misfit(factor: float) -> float:
            scores = self._plausibility(replace(self.vote, strength=factor * say), held_out)
            fit = log_softmax(scores, axis=1)[np.arange(len(scores)), self.truth]
            return np.log(factor) ** 2 * 2 - fit @ self.class_weight[self.truth]

        return replace(self.vote, strength=min(_STRENGTHS, key=misfit) * say)


def smoothed_accuracy(right: np.ndarray) -> np.ndarray:
    """Average along the last axis, with two imagined rows, so that few or none give neither 0 nor 1."""
    return (right.sum(axis=-1) + 1.5) / (right.shape[-1] + 2)


def _estimation_part(task: Task, share: float | None) -> np.ndarray:
    """Set aside a share of each class's labels, but never its last."""
    if share is None:
        return np.empty(0, np.intp)
    rows = task.rng.permutation(task.labelled)
    counts = np.bincount(task.y[rows])
    quota = np.clip(np.round(share * counts), 1, None).clip(None, counts - 1)
    return np.sort(rows[rank_within(task.y[rows]) < quota[task.y[rows]]])


def _group_sizes(method: Any, n_classes: int) -> list[int]:
    """Divide the members into groups, each of which tells all the classes apart by itself."""
    full = {2: 1, 3: 3, 4: 3}.get(n_classes, n_classes + 1)  # up to 4 classes, no other even split exists
    named = {"auto": len(AUTO_SCALINGS) * full, "2k": 2 * n_classes}
    n_members = named.get(method.n_estimators, method.n_estimators)
    if n_members < fewest_splits(n_classes):
        raise InputError(
            f"{n_members} members cannot tell {n_classes} classes apart. "
            f"Set n_estimators to at least {fewest_splits(n_classes)}."
        )
    return [len(group) for group in np.array_split(np.arange(n_members), -(-n_members // full))]


def _seats(method: Any, task: Task, sizes: list[int]) -> list[Seat]:
    if method.max_features not in ("auto", 1):
        return [(1, draw_subspace(task, method.max_features)) for _ in range(sum(sizes))]
    # Once every scaling has its group, further SVMs differ by their columns.
    whole = len(scalings_of(method)) if method.max_features == "auto" and is_svm(method) else len(sizes)
    whole = max(whole, 0 if method.preprocess else len(sizes))
    return [
        (size, None if at < whole else draw_subspace(task, _SPARE_SUBSPACE)) for at, size in enumerate(sizes)
    ]
