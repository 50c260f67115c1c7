"""The loop that all co-training methods share. A method supplies its rule, as a generator of rounds."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from fewlabel.methods.members.committee import Committee, Lesson
from fewlabel.runtime.progress import report

# Why a rule stops. The last two are scikit-learn's words.
ERROR_NOT_FALLING = "error_not_falling"
BELOW_THRESHOLD = "below_threshold"
NO_CHANGE = "no_change"
ALL_LABELED = "all_labeled"


class Round(NamedTuple):
    """The lessons by member, and the number of unlabelled rows that were adopted for them."""

    lessons: dict[int, Lesson]
    adopted: int


Rule = Generator[Round, None, str]


def co_train(committee: Committee, rule: Rule, max_iter: int) -> tuple[list[int], str]:
    """Teach round by round, until the rule returns its reason. Return the rows adopted and that reason."""
    if len(committee.task.unlabelled) == 0:
        return [], ALL_LABELED
    adopted: list[int] = []
    while len(adopted) < max_iter:
        report("Learning from the unlabelled rows", len(adopted))
        try:
            lessons, count = next(rule)
        except StopIteration as stop:
            return adopted, stop.value
        adopted.append(count)
        committee.cross_fit &= len(adopted) < max_iter  # nothing is judged after the last round
        committee.teach(lessons)
    return adopted, "max_iter"


def separate_lessons(lessons: dict[int, Lesson]) -> Round:
    """Make a round in which each member has rows of its own."""
    return Round(lessons, len(np.unique(np.concatenate([lesson.rows for lesson in lessons.values()]))))


def shared_lesson(committee: Committee, lesson: Lesson, adopted: int) -> Round:
    """Make a round in which every member learns the same rows."""
    return Round(dict.fromkeys(range(committee.size), lesson), adopted)
