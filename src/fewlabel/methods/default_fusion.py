"""How the default method weighs its members and fuses their evidence.

A member's scores are log plausibilities of the classes. Dempster's rule multiplies plausibilities, so
fusing adds the scores, and a weight below 1 weakens a member before it is fused.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewlabel.learners.folds import Folds
from fewlabel.learners.gaussians import normalise
from fewlabel.learners.graph import Anchored
from fewlabel.learners.metrics import Deskew
from fewlabel.learners.views import View
from fewlabel.methods.default_members import Fitted
from fewlabel.runtime.state import stored

# The sum of the weights, and how strongly they are drawn to their prior shares, when labels are few.
TOTAL_WEIGHT = 2.0
SHRINKAGE = 3.0
# What a member is expected to be worth before any label is checked. The others count 1.
PRIOR_WEIGHTS = {
    "random forest": 2.0,
    "extra trees": 3.0,
    "learnt kernel": 2.0,
    "linear mixture": 2.0,
    "quadratic mixture": 3.0,
    "islands": 45.0,  # it is there only if gaps part the classes, which is seldom chance
}
# Forests gain most from further labels, so their prior grows from 5 to 20 labels per class.
FORESTS = ("random forest", "extra trees")
# A member with a smaller share of the weight is not worth its time.
NEGLIGIBLE = 0.02
_MAX_CELLS = 50_000
_SMALLEST = 1e-3


@stored("witness")
class Witness:
    """A fitted member: `model` scores the rows along `axes`. Its `share` of weight counts in conflict."""

    model: Any
    axes: np.ndarray | None
    weight: float
    share: float

    def evidence(self, X: np.ndarray) -> np.ndarray:
        return np.float32(self.weight) * self.model.scores(X if self.axes is None else X @ self.axes)


@stored("panel")
class Panel:
    """Adds the witnesses' evidence, and an `offset` for how common each class is."""

    deskew: Deskew
    view: View
    witnesses: list[Witness]
    offset: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return normalise(sum(self._evidence(X)) + self.offset)

    def proba_and_conflict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Conflict is the share of the weight that is held by members who would choose another class."""
        evidence = self._evidence(X)
        proba = normalise(sum(evidence) + self.offset)
        verdict = proba.argmax(axis=1)
        dissent = np.array([scores.argmax(axis=1) != verdict for scores in evidence])
        return proba, np.array([witness.share for witness in self.witnesses]) @ dissent

    def _evidence(self, X: np.ndarray) -> list[np.ndarray]:
        X = self.view.transform(self.deskew.transform(X))
        return [witness.evidence(X) for witness in self.witnesses]


@dataclass(frozen=True)
class Fusion:
    """Each member's share of the weight, the factor on its scores, and the fused scores of every version."""

    shares: dict[str, float]
    factors: dict[str, float]
    scores: np.ndarray


def fuse(members: dict[str, Fitted], folds: Folds) -> Fusion:
    """Put the members on one scale, and weigh them by how well they predict hidden labels together.

    Each version has its own weights, which the labels hidden from it have no say in.
    """
    tables = [member.scores for member in members.values()]
    spreads = np.array([np.sqrt(table[:, -1].var(axis=1).mean()) + 1e-6 for table in tables])
    checked = np.flatnonzero(folds.checked)
    checked = checked[:: 1 + len(checked) * folds.n_classes // _MAX_CELLS]
    held_out = np.stack([folds.held_out(table)[checked] for table in tables]) / spreads[:, None, None]
    growth = np.clip(len(folds.y) / folds.n_classes / 5, 1, 4)
    expected = np.array([PRIOR_WEIGHTS.get(name, 1.0) * growth ** (name in FORESTS) for name in members])
    weights = fit_weights(held_out, folds.y[checked], folds.shown[checked].T, expected / expected.sum())
    weights[weights < NEGLIGIBLE * weights.sum(axis=1, keepdims=True)] = 0
    factors = (weights / spreads).astype(np.float32)
    scores = np.zeros_like(tables[0])
    for table, factor in zip(tables, factors.T, strict=True):
        scores += factor[:, None] * table
    shares = weights[-1] / weights[-1].sum()
    by_name = [dict(zip(members, row.tolist(), strict=True)) for row in (shares, factors[-1])]
    return Fusion(by_name[0], by_name[1], scores)


def fit_weights(held_out: np.ndarray, y: np.ndarray, counted: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return (versions, members): the weights under which `held_out` (members, rows, classes) best fits `y`.

    `counted` (versions, rows) marks the rows of each version. This is Newton's method on the likelihood, with
    the weights held above 0 and drawn to their `expected` shares of the usual total.
    """
    size, identity = len(expected), np.eye(len(expected))
    margins = (held_out - held_out[:, np.arange(len(y)), y][:, :, None]).astype(np.float32)
    flat = margins.reshape(size, -1)
    products = (flat[:, None] * flat).reshape(size**2, -1)
    lean = identity - expected[:, None]
    penalty = 2 * SHRINKAGE * lean.T @ lean + 1
    best = weights = np.tile(expected, (len(counted), 1))
    least, step = np.full(len(counted), np.inf), np.zeros_like(best)
    for _ in range(60):
        proba = normalise((weights.astype(np.float32) @ flat).reshape(len(counted), *margins.shape[1:]))
        loss = ((weights @ penalty / 2 - TOTAL_WEIGHT) * weights).sum(axis=1)
        loss -= (np.log(proba[:, np.arange(len(y)), y], dtype=np.float64) * counted).sum(axis=1)
        proba *= counted[:, :, None]
        means = np.einsum("vrc,mrc->vmr", proba, margins)
        slope = means.sum(axis=2) + weights @ penalty - TOTAL_WEIGHT
        curvature = (proba.reshape(len(counted), -1) @ products.T).reshape(-1, size, size) + penalty
        curvature -= means @ means.transpose(0, 2, 1)
        free = (weights > _SMALLEST) | (slope < 0)
        curvature = np.where(free[:, None] & free[:, :, None], curvature, identity)
        newton = np.linalg.solve(curvature, (slope * free)[:, :, None])[:, :, 0]
        # A step that made things worse is taken back and shortened.
        better = (loss < least)[:, None]
        best, least = np.where(better, weights, best), np.minimum(loss, least)
        step = np.where(better, newton / np.maximum(1, np.abs(newton).max(axis=1, keepdims=True)), step / 3)
        if np.abs(step).max() < 0.005:
            break
        weights = np.maximum(best - step, _SMALLEST)
    return best


def call_witnesses(fusion: Fusion, members: dict[str, Fitted]) -> list[Witness]:
    """Keep the members that have weight. Those on the graph become one."""
    witnesses = [
        Witness(members[name].model, members[name].axes, factor, fusion.shares[name])
        for name, factor in fusion.factors.items()
        if factor > 0
    ]
    on_graph = [witness for witness in witnesses if isinstance(witness.model, Anchored)]
    if on_graph:
        values = sum(np.float32(witness.weight) * witness.model.values for witness in on_graph)
        share = sum(witness.share for witness in on_graph)
        merged = Witness(replace(on_graph[0].model, values=values), on_graph[0].axes, 1.0, share)
        witnesses = [witness for witness in witnesses if witness not in on_graph] + [merged]
    return witnesses
