"""A file's input columns, and its tests on derived columns as predicates on those."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature, Label
from dtviz.model.features import Kind, Rounding
from dtviz.readers.preprocessing import DerivedColumn, fold_into_splits
from dtviz.readers.preprocessing.operations import (
    MISSING,
    UNSEEN_CATEGORY,
    Arithmetic,
    Impute,
    Lookup,
    Replace,
    Round,
    ToFloat32,
    ZeroAsMissing,
)
from dtviz.readers.rule_lists.predicates import (
    CategoryTest,
    NumberTest,
    Predicate,
    Truth,
    Variable,
    combine,
)
from dtviz.readers.rule_lists.scores import Score

_COMPARISONS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}


@dataclass
class InputColumn:
    """A `Feature` in the making. Its categories grow as tests mention them, unless `closed`."""

    name: str
    kind: Kind = "number"
    aliases: dict[str, Label] = field(default_factory=dict)
    missing_values: tuple[Label, ...] = ()
    categories: list[Label] = field(default_factory=list)
    codes: dict[Label, int] = field(default_factory=dict)
    closed: bool = False  # The source gives no answer for a category that it doesn't list.
    rounding: Rounding | None = None

    def register(self, values: Iterable[Label]) -> list[int]:
        """The codes of the values that are categories, once the new ones have been added."""
        codes = []
        for value in values:
            is_known = value in self.codes or value in self.aliases or value in self.missing_values
            if not (is_known or self.closed):
                self.codes[value] = len(self.categories)
                self.categories.append(value)
            if value in self.codes:
                codes.append(self.codes[value])
        return codes

    def feature(self) -> Feature:
        return Feature(
            self.name,
            self.kind,
            tuple(self.categories),
            rounding=self.rounding or "none",
            aliases=tuple(self.aliases.items()),
            missing_values=self.missing_values,
        )


class _Recoding:
    """What a derived column makes of the categories of its input. None is a missing result."""

    def __init__(self, column: DerivedColumn, source: InputColumn) -> None:
        self._source = source
        operations = column.operations
        lookups = [each for each in operations if isinstance(each, Lookup)]
        first = operations.index(lookups[0]) if lookups else len(operations)
        before_lookup = DerivedColumn(column.source, operations[:first])
        roundings: list[Rounding] = [op.rounding for op in operations if isinstance(op, Round)]
        rounding = roundings[-1] if roundings else "none"
        if source.rounding not in (None, rounding) or before_lookup.has(Arithmetic, ZeroAsMissing):
            raise DtvizError(f"The model computes its categories from {source.name!r}.")
        source.rounding = rounding
        source.register(op.old for op in before_lookup.operations if isinstance(op, Replace))
        source.register(lookups[0].table if lookups else ())
        # A category keeps the code that users write, so it is not cast or rounded here.
        recode = before_lookup.without(ToFloat32, Round).then(*operations[first:])
        self.keeps_unlisted = not lookups  # Otherwise they all become `unlisted`.
        self.missing = _computed(column, [MISSING])[0]
        self.unlisted, *results = _computed(recode, [UNSEEN_CATEGORY, *source.categories])
        self._changed: dict[int, Any] = {}
        self.codes_by_result: dict[Any, list[int]] = defaultdict(list)
        for code, result in enumerate(results):
            if result != self.result(code):
                self._changed[code] = result
                self.codes_by_result[result].append(code)

    @property
    def changed_codes(self) -> Iterable[int]:
        return self._changed.keys()

    def result(self, code: int) -> Any:
        usual = self._source.categories[code] if self.keeps_unlisted else self.unlisted
        return self._changed.get(code, usual)


class Schema:
    def __init__(self) -> None:
        self.inputs: list[InputColumn] = []
        # Until `finish`, the trees have one feature for each derived column that they test.
        self._tested: list[DerivedColumn] = []
        self._features: dict[DerivedColumn, int] = {}
        self._numbers: dict[DerivedColumn, tuple[Variable, float]] = {}
        self._recodings: dict[DerivedColumn, _Recoding] = {}

    def add(self, column: InputColumn) -> DerivedColumn:
        self.inputs.append(column)
        return DerivedColumn(len(self.inputs) - 1)

    def declare(self, column: DerivedColumn, categories: Iterable[Label], closed: bool) -> None:
        source = self.inputs[column.source]
        source.register(categories)
        source.kind = "category"
        source.closed |= closed

    def is_category(self, column: DerivedColumn) -> bool:
        """A number that is looked up or rounded becomes a category from then on."""
        if column.has(Lookup, Round):
            self.inputs[column.source].kind = "category"
        return self.inputs[column.source].kind == "category"

    def input_of(self, variable: Variable) -> InputColumn:
        return self.inputs[self._tested[variable.feature].source]

    def compare(self, column: DerivedColumn, sign: str, bound: float) -> Predicate:
        holds = _COMPARISONS[sign]
        if math.isnan(bound):
            raise DtvizError(f"A split compares {self.inputs[column.source].name!r} with NaN.")
        if column not in self._numbers and self.is_category(column):
            return self._compare_category(column, holds, bound)
        variable, fill = self.number(column)
        missing = None if math.isnan(fill) else holds(fill, bound)
        is_low, strict = sign[0] == "<", sign in ("<", ">=")
        if strict and bound == -math.inf:
            return NumberTest(variable, math.inf, False, not is_low, not is_low, missing)
        return NumberTest(variable, bound, strict, is_low, not is_low, missing)

    def among(self, column: DerivedColumn, values: list[Any], inside: bool = True) -> Predicate:
        if not self.is_category(column):
            signs, join, pair = (("<=", ">="), "or", "and") if inside else ("<>", "and", "or")
            tests = [combine(pair, [self.compare(column, s, x) for s in signs]) for x in values]
            return combine(join, tests)
        members, recoding = set(values), self._recoding(column)
        codes = [code for x in (*members, None) for code in recoding.codes_by_result.get(x, ())]
        if recoding.keeps_unlisted:
            codes += self.inputs[column.source].register(values)
        elif recoding.unlisted is None or recoding.unlisted in members:
            codes = list(recoding.changed_codes)
        return self._category_test(column, codes, lambda value: (value in members) == inside)

    def is_missing(self, column: DerivedColumn, missing: bool = True) -> Predicate:
        if self.is_category(column):
            codes = self._recoding(column).changed_codes
            return self._category_test(column, codes, lambda _: not missing, if_missing=missing)
        variable, fill = self.number(column)
        if_missing = math.isnan(fill) == missing
        return NumberTest(variable, math.inf, False, not missing, not missing, if_missing)

    def number(self, column: DerivedColumn) -> tuple[Variable, float]:
        """The variable that stands for a derived number, and its value for a missing input."""
        if column not in self._numbers:
            zero_missing = column.has(ZeroAsMissing)
            falls = any(
                isinstance(op, Arithmetic) and op.reverses_order for op in column.operations
            )
            if falls or (zero_missing and not column.has_only(ZeroAsMissing, ToFloat32)):
                raise DtvizError(
                    f"What the model computes from {self.inputs[column.source].name!r} does not "
                    "rise with it, so it cannot be folded into the splits."
                )
            feature = self._feature(column.without(Impute, ZeroAsMissing))
            fill = float(column.compute(np.array([MISSING]))[0])
            self._numbers[column] = Variable(feature, zero_missing), fill
        return self._numbers[column]

    def finish(self, score: Score, **header: Any) -> Ensemble:
        """The model over the input columns, from trees whose splits came from these predicates."""
        for column in self._numbers:
            if self.inputs[column.source].kind == "category":
                raise _both_kinds(self.inputs[column.source].name)
        features = [each.feature() for each in self.inputs]
        tested = tuple(
            replace(features[column.source], name=str(index), missing_values=())
            for index, column in enumerate(self._tested)
        )
        return fold_into_splits(Ensemble(tested, **header, **vars(score)), features, self._tested)

    def _feature(self, column: DerivedColumn) -> int:
        if column not in self._features:
            self._features[column] = len(self._tested)
            self._tested.append(column)
        return self._features[column]

    def _recoding(self, column: DerivedColumn) -> _Recoding:
        if column not in self._recodings:
            self._recodings[column] = _Recoding(column, self.inputs[column.source])
        return self._recodings[column]

    def _compare_category(
        self, column: DerivedColumn, holds: Callable[..., bool], bound: float
    ) -> CategoryTest:
        source = self.inputs[column.source]
        # An unlisted number must be refused, or be on the same side of the bound as all others.
        if self._recoding(column).keeps_unlisted and not (source.closed or math.isinf(bound)):
            raise _both_kinds(source.name)
        codes = range(len(source.categories))
        return self._category_test(
            column, codes, lambda value: holds(0 if value == UNSEEN_CATEGORY else value, bound)
        )

    def _category_test(
        self,
        column: DerivedColumn,
        codes: Iterable[int],
        test: Callable[[Any], bool],
        if_missing: Truth = None,
    ) -> CategoryTest:
        """`codes` must include every category that `test` treats otherwise than an unlisted one."""

        def truth(value: Any) -> Truth:
            return if_missing if value is None else bool(test(value))

        recoding = self._recoding(column)
        other = truth(recoding.unlisted)
        results = {code: each for code in codes if (each := truth(recoding.result(code))) != other}
        variable = Variable(self._feature(DerivedColumn(column.source)))
        return CategoryTest(variable, results, other, truth(recoding.missing))


def _computed(column: DerivedColumn, values: list[Label]) -> list[Any]:
    return [None if x != x else x for x in column.compute(np.array(values, object)).tolist()]


def _both_kinds(name: str) -> DtvizError:
    return DtvizError(f"The model takes {name!r} as a category or rounds it, yet orders it too.")
