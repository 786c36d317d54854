"""Tests on a row, in three-valued logic: None means unknown, as SQL's NULL does."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Truth = bool | None
# A cell is a set of values that no test tells apart: a category's code, or an interval of numbers
# as (its upper end, whether it includes that end).
Cell = Any
HIGHEST: Cell = (math.inf, True)


class Variable(NamedTuple):
    """What a test reads."""

    feature: int
    zero_missing: bool = False


class NumberTest(NamedTuple):
    """A test on a number, with its result on each side of a threshold."""

    variable: Variable
    threshold: float
    strict: bool
    low: Truth
    high: Truth
    missing: Truth


@dataclass(frozen=True, eq=False)
class CategoryTest:
    """A test on a category, with its result by code."""

    variable: Variable
    results: Mapping[int, Truth]
    other: Truth
    missing: Truth


class Compound(NamedTuple):
    operator: str  # "and", "or", "xor", or "surrogate" for the first result that is known.
    parts: tuple["Predicate", ...]


Test = NumberTest | CategoryTest
Predicate = Truth | Test | Compound


def is_constant(predicate: Predicate) -> bool:
    return predicate is None or predicate is True or predicate is False


def tests_in(predicate: Predicate) -> Iterator[Test]:
    if isinstance(predicate, Compound):
        for part in predicate.parts:
            yield from tests_in(part)
    elif isinstance(predicate, Test):
        yield predicate


def given(predicate: Predicate, variable: Variable, cell: Cell | None) -> Predicate:
    """What is left to ask once a variable is known to lie in a cell, or to be missing (None)."""
    if isinstance(predicate, Compound):
        return combine(
            predicate.operator, [given(part, variable, cell) for part in predicate.parts]
        )
    if not isinstance(predicate, Test) or predicate.variable != variable:
        return predicate
    if cell is None:
        return predicate.missing
    if isinstance(predicate, CategoryTest):
        return predicate.results.get(cell, predicate.other)
    is_low = cell <= (predicate.threshold, not predicate.strict)
    return predicate.low if is_low else predicate.high


def combine(operator: str, parts: Iterable[Predicate]) -> Predicate:
    """A compound predicate, as simple as its constant parts allow."""
    kept: list[Predicate] = []
    for part in parts:
        if operator == "surrogate":
            if part is not None:
                kept.append(part)
                if is_constant(part):
                    break
        elif operator != "xor" and part is (operator == "or"):
            return part
        elif part is not (operator == "and"):
            kept.append(part)
    if len(kept) == 1:
        return kept[0]
    if not all(map(is_constant, kept)):
        return _as_one_test(operator, kept) or Compound(operator, tuple(kept))
    if operator == "surrogate" or None in kept:
        return None
    return operator == "and" or len(kept) % 2 == 1


def _as_one_test(operator: str, parts: list[Predicate]) -> NumberTest | None:
    """Most compounds only add to a comparison what to do with a missing value."""
    tests = [part for part in parts if isinstance(part, NumberTest)]
    comparisons = [test for test in tests if test.low != test.high]
    if len(comparisons) != 1 or len(tests) + sum(map(is_constant, parts)) < len(parts):
        return None
    if any(test.variable != comparisons[0].variable for test in tests):
        return None
    variable, threshold, strict = comparisons[0][:3]
    low, high, missing = (
        combine(operator, [getattr(p, side) if isinstance(p, NumberTest) else p for p in parts])
        for side in ("low", "high", "missing")
    )
    return NumberTest(variable, threshold, strict, low, high, missing)  # type: ignore[arg-type]
