"""Values that a file computes from raw columns, and tests on them as tests on those columns."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature, Label, Tree
from dtviz.model.arrays import Floats
from dtviz.model.features import Kind, Rounding
from dtviz.readers.decisions.predicates import Column, Cut, Lookup, Predicate, Truth, combine
from dtviz.readers.decisions.scores import Score
from dtviz.readers.folding import Derived, fold

UNCHANGED = object()  # As a `Mapped.default`.
_UNLISTED = object()  # Stands for every category that the file never mentions.
_ORDERS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[[Any, float], Any]] = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    "at least": np.maximum,
    "at most": np.minimum,
    "float32": lambda values, _: np.float64(np.float32(values)),
}

# A key of _ARITHMETIC and its constant; "fill" and what replaces a missing value; "map" and a
# `Mapped`; "round" and a `Rounding`; or "nonzero", which makes zero missing.
Step = tuple[str, Any]
TO_FLOAT32: Step = ("float32", 0)


@dataclass(frozen=True, eq=False)
class Mapped:
    """None stands for a missing value, as a key and as a result."""

    table: Mapping[Label | None, Label | None]
    default: object = None


class View(NamedTuple):
    """A value computed from one raw column."""

    source: int
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "View":
        repeats = steps == (TO_FLOAT32,) == self.steps[-1:]
        return self if repeats else View(self.source, self.steps + steps)


@dataclass
class Raw:
    """A column as users supply it. Its categories grow as tests mention them, unless `closed`."""

    name: str
    kind: Kind = "number"
    categories: list[Label] = field(default_factory=list)
    closed: bool = False  # The source gives no answer for a category that it doesn't list.
    rounding: Rounding | None = None

    def __post_init__(self) -> None:
        self.codes = {category: code for code, category in enumerate(self.categories)}


class Columns:
    def __init__(self) -> None:
        self.raw: list[Raw] = []
        self._inner: dict[View, int] = {}  # The features that the splits ask about.
        self._sources: list[int] = []  # The raw column of each of those.
        self._numbers: dict[View, tuple[Column, float]] = {}
        self._tables: dict[View, dict[object, list[int]]] = {}

    def add(self, raw: Raw) -> View:
        self.raw.append(raw)
        return View(len(self.raw) - 1)

    def declare(self, view: View, categories: Collection[Label], closed: bool) -> None:
        self._register(view, categories)
        self.raw[view.source].kind = "category"
        self.raw[view.source].closed |= closed

    def is_category(self, view: View) -> bool:
        if any(name in ("map", "round") for name, _ in view.steps):
            self.raw[view.source].kind = "category"
        return self.raw[view.source].kind == "category"

    def name(self, column: Column) -> str:
        return self.raw[self._sources[column.feature]].name

    def closed(self, column: Column) -> int | None:
        """The number of categories, where the source accepts no others."""
        raw = self.raw[self._sources[column.feature]]
        return len(raw.categories) if raw.closed else None

    def compare(self, view: View, sign: str, bound: float) -> Predicate:
        order = _ORDERS[sign]
        if math.isnan(bound):
            raise DtvizError(f"A split compares {self.raw[view.source].name!r} with NaN.")
        if view not in self._numbers and self.is_category(view):
            return self._compare_category(view, order, bound)
        column, fill = self.number(view)
        missing = None if math.isnan(fill) else order(fill, bound)
        is_low, strict = sign[0] == "<", sign in ("<", ">=")
        if strict and bound == -math.inf:
            return Cut(column, math.inf, False, not is_low, not is_low, missing)
        return Cut(column, bound, strict, is_low, not is_low, missing)

    def among(self, view: View, values: Collection[Any], inside: bool = True) -> Predicate:
        if not self.is_category(view):
            signs, join, pair = (("<=", ">="), "or", "and") if inside else ("<>", "and", "or")
            tests = [combine(pair, [self.compare(view, s, x) for s in signs]) for x in values]
            return combine(join, tests)
        members, table = set(values), self._table(view)
        codes = [code for value in (*members, None) for code in table.get(value, ())]
        other = _value_of(view, _UNLISTED)
        if other is _UNLISTED:
            codes += self._register(view, values)
        elif other is None or other in members:
            codes = [code for of_value in table.values() for code in of_value]
        return self._lookup(view, codes, lambda value: (value in members) == inside)

    def _compare_category(self, view: View, order: Callable[..., bool], bound: float) -> Lookup:
        self._table(view)
        raw = self.raw[view.source]
        if _value_of(view, _UNLISTED) is _UNLISTED and not (raw.closed or math.isinf(bound)):
            raise _both_kinds(raw.name)
        # An unlisted value is now either refused, or on the same side of the bound as any other.
        return self._lookup(
            view, range(len(raw.categories)), lambda x: order(0 if x is _UNLISTED else x, bound)
        )

    def is_missing(self, view: View, missing: bool = True) -> Predicate:
        if not self.is_category(view):
            column, fill = self.number(view)
            return Cut(
                column, math.inf, False, not missing, not missing, math.isnan(fill) == missing
            )
        codes = [code for of_value in self._table(view).values() for code in of_value]
        return self._lookup(view, codes, lambda _: not missing, if_missing=missing)

    def number(self, view: View) -> tuple[Column, float]:
        """The column that a view of a number tests, and its value where the raw one is missing."""
        if view not in self._numbers:
            names = [name for name, _ in view.steps]
            steps = tuple(step for step in view.steps if step[0] in _ARITHMETIC)
            falls = any(name in "*/" and not 0 < by < math.inf for name, by in steps)
            if falls or ("nonzero" in names and {*names} - {"nonzero", "float32"}):
                raise DtvizError(
                    f"What the model computes from {self.raw[view.source].name!r} does not rise "
                    "with it, so it cannot be folded into the splits."
                )
            fill = _value_of(view, None)
            column = Column(self._feature(View(view.source, steps)), "nonzero" in names)
            self._numbers[view] = column, math.nan if fill is None else float(fill)
        return self._numbers[view]

    def finish(self, score: Score, **header: Any) -> Ensemble:
        """The model over the raw columns, from trees whose splits came from these tests."""
        header |= vars(score)
        features = [
            Feature(raw.name, raw.kind, tuple(raw.categories), rounding=raw.rounding or "none")
            for raw in self.raw
        ]
        for source in {view.source for view in self._numbers}:
            if features[source].kind == "category":
                raise _both_kinds(features[source].name)
        views = list(self._inner)
        inner = [
            replace(features[view.source], precision="float32")
            if view.steps[-1:] == (TO_FLOAT32,)
            else features[view.source]
            for view in views
        ]
        computed = [
            tuple(view.steps[: -1 if f.precision == "float32" else None])
            for view, f in zip(views, inner, strict=True)
        ]
        if not any(computed) and len(set(self._sources)) == len(views):
            for view, feature in zip(views, inner, strict=True):
                features[view.source] = feature
            sources = np.array([*self._sources, -1], np.int32)
            header["trees"] = tuple(_renumbered(tree, sources) for tree in score.trees)
            return Ensemble(tuple(features), **header)
        numbered = tuple(replace(each, name=str(index)) for index, each in enumerate(inner))
        derived = [
            Derived(view.source, partial(_computed, steps), keeps_numbers=not steps)
            for view, steps in zip(views, computed, strict=True)
        ]
        return fold(Ensemble(numbered, **header), features, derived)

    def _feature(self, view: View) -> int:
        if view not in self._inner:
            self._inner[view] = len(self._sources)
            self._sources.append(view.source)
        return self._inner[view]

    def _register(self, view: View, values: Collection[Any]) -> list[int]:
        raw = self.raw[view.source]
        if raw.closed:
            return [raw.codes[value] for value in values if value in raw.codes]
        for value in values:
            if value not in raw.codes:
                raw.codes[value] = len(raw.categories)
                raw.categories.append(value)
        return [raw.codes[value] for value in values]

    def _table(self, view: View) -> dict[object, list[int]]:
        """The codes of the categories that a view changes, by what it makes of them."""
        if view not in self._tables:
            raw = self.raw[view.source]
            names = [name for name, _ in view.steps]
            rounding = dict(view.steps).get("round", "none")
            before_map = names[: names.index("map")] if "map" in names else names
            if raw.rounding not in (None, rounding) or {*before_map} - {"fill", "round", "float32"}:
                raise DtvizError(f"The model computes its categories from {raw.name!r}.")
            raw.rounding = rounding
            table = defaultdict(list)
            for name, mapped in view.steps:
                if name == "map":
                    self._register(view, [key for key in mapped.table if key is not None])
                    if mapped.default is not UNCHANGED:
                        break
            for category, code in raw.codes.items() if "map" in names else ():
                table[_value_of(view, category)].append(code)
            self._tables[view] = table
        return self._tables[view]

    def _lookup(
        self,
        view: View,
        codes: Collection[int],
        test: Callable[[Any], bool],
        if_missing: Truth = None,
    ) -> Lookup:
        def result(category: object) -> Truth:
            value = _value_of(view, category)
            return if_missing if value is None else bool(test(value))

        categories, other = self.raw[view.source].categories, result(_UNLISTED)
        results = {code: truth for code in codes if (truth := result(categories[code])) != other}
        return Lookup(Column(self._feature(View(view.source))), results, other, result(None))


def _both_kinds(name: str) -> DtvizError:
    return DtvizError(f"The model takes {name!r} as a category or rounds it, yet orders it too.")


def _value_of(view: View, value: Any) -> Any:
    """What a view makes of one category, or of None."""
    is_mapped = value is None
    for name, operand in view.steps:
        if name == "map":
            result = operand.table.get(value, None if value is None else operand.default)
            value, is_mapped = (value, is_mapped) if result is UNCHANGED else (result, True)
        elif value is None:
            value = operand if name == "fill" else None
        elif name in _ARITHMETIC and is_mapped:  # A raw code stays as users write it.
            value = float(_computed(((name, operand),), value))
    return value


def _computed(steps: tuple[Step, ...], values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        for name, operand in steps:
            values = _ARITHMETIC[name](values, operand)
    return values


def _renumbered(tree: Tree, sources: Any) -> Tree:
    surrogates = {
        node: tuple(each._replace(feature=int(sources[each.feature])) for each in chain)
        for node, chain in tree.surrogates.items()
    }
    feature = sources[tree.feature]
    feature.flags.writeable = False
    return replace(tree, feature=feature, surrogates=surrogates)
