"""One column of categories, dates or text to features."""

from functools import cached_property

import numpy as np
import polars as pl

from fewlabel.features.cells import as_moments, as_text, check_readable, has_day_first
from fewlabel.features.numbers import Scaler, fit_scaler
from fewlabel.features.projection import Projection, fit_projection
from fewlabel.features.text import count_ngrams
from fewlabel.runtime.state import stored

_DAY = 86_400e6
_YEAR = 365.2425
_TEXT_WIDTH = 64


@stored("categories")
class Categories:
    """One indicator per level. Empty cells and other values get none."""

    levels: list[str]

    @property
    def width(self) -> int:
        return len(self.levels)

    def transform(self, cells: pl.Series) -> np.ndarray:
        level = cells.cast(self._known, strict=False) if cells.dtype == pl.String else None
        if level is None or level.null_count() > cells.null_count():
            level = as_text(cells).cast(self._known, strict=False)
        return level.to_physical().to_numpy()[:, None] == np.arange(self.width, dtype=np.int16)

    @cached_property
    def _known(self) -> pl.Enum:
        return pl.Enum(self.levels)


@stored("dates")
class Dates:
    """The moment itself, then those of season, weekend and time of day that `cycles` marks."""

    scaler: Scaler
    cycles: np.ndarray
    day_first: bool

    @property
    def width(self) -> int:
        return 1 + int(self.cycles.sum())

    def transform(self, cells: pl.Series) -> np.ndarray:
        days = _days(cells, self.day_first)
        return np.hstack([self.scaler.transform(days[:, None]), _cycles(days)[:, self.cycles]])


@stored("text")
class Text:
    """The main axes of the n-gram counts."""

    projection: Projection

    @property
    def width(self) -> int:
        return self.projection.axes.shape[1]

    def transform(self, cells: pl.Series) -> np.ndarray:
        return self.projection.transform(count_ngrams(as_text(cells)))


Codec = Categories | Dates | Text


def fit_categories(cells: pl.Series, labelled: np.ndarray, max_levels: int) -> Categories:
    """Keep the commonest levels. Those of labelled rows come first, if they occur again."""
    text = as_text(cells).rename("level")
    levels = text.unique().drop_nulls()
    if len(levels) > min(32, max_levels):
        rows = pl.DataFrame({"level": text, "labelled": labelled}).drop_nulls()
        counts = rows.group_by("level").agg(pl.len(), pl.col("labelled").any())
        counts = counts.sort("labelled", "len", "level", descending=True)
        # Among very many levels, a rare one that no labelled row has would only add a column of noise.
        common = pl.col("labelled") | (pl.col("len") >= len(rows) / max_levels) | (len(levels) <= max_levels)
        useful = counts.filter((pl.col("len") > 1) & common)
        levels = (useful if len(useful) else counts)["level"].head(max_levels)
    return Categories(sorted(levels.to_list()))


def fit_dates(cells: pl.Series) -> Dates:
    """Keep a cycle only if the dates go round it."""
    day_first = cells.dtype == pl.String and has_day_first(as_text(cells))
    days = _days(cells, day_first)
    known = days[~np.isnan(days)]
    span, timed = np.ptp(known), np.ptp(known % 1) > 0
    wanted = [span > 1.5 * _YEAR] * 2 + [span > 14] + [span > 1.5 and timed] * 2
    return Dates(fit_scaler(days[:, None]), np.array(wanted, bool), day_first)


def fit_text(cells: pl.Series, rng: np.random.Generator) -> Text | None:
    """Return None if the cells hold no words at all."""
    counts = count_ngrams(as_text(cells))
    return Text(fit_projection(counts, _TEXT_WIDTH, rng)) if counts.nnz else None


def _days(cells: pl.Series, day_first: bool) -> np.ndarray:
    moments = cells
    if cells.dtype not in (pl.Date, pl.Datetime):
        text = as_text(cells)
        moments = as_moments(text, day_first)
        check_readable(cells.name, text, moments, "dates")
    if moments.dtype == pl.Datetime:
        moments = moments.dt.replace_time_zone(None)
    return moments.cast(pl.Datetime("us")).to_physical().cast(pl.Float64).to_numpy() / _DAY


def _cycles(days: np.ndarray) -> np.ndarray:
    season, hour = 2 * np.pi * days / _YEAR, 2 * np.pi * (days % 1)
    weekend = (days + 3) % 7 >= 5  # day 0 was a Thursday
    waves = [np.sin(season) / 2, np.cos(season) / 2, weekend, np.sin(hour) / 2, np.cos(hour) / 2]
    return np.nan_to_num(np.column_stack(waves))
