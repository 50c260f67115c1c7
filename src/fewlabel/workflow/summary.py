"""What a job has to tell the user, as data and as plain text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewlabel.features.kinds import LEFT_OUT, ColumnReading
from fewlabel.io.spelling import Spelling
from fewlabel.workflow.columns import FLAGS

_SHOWN = 12
_NAME_CHARACTERS = 40
_HEADINGS = {
    "number": "Numbers",
    "category": "Categories",
    "date": "Dates",
    "text": "Free text",
    LEFT_OUT: "Left out",
}


@dataclass(frozen=True, eq=False)
class Summary:
    """What a job did. `print` it for the text that the command shows.

    Attributes
    ----------
    headline : str
        The outcome in a sentence or two.
    model : estimator or None
        The classifier that `label` fitted or `predict` used.
    columns : list of ColumnReading
        How each column was read: its `name`, its `kind` and a `note`.
    given_counts, label_counts : dict
        The rows of each class that were given, and that have it in the output.
    flag_counts : dict
        The rows that carry each flag.
    notes : list of str
        What else the user should know.
    written : list of Path
        The files that were written.
    """

    headline: str
    model: Any = None
    columns: list[ColumnReading] = field(default_factory=list)
    given_counts: dict[str, int] = field(default_factory=dict)
    label_counts: dict[str, int] = field(default_factory=dict)
    flag_counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The headings and texts below the headline."""
        facts = [*_accuracy(self.model), *self._classes(), *_rounds(self.model)]
        if flagged := [f"{self.flag_counts[flag]:,} {flag}" for flag in FLAGS if self.flag_counts.get(flag)]:
            facts.append(("Flagged", ", ".join(flagged)))
        kinds = defaultdict(list)
        for column in sorted(self.columns, key=lambda column: len(self.columns) > _SHOWN and not column.note):
            kinds[column.kind].append(_short(column.name) + (f" ({column.note})" if column.note else ""))
        facts += [(heading, _some(kinds[kind])) for kind, heading in _HEADINGS.items() if kind in kinds]
        facts += [("Note", note) for note in dict.fromkeys(self.notes)]
        return facts + [("Wrote", str(path)) for path in self.written]

    def _classes(self) -> list[tuple[str, str]]:
        counts = self.label_counts or self.given_counts
        texts = [
            f"{_short(name)}: {counts[name]:,}"
            + (f" ({self.given_counts[name]:,} given)" if self.label_counts and self.given_counts else "")
            for name in sorted(counts, key=lambda name: -counts[name])
        ]
        return [("Classes" if self.label_counts else "Given", _some(texts))] if texts else []

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"  {heading:<11} {text}" for heading, text in self.facts)])


def described(columns: Sequence[ColumnReading], spellings: Mapping[str, Spelling]) -> list[ColumnReading]:
    """Add to each column's note how its text was read."""
    return [
        ColumnReading(column.name, column.kind, ", ".join(filter(None, [spelling.description, column.note])))
        if (spelling := spellings.get(column.name)) and column.kind != LEFT_OUT
        else column
        for column in columns
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _accuracy(model: Any) -> list[tuple[str, str]]:
    if not hasattr(model, "accuracy_interval_"):
        return []
    low, high = model.accuracy_interval_
    fitted_here = hasattr(model, "assessment_")
    basis = model.assessment_.basis if fitted_here else "That was on the table that the model learnt from."
    return [
        (
            "Accuracy",
            f"about {model.estimated_accuracy_:.0%}, likely between {low:.0%} and {high:.0%}. {basis}",
        )
    ]


def _rounds(model: Any) -> list[tuple[str, str]]:
    if not hasattr(model, "assessment_"):
        return []
    adopted = (
        f"; rows adopted: {_some([f'{count:,}' for count in model.n_adopted_])}" if model.n_adopted_ else ""
    )
    return [
        ("Rounds", f"{model.n_iter_}{adopted}; stopped: {model.termination_condition_.replace('_', ' ')}")
    ]


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _NAME_CHARACTERS else name[: _NAME_CHARACTERS - 3] + "..."


def _some(texts: Sequence[str]) -> str:
    return ", ".join(texts[:_SHOWN]) + (f" and {len(texts) - _SHOWN:,} more" if len(texts) > _SHOWN else "")
