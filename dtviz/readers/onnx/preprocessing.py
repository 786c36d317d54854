"""The operators before the trees: they select, encode and scale the input's columns."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dtviz.limits import MAX_FEATURES, check_limit
from dtviz.model import Label
from dtviz.model.arrays import Array
from dtviz.model.precision import ZERO_BAND
from dtviz.readers.onnx.terms import Constant, Term, refused
from dtviz.readers.preprocessing import DerivedColumn
from dtviz.readers.preprocessing.operations import (
    Arithmetic,
    Impute,
    Lookup,
    Operation,
    Round,
    ToFloat32,
    ZeroAsMissing,
)
from dtviz.readers.rule_lists.schema import Schema

# ONNX's numbers for the types.
FLOAT, INT32, INT64, STRING, BOOL, DOUBLE = 1, 6, 7, 8, 9, 11
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_MOST_OPERATIONS = 50


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value of the graph that is computed from its inputs alone."""

    array: Array  # Of `DerivedColumn`, shaped like a batch of one row.
    type: int

    def __post_init__(self) -> None:
        check_limit("features", self.array.size, MAX_FEATURES)
        if any(len(column.operations) > _MOST_OPERATIONS for column in self.columns):
            raise refused(f"more than {_MOST_OPERATIONS} operators on one column")

    @classmethod
    def of(cls, columns: Iterable[DerivedColumn], shape: tuple[int, ...], type: int) -> "Tensor":
        return cls(np.fromiter(columns, object).reshape(shape), type)

    @property
    def columns(self) -> list[DerivedColumn]:
        return list(self.array.flat)

    def then(self, operation: Operation) -> "Tensor":
        return Tensor.of((c.then(operation) for c in self.columns), self.array.shape, self.type)

    def then_each(self, make: Callable[[Any], Operation], operands: Any) -> "Tensor":
        """Apply an operation that has an operand for each column, or one for all."""
        each = np.broadcast_to(operands, self.array.shape).ravel().tolist()
        columns = (c.then(make(operand)) for c, operand in zip(self.columns, each, strict=True))
        return Tensor.of(columns, self.array.shape, self.type)

    def arithmetic(self, function: np.ufunc, operands: Any) -> "Tensor":
        result = self.then_each(partial(Arithmetic, function), operands)
        return result.then(ToFloat32()) if self.type == FLOAT else result


def preprocessed(term: Term, schema: Schema) -> Tensor | None:
    """The tensor that an operator makes, if it is one that can be folded into the splits."""
    match term:
        case ("Cast", {"to": to}, Tensor() as x):
            return _cast(x, to)
        case ("Concat", {"axis": axis}, *parts) if axis and {type(p) for p in parts} == {Tensor}:
            check_limit("features", sum(part.array.size for part in parts), MAX_FEATURES)
            return Tensor(np.concatenate([part.array for part in parts], axis), parts[0].type)
        case ("Gather" | "ArrayFeatureExtractor" as name, options, Tensor() as x, Constant(at)):
            axis = options.get("axis", 0) if name == "Gather" else -1
            check_limit("features", x.array.size // x.array.shape[axis] * at.size, MAX_FEATURES)
            return replace(x, array=x.array.take(at, axis)) if axis else None
        case ("Reshape", _, Tensor() as x, Constant(shape)):
            array = x.array.reshape([1 if at == 0 and n == 0 else n for at, n in enumerate(shape)])
            return replace(x, array=array) if len(array) == 1 else None
        case ("Flatten", options, Tensor() as x) if options.get("axis", 1) == 1:
            return replace(x, array=x.array.reshape(1, -1))
        case ("Add" | "Sub" | "Mul" | "Div" as name, _, Tensor() as x, Constant(by)):
            return x.arithmetic(_ARITHMETIC[name], by) if x.type in (FLOAT, DOUBLE) else None
        case ("Scaler", options, Tensor() as x):
            centred = x.arithmetic(np.subtract, options["offset"])
            return _cast(centred.arithmetic(np.multiply, options["scale"]), FLOAT)
        case ("Imputer", options, Tensor() as x) if "imputed_value_floats" in options:
            if math.isnan(options.get("replaced_value_float", 0)):
                return x.then_each(Impute, options["imputed_value_floats"])
        case ("LabelEncoder", options, Tensor() as x):
            return _label_encoded(x, options, schema)
        case ("OneHotEncoder", options, Tensor() as x):
            return _one_hot(x, options, schema)
        case ("Floor", _, Tensor() as x):
            return x.then(Round("down"))
        # The patterns from here on are those that dtviz itself writes.
        case ("Mul", _, ("Sign", _, Tensor() as x), ("Floor", _, ("Abs", _, same))):
            return x.then(Round("toward_zero")) if same is x else None
        case ("Where", _, ("Greater", _, ("Abs", _, Tensor() as raw), band), Tensor() as x, blank):
            is_same = [c.source for c in raw.columns] == [c.source for c in x.columns]
            if is_same and getattr(band, "number", None) == ZERO_BAND and _is_nan(blank):
                return x.then(ZeroAsMissing())
        case ("Where", _, ("Equal", _, Tensor() as x, Constant(number=mark)), blank, same):
            if _is_nan(blank) and _is_already_missing(mark, x, schema):
                return x if same is x else None
    return None


def _is_nan(value: Any) -> bool:
    return isinstance(value, Constant) and bool(np.isnan(value.array).all())


def _is_already_missing(mark: Any, tensor: Tensor, schema: Schema) -> bool:
    return all(
        not column.operations and mark in schema.inputs[column.source].missing_values
        for column in tensor.columns
    )


def _cast(tensor: Tensor, to: int) -> Tensor | None:
    if to == tensor.type:
        return tensor
    if STRING in (to, tensor.type) or to not in (FLOAT, DOUBLE, INT64, INT32):
        return None
    if to == FLOAT:
        tensor = tensor.then(ToFloat32())
    elif to != DOUBLE and tensor.type in (FLOAT, DOUBLE):
        if any(column.has(Lookup) for column in tensor.columns):
            return None
        tensor = tensor.then(Round("toward_zero"))
    return replace(tensor, type=to)


def encoder_list(options: dict[str, Any], prefix: str) -> tuple[list[Label], int]:
    """The attribute that holds an encoder's keys or values, and their type."""
    for suffix, kind in (("strings", STRING), ("int64s", INT64), ("floats", FLOAT)):
        if values := options.get(f"{prefix}_{suffix}"):
            return [each.decode() if kind == STRING else each for each in values], kind
    raise refused(f"an encoder whose {prefix} are a tensor")


def _label_encoded(tensor: Tensor, options: dict[str, Any], schema: Schema) -> Tensor:
    (keys, _), (values, kind) = encoder_list(options, "keys"), encoder_list(options, "values")
    default = {
        STRING: options.get("default_string", b"_Unused").decode(),
        INT64: options.get("default_int64", -1),
        FLOAT: options.get("default_float", -0.0),
    }[kind]
    pairs = list(zip(keys, values, strict=True))
    table = {key: value for key, value in pairs if key == key}
    # A tensor of text has no null. One of the column's missing values stands in, or else "".
    marks = [mark for c in tensor.columns for mark in schema.inputs[c.source].missing_values]
    nulls = [value for key, value in pairs if key != key or key in (marks or [""])]
    lookup = Lookup(table, default, if_missing=nulls[0] if nulls else default)
    return replace(tensor.then(lookup), type=kind)


def _one_hot(tensor: Tensor, options: dict[str, Any], schema: Schema) -> Tensor:
    categories, kind = encoder_list(options, "cats")
    check_limit("features", tensor.array.size * len(categories), MAX_FEATURES)
    if kind == INT64 and tensor.type in (FLOAT, DOUBLE):
        tensor = tensor.then(Round("toward_zero"))
    is_closed = not options.get("zeros", 1)  # Any other value is an error.
    columns = []
    for column in tensor.columns:
        if not column.has(Lookup):
            schema.declare(column, categories, is_closed)
        columns += [column.then(Lookup({each: 1}, default=0, if_missing=0)) for each in categories]
    return Tensor.of(columns, (*tensor.array.shape, -1), FLOAT)
