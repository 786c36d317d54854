"""Thresholds for people: short, but never so short that they mislead."""

import math
from itertools import pairwise

import numpy as np

from dtviz.model.arrays import Floats, Ints
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, date_text, exact_text
from dtviz.model.precision import ZERO_BAND
from dtviz.model.tree import Tree

_FEWEST_DIGITS = 4
_ALL_DIGITS = 17
_FLOAT32_STEP = 2.0**-23


def safe_digits(threshold: Floats, margin: Floats) -> Ints:
    """The significant digits to show so that each threshold moves by less than its margin.

    A builder's margin is the distance to the nearest training value. Whole digits all stay.
    """
    with np.errstate(all="ignore"):
        exponent = np.floor(np.log10(np.abs(np.where(threshold == 0, 1.0, threshold))))
        fewest = np.where(exponent < 15, np.maximum(exponent + 1, _FEWEST_DIGITS), _FEWEST_DIGITS)
        tried = np.arange(_FEWEST_DIGITS, 15)[:, None]
        scale = 10.0 ** (tried - 1 - exponent)
        # The slack covers the rounding in this very sum.
        moved = np.abs(np.rint(threshold * scale) / scale - threshold) + np.abs(threshold) * 1e-15
        fits = (moved < margin * 0.999) & (tried >= fewest)
    return np.where(fits.any(axis=0), fits.argmax(axis=0) + _FEWEST_DIGITS, _ALL_DIGITS)


def assumed_digits(threshold: Floats) -> Ints:
    """With no training rows to go by, hide only what float32 rounding could have added."""
    margin = np.minimum(np.abs(threshold) * _FLOAT32_STEP, 1e-3)
    return np.where(threshold == 0, _FEWEST_DIGITS, safe_digits(threshold, margin))


def threshold_texts(model: Ensemble, tree: Tree) -> dict[tuple[int, float], str]:
    """The text for each (feature, threshold) in a tree. Different thresholds never read alike."""
    nodes = np.flatnonzero(~np.isnan(tree.threshold))
    features, thresholds = tree.feature[nodes], tree.threshold[nodes]
    digits = tree.digits[nodes]
    if not digits.all():
        digits = np.where(digits > 0, digits, assumed_digits(thresholds))
    needed: dict[int, dict[float, int]] = {}
    for feature, threshold, count in zip(
        features.tolist(), thresholds.tolist(), digits.tolist(), strict=True
    ):
        of_feature = needed.setdefault(feature, {})
        if count > of_feature.get(threshold, 0):
            of_feature[threshold] = count
    for surrogates in tree.surrogates.values():
        for each in surrogates:
            if not each.groups:
                needed.setdefault(each.feature, {}).setdefault(each.threshold, _ALL_DIGITS)
    return {
        (feature, threshold): text
        for feature, of_feature in needed.items()
        for threshold, text in _column_texts(model.features[feature], of_feature).items()
    }


def _column_texts(feature: Feature, digits: dict[float, int]) -> dict[float, str]:
    if feature.kind == "date":
        return {t: date_text(t) if math.isfinite(t) else str(t) for t in digits}
    shown = {t: _rounded(t, digits[t]) for t in sorted(digits)}
    while alike := {t for a, b in pairwise(shown) if shown[a] >= shown[b] for t in (a, b)}:
        for threshold in alike:
            digits[threshold] += 1
            shown[threshold] = _rounded(threshold, digits[threshold])
    return {threshold: exact_text(number) for threshold, number in shown.items()}


def _rounded(threshold: float, digits: int) -> float:
    if threshold == ZERO_BAND and digits < _ALL_DIGITS:
        return 0.0
    return threshold if digits >= _ALL_DIGITS else float(f"{threshold:.{digits}g}")
