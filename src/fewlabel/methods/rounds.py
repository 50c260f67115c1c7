"""The loop that all co-training methods share. A method supplies its rule, as a generator of rounds."""

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from fewlabel.methods.members.committee import Committee, Lesson
from fewlabel.methods.task import MISLED, Task
from fewlabel.runtime.progress import report

# Why the rounds ended. The last three are scikit-learn's words.
ERROR_NOT_FALLING = "error_not_falling"
BELOW_THRESHOLD = "below_threshold"
ENOUGH_LABELS = "enough_labels"
NO_CHANGE = "no_change"
ALL_LABELED = "all_labeled"
MAX_ITER = "max_iter"

_STANDARD_ERRORS = 1.5


class Round(NamedTuple):
    """The lessons by member, and the number of unlabelled rows that were adopted for them."""

    lessons: dict[int, Lesson]
    adopted: int


Rule = Generator[Round, None, str]
Judge = Callable[[], np.ndarray]


def co_train(committee: Committee, rule: Rule, max_iter: int, judge: Judge | None) -> tuple[list[int], str]:
    """Teach round by round, until the rule returns its reason. Return the rows adopted and that reason.

    A `judge` marks the given labels that the members get right. If they end up clearly worse, every round
    is undone.
    """
    if len(committee.task.unlabelled) == 0:
        return [], ALL_LABELED
    before = judge() if judge else np.empty(0, bool)
    adopted: list[int] = []
    reason = MAX_ITER
    while len(adopted) < max_iter:
        report("Learning from the unlabelled rows", len(adopted))
        try:
            lessons, count = next(rule)
        except StopIteration as stop:
            reason = stop.value
            break
        adopted.append(count)
        committee.cross_fit &= len(adopted) < max_iter  # no rule looks at the last round
        committee.teach(lessons)
    if adopted and judge and is_worse(judge(), before):
        committee.forget()
        return [], MISLED
    return adopted, reason


def is_worse(right: np.ndarray, right_before: np.ndarray) -> bool:
    """Tell whether more rows turned wrong than turned right, beyond chance: a sign test."""
    lost, gained = np.sum(right_before & ~right), np.sum(right & ~right_before)
    return bool(lost - gained > _STANDARD_ERRORS * np.sqrt(lost + gained))


def weighed_lesson(task: Task, rows: np.ndarray, labels: np.ndarray, worth: float | None) -> Lesson:
    """Make the rows `worth` so many given labels per class on average, and none worth more than one.

    The classes share that weight as they share the given labels. With None, each row is worth one.
    """
    if worth is None:
        return Lesson(rows, labels)
    given = np.bincount(task.y[task.labelled])
    weights = worth * given[labels] / given.mean() / np.bincount(labels)[labels]
    return Lesson(rows, labels, np.minimum(weights, 1))


def separate_lessons(lessons: dict[int, Lesson]) -> Round:
    """Make a round in which each member has rows of its own."""
    return Round(lessons, len(np.unique(np.concatenate([lesson.rows for lesson in lessons.values()]))))


def shared_lesson(committee: Committee, lesson: Lesson, adopted: int) -> Round:
    """Make a round in which every member learns the same rows."""
    return Round(dict.fromkeys(range(committee.size), lesson), adopted)
