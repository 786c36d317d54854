"""Tests on a row, in the logic of three values where None means unknown."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Truth = bool | None
# A category's code, or a stretch of numbers as (its upper end, whether it includes that).
Cell = Any
HIGHEST: Cell = (math.inf, True)


class Column(NamedTuple):
    feature: int
    zero_missing: bool = False


class Cut(NamedTuple):
    """A test on a number, with its result on each side of a threshold."""

    column: Column
    threshold: float
    strict: bool
    low: Truth
    high: Truth
    missing: Truth


@dataclass(frozen=True, eq=False)
class Lookup:
    """A test on a category, with its result by code."""

    column: Column
    results: Mapping[int, Truth]
    other: Truth
    missing: Truth


class Compound(NamedTuple):
    operator: str  # "and", "or", "xor", or "surrogate" for the first result that is known.
    parts: tuple["Predicate", ...]


Test = Cut | Lookup
Predicate = Truth | Test | Compound


def is_settled(predicate: Predicate) -> bool:
    return predicate is None or predicate is True or predicate is False


def tests_in(predicate: Predicate) -> Iterator[Test]:
    if isinstance(predicate, Compound):
        for part in predicate.parts:
            yield from tests_in(part)
    elif isinstance(predicate, Test):
        yield predicate


def given(predicate: Predicate, column: Column, cell: Cell | None) -> Predicate:
    """What is left to ask once a column is known to lie in a cell, or to be missing (None)."""
    if isinstance(predicate, Compound):
        return combine(predicate.operator, [given(part, column, cell) for part in predicate.parts])
    if not isinstance(predicate, Test) or predicate.column != column:
        return predicate
    if cell is None:
        return predicate.missing
    if isinstance(predicate, Lookup):
        return predicate.results.get(cell, predicate.other)
    is_low = cell <= (predicate.threshold, not predicate.strict)
    return predicate.low if is_low else predicate.high


def combine(operator: str, parts: Iterable[Predicate]) -> Predicate:
    """A compound predicate, as simple as its settled parts allow."""
    kept: list[Predicate] = []
    for part in parts:
        if operator == "surrogate":
            if part is not None:
                kept.append(part)
                if is_settled(part):
                    break
        elif operator != "xor" and part is (operator == "or"):
            return part
        elif part is not (operator == "and"):
            kept.append(part)
    if len(kept) == 1:
        return kept[0]
    if not all(map(is_settled, kept)):
        return _as_one_cut(operator, kept) or Compound(operator, tuple(kept))
    if operator == "surrogate" or None in kept:
        return None
    return operator == "and" or len(kept) % 2 == 1


def _as_one_cut(operator: str, parts: list[Predicate]) -> Cut | None:
    """Most compounds only add to a comparison what to do with a missing value."""
    cuts = [part for part in parts if isinstance(part, Cut)]
    sloped = [cut for cut in cuts if cut.low != cut.high]
    if len(sloped) != 1 or len(cuts) + sum(map(is_settled, parts)) < len(parts):
        return None
    if any(cut.column != sloped[0].column for cut in cuts):
        return None
    column, threshold, strict = sloped[0][:3]
    low, high, missing = (
        combine(operator, [getattr(p, side) if isinstance(p, Cut) else p for p in parts])
        for side in ("low", "high", "missing")
    )
    return Cut(column, threshold, strict, low, high, missing)  # type: ignore[arg-type]
