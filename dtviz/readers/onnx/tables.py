"""The operators before the trees: they select, encode and scale the input's columns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtviz.limits import MAX_FEATURES, check_limit
from dtviz.model import Label
from dtviz.model.arrays import Array
from dtviz.model.precision import ZERO_BAND
from dtviz.readers.decisions.columns import TO_FLOAT32, Columns, Mapped, Raw, Step, View
from dtviz.readers.onnx.terms import Constant, Term, refused

# ONNX's numbers for the types.
FLOAT, INT32, INT64, STRING, BOOL, DOUBLE = 1, 6, 7, 8, 9, 11
_MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Table:
    cells: Array  # Of `View`, shaped like a batch of one row.
    type: int

    def __post_init__(self) -> None:
        check_limit("features", self.cells.size, MAX_FEATURES)

    @property
    def views(self) -> list[View]:
        return list(self.cells.flat)

    def then(self, name: str, operands: Any = None) -> "Table":
        """The table after one more step, with an operand for each column or one for all."""
        each = np.broadcast_to(operands, self.cells.shape).ravel().tolist()
        rounding = (TO_FLOAT32,) if self.type == FLOAT and name in "+*/" else ()
        steps: list[Step] = [(name, operand) for operand in each]
        views = [view.then(step, *rounding) for view, step in zip(self.views, steps, strict=True)]
        if any(len(view.steps) > _MOST_STEPS for view in views):
            raise refused(f"more than {_MOST_STEPS} operators on one column")
        return replace(self, cells=_cells(views, self.cells.shape))


def _cells(views: Iterable[View], shape: tuple[int, ...]) -> Array:
    return np.fromiter(views, object).reshape(shape)


def input_table(described: Any, columns: Columns, unknown_width: int, is_alone: bool) -> Table:
    tensor = described.type.tensor_type
    if tensor.elem_type not in (FLOAT, INT32, INT64, STRING, BOOL, DOUBLE):
        raise refused(f"the input {described.name!r}, whose type is not a plain number or text")
    shape = [each.dim_value or unknown_width for each in tensor.shape.dim[1:]]
    shape = shape if tensor.HasField("shape") else [unknown_width]
    check_limit("features", (width := math.prod(shape)) + len(columns.raw), MAX_FEATURES)
    names = [described.name]
    if width != 1:
        names = [f"x{i}" if is_alone else f"{described.name}[{i}]" for i in range(width)]
    kind: Any = "date" if described.doc_string.startswith("seconds since 1970") else "number"
    if tensor.elem_type == STRING or described.doc_string.startswith("category; "):
        kind = "category"
    views = (columns.add(Raw(name, kind)) for name in names)
    table = Table(_cells(views, (1, *shape)), tensor.elem_type)
    return table.then(*TO_FLOAT32) if tensor.elem_type == FLOAT else table


def prepared(term: Term, columns: Columns) -> Table | None:
    """The table that an operator makes, if it is one that can be folded into the splits."""
    match term:
        case ("Cast", {"to": to}, Table() as table):
            return _cast(table, to, columns)
        case ("Concat", {"axis": axis}, *parts) if axis and all(
            isinstance(p, Table) for p in parts
        ):
            check_limit("features", sum(part.cells.size for part in parts), MAX_FEATURES)
            return Table(np.concatenate([part.cells for part in parts], axis), parts[0].type)
        case ("Gather" | "ArrayFeatureExtractor" as name, options, Table() as table, Constant(at)):
            axis = options.get("axis", 0) if name == "Gather" else -1
            check_limit(
                "features", table.cells.size // table.cells.shape[axis] * at.size, MAX_FEATURES
            )
            return replace(table, cells=table.cells.take(at, axis)) if axis else None
        case ("Reshape", _, Table() as table, Constant(shape)):
            cells = table.cells.reshape(
                [1 if at == 0 and n == 0 else n for at, n in enumerate(shape)]
            )
            return replace(table, cells=cells) if len(cells) == 1 else None
        case ("Flatten", options, Table() as table) if options.get("axis", 1) == 1:
            return replace(table, cells=table.cells.reshape(1, -1))
        case ("Add" | "Mul" | "Div" | "Sub" as name, _, Table(type=1 | 11) as table, Constant(by)):
            sign = {"Mul": "*", "Div": "/"}.get(name, "+")
            return table.then(sign, -by if name == "Sub" else by)
        case ("Scaler", options, Table() as table):
            moved = table.then("+", -np.array(options["offset"])).then("*", options["scale"])
            return _cast(moved, FLOAT, columns)
        case ("Imputer", options, Table() as table) if "imputed_value_floats" in options:
            if math.isnan(options.get("replaced_value_float", 0)):
                return table.then("fill", options["imputed_value_floats"])
        case ("LabelEncoder", options, Table() as table):
            return _label_encoded(table, options)
        case ("OneHotEncoder", options, Table() as table):
            return _one_hot(table, options, columns)
        case ("Floor", _, Table() as table):
            return table.then("round", "down")
        case ("Mul", _, ("Sign", _, Table() as table), ("Floor", _, ("Abs", _, same))):
            return table.then("round", "toward_zero") if same is table else None
        case ("Where", _, ("Greater", _, ("Abs", _, raw), band), Table() as table, Constant(blank)):
            same = isinstance(raw, Table) and [v.source for v in raw.views] == [
                v.source for v in table.views
            ]
            if same and getattr(band, "number", None) == ZERO_BAND and np.isnan(blank).all():
                return table.then("nonzero")
    return None


def _cast(table: Table, to: int, columns: Columns) -> Table | None:
    if to == table.type:
        return table
    if STRING in (to, table.type) or to not in (FLOAT, DOUBLE, INT64, INT32):
        return None
    if to == FLOAT:
        table = table.then(*TO_FLOAT32)
    elif to != DOUBLE and table.type in (FLOAT, DOUBLE):
        if any(name == "map" for view in table.views for name, _ in view.steps):
            return None
        table = table.then("round", "toward_zero")
    return replace(table, type=to)


def listed(options: dict[str, Any], prefix: str) -> tuple[list[Label], int]:
    """The attribute that holds an encoder's keys or values, and their type."""
    for suffix, kind in (("strings", STRING), ("int64s", INT64), ("floats", FLOAT)):
        if values := options.get(f"{prefix}_{suffix}"):
            return [each.decode() if kind == STRING else each for each in values], kind
    raise refused(f"an encoder whose {prefix} are a tensor")


def _label_encoded(table: Table, options: dict[str, Any]) -> Table:
    (keys, _), (values, kind) = listed(options, "keys"), listed(options, "values")
    default = {
        STRING: options.get("default_string", b"_Unused").decode(),
        INT64: options.get("default_int64", -1),
        FLOAT: options.get("default_float", -0.0),
    }[kind]
    results = {_or_none(k): _or_none(v) for k, v in zip(keys, values, strict=True)}
    # A tensor of text has no null, so the empty text stands in for one.
    results.setdefault(None, results.get("", _or_none(default)))
    if results.get("", 0) is None:
        del results[""]
    return replace(table.then("map", Mapped(results, _or_none(default))), type=kind)


def _one_hot(table: Table, options: dict[str, Any], columns: Columns) -> Table:
    categories, kind = listed(options, "cats")
    check_limit("features", table.cells.size * len(categories), MAX_FEATURES)
    if kind == INT64 and table.type in (FLOAT, DOUBLE):
        table = table.then("round", "toward_zero")
    is_closed = not options.get("zeros", 1)  # Any other value is an error.
    views = []
    for view in table.views:
        if not any(name == "map" for name, _ in view.steps):
            columns.declare(view, categories, is_closed)
        views += [view.then(("map", Mapped({each: 1, None: 0}, 0))) for each in categories]
    return Table(_cells(views, (*table.cells.shape, -1)), FLOAT)


def _or_none(value: Any) -> Any:
    return None if value != value else value
