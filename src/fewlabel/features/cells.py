"""What a cell of text holds: nothing, a number or a date."""

import polars as pl

MISSING_WORDS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil"}
    | {"missing", "unknown", "<na>", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_ISO_DATE = r"^(\d{4}-\d{2}-\d{2})(?:[T ](\d{2}:\d{2})(:\d{2})?(?:\.\d+)?\s*(Z|[+-]\d{2}:?\d{2})?)?$"


def as_numbers(cells: pl.Series) -> pl.Series:
    """Read plainly spelled numbers; any other cell becomes null."""
    return cells.str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None)


def as_moments(cells: pl.Series) -> pl.Series:
    """Read ISO 8601 dates and times as the clock showed them; any other cell becomes null."""
    parts = pl.col("cell").str.strip_chars().str.extract_groups(_ISO_DATE).struct
    spelled = parts[0] + " " + parts[1].fill_null("00:00") + parts[2].fill_null(":00")
    moments = spelled.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
    return cells.to_frame("cell").select(moments).to_series()


def as_text(cells: pl.Series) -> pl.Series:
    """Spell any column as text without outer spaces, so that 1, 1.0 and " 1" are one category."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def filled(cells: pl.Series) -> pl.Series:
    """Return the text cells that are neither empty nor a word for "missing"."""
    cells = cells.drop_nulls()
    return cells.filter(~cells.str.to_lowercase().is_in(list(MISSING_WORDS)))
