"""Numbers and dates as people type them. Each cell gets two readings, one for each local convention.

A reading is null where the cell cannot be meant that way: `1,5` has only a decimal-comma reading, `1,500`
has two different ones, and `15` has the same one twice.
"""

import polars as pl

_SIGNS = r"[$€£¥₹₩₽₺₪฿¢]|(?:US|R|A|C|HK|NZ)\$|(?:EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|Rs\.?) ?"
_NUMBER = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>{_SIGNS})? ?(?P<inner>[-+(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)(?P<power>[eE][-+]?[0-9]+)?(?P<close>\))? ?"
    r"(?P<unit>[%‰°\p{Sc}\p{L}][°\p{Sc}\p{L}/.]{0,7}[23]?)?(?P<end>[-)])?$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[-+][0-9]{2}:?(?:[0-9]{2})?)?)?"
)
_TIME = (
    r"^(?P<hour>[0-9]{1,3}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r"\s?(?P<half>[ap]m)?$"
)
_FIELD = r"[0-9]{1,2}|[a-z]{3,9}"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>[0-9]{{4}}|{_FIELD})(?:st|nd|rd|th)?"
    rf"(?P<mark>\. ?|[-/ 年])(?P<b>{_FIELD})(?:st|nd|rd|th)?(?:[.,] ?|[-/ 月])"
    rf"(?P<c>[0-9]{{4}}|[0-9]{{1,2}})日?{_CLOCK}$"
)


def tidy(cells: pl.Series) -> pl.Series:
    """Remove what nobody sees: outer and no-break spaces, and the ways to compose one accented letter."""
    return cells.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ").str.strip_chars()


def read_numbers(cells: pl.Series) -> pl.DataFrame:
    """Return each cell's value with a decimal point (`first`) and comma (`second`), and its `unit`."""
    text = pl.col("cell").str.normalize("NFKC").str.strip_chars()
    text = text.str.replace_many(["\u2212", "\u2013", "\u2019"], ["-", "-", "'"])
    parts = cells.to_frame("cell").select(text.str.extract_groups(_NUMBER)).unnest("cell")
    marks = pl.concat_str("open", "sign", "inner", "close", "end", ignore_nulls=True)
    sign = marks.replace_strict({"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}, default=None)
    scale = pl.when(pl.col("unit") == "%").then(100.0).otherwise(1.0)

    def value(point: str, group: str) -> pl.Expr:
        grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d{{2}})+[{group}]\d{{3}}"
        digits = pl.col("digits").str.replace_all(f"[{group}' ]", "").str.replace(",", ".", literal=True)
        number = (digits + pl.col("power").fill_null("")).cast(pl.Float64, strict=False)
        # Nobody groups thousands before an exponent.
        valid = pl.col("digits").str.contains(rf"^\d*(?:[{point}]\d*)?$") | (
            pl.col("digits").str.contains(rf"^(?:{grouped})(?:[{point}]\d*)?$") & pl.col("power").is_null()
        )
        return pl.when(valid).then(sign * number / scale)

    unit = pl.coalesce(pl.col("prefix").str.strip_chars(), "unit")
    readings = parts.select(first=value(".", ","), second=value(",", "."), unit=unit)
    if cells.str.contains(":", literal=True).any():
        return readings.with_columns(pl.col("first", "second").fill_null(_read_seconds(cells)))
    return readings


def _read_seconds(cells: pl.Series) -> pl.Series:
    """Read a time of day or a duration, such as 9:05 PM or 1:23:45, as a workbook's own time cell is read."""
    parts = cells.str.strip_chars().str.to_lowercase().str.extract_groups(_TIME).struct.unnest()
    minute, second = (pl.col(name).cast(pl.Float64).fill_null(0) for name in ("minute", "second"))
    return parts.select(3600 * _hour(pl.col("hour").cast(pl.Int32)) + 60 * minute + second).to_series()


def _hour(hour: pl.Expr) -> pl.Expr:
    half = pl.col("half")
    return pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))


def read_dates(cells: pl.Series) -> pl.DataFrame:
    """Return each cell's moment with the day (`first`) and with the month (`second`) written first."""
    text = pl.col("cell").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    parts = cells.to_frame("cell").select(text.str.extract_groups(_DATE)).unnest("cell")
    a, b, c = (pl.col(name).cast(pl.Int32, strict=False) for name in "abc")
    named_a, named_b = (
        pl.col(name).str.head(3).replace_strict(_MONTHS, range(1, 13), default=None) for name in "ab"
    )
    year_first, dotted = pl.col("a").str.contains(r"^\d{4}$"), pl.col("mark").str.starts_with(".")
    # A short year needs its two digits, and 1.2.10 or 12 34 56 is more likely a version or a code.
    padded = (pl.col("a").str.len_chars() == 2) & (pl.col("b").str.len_chars() == 2)
    plain = named_a.is_not_null() | named_b.is_not_null() | (~dotted | padded) & (pl.col("mark") != " ")
    short_year = pl.when((pl.col("c").str.len_chars() == 2) & plain).then(c + 1900 + 100 * (c < 69))
    year = pl.when(year_first).then(a).when(pl.col("c").str.len_chars() == 4).then(c).otherwise(short_year)
    hour = _hour(pl.col("hour").cast(pl.Int32).fill_null(0))

    def moment(day: pl.Expr, month: pl.Expr) -> pl.Expr:
        day = pl.when(year_first).then(c).when(named_a.is_not_null()).then(b).otherwise(day)
        month = pl.coalesce(named_a, named_b, pl.when(year_first).then(b).otherwise(month))
        minute, second = pl.col("minute").fill_null("00"), pl.col("second").fill_null("00")
        spelled = pl.format("{}-{}-{} {}:{}:{}", year, month, day, hour, minute, second)
        return spelled.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)

    day_only = dotted | named_b.is_not_null()  # nobody writes the month first with dots
    return parts.select(
        first=moment(a, b),
        second=moment(pl.when(day_only).then(a).otherwise(b), pl.when(day_only).then(b).otherwise(a)),
        unit=pl.lit(None, pl.String),
    )
