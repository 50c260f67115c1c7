"""Blending a row's probabilities with its neighbours': how unlabelled rows bring the members news."""

from functools import cached_property

import numpy as np
from scipy import sparse

from fewlabel.learners.neighbours import nearest
from fewlabel.methods.members.committee import Committee
from fewlabel.methods.members.svms import SVMTeam, total_variance

_TRUST = 0.85
_STEPS = 12


class Neighbourhood:
    """Links each unlabelled row with its `count` nearest rows, in the spaces where the SVMs measure."""

    def __init__(self, committee: Committee, count: int) -> None:
        self.committee, self.task = committee, committee.task
        # Raw columns, which only the user's classifier understands, have no distances.
        encoded = isinstance(self.task.X, np.ndarray) and self.task.X.dtype.kind == "f"
        self.count = count if encoded and np.isfinite(self.task.X).all() else 0

    def blend(self, labels: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Smooth the `proba` of the rows whose label is -1. The other rows hold on to their labels."""
        if not self.count:
            return proba
        pool = labels < 0
        links = self._links[pool[self.task.unlabelled]]
        known = np.zeros((len(labels), proba.shape[1]))
        known[~pool, labels[~pool]] = 1
        fixed = _TRUST * (links @ known) + (1 - _TRUST) * proba
        within = _TRUST * links[:, pool]
        for _ in range(_STEPS):
            proba = within @ proba + fixed
        return proba.clip(0, 1)

    @cached_property
    def _links(self) -> sparse.csr_array:
        """Return (unlabelled rows, all rows), each summing to 1. Two unlabelled rows link both ways."""
        teams = [team for team in self.committee.teams if isinstance(team, SVMTeam)][:3]
        spaces = [team.points / np.sqrt(total_variance(team.points)) for team in teams]
        points = np.hstack(spaces or [self.task.X], dtype=np.float32)
        blank = self.task.unlabelled
        near = nearest(points[blank], points, self.count + 1)[0]
        near = np.where(near == blank[:, None], near[:, :1], near)[:, 1:]
        pairs = np.repeat(blank, near.shape[1]), near.ravel()
        links = sparse.csr_array((np.ones(near.size), pairs), shape=(len(points), len(points)))
        links = sparse.csr_array(links + links.T)[blank]
        return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)
