"""Which text columns hold numbers or dates, and in which local convention.

A cell that can mean only one thing is read so. The convention settles the others, such as `1,234` and
`01/02/2024`. It comes from an option, else the column's other cells, else the other columns. It is decided on
a sample, and every block is checked against it: a cell that it cannot settle, or that belies it, is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fewlabel.features.cells import filled
from fewlabel.features.notation import read_dates, read_numbers, tidy
from fewlabel.runtime.errors import InputError

NUMBER, DATE, TRUTH, TEXT = "number", "date", "truth", "text"
CONVENTIONS = {NUMBER: (".", ","), DATE: ("day", "month")}
_READERS = {NUMBER: read_numbers, DATE: read_dates}
_ADVICE = {
    NUMBER: "Pass --decimal . if the decimal mark is a point, or --decimal , if it is a comma.",
    DATE: "Pass --date-order day if the day comes first, or --date-order month.",
}
_AMBIGUOUS_POINT = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_MOSTLY = 0.8
_GLANCE = 200


@dataclass(frozen=True)
class Spelling:
    """How to read a column's text. A `firm` convention was stated or seen in the column, not assumed."""

    kind: str
    convention: str | None = None
    firm: bool = False
    unit: str | None = None

    @property
    def description(self) -> str:
        words = {",": "decimal comma", "day": "day first", "month": "month first"}.get(self.convention or "")
        return ", ".join(filter(None, [words, self.unit and f"in {self.unit}"]))


@dataclass(frozen=True)
class Strays:
    """The cells of one column that were read as empty: how many, and the first one's position and text."""

    count: int
    position: int
    text: str


def decide_spellings(
    sample: pl.DataFrame,
    stated: Mapping[str, str | None],
    usual_decimal: str | None,
    known: Mapping[str, Spelling] | None = None,
) -> dict[str, Spelling]:
    """Decide how to read each text column of `sample`.

    `stated` holds the user's convention for each kind. `usual_decimal` is assumed where nothing shows the
    mark. `known` spellings, from a saved model, fix the kinds, and the conventions that `sample` leaves open.
    """
    known = known or {}
    text = sample.select(pl.col(pl.String))
    plain = text.select(
        (pl.all().cast(pl.Float64, strict=False).count() == pl.all().count())
        & (pl.all().str.contains(".", literal=True) & ~pl.all().str.contains(_AMBIGUOUS_POINT)).any()
    )
    own = {}
    for cells in text:
        kind = known[cells.name].kind if cells.name in known else None
        if plain[cells.name][0] and kind in (None, NUMBER):
            own[cells.name] = Spelling(NUMBER, ".", True)
        else:
            own[cells.name] = _from_cells(cells, kind)

    def settle(name: str, spelling: Spelling) -> Spelling:
        if spelling.kind not in CONVENTIONS or (spelling.firm and not stated.get(spelling.kind)):
            return spelling
        if stated.get(spelling.kind):
            return replace(spelling, convention=stated[spelling.kind], firm=True)
        shown = seen[spelling.kind] or {known[name].convention if name in known else None}
        convention = next(iter(shown)) if len(shown) == 1 else None
        if convention is None and spelling.kind == NUMBER and usual_decimal:
            # Where commas separate the cells, 1.234 is a fraction, but a quoted 1,234 could be either.
            convention = None if text[name].str.contains(",", literal=True).any() else usual_decimal
        return replace(spelling, convention=convention)

    seen = {kind: {s.convention for s in own.values() if s.kind == kind and s.firm} for kind in CONVENTIONS}
    return {name: settle(name, spelling) for name, spelling in own.items()}


def _from_cells(cells: pl.Series, kind: str | None) -> Spelling:
    """Return what a column shows by itself. Its `kind` may be known."""
    if kind == TEXT:
        return Spelling(TEXT)
    words = filled(cells.str.strip_chars())
    if kind == TRUTH or (len(words) and words.str.contains("(?i)^(true|false)$").all()):
        return Spelling(TRUTH)
    if kind is None and not _mostly(int(words.str.contains(r"\d").sum()), len(words)):
        return Spelling(TEXT)
    if kind != DATE and words.cast(pl.Int64, strict=False).null_count() == 0:
        return Spelling(NUMBER)
    for candidate in [kind] if kind else CONVENTIONS:
        glance = _READERS[candidate](words.gather_every(1 + len(words) // _GLANCE))
        if not kind and 2 * _readable(glance).sum() < glance.height:
            continue
        readings = _READERS[candidate](words) if len(words) >= _GLANCE else glance
        units = readings.filter(_readable(readings))["unit"]
        unit = units.drop_nulls().mode().sort().first()
        # A letter after a few numbers, as in 12b, is part of a code; a sign, as in $12, is not.
        if isinstance(unit, str) and unit.isalpha() and 2 * (units == unit).sum() < len(units):
            unit = None
        readings = readings.filter(_readable(readings) & _in_unit(readings, unit))
        if kind or _mostly(readings.height, len(words)):
            only = [readings[other].null_count() for other in ("second", "first")]
            firm = max(only) > 20 * min(only)
            convention = CONVENTIONS[candidate][only[1] > only[0]] if firm else None
            return Spelling(candidate, convention, firm, unit if isinstance(unit, str) else None)
    return Spelling(TEXT)


def _mostly(count: float, total: int) -> bool:
    return total > 0 and count >= min(_MOSTLY * total, max(2, total - 1))


def _readable(readings: pl.DataFrame) -> pl.Series:
    return readings["first"].is_not_null() | readings["second"].is_not_null()


def _in_unit(readings: pl.DataFrame, unit: object) -> pl.Series:
    return readings["unit"].is_null() | (readings["unit"] == (unit or ""))


def apply_spellings(
    block: pl.DataFrame, spellings: Mapping[str, Spelling], positions: np.ndarray
) -> tuple[pl.DataFrame, dict[str, Strays]]:
    """Turn a block's text into numbers and dates, and count the cells that are neither."""
    todo = {
        name: spellings[name]
        for name, kind in block.schema.items()
        if kind == pl.String and name in spellings
    }
    pointed = [name for name, s in todo.items() if s.kind == NUMBER and s.convention == "."]
    quick = block[pointed].cast(pl.Float64, strict=False).to_dict() if pointed else {}
    columns, strays = block.to_dict(), {}
    for name, spelling in todo.items():
        cells = columns[name]
        if spelling.kind == TEXT:
            columns[name] = tidy(cells)
            continue
        if spelling.kind == TRUTH:
            columns[name] = tidy(cells).str.to_lowercase().replace_strict(_TRUTHS, default=None)
            continue
        values = quick[name] if name in quick else _read_quickly(cells, spelling)
        if values.null_count() > cells.null_count():
            rows = (values.is_null() & cells.is_not_null()).arg_true()
            rest = _read_slowly(cells.gather(rows), spelling, np.asarray(positions)[rows.to_numpy()])
            values = values.scatter(rows, rest)
            lost = rows.filter(rest.is_null() & (cells.gather(rows).str.strip_chars() != ""))
            if len(lost):
                strays[name] = Strays(len(lost), int(positions[lost[0]]), cells[lost[0]])
        columns[name] = values
    return pl.DataFrame(columns), strays


def _read_quickly(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Read the cells that need no thought, and leave the others null."""
    if spelling.kind == DATE:
        iso = cells.set(~cells.str.contains(r"^\d{4}-\d\d-\d\d$").fill_null(False), None)
        return iso.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    if spelling.convention is None:
        return cells.cast(pl.Int64, strict=False).cast(pl.Float64)
    return cells.str.replace_many([".", ","], ["?", "."]).cast(pl.Float64, strict=False)


def _read_slowly(cells: pl.Series, spelling: Spelling, positions: np.ndarray) -> pl.Series:
    readings = _READERS[spelling.kind](cells)
    known_unit = _in_unit(readings, spelling.unit)
    first, second = (readings[name].set(~known_unit, None) for name in ("first", "second"))
    usual, other = (
        (second, first) if spelling.convention == CONVENTIONS[spelling.kind][1] else (first, second)
    )
    if spelling.convention is None:
        doubtful, why = (first != second).fill_null(False), "can be read in two ways"
    else:
        doubtful, why = usual.is_null() & other.is_not_null(), "is not spelled like the other cells"
    if not spelling.firm and doubtful.any():
        at = doubtful.arg_true()[0]
        raise InputError(
            f"Row {positions[at] + 1:,} of the column {cells.name!r} holds {cells[at]!r}, which {why}. "
            + _ADVICE[spelling.kind]
        )
    return usual.fill_null(other)
