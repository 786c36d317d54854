"""Choose the number that people see for a threshold.

A split sends a value low exactly where `x <= boundary`. The number shown may lie a little to either
side of that boundary, and the sign follows from the side: `≤` for a number that goes low, and `<`
for one that goes high. So a label is always true of its own number, and can be false only between
that number and the boundary. This module keeps that gap clear of any value that a row is likely to
hold.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, value_text
from dtviz.model.precision import ZERO_BAND, float64_boundary

_FEWEST_DIGITS = 4
_FLOAT32_DIGITS = 6  # A decimal of this many digits survives a trip through float32.
_FLOAT64_DIGITS = 15
_ALL_DIGITS = 17
# By pure chance, one double in twenty has 15 digits or fewer. Hardly any has as few as this.
_DELIBERATE_DIGITS = 10
_FLOAT64_NOISE = 1e-13  # The relative error of a midpoint, with room for cancellation.
_FLOAT32_NOISE = 1e-6  # Likewise in float32. No label hides more than this.
# No label is false of a whole number of cents, or of a common fraction such as 2/3.
_DENOMINATORS = (100, 12, 9, 7)
_SAMPLE_SIZE = 30

_THRESHOLD = np.dtype([("feature", "i4"), ("stated", "f8"), ("strict", "?"), ("digits", "i1")])


class Shown(NamedTuple):
    number: float
    text: str


class _Column:
    """The thresholds on one feature, in all trees, so that no label contradicts another."""

    def __init__(self, feature: Feature, thresholds: Array, is_foreign: bool) -> None:
        self._feature = feature
        self._shown: dict[float, Shown] = {}
        self._is_float32 = feature.precision == "float32"
        self._is_foreign = is_foreign  # Another library chose them, with no thought for length.
        stated, strict = thresholds["stated"], thresholds["strict"]
        boundaries = float64_boundary(stated, strict, np.array([self._is_float32]))
        self._boundaries, firsts = np.unique(boundaries, return_index=True)
        self._thresholds = thresholds[firsts]
        # Where few thresholds are near a round number, those few are so by chance.
        sample = self._boundaries[:: len(firsts) // _SAMPLE_SIZE + 1].tolist()
        n_round = sum(abs(_rounded(x, _FLOAT32_DIGITS) - x) <= _float32_step(x) for x in sample)
        self._round_digits = _FLOAT32_DIGITS if 2 * n_round >= len(sample) else _FEWEST_DIGITS

    def shown(self, boundary: float) -> Shown:
        if boundary not in self._shown:
            number = self._choose(boundary)
            self._shown[boundary] = Shown(number, value_text(self._feature, number))
        return self._shown[boundary]

    def _choose(self, boundary: float) -> float:
        boundaries = self._boundaries
        at = int(boundaries.searchsorted(boundary))
        _, stated, strict, digits = self._thresholds.item(at)
        exact = boundary if self._is_float32 and math.isfinite(stated) else float(stated)
        if self._feature.kind != "number":
            return round(exact, 6)  # Dates and times are written to the microsecond.
        # A threshold that is already short is shown as it is.
        may_be_noisy = self._is_foreign or digits > 0
        most = max(digits, _DELIBERATE_DIGITS) if may_be_noisy else _FLOAT64_DIGITS
        if math.isinf(exact) or (not self._is_float32 and _rounded(exact, most) == exact):
            return exact
        # The gap must not reach another boundary, or the labels could seem to be out of order.
        previous = boundaries.item(at - 1) if at else -math.inf
        following = boundaries.item(at + 1) if at + 1 < len(boundaries) else math.inf
        for number in self._candidates(boundary, stated, strict, digits):
            if previous < number <= following and not _misplaces_a_fraction(number, boundary):
                return number
        return exact

    def _candidates(
        self, boundary: float, stated: float, strict: bool, digits: int
    ) -> Iterator[float]:
        """Numbers that differ from the boundary by no more than noise, the best first."""
        if not self._is_float32:
            # These turn 42.349999999999994 into 42.35.
            yield from _near(boundary, _FLOAT32_DIGITS, _FLOAT64_NOISE * abs(boundary))
            yield from _near(boundary, _DELIBERATE_DIGITS, 4 * math.ulp(boundary))
        if abs(stated) <= ZERO_BAND:
            yield 0.0

        # A threshold that has been through float32 is near the round number that it came from.
        step, noise = _float32_step(boundary), _FLOAT32_NOISE * abs(boundary)
        if 0 < digits <= self._round_digits:
            yield from _near(boundary, digits, noise)
        if self._is_float32 and not strict:
            # This is the mean of two values, with the error of both and perhaps another digit.
            yield from _near(boundary, _FEWEST_DIGITS, noise)
            yield from _near(boundary, _FLOAT32_DIGITS, 2 * step)
            yield from _near(boundary, _FLOAT32_DIGITS + 1, step)
        elif self._is_float32 or self._is_foreign or _comes_from_float32(stated):
            yield from _near(boundary, self._round_digits, step)
        else:
            return

        # The threshold may be a long value from the training table, which goes high at a `<` and
        # low at a `<=`. Shortening it in the other direction keeps the label true of that value.
        upwards = not (strict or self._is_float32)
        for count in range(_FLOAT32_DIGITS + 1, _FLOAT64_DIGITS + 1):
            if abs((number := _beside(boundary, count, upwards)) - boundary) <= step:
                yield number


class ShownThresholds:
    """A model's numbers, each chosen when first needed, since a picture may show few of them."""

    def __init__(self, model: Ensemble) -> None:
        self._features, self._is_foreign = model.features, model.source is not None
        thresholds = _all_thresholds(model)
        self._thresholds = thresholds[np.argsort(thresholds["feature"], kind="stable")]
        self._starts = np.searchsorted(self._thresholds["feature"], range(len(model.features) + 1))
        self._columns: dict[int, _Column] = {}

    def at(self, feature: int, boundary: float) -> Shown:
        """What to show for the model's splits on `feature` that have this boundary."""
        if feature not in self._columns:
            thresholds = self._thresholds[self._starts[feature] : self._starts[feature + 1]]
            self._columns[feature] = _Column(self._features[feature], thresholds, self._is_foreign)
        return self._columns[feature].shown(boundary)


_by_model: WeakKeyDictionary[Ensemble, ShownThresholds] = WeakKeyDictionary()


def shown_thresholds(model: Ensemble) -> ShownThresholds:
    """Kept for each model, or wording an ensemble would take time in the square of its trees."""
    if model not in _by_model:
        _by_model[model] = ShownThresholds(model)
    return _by_model[model]


def _all_thresholds(model: Ensemble) -> Array:
    """Of every split and surrogate on a number, date or time."""
    own = np.empty(sum(tree.n_nodes for tree in model.trees), _THRESHOLD)
    own["feature"] = np.concatenate([tree.feature for tree in model.trees])
    own["stated"] = np.concatenate([tree.threshold for tree in model.trees])
    own["strict"] = np.concatenate([tree.strict for tree in model.trees])
    own["digits"] = np.concatenate([tree.digits for tree in model.trees])
    surrogates = [
        (split.feature, split.threshold, split.strict, 0)
        for tree in model.trees
        for splits in tree.surrogates.values()
        for split in splits
        if not split.groups
    ]
    return np.concatenate((own[~np.isnan(own["stated"])], np.array(surrogates, _THRESHOLD)))


def _near(boundary: float, digits: int, within: float) -> Iterator[float]:
    """The boundary rounded to so many digits, if that moves it little enough."""
    if abs((number := _rounded(boundary, digits)) - boundary) <= within:
        yield number


def _float32_step(number: float) -> float:
    """The distance between neighbouring float32s of this size."""
    return math.ulp(number) * 2.0**29


def _comes_from_float32(number: float) -> bool:
    """Whether it is a float32 or the mean of two, or the next double, as LightGBM stores."""
    mantissa = int(math.frexp(abs(number))[0] * 2**53)
    return mantissa % 2**24 <= 1


def _misplaces_a_fraction(shown: float, boundary: float) -> bool:
    """Whether a label with this number would be false of a common fraction."""
    if abs(boundary) >= 2**53:
        return False
    for denominator in _DENOMINATORS:
        numerator = math.floor(boundary * denominator)
        if shown < numerator / denominator <= boundary:
            return True
        if boundary < (numerator + 1) / denominator < shown:
            return True
    return False


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _beside(boundary: float, digits: int, upwards: bool) -> float:
    """The nearest number of so many digits that is above the boundary, or else not above it."""
    mantissa, exponent = f"{boundary:.{digits - 1}e}".split("e")
    units, power = int(mantissa.replace(".", "")), int(exponent) - digits + 1
    if (float(f"{units}e{power}") > boundary) != upwards:
        units += 1 if upwards else -1
    return float(f"{units}e{power}")


def safe_digits(threshold: Floats, margin: Floats) -> Ints:
    """The significant digits to show so that each threshold moves by less than its margin.

    Digits before the decimal point all stay.
    """
    with np.errstate(all="ignore"):
        exponent = np.floor(np.log10(np.abs(np.where(threshold == 0, 1.0, threshold))))
        fewest = np.where(exponent < 15, np.maximum(exponent + 1, _FEWEST_DIGITS), _FEWEST_DIGITS)
        tried = np.arange(_FEWEST_DIGITS, 15)[:, None]
        scale = 10.0 ** (tried - 1 - exponent)
        # The last term allows for the rounding error of this line itself.
        moved = np.abs(np.rint(threshold * scale) / scale - threshold) + np.abs(threshold) * 1e-15
        fits = (moved < margin * 0.999) & (tried >= fewest)
    return np.where(fits.any(axis=0), fits.argmax(axis=0) + _FEWEST_DIGITS, _ALL_DIGITS)
