"""Semi-SVM (Xu and Wang, 2010)."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabel.learners.svm.tuning import Kernel
from fewlabel.methods.ga_svm import GASVMClassifier
from fewlabel.methods.members.committee import Committee, Lesson
from fewlabel.methods.members.pooling import MeanVote
from fewlabel.methods.members.recruiting import class_weights
from fewlabel.methods.members.svms import SVMTeam
from fewlabel.methods.rounds import ALL_LABELED, NO_CHANGE, Rule, co_train, shared_lesson
from fewlabel.methods.task import Outcome, Task
from fewlabel.runtime.progress import listening

# C = 1 and sigma^2 = 1.
_PLAIN = Kernel(C=1.0, gamma=0.5, loss=1.0)


class SemiSVMClassifier(GASVMClassifier):
    """A plain SVM and a GA-SVM, which both learn the rows on which they agree. The better one is kept.

    Parameters
    ----------
    population_size, n_generations, class_weight, scaling
        As in `GASVMClassifier`.
    max_iter : int, default=3
        The most rounds.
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
    termination_condition_ : {"no_change", "all_labeled", "max_iter"}
    """

    def __init__(
        self,
        *,
        population_size: int = 20,
        n_generations: int = 10,
        max_iter: int = 3,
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
        self.max_iter = max_iter

    def _run(self, task: Task) -> Outcome:
        tuned, details = self._evolve(task)
        committee, adopted, termination = self._co_train(task, tuned)

        # Keep the better of the two. Each fold's labels are hidden from the start, or the pseudo-labels
        # would give them away.
        right = np.zeros(2)
        for fold in range(committee.folds.max() + 1):
            hidden = np.flatnonzero(committee.folds == fold)
            with listening(None):
                rerun = self._co_train(replace(task, y=np.where(committee.folds == fold, -1, task.y)), tuned)[
                    0
                ]
            truth = task.y[hidden]
            right += (rerun.opinions(hidden).argmax(axis=2) == truth) @ committee.class_weight[truth]
        best = int(right[1] >= right[0])
        details["chosen_"] = ("svm", "ga-svm")[best]
        return Outcome(MeanVote([committee.panels[best]]), adopted, termination, details)

    def _co_train(self, task: Task, tuned: SVMTeam) -> tuple[Committee, list[int], str]:
        teams = [
            SVMTeam(1, task.n_classes, tuned.space, tuned.points, kernel) for kernel in (_PLAIN, tuned.kernel)
        ]
        committee = Committee(task, teams, class_weights(self.class_weight, task))
        return committee, *co_train(committee, self._rule(committee), self.max_iter)

    def _rule(self, committee: Committee) -> Rule:
        pool, labels = committee.task.unlabelled, np.full(len(committee.task.y), -1)
        while len(pool):
            first, second = committee.opinions(pool).argmax(axis=2)
            agreed = first == second
            if not agreed.any():
                return NO_CHANGE
            labels[pool[agreed]] = first[agreed]
            pool, rows = pool[~agreed], np.flatnonzero(labels >= 0)
            yield shared_lesson(committee, Lesson(rows, labels[rows]), int(agreed.sum()))
        return ALL_LABELED
