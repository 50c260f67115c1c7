"""Finding the row of column names, below any title, and making the names usable."""

from collections.abc import Sequence

from fewlabel.io.table import check_width, listed, name_key
from fewlabel.runtime.errors import InputError

HEAD_ROWS = 100
Row = Sequence[str | None]


def filled_count(row: Row) -> int:
    """Count the cells that hold more than spaces."""
    return sum(1 for cell in row if cell and not cell.isspace())


def holds(row: Row, wanted: Sequence[str]) -> bool:
    """Tell whether a row names more than half of the `wanted` columns."""
    keys = {name_key(cell) for cell in row if cell}
    return 2 * sum(name_key(name) in keys for name in wanted) > len(wanted)


def find_header(name: str, head: Sequence[Row], wanted: Sequence[str], header_row: int | None) -> int:
    """Return the header's index among a table's first rows. `header_row`, from 1, is the user's word."""
    counts = [filled_count(row) for row in head]
    if not any(counts):
        raise InputError(f"{name} is empty.")
    if header_row is not None:
        if not 1 <= header_row <= len(head) or not counts[header_row - 1]:
            raise InputError(f"{name} has no column names in row {header_row}. --header-row counts from 1.")
        return header_row - 1
    # A title fills one or two cells, and a row of group names a few; the header is about as full as the data.
    filled = [count for count in counts if count]
    usual = sorted(filled)[len(filled) // 2]
    full = [at for at, count in enumerate(counts) if 2 * count > usual]
    named = [at for at, count in enumerate(counts) if count >= min(2, usual) and holds(head[at], wanted)]
    return next((at for at in named if at in full), (named or full)[0])


def title_note(head: Sequence[Row], header: int) -> list[str]:
    """Say what was skipped above the header."""
    if not any(filled_count(row) for row in head[:header]):
        return []
    return [
        f"The column names were taken from row {header + 1}; the title above them is not in the output. "
        "If that is the wrong row, pass --header-row."
    ]


def name_columns(name: str, header: Row) -> tuple[list[str], dict[str, str], list[str]]:
    """Return distinct column names, the header's own text where it differs from them, and notes."""
    check_width(name, len(header))
    typed = [cell or "" for cell in header]
    reserved = {text.strip() for text in typed}
    columns: dict[str, str] = {}
    renamed = []
    for position, text in enumerate(typed, 1):
        column = stem = text.strip()
        copy = position
        while not column or column in columns or (column != stem and column in reserved):
            column = f"{stem} (column {copy})" if stem else f"unnamed column {copy}"
            copy += 1
        columns[column] = text
        if stem and column != stem:
            renamed.append(column)
    notes = [f"Columns that repeat a name are all used, and are called {listed(renamed)} here."]
    headers = {column: text for column, text in columns.items() if column != text}
    return list(columns), headers, notes if renamed else []
