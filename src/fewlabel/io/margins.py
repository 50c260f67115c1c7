"""Rows that people put around their data: units below the header, and totals or remarks at the end."""

import re
from collections.abc import Iterator

import polars as pl

from fewlabel.features.cells import MISSING_WORDS
from fewlabel.features.notation import read_numbers
from fewlabel.io.table import spelled

_TOTAL = re.compile(
    r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal|suma|somme|итого|合计|总计|合計|합계) ?:?"
)
_NUMBER = r"^\W{0,3}\d[\d.,'\s]*([eE][-+]?\d+)?\W{0,2}$"
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]{1,12}[23]?")
_RULE = re.compile("[-=_]+")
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
    """A word for "total" that its column has nowhere else, and otherwise only numbers."""
    words = [name for name, text in cells.items() if not re.match(_NUMBER, text)]
    if len(words) != 1 or not _TOTAL.fullmatch(cells[words[0]]):
        return False
    column = spelled(above[words[0]]).str.strip_chars()
    return not (column == cells[words[0]]).any() and not _is_like_data(cells, words[0], above)


def _is_like_data(cells: dict[str, str], word_column: str, above: pl.DataFrame) -> bool:
    """Tell a company named Total from a sum, which is further from zero than what it adds up."""
    for name in cells.keys() - {word_column}:
        readings = read_numbers(spelled(above[name]).extend_constant(cells[name], 1))
        if any(
            ((values[:-1].abs() < abs(values[-1] or 0)).all())
            for values in readings.drop("unit")
            if values[-1]
        ):
            return False
    return len(cells) > 1


def _is_remark(cells: dict[str, str], above: pl.DataFrame) -> bool:
    """A phrase or a rule, alone in a first column that holds no phrases."""
    name = above.columns[0]
    if list(cells) != [name] or above.width < 3 or not re.search(r"[^\W\d]\S*\s|^\W{3,}$", cells[name]):
        return False
    return _mostly(above[name], r"^\S*$|^[\d\W]+$", share=1)


def _filled(block: pl.DataFrame, row: int) -> dict[str, str]:
    texts = zip(block.columns, block.row(row), strict=True)
    return {name: str(cell).strip() for name, cell in texts if cell is not None and str(cell).strip()}


def _mostly(cells: pl.Series, pattern: str, share: float = 0.9) -> bool:
    text = spelled(cells).drop_nulls().str.strip_chars()
    return len(text) > 0 and int(text.str.contains(pattern).sum()) >= share * len(text)


def _note(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)
