"""Semi-SVM (Xu and Wang, 2010)."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from fewlabel.learners.svm.tuning import Kernel
from fewlabel.methods.ga_svm import GASVMClassifier
from fewlabel.methods.members.committee import Committee
from fewlabel.methods.members.pooling import MeanVote
from fewlabel.methods.members.recruiting import class_weights
from fewlabel.methods.members.svms import SVMTeam
from fewlabel.methods.rounds import (
    ALL_LABELED,
    NO_CHANGE,
    Rule,
    co_train,
    is_worse,
    shared_lesson,
    weighed_lesson,
)
from fewlabel.methods.task import MISLED, Outcome, Task
from fewlabel.runtime.progress import listening

# C = 1 and sigma^2 = 1.
_PLAIN = Kernel(C=1.0, gamma=0.5, loss=1.0)


class SemiSVMClassifier(GASVMClassifier):
    """A plain SVM and a GA-SVM, which both learn the rows on which they agree. The better one is kept.

    `SemiSVMClassifier(**SemiSVMClassifier.PRINTED)` is the algorithm as the paper prints it.

    Parameters
    ----------
    population_size, n_generations, class_weight, scaling
        As in `GASVMClassifier`, but for the plain SVM the scaling "auto" is "minmax".
    adopted_weight : float or None, default=4.0
        As in `DSMCoForestClassifier`. None is the paper's rule.
    max_iter : int, default=3
        The most rounds.
    fall_back : bool, default=True
        Undo the rounds if they leave the members clearly worse on the given labels, and skip them if
        there are over 10,000 labels.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    chosen_ : {"svm", "ga-svm"}
        The one that did better on given labels that were hidden from the whole procedure.
    C_, gamma_, fitness_
        As in `GASVMClassifier`.
    n_adopted_ : list of int
        The rows adopted in each round.
    termination_condition_ : str
        "no_change", "all_labeled", "max_iter",
        "unlabelled rows misled" or "enough_labels".
    """

    PRINTED: ClassVar[dict[str, Any]] = {"scaling": "minmax", "adopted_weight": None, "fall_back": False}

    def __init__(
        self,
        *,
        population_size: int = 20,
        n_generations: int = 10,
        adopted_weight: float | None = 4.0,
        max_iter: int = 3,
        fall_back: bool = True,
        class_weight: Any = None,
        scaling: str = "auto",
        unlabeled: Any = "auto",
        preprocess: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            population_size=population_size,
            n_generations=n_generations,
            class_weight=class_weight,
            scaling=scaling,
            unlabeled=unlabeled,
            preprocess=preprocess,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.adopted_weight = adopted_weight
        self.max_iter = max_iter
        self.fall_back = fall_back

    def _run(self, task: Task) -> Outcome:
        tuned, details = self._evolve(task)
        space = self._space(task, "minmax")
        teams = [SVMTeam(1, task.n_classes, space, space.transform(task.X), _PLAIN), tuned]
        committee = self._committee(task, teams, cross_fit=True)
        truth = task.y[committee.checked]
        right_alone = committee.held_out.argmax(axis=2) == truth
        committee.cross_fit = False
        adopted, termination = co_train(committee, self._rule(committee), self.max_iter, None)
        right = self._right_when_hidden(committee, teams) if adopted else right_alone
        plain_score, tuned_score = right @ committee.class_weight[truth]
        best = int(tuned_score >= plain_score)
        if adopted and self.fall_back and is_worse(right[best], right_alone[1]):
            committee.forget()
            best, adopted, termination = 1, [], MISLED
        details["chosen_"] = ("svm", "ga-svm")[best]
        return Outcome(MeanVote([committee.panels[best]]), adopted, termination, details)

    def _right_when_hidden(self, committee: Committee, teams: list[SVMTeam]) -> np.ndarray:
        """Mark the checked labels that each SVM gets right, in reruns of the whole procedure without them.

        Hiding them only from the last fit would not do: the pseudo-labels give them away.
        """
        task, checked, folds = committee.task, committee.checked, committee.folds
        guesses = np.empty((2, len(checked)), np.intp)
        for fold in range(folds.max() + 1):
            rerun = self._committee(replace(task, y=np.where(folds == fold, -1, task.y)), teams)
            with listening(None):
                co_train(rerun, self._rule(rerun), self.max_iter, None)
            hidden = folds[checked] == fold
            guesses[:, hidden] = rerun.opinions(checked[hidden]).argmax(axis=2)
        return guesses == task.y[checked]

    def _committee(self, task: Task, teams: list[SVMTeam], cross_fit: bool = False) -> Committee:
        """Start from copies of the `teams`, so that their sigmoids are fitted to this task's labels."""
        copies = [SVMTeam(1, task.n_classes, team.space, team.points, team.kernel) for team in teams]
        return Committee(task, copies, class_weights(self.class_weight, task), cross_fit=cross_fit)

    def _rule(self, committee: Committee) -> Rule:
        pool, labels = committee.task.unlabelled, np.full(len(committee.task.y), -1)
        while len(pool):
            first, second = committee.opinions(pool).argmax(axis=2)
            agreed = first == second
            if not agreed.any():
                return NO_CHANGE
            labels[pool[agreed]] = first[agreed]
            pool, rows = pool[~agreed], np.flatnonzero(labels >= 0)
            lesson = weighed_lesson(committee.task, rows, labels[rows], self.adopted_weight)
            yield shared_lesson(committee, lesson, int(agreed.sum()))
        return ALL_LABELED
