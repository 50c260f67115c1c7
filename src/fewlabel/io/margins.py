"""Rows that are no data: units below the header, the header again, and totals or remarks at the end."""

import math
import re
from collections.abc import Iterator

import polars as pl

from fewlabel.features.cells import MISSING_WORDS
from fewlabel.features.notation import read_numbers
from fewlabel.io.header import Row
from fewlabel.io.table import spelled

_TOTAL = re.compile(
    r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal|suma|somme|итого|合计|总计|合計|합계) ?:?"
)
_NUMBER = r"^\W{0,3}\d[\d.,'\s]*([eE][-+]?\d+)?\W{0,2}$"
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]{1,12}[23]?")
_RULE = re.compile("[-=_]+")
_SENTENCE = re.compile(r"^\W{3,}$|^\x1a$|^[*#]|:\s|\S\s+\S+\s+\S")
_PHRASE = re.compile(r"[^\W\d]\S*\s")
_CONTEXT_ROWS = 200
_MAX_FOOTER_ROWS = 10


def without_margins(blocks: Iterator[pl.DataFrame], notes: list[str]) -> Iterator[pl.DataFrame]:
    """Yield at least one block, leave out the margin rows, and add a sentence on each to `notes`."""
    held = next(blocks)
    held = held[units_rows(held, notes) :]
    for block in blocks:
        if block.height < _CONTEXT_ROWS:
            held = pl.concat([held, block])
        else:
            yield held
            held = block
    yield held[: held.height - footer_rows(held, notes)]


def header_copies(block: pl.DataFrame, header: Row, notes: list[str]) -> pl.Series:
    """Mark the rows that repeat the header, as in files that were joined end to end."""
    named = [(column, text.strip()) for column, text in zip(block, header, strict=False) if text]
    copies = pl.repeat(len(named) > 1, block.height, eager=True)
    for cells, text in named:
        if not copies.any():
            return copies
        copies &= spelled(cells).str.strip_chars().str.strip_prefix("\ufeff").eq_missing(text)
    if copies.any():
        _note(notes, "Rows that repeat the column names are not in the output.")
    return copies


def units_rows(block: pl.DataFrame, notes: list[str]) -> int:
    """Return 1 if the first row is a rule, or has nothing but short words above columns of numbers."""
    first = _filled(block, 0) if block.height > 5 else {}
    if len(first) == block.width and all(_RULE.fullmatch(text) for text in first.values()):
        _note(notes, "The row of dashes below the column names is not in the output.")
        return 1
    if not first or not all(_UNIT.fullmatch(text) for text in first.values()):
        return 0
    numeric = [name for name in first if _mostly(block[name][1:_CONTEXT_ROWS], _NUMBER)]
    units = [first[name] for name in numeric if first[name].lower() not in MISSING_WORDS]
    others = [name for name in first if name not in numeric and first[name].lower() not in MISSING_WORDS]
    if not units or any(first[name][0] not in "([" for name in others):
        return 0
    _note(
        notes, f"The row below the column names holds units, such as {units[0]!r}, and is not in the output."
    )
    return 1


def footer_rows(block: pl.DataFrame, notes: list[str]) -> int:
    """Count the last rows that are totals or remarks."""
    count = 0
    while count < min(_MAX_FOOTER_ROWS, block.height - 5):
        above = block[: block.height - count - 1].tail(_CONTEXT_ROWS)
        cells = _filled(block, block.height - count - 1)
        if not cells or not (_is_total(cells, above) or _is_remark(cells, above)):
            break
        start = next(iter(cells.values()))[:40]
        _note(notes, f"A row at the end that starts with {start!r} is no data, and is not in the output.")
        count += 1
    return count


def _is_total(cells: dict[str, str], above: pl.DataFrame) -> bool:
    """A word for "total" that its column has nowhere else, and otherwise only numbers, one of them a sum."""
    words = [name for name, text in cells.items() if not re.match(_NUMBER, text)]
    if len(words) != 1 or not _TOTAL.fullmatch(cells[words[0]]):
        return False
    if (spelled(above[words[0]]).str.strip_chars() == cells[words[0]]).any():
        return False
    return len(cells) == 1 or any(_is_sum(cells[name], above[name]) for name in cells.keys() - {words[0]})


def _is_sum(text: str, above: pl.Series) -> bool:
    """Tell whether a number is the sum of the cells `above`, or of those and of more that are out of view."""
    values = max(read_numbers(spelled(above).extend_constant(text, 1)).drop("unit"), key=pl.Series.count)
    total, terms = values[-1], values[:-1].drop_nulls().to_numpy()
    if not total or len(terms) < 2:
        return False
    if len(above) < _CONTEXT_ROWS:
        return math.isclose(total, terms.sum(), rel_tol=0.01)
    return bool(abs(total) > max(abs(terms).max(), abs(terms.sum()) / 2))


def _is_remark(cells: dict[str, str], above: pl.DataFrame) -> bool:
    """A rule or a sentence alone in a first column that holds no phrases, or a phrase below numbers."""
    name = above.columns[0]
    if list(cells) != [name] or above.width < 3:
        return False
    if _SENTENCE.search(cells[name]):
        return _mostly(above[name], r"^\S*$|^[\d\W]+$", share=1)
    return bool(_PHRASE.search(cells[name])) and _mostly(above[name], r"^[\d\W]+$", share=1)


def _filled(block: pl.DataFrame, row: int) -> dict[str, str]:
    texts = zip(block.columns, block.row(row), strict=True)
    return {name: str(cell).strip() for name, cell in texts if cell is not None and str(cell).strip()}


def _mostly(cells: pl.Series, pattern: str, share: float = 0.9) -> bool:
    text = spelled(cells).drop_nulls().str.strip_chars()
    return len(text) > 0 and int(text.str.contains(pattern).sum()) >= share * len(text)


def _note(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)
