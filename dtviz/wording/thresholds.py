"""Choose the number that people see for a threshold.

A split sends a value low exactly where `x <= boundary`. The number shown may lie a little to either
side of that boundary, and the sign follows from the side: `≤` for a number that goes low, and `<`
for one that goes high. So a label is always true of its own number, and can be false only between
that number and the boundary. This module keeps that gap clear of any value that a row is likely to
hold.
"""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature
from dtviz.model.precision import ZERO_BAND, float64_boundary, round_decimals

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

_THRESHOLD = np.dtype([("feature", "i4"), ("stated", "f8"), ("strict", "?"), ("digits", "i1")])


class _Column:
    """The thresholds on one feature, in all trees, so that no label contradicts another."""

    def __init__(self, feature: Feature, thresholds: Array, is_foreign: bool) -> None:
        self._feature, self._is_float32 = feature, feature.precision == "float32"
        self._is_foreign = is_foreign  # Another library chose them, with no thought for length.
        stated, strict = thresholds["stated"], thresholds["strict"]
        boundaries = float64_boundary(stated, strict, np.array([self._is_float32]))
        self.boundaries, firsts = np.unique(boundaries, return_index=True)
        self._stated, self._strict = stated[firsts], strict[firsts]
        self._digits = thresholds["digits"][firsts].astype(int)

    @np.errstate(all="ignore")
    def shown_numbers(self) -> Floats:
        """For each of the `boundaries`."""
        boundaries, stated, digits = self.boundaries, self._stated, self._digits
        shown = np.where(self._is_float32 & np.isfinite(stated), boundaries, stated)
        if self._feature.kind != "number":
            return np.array([round(x, 6) for x in shown.tolist()])  # To the microsecond.
        is_open = np.isfinite(shown)
        if not self._is_float32:  # A threshold that is already short is shown as it is.
            may_be_noisy = self._is_foreign | (digits > 0)
            most = np.where(may_be_noisy, np.maximum(digits, _DELIBERATE_DIGITS), _FLOAT64_DIGITS)
            is_open &= (most <= _FLOAT64_DIGITS) & (_rounded(shown, most) != shown)
        # The gap must not reach another boundary, or the labels could seem to be out of order.
        previous, following = np.append(-np.inf, boundaries[:-1]), np.append(boundaries[1:], np.inf)
        for numbers in self._candidates():
            if not is_open.any():
                break
            fits = is_open & (previous < numbers) & (numbers <= following)
            fits[fits] = ~_misplaces_a_fraction(numbers[fits], boundaries[fits])
            shown[fits], is_open[fits] = numbers[fits], False
        return shown

    def _candidates(self) -> Iterator[Floats]:
        """Numbers that differ from the boundaries by no more than noise, the best first.

        Each array has NaN for the boundaries to which its reason does not apply.
        """
        boundaries, stated, digits = self.boundaries, self._stated, self._digits
        size = np.abs(boundaries)

        def near(digits: int | Ints, within: Floats, applies: Bools | bool = True) -> Floats:
            numbers = _rounded(boundaries, digits)
            return np.where(applies & (np.abs(numbers - boundaries) <= within), numbers, np.nan)

        if not self._is_float32:
            # These turn 42.349999999999994 into 42.35.
            yield near(_FLOAT32_DIGITS, _FLOAT64_NOISE * size)
            yield near(_DELIBERATE_DIGITS, 4 * np.spacing(size))
        yield np.where(np.abs(stated) <= ZERO_BAND, 0.0, np.nan)

        # A threshold that has been through float32 is near the round number that it came from.
        step, noise = np.spacing(size) * 2.0**29, _FLOAT32_NOISE * size
        # But where few thresholds are near a round number, those few are so by chance.
        are_round = np.mean(~np.isnan(near(_FLOAT32_DIGITS, step))) >= 0.5
        round_digits = _FLOAT32_DIGITS if are_round else _FEWEST_DIGITS
        yield near(digits, noise, (digits > 0) & (digits <= round_digits))
        # The mean of two float32s has the error of both, and perhaps another digit.
        is_mean = self._is_float32 & ~self._strict
        yield near(_FEWEST_DIGITS, noise, is_mean)
        yield near(_FLOAT32_DIGITS, 2 * step, is_mean)
        yield near(_FLOAT32_DIGITS + 1, step, is_mean)
        was_float32 = self._is_float32 | self._is_foreign | _comes_from_float32(stated)
        yield near(round_digits, step, was_float32 & ~is_mean)

        # The threshold may be a long value from the training table, which goes high at a `<` and
        # low at a `<=`. Shortening it in the other direction keeps the label true of that value.
        upwards = ~(self._strict | self._is_float32)
        for count in range(_FLOAT32_DIGITS + 1, _FLOAT64_DIGITS + 1):
            numbers = _beside(boundaries, count, upwards)
            yield np.where(was_float32 & (np.abs(numbers - boundaries) <= step), numbers, np.nan)


class ShownThresholds:
    """A model's numbers, chosen a column at a time when first needed."""

    def __init__(self, model: Ensemble) -> None:
        self._features, self._is_foreign = model.features, model.source is not None
        thresholds = _all_thresholds(model)
        self._thresholds = thresholds[np.argsort(thresholds["feature"], kind="stable")]
        self._starts = np.searchsorted(self._thresholds["feature"], range(len(model.features) + 1))
        self._numbers: dict[int, dict[float, float]] = {}  # By feature and boundary.

    def at(self, feature: int, boundary: float) -> float:
        """What to show for the model's splits on `feature` that have this boundary."""
        return self.by_boundary(feature)[boundary]

    def count(self, feature: int) -> int:
        """How many splits cut `feature`, in all trees."""
        return int(self._starts[feature + 1] - self._starts[feature])

    def by_boundary(self, feature: int) -> dict[float, float]:
        """What to show for each boundary at which the model cuts `feature`."""
        if feature not in self._numbers:
            thresholds = self._thresholds[self._starts[feature] : self._starts[feature + 1]]
            column = _Column(self._features[feature], thresholds, self._is_foreign)
            pairs = zip(column.boundaries.tolist(), column.shown_numbers().tolist(), strict=True)
            self._numbers[feature] = dict(pairs)
        return self._numbers[feature]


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


def _comes_from_float32(numbers: Floats) -> Bools:
    """Whether each is a float32 or the mean of two, or the next double, as LightGBM stores."""
    return np.asarray(np.frexp(np.abs(numbers))[0] * 2**53 % 2**24 <= 1)


def _misplaces_a_fraction(shown: Floats, boundaries: Floats) -> Bools:
    """Whether a label with each number would be false of a common fraction."""
    denominators = np.array(_DENOMINATORS)[:, None]
    numerators = np.floor(boundaries * denominators)
    below, above = numerators / denominators, (numerators + 1) / denominators
    is_false = ((shown < below) & (below <= boundaries)) | ((boundaries < above) & (above < shown))
    return np.asarray(is_false.any(axis=0) & (np.abs(boundaries) < 2**53))


def _rounded(numbers: Floats, digits: int | Ints) -> Floats:
    return round_decimals(numbers, _decimals(numbers, digits))


def _beside(boundaries: Floats, digits: int, upwards: Bools) -> Floats:
    """The nearest numbers of so many digits that are above the boundaries, or else not above."""
    decimals = _decimals(boundaries, digits)
    nearest = round_decimals(boundaries, decimals)
    steps = upwards.astype(int) - (nearest > boundaries)
    return round_decimals(nearest + steps * 10.0**-decimals, decimals)


def _decimals(numbers: Floats, digits: int | Ints) -> Ints:
    """The decimal places at which each number has so many significant digits."""
    exponents = np.nan_to_num(np.floor(np.log10(np.abs(numbers))), posinf=0, neginf=0)
    return np.asarray(digits - 1 - exponents.astype(int))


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
