"""A graph's inputs as columns, with what dtviz recorded about them if it wrote the graph."""

import math
from typing import Any

from dtviz.limits import MAX_FEATURES, check_limit
from dtviz.model import Label
from dtviz.readers.onnx.preprocessing import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT32,
    INT64,
    STRING,
    Tensor,
    encoder_list,
)
from dtviz.readers.onnx.terms import refused
from dtviz.readers.preprocessing.operations import ToFloat32
from dtviz.readers.rule_lists.schema import InputColumn, Schema
from dtviz.readers.strict_json import parse_json

# Release 0.1.0 wrote no metadata, and told an input's kind only in its description.
_KINDS_BY_DESCRIPTION = {
    "seconds since 1970 (UTC); NaN if missing": "date",
    "category; NaN if missing": "category",
}


def recorded_columns(model: Any, nodes: list[tuple[Any, dict[str, Any]]]) -> dict[str, InputColumn]:
    """By name, the inputs of a graph that dtviz wrote. `nodes` pairs each with its attributes."""
    if model.producer_name != "dtviz":
        return {}
    metadata = {each.key: each.value for each in model.metadata_props}
    records = parse_json(metadata.get("dtviz.columns", "{}"))
    columns = {}
    for each in model.graph.input:
        record = records.get(each.name, {})
        kind = record.get("kind", _KINDS_BY_DESCRIPTION.get(each.doc_string, "number"))
        aliases, marks = dict(record.get("aliases", ())), tuple(record.get("missing_values", ()))
        columns[each.name] = InputColumn(each.name, kind, aliases, marks)
        columns[each.name].register(record.get("categories", ()))
    for node, options in nodes:
        if node.op_type == "LabelEncoder" and node.input[0] in columns:
            _read_spellings(columns[node.input[0]], options)
    return columns


def _read_spellings(column: InputColumn, encoder: dict[str, Any]) -> None:
    """dtviz lists a category before its aliases, and encodes a missing value as NaN."""
    (keys, _), (codes, _) = encoder_list(encoder, "keys"), encoder_list(encoder, "values")
    categories: dict[Label, Label] = {}
    for key, code in zip(keys, codes, strict=True):
        if code != code:
            column.missing_values += (key,)
        elif categories.setdefault(code, key) != key:
            column.aliases[str(key)] = categories[code]


def input_tensor(
    described: Any, recorded: InputColumn | None, schema: Schema, unknown_width: int, is_alone: bool
) -> Tensor:
    """Add an input's columns to the schema."""
    tensor_type, name = described.type.tensor_type, described.name
    if tensor_type.elem_type not in (FLOAT, INT32, INT64, STRING, BOOL, DOUBLE):
        raise refused(f"the input {name!r}, whose type is not a plain number or text")
    shape = [each.dim_value or unknown_width for each in tensor_type.shape.dim[1:]]
    shape = shape if tensor_type.HasField("shape") else [unknown_width]
    check_limit("features", (width := math.prod(shape)) + len(schema.inputs), MAX_FEATURES)
    if width == 1:
        inputs = [recorded or InputColumn(name)]
    else:
        inputs = [InputColumn(f"x{i}" if is_alone else f"{name}[{i}]") for i in range(width)]
    if tensor_type.elem_type == STRING:
        for each in inputs:
            each.kind = "category"
    tensor = Tensor.of(map(schema.add, inputs), (1, *shape), tensor_type.elem_type)
    return tensor.then(ToFloat32()) if tensor.type == FLOAT else tensor
