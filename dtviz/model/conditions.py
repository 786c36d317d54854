"""The condition under which a row takes each branch, worked out once for every writer."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import LEAF, NO_ANSWER, STOP, Groups, Surrogate, Tree

Operator = Literal["<=", "<", ">", ">=", "in", "not in", "always", "never"]
_SPLIT = np.dtype("i4, f8, f8, ?, i4, i4, ?")


class Condition(NamedTuple):
    """Whether a row takes a branch.

    A present value decides by `operator`. Where the value is missing, the first of `fallbacks`
    whose own value is present decides in the same way; where there is none, `missing` does.
    """

    feature: int
    operator: Operator
    missing: bool = False
    threshold: float = np.nan  # As the source states it, for people.
    boundary: float = np.nan  # The largest double on the low side.
    codes: tuple[int, ...] = ()
    zero_missing: bool = False
    fallbacks: tuple["Condition", ...] = ()


class Branch(NamedTuple):
    child: int  # A node, or STOP or NO_ANSWER.
    condition: Condition


def exact_comparison(model: Ensemble, condition: Condition) -> tuple[Operator, float]:
    """The operator and number with which a program compares a double, with no cast."""
    if model.features[condition.feature].precision == "float64":
        return condition.operator, condition.threshold
    return "<=" if condition.operator[0] == "<" else ">", condition.boundary


class Branches:
    """`Branches(model, tree)[node]` lists the ways out of a node; a leaf has none.

    Every row meets exactly one of them. The children come first, in order, and then a STOP and a
    NO_ANSWER branch where some row takes them.
    """

    def __init__(self, model: Ensemble, tree: Tree) -> None:
        self._model = model
        self._tree = tree
        columns = (tree.feature, tree.threshold, model.boundaries(tree), tree.strict)
        routes = (tree.missing, tree.other, tree.zero_missing)
        self._splits = np.empty(tree.n_nodes, _SPLIT)
        for name, column in zip(_SPLIT.names or (), columns + routes, strict=True):
            self._splits[name] = column

    def __getitem__(self, node: int) -> list[Branch]:
        feature, threshold, boundary, strict, missing, other, zero_missing = self._splits.item(node)
        if feature == LEAF:
            return []
        children = self._tree.children[node]
        if node in self._tree.groups:
            tests = _category_tests(feature, self._tree.groups[node], missing, other)
        else:
            tests = _number_tests(feature, threshold, boundary, strict, missing, zero_missing)
        if missing < 0 and missing not in tests:
            tests[missing] = Condition(feature, "never", True, zero_missing=zero_missing)
        if node in self._tree.surrogates:
            tests = self._with_fallbacks(tests, self._tree.surrogates[node])
        return [Branch(children[way] if way >= 0 else way, test) for way, test in tests.items()]

    def _with_fallbacks(
        self, tests: dict[int, Condition], surrogates: Sequence[Surrogate]
    ) -> dict[int, Condition]:
        stand_ins = [self._surrogate_tests(surrogate) for surrogate in surrogates]
        exits = [way for way in (STOP, NO_ANSWER) if any(way in t for t in (tests, *stand_ins))]

        def test_for(way: int, among: dict[int, Condition]) -> Condition:
            return among.get(way) or among[0]._replace(operator="never", missing=False, codes=())

        return {
            way: test_for(way, tests)._replace(fallbacks=tuple(test_for(way, t) for t in stand_ins))
            for way in [way for way in tests if way >= 0] + exits
        }

    def _surrogate_tests(self, surrogate: Surrogate) -> dict[int, Condition]:
        feature, threshold, strict, flipped, groups, other = surrogate
        if groups:
            return _category_tests(feature, groups, None, other)
        boundary = self._model.surrogate_boundary(surrogate)
        tests = _number_tests(feature, threshold, boundary, strict, None, False)
        return {0: tests[1], 1: tests[0]} if flipped else tests


def _number_tests(
    feature: int, threshold: float, boundary: float, strict: bool, missing: int | None, zero: bool
) -> dict[int, Condition]:
    low: Operator = "<" if strict else "<="
    high: Operator = ">=" if strict else ">"
    if boundary == np.inf:  # The split only tells present from missing.
        low, high = "always", "never"
    return {
        0: Condition(feature, low, missing == 0, threshold, boundary, (), zero),
        1: Condition(feature, high, missing == 1, threshold, boundary, (), zero),
    }


def _category_tests(
    feature: int, groups: Groups, missing: int | None, other: int
) -> dict[int, Condition]:
    tests = {
        way: Condition(feature, "in" if codes else "never", missing == way, codes=codes)
        for way, codes in enumerate(groups)
    }
    elsewhere = tuple(chain.from_iterable(g for way, g in enumerate(groups) if way != other))
    operator: Operator = "not in" if elsewhere else "always"
    tests[other] = Condition(feature, operator, missing == other, codes=elsewhere)
    return tests
