"""Choose a split's threshold between the two training values that it separates."""

import numpy as np

from dtviz.model.arrays import Bools, Floats
from dtviz.model.precision import round_decimals

_SHORT_DIGITS = 6  # A midpoint of up to this many significant digits is kept.
_FEWEST_DIGITS = 4
_MOST_DIGITS = 15  # As many as a double always holds.
_ROUND_SECONDS = (1, 60, 3_600, 86_400)


@np.errstate(all="ignore")
def thresholds_between(low: Floats, high: Floats, is_date_or_time: Bools) -> Floats:
    """For a number, `low <= threshold < high`. For a date or time, `low < threshold <= high`.

    Where `high` is missing the threshold is infinite, which separates present from missing.
    """
    middle = np.where(np.isinf(low + high), low / 2 + high / 2, (low + high) / 2)
    # Next to an infinity there is no middle, so stay by the finite neighbour.
    below_high = np.where(high == np.inf, 0.0, high - np.maximum(np.abs(high), 1))
    middle = np.where(low == -np.inf, below_high, middle)
    middle = np.where(middle < high, middle, low)  # Adjacent doubles have nothing between them.
    thresholds = _shortened(middle, np.minimum(middle - low, high - middle))
    if is_date_or_time.any():
        thresholds = np.where(is_date_or_time, _roundest_moments(low, middle, high), thresholds)
    return np.where(np.isnan(high), np.inf, thresholds + 0.0)


def _roundest_moments(low: Floats, middle: Floats, high: Floats) -> Floats:
    moments = high
    for unit in _ROUND_SECONDS:
        rounded = np.floor(middle / unit + 0.5) * unit
        moments = np.where((low < rounded) & (rounded <= high), rounded, moments)
    return moments


def _shortened(middle: Floats, margin: Floats) -> Floats:
    """Midpoints as people would write them. `margin` is the distance to the neighbours.

    A short one is what a textbook gives, so it only loses the error of binary arithmetic:
    42.349999999999994 becomes 42.35. A long one gets as few digits as it can, from four up.
    """
    thresholds = middle.copy()
    pending = np.flatnonzero((margin > 0) & (middle != 0))
    middle, margin = middle[pending], margin[pending]
    n_whole = np.floor(np.log10(np.abs(middle))).astype(np.int64) + 1
    # Digits before the point stay, since zeros in their place would be no shorter.
    n_kept = np.where(n_whole < _MOST_DIGITS, n_whole, 0)

    short_digits = np.maximum(n_kept + 1, _SHORT_DIGITS)
    error = np.abs(round_decimals(middle, short_digits - n_whole) - middle)
    is_short = error <= 2 * np.spacing(np.abs(middle) + margin)
    digits = np.where(is_short, short_digits, np.maximum(n_kept, _FEWEST_DIGITS))
    decimals = digits - n_whole
    for _ in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        rounded = round_decimals(middle, decimals)
        # Stop short of the neighbour, which may be this very number stored in single precision.
        fits = np.abs(rounded - middle) < 0.999 * margin
        thresholds[pending[fits]] = rounded[fits]
        pending, middle, margin = pending[~fits], middle[~fits], margin[~fits]
        decimals = decimals[~fits] + 1
        if not len(pending):
            break
    return thresholds
