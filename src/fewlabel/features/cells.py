"""What a cell of text holds: nothing, a number or a date."""

from collections.abc import Callable

import polars as pl

from fewlabel.features.notation import read_dates, read_numbers
from fewlabel.runtime.errors import InputError

MISSING_WORDS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil"}
    | {"missing", "unknown", "<na>", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_ISO_DATE = r"^(\d{4}-\d{2}-\d{2})(?:[T ](\d{2}:\d{2}:\d{2})(?:\.\d+)?(?:Z|[+-]\d{2}:\d{2})?)?$"
_TRUTHS = {"true": "1", "false": "0"}


def as_numbers(text: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Read numbers, such as 1.5, true or $1,200. Any other cell becomes null."""
    if decimal_comma:
        return _read_rest(text, text.cast(pl.Int64, strict=False).cast(pl.Float64), read_numbers, "second")
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        values = text.str.to_lowercase().replace(_TRUTHS).cast(pl.Float64, strict=False)
    return _read_rest(text, values, read_numbers, "first").fill_nan(None)


def as_moments(text: pl.Series, day_first: bool = False) -> pl.Series:
    """Read dates and times as the clock showed them. Any other cell becomes null."""
    cell = pl.col("cell")
    spelled = pl.when(cell.str.contains(_ISO_DATE)).then((cell + " 00:00:00").str.head(19))
    moments = spelled.str.replace("T", " ", literal=True).str.to_datetime(
        "%Y-%m-%d %H:%M:%S", time_unit="us", strict=False
    )
    values = text.to_frame("cell").select(moments).to_series()
    return _read_rest(text, values, read_dates, "first" if day_first else "second")


def _read_rest(
    text: pl.Series, values: pl.Series, reader: Callable[[pl.Series], pl.DataFrame], reading: str
) -> pl.Series:
    """Give the slow, thorough `reader` only those cells with a digit that have no value yet."""
    if values.null_count() == text.null_count():
        return values
    rows = (values.is_null() & text.str.contains(r"\d")).arg_true()
    return values.scatter(rows, reader(text.gather(rows))[reading]) if len(rows) else values


def as_text(cells: pl.Series) -> pl.Series:
    """Spell any column as text without outer spaces, so that 1, 1.0 and " 1" are one category."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    stripped = pl.first().cast(pl.String).str.strip_chars()
    return cells.to_frame().select(pl.when(stripped != "").then(stripped)).to_series()


def filled(cells: pl.Series) -> pl.Series:
    """Return the text cells that are neither empty nor a word for "missing"."""
    cells = cells.drop_nulls()
    return cells.filter(~cells.str.to_lowercase().is_in(list(MISSING_WORDS)))


def has_decimal_comma(text: pl.Series) -> bool:
    """Tell whether more cells can be read with a decimal comma than with a decimal point."""
    return bool(text.str.contains(",", literal=True).any()) and (
        as_numbers(text, True).count() > as_numbers(text).count()
    )


def has_day_first(text: pl.Series) -> bool:
    """Tell whether more cells can be read as dates with the day first than with the month first."""
    return as_moments(text, True).count() > as_moments(text).count()


def check_readable(name: str, text: pl.Series, values: pl.Series, kind: str) -> None:
    """Refuse a column that has turned into something else since the fit, rather than read it as empty."""
    if 4 * values.count() < text.count():
        words = filled(text.filter(values.is_null()))
        if words.n_unique() > 20 and len(words) > 3 * values.count():
            raise InputError(
                f"The column {name!r} was read as {kind}, but it now holds cells such as {words[0][:40]!r}."
            )
