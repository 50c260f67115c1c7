"""GA-SVM (Xu and Wang, 2010): an RBF SVM whose C and kernel width a genetic algorithm chooses."""

from typing import Any, ClassVar

import numpy as np

from fewlabel.learners.folds import deal_folds
from fewlabel.learners.svm.genetic import cross_validated_accuracy, evolve
from fewlabel.learners.svm.spaces import SCALINGS, Space, fit_space
from fewlabel.learners.svm.tuning import Kernel, tuning_rows
from fewlabel.methods.members.committee import Committee
from fewlabel.methods.members.pooling import MeanVote
from fewlabel.methods.members.recruiting import class_weights
from fewlabel.methods.members.svms import SVMTeam, total_variance
from fewlabel.methods.published import Check, PublishedMethod, whole
from fewlabel.methods.task import Outcome, Task
from fewlabel.runtime.progress import report


class GASVMClassifier(PublishedMethod):
    """A one-against-rest RBF SVM, tuned by a genetic algorithm. It learns from labels alone.

    Parameters
    ----------
    population_size : int, default=20
        The candidates in each generation. The two fittest always survive.
    n_generations : int, default=10
    class_weight : dict or "balanced", optional
        The cost of an error in each class, in training and in the fitness.
    scaling : str, default="auto"
        One of the scalings of `DSMClassifier`. "auto" is "standard", "relevant" with over 1,000 labels, or
        "none" with `preprocess=False`.
    unlabeled, preprocess, random_state, n_jobs, verbose
        As in `FewLabelClassifier`.

    Attributes
    ----------
    C_, gamma_ : float
        The fittest parameters.
    fitness_ : list of float
        The best cross-validated accuracy in each generation. As a maximum, it is optimistic.
    """

    _checks: ClassVar[dict[str, Check]] = {
        "population_size": whole(3),
        "n_generations": whole(1),
        "scaling": (lambda value: value in ("auto", *SCALINGS), f"'auto' or one of {SCALINGS}"),
    }

    def __init__(
        self,
        *,
        population_size: int = 20,
        n_generations: int = 10,
        class_weight: Any = None,
        scaling: str = "auto",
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
        self.population_size = population_size
        self.n_generations = n_generations
        self.class_weight = class_weight
        self.scaling = scaling

    def _run(self, task: Task) -> Outcome:
        team, details = self._evolve(task)
        committee = Committee(task, [team], class_weights(self.class_weight, task))
        return Outcome(MeanVote(committee.panels), details=details)

    def _space(self, task: Task, usual: str) -> Space:
        scaling = (usual if self.preprocess else "none") if self.scaling == "auto" else self.scaling
        return fit_space(scaling, task.X, task.y, task.numeric)

    def _evolve(self, task: Task) -> tuple[SVMTeam, dict[str, Any]]:
        """Return the SVM with the fittest parameters, and the fitted attributes. Only given labels count."""
        report("Tuning the SVM")
        space = self._space(task, "standard" if len(task.labelled) <= 1_000 else "relevant")
        points = space.transform(task.X)
        rows = tuning_rows(task.y, task.rng)
        y = task.y[rows]
        folds = deal_folds(y, task.n_classes, task.rng, 5 if len(y) <= 200 else 3).fold
        fitness = cross_validated_accuracy(points[rows], y, class_weights(self.class_weight, task)[y], folds)
        generations = self.n_generations if np.any(folds >= 0) else 1
        C, gamma, history = evolve(
            fitness, total_variance(points), self.population_size, generations, task.rng
        )
        team = SVMTeam(1, task.n_classes, space, points, Kernel(C, gamma, 1 - history[-1]))
        return team, {"C_": C, "gamma_": gamma, "fitness_": history}
