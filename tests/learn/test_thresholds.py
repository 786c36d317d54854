"""A built tree stores the short threshold that it prints."""

from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

import dtviz
from dtviz.learn.thresholds import thresholds_between


def between(low, high):
    return thresholds_between(np.array(low), np.array(high), np.zeros(len(low), bool))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (42.3, 42.4, 42.35),
        (2006, 2009, 2007.5),
        (0.36, 0.403, 0.3815),
        (-42.3, 42.4, 0.05),
        (-0.1, 0.1, 0),
        (1234.5, 1299.6, 1267.05),
        (1_000_000, 3_000_001, 2_000_000.5),
        (1.6180339887, 1.8377796089, 1.728),
        (1.0000123456, 1.0000198765, 1.000016),
        (1_234_567.891, 1_300_000.123, 1_267_284),
        (1.7279, np.float32(1.728), 1.72795),
        (4.23e-200, 4.24e-200, 4.235e-200),
        (1.6180339887e300, 1.8377796089e300, 1.728e300),
        (1.797e308, 1.7976931348623157e308, 1.7973e308),
        (1, np.nextafter(1, 2), 1),
        (5e-324, 1e-323, 5e-324),
    ],
)
def test_the_stored_threshold_is_short_and_is_the_one_in_gains(low, high, expected):
    table = {"x": [float(low), float(high)], "y": ["a", "b"]}
    model = dtviz.fit(table, "y")
    assert model.ensemble.trees[0].threshold[0] == expected
    assert model.predict({"x": [float(low), expected, float(high)]}).tolist() == ["a", "a", "b"]
    assert dtviz.gains(table, "y", column="x")["threshold"].tolist() == [expected]
    (best,) = dtviz.gains(table, "y").itertuples()
    assert best.threshold == float(best.split.removeprefix("≤ ")) == expected


def test_the_midpoint_of_short_decimals_is_the_one_worked_out_on_paper():
    random = np.random.default_rng(0)
    for exponent in [*range(-8, 8), -300, -30, 30, 300]:
        digits = np.unique(random.integers(-9999, 9999, 300)).tolist()
        numbers = [Decimal(each).scaleb(exponent) for each in digits]
        doubles = list(map(float, numbers))
        expected = [float((low + high) / 2) for low, high in pairwise(numbers)]
        assert between(doubles[:-1], doubles[1:]).tolist() == expected


def test_a_threshold_lies_between_any_two_doubles():
    random = np.random.default_rng(0)
    low = np.frombuffer(random.bytes(40_000))
    low = np.append(low[np.abs(low) < 1e307], random.normal(size=5000))
    gaps = np.abs(low) * 10.0 ** random.uniform(-17, 1, len(low))
    high = np.maximum(low + gaps, np.nextafter(low, np.inf))
    thresholds = between(low, high)
    assert ((low <= thresholds) & (thresholds < high)).all()


def test_a_long_midpoint_gets_no_more_digits_than_it_needs():
    random = np.random.default_rng(0)
    low = random.normal(size=2000) * 10.0 ** random.integers(-40, 3, 2000)
    high = low + np.abs(low) * 10.0 ** random.uniform(-12, 0, 2000)
    for a, b, threshold in zip(low, high, between(low, high), strict=True):
        middle = (a + b) / 2
        candidates = (float(f"{middle:.{digits}g}") for digits in range(4, 18))
        assert threshold == next(x for x in candidates if abs(x - middle) < 0.999 * (b - a) / 2)


def test_cross_validation_judges_the_stored_threshold():
    # Held out, 42.35 is the midpoint of its neighbours, which in binary comes to a little less.
    table = {"x": [42.3, 42.3, 42.35, 42.4, 42.4], "y": list("aaabb")}
    assert dtviz.cross_validate(table, "y", folds=5).accuracy == 1
    assert dtviz.size_curve(table, "y")["held_out"].iloc[-1] == approx(1)
