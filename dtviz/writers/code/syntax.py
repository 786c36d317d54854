"""How a language or a SQL dialect spells values and conditions."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Label
from dtviz.model.conditions import Condition, Operator, exact_comparison
from dtviz.model.precision import ZERO_BAND
from dtviz.writers.code.inputs import Input, Type
from dtviz.writers.code.literals import comma_list

_OPPOSITES: dict[Operator, Operator] = {"<=": ">", "<": ">=", ">": "<=", ">=": "<"}


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """Templates for `str.format`. No comparison may hold for a missing value."""

    title: str
    text: Callable[[str], str]
    number: Callable[[float], str] = repr
    share: Callable[[float], str] | None = None  # For a number in a vector, where that differs.
    whole: str = "{}"  # An integer among the categories.
    flags: tuple[str, str] = ("false", "true")
    indent: str = "    "
    date_words: str = "date, in seconds since 1970 (UTC)"  # How to give a date, for the header.

    both: str = " && "
    either: str = " || "
    negation: str = "!({})"
    has_unknown: bool = False  # A comparison with a missing value fails even when it is negated.
    low: str = "{0} {1} {2}"  # The value, `<` or `<=`, and a number.
    high: str = "{0} {1} {2}"
    absolute: str
    missing: Mapping[Type, str]
    equals: Mapping[Type, str] = field(default_factory=dict)  # Where it is not `equal`.
    equal: str = "{} == {}"
    one_of: Mapping[Type, str] = field(default_factory=dict)  # Where not a chain of `equals`.

    single: str = "single({})"  # The double that is nearest in float32.
    multiply: str = "{} * {}"  # Must not be fused with an addition.
    exp: str = "exp({})"
    log1p: str = "log1p({})"


class Test(NamedTuple):
    text: str
    joiner: str = ""  # Its outermost `both` or `either`, which tells when it needs brackets.


class Speller:
    """Spells one model's values and conditions."""

    def __init__(self, model: Ensemble, syntax: Syntax, inputs: Mapping[int, Input]) -> None:
        self.model = model
        self.syntax = syntax
        self.inputs = inputs
        self._tests: dict[int, tuple[Condition, Test]] = {}  # Holding each keeps its id its own.

    def fill(self, template: str, *parts: object, **named: object) -> str:
        return template.format(*parts, **named)

    def number(self, number: float) -> str:
        if not math.isfinite(number):
            raise DtvizError(f"The model's arithmetic gives {number}, which is not a prediction.")
        return self.syntax.number(number)

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.syntax.text(label)
        if isinstance(label, bool):
            return self.syntax.flags[label]
        return self.syntax.whole.format(label) if isinstance(label, int) else self.number(label)

    def labels(self, labels: Sequence[Label]) -> str:
        return comma_list(map(self.label, labels), self.syntax.indent)

    def numbers(self, numbers: Sequence[float]) -> str:
        return comma_list(map(self.syntax.share or self.number, numbers), self.syntax.indent)

    def test(self, condition: Condition) -> Test:
        """Remembered, since a tree is written once for its classes and again for probabilities."""
        known = self._tests.get(id(condition))
        if not known:
            known = self._tests[id(condition)] = condition, self._whole_test(condition)
        return known[1]

    def _whole_test(self, condition: Condition) -> Test:
        if condition.operator in _OPPOSITES and not (condition.fallbacks or condition.zero_missing):
            if not condition.missing:
                return self._test(*self._comparison(condition))
            if not self.syntax.has_unknown:
                opposite = condition._replace(operator=_OPPOSITES[condition.operator])
                return self._not(self._test(*self._comparison(opposite)))
        both, either = self.syntax.both, self.syntax.either
        # Surrogates are listed side by side, since some parsers have no room to nest them.
        ways: list[Test] = []
        asked: list[Condition] = []
        for each in (condition, *condition.fallbacks):
            if each.operator != "never":
                ways.append(join(both, [*map(self._is_missing, asked), self._when_present(each)]))
            asked.append(each)
        if condition.missing:
            ways.append(join(both, [*map(self._is_missing, asked)]))
        return join(either, ways)

    def is_among(self, column: Input, labels: Sequence[Label]) -> Test:
        syntax = self.syntax
        if len(labels) > 1 and column.type in syntax.one_of:
            return self._test(syntax.one_of[column.type], column.value, self.labels(labels))
        equals = syntax.equals.get(column.type, syntax.equal)
        tests = [self._test(equals, column.value, self.label(label)) for label in labels]
        return join(syntax.either, tests)

    def _when_present(self, condition: Condition) -> Test:
        """The test for a present value. It fails for a missing one."""
        column, operator = self.inputs[condition.feature], condition.operator
        both = self.syntax.both
        if operator[0] in "<>":
            test = self._test(*self._comparison(condition))
            if not condition.zero_missing:
                return test
            return join(both, [test, self._near_zero(column, self.syntax.high, ">")])
        if operator == "always":
            return self._not(self._is_missing(condition))
        listed = self.is_among(column, [column.categories[code] for code in condition.codes])
        if operator == "in":
            return listed
        return join(both, [self._not(self._is_missing(condition)), self._not(listed)])

    def _comparison(self, condition: Condition) -> tuple[str, str, str, str]:
        operator, limit = exact_comparison(self.model, condition)
        low = operator[0] == "<"
        if limit == math.inf:  # Few languages have a literal for infinity.
            operator, limit = "<=" if low else ">", sys.float_info.max
        elif limit == -math.inf:
            operator, limit = "<" if low else ">=", -sys.float_info.max
        template = self.syntax.low if low else self.syntax.high
        return template, self.inputs[condition.feature].value, operator, self.syntax.number(limit)

    def _is_missing(self, condition: Condition) -> Test:
        column = self.inputs[condition.feature]
        templates = self.syntax.missing
        test = self._test(templates.get(column.type, templates["number"]), column.cell)
        if not condition.zero_missing:
            return test
        return join(self.syntax.either, [test, self._near_zero(column, self.syntax.low, "<=")])

    def _near_zero(self, column: Input, template: str, operator: str) -> Test:
        size = self.fill(self.syntax.absolute, column.value)
        return self._test(template, size, operator, self.number(ZERO_BAND))

    def _not(self, test: Test) -> Test:
        return Test(self.syntax.negation.format(test.text))

    def _test(self, template: str, *parts: str) -> Test:
        both, either = self.syntax.both, self.syntax.either
        joiner = either if either in template else both if both in template else ""
        return Test(self.fill(template, *parts), joiner)


def join(joiner: str, tests: Sequence[Test]) -> Test:
    if len(tests) == 1:
        return tests[0]
    texts = (text if inner in ("", joiner) else f"({text})" for text, inner in tests)
    return Test(joiner.join(texts), joiner)
