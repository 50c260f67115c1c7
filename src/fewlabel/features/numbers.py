"""Numbers on any scale, with gaps and outliers, to standard scores."""

import numpy as np

from fewlabel.runtime.state import stored

LINEAR_RANGE = 4.0
_FARTHEST = 1e6
_SMALLEST = np.finfo(float).tiny
# A large table is worked through in pieces, so that its temporary copies stay small.
CELLS_AT_ONCE = 1_000_000


@stored("scaler")
class Scaler:
    """Fills gaps with `fill`, standardises, and grows only logarithmically beyond `LINEAR_RANGE`."""

    fill: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    def transform(self, values: np.ndarray) -> np.ndarray:
        if values.size <= CELLS_AT_ONCE:
            return self._scores(values)
        scores = np.empty(values.shape, np.float32)
        step = max(1, CELLS_AT_ONCE // values.shape[1])
        for start in range(0, len(values), step):
            scores[start : start + step] = self._scores(values[start : start + step])
        return scores

    def _scores(self, values: np.ndarray) -> np.ndarray:
        gaps = np.isnan(values)
        with np.errstate(over="ignore"):
            scores = (np.where(gaps, self.fill, values) if gaps.any() else values) - self.centre
            scores /= self.scale
            scores = scores.astype(np.float32, order="C")
        flat = scores.reshape(-1)
        far = np.flatnonzero(np.abs(flat) > LINEAR_RANGE)
        excess = np.minimum(np.abs(flat[far]), _FARTHEST) - LINEAR_RANGE
        flat[far] = np.sign(flat[far]) * (LINEAR_RANGE + np.log1p(excess))
        return scores


def fit_scaler(values: np.ndarray) -> Scaler:
    """Fit to columns that each hold at least two distinct finite values."""
    pieces = np.array_split(values, 1 + values.size // CELLS_AT_ONCE, axis=1)
    # Quartering is exact, and leaves room to subtract the largest floats, which some files use for "no data".
    fill, centre, scale = 4 * np.hstack([_fit_columns(piece / 4) for piece in pieces])
    return Scaler(fill, centre, np.maximum(scale, _SMALLEST))


def _fit_columns(values: np.ndarray) -> np.ndarray:
    """Return each column's fill, centre and scale."""
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan), axis=0)
    last = np.isfinite(ordered).sum(axis=0) - 1
    columns = np.arange(values.shape[1])
    trim = np.maximum(last // 200, last >= 7)
    low, fill, high = ordered[trim, columns], ordered[last // 2, columns], ordered[last - trim, columns]
    # A few wild cells must not set the scale, so each counts as at most half the bulk's width outside it.
    reach = np.where(high > low, (high - low) / 2, np.inf)
    tamed = np.clip(np.where(np.isfinite(values), values, fill), low - reach, high + reach)
    unit = np.abs(tamed - fill).max(axis=0, initial=_SMALLEST)
    tamed = (tamed - fill) / unit
    return np.array([fill, fill + unit * tamed.mean(axis=0), unit * tamed.std(axis=0)])
