"""The operations that preprocessing can apply to one column.

Each maps an array of values to another. Numbers are doubles, categories are their own labels in
an array of objects, and a missing value of either kind is NaN.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtviz.model import Label
from dtviz.model.arrays import Array
from dtviz.model.features import Rounding
from dtviz.model.precision import ZERO_BAND

MISSING = math.nan
# Stands for every category that the source never saw. No real category is infinite.
UNSEEN_CATEGORY = -math.inf


class Operation(ABC):
    @abstractmethod
    def __call__(self, values: Array) -> Array: ...

    def in_float32(self) -> tuple["Operation", ...]:
        """The operations that do the same as this one does to a float32 table."""
        return self, ToFloat32()


@dataclass(frozen=True)
class Arithmetic(Operation):
    """`function(value, operand)`: a step of a scaler, one side of a clip, or a comparison."""

    function: np.ufunc
    operand: float
    casts_operand: bool = False  # The source rounds the operand to the type of the table first.

    def __call__(self, values: Array) -> Array:
        return np.asarray(self.function(values.astype(np.float64), self.operand), np.float64)

    def in_float32(self) -> tuple[Operation, ...]:
        operand = float(np.float32(self.operand)) if self.casts_operand else self.operand
        return Arithmetic(self.function, operand), ToFloat32()

    @property
    def reverses_order(self) -> bool:
        return self.function in (np.multiply, np.divide) and not 0 < self.operand < math.inf


@dataclass(frozen=True)
class ToFloat32(Operation):
    def __call__(self, values: Array) -> Array:
        return values.astype(np.float32).astype(np.float64)


@dataclass(frozen=True)
class Round(Operation):
    """Make a number a whole category code. It becomes `Feature.rounding`."""

    rounding: Rounding

    def __call__(self, values: Array) -> Array:
        function = np.floor if self.rounding == "down" else np.trunc
        return np.asarray(function(values.astype(np.float64)))


@dataclass(frozen=True)
class Impute(Operation):
    fill: Label

    def __call__(self, values: Array) -> Array:
        return _replaced(values, values != values, self.fill)


@dataclass(frozen=True)
class Replace(Operation):
    old: Label
    new: Label

    def __call__(self, values: Array) -> Array:
        return _replaced(values, values == self.old, self.new)


@dataclass(frozen=True)
class ZeroAsMissing(Operation):
    """It becomes `Tree.zero_missing`."""

    def __call__(self, values: Array) -> Array:
        return _replaced(values, abs(values) <= ZERO_BAND, MISSING)


@dataclass(frozen=True)
class IsMissing(Operation):
    def __call__(self, values: Array) -> Array:
        return np.asarray(values != values, np.float64)


@dataclass(frozen=True, eq=False)
class Lookup(Operation):
    table: Mapping[Label, Label]
    default: Label = MISSING
    if_missing: Label = MISSING

    def __call__(self, values: Array) -> Array:
        table, default = self.table, self.default
        found = [table.get(x, default) if x == x else self.if_missing for x in values.tolist()]
        numbers_only = not any(isinstance(each, str) for each in found)
        return np.array(found, None if numbers_only else object)


@dataclass(frozen=True, eq=False)
class Encode(Operation):
    """Take each value as a row number, and read one column of a dense or sparse matrix."""

    matrix: Any
    column: int

    def __call__(self, values: Array) -> Array:
        column = self.matrix[:, [self.column]]
        dense = column.toarray() if hasattr(column, "toarray") else column
        return np.asarray(dense[values.astype(int), 0], np.float64)


def _replaced(values: Array, where: Array, new: Label) -> Array:
    result = values.astype(object if values.dtype == object or isinstance(new, str) else np.float64)
    result[where] = new
    return result
