"""Collect the operators, constants and inputs of an ONNX graph."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dtviz.errors import DtvizError, require
from dtviz.model import Label
from dtviz.model.arrays import Array
from dtviz.version import VERSION

# Old enough for onnxruntime 1.12, and new enough for thresholds in double precision.
_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8
_ML_OPERATORS = ("TreeEnsembleRegressor", "LabelEncoder")
_MOST_BYTES = 2**31 - 1


class Graph:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.onnx = require("onnx", "Writing ONNX")
        opsets = [self.onnx.helper.make_opsetid(*each) for each in _OPSETS.items()]
        self.model = self.onnx.ModelProto(
            ir_version=_IR_VERSION,
            producer_name="dtviz",
            producer_version=VERSION,
            opset_import=opsets,
        )
        self._graph = self.model.graph
        self._graph.name = "trees"
        self._taken = set(reserved)

    def add_metadata(self, key: str, value: str) -> None:
        self.model.metadata_props.add(key=key, value=value)

    def input(self, name: str, dtype: Any, about: str = "") -> str:
        self._graph.input.append(self._described(name, dtype, ["rows", 1], about))
        return name

    def output(self, name: str, value: str, dtype: Any, shape: Sequence[int], about: str) -> None:
        name = self._new_name(name)
        self._graph.node.add(op_type="Identity", input=[value], output=[name])
        self._graph.output.append(self._described(name, dtype, ["rows", *shape], about))

    def constant(self, values: Any, dtype: Any = None) -> str:
        name = self._new_name(f"constant_{len(self._taken)}")
        self._graph.initializer.append(
            self.onnx.numpy_helper.from_array(np.asarray(values, dtype), name)
        )
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._new_name(f"{operator}_{len(self._taken)}")
        domain = "ai.onnx.ml" if operator in _ML_OPERATORS else ""
        node = self._graph.node.add(op_type=operator, input=inputs, output=[name], domain=domain)
        kinds = self.onnx.AttributeProto
        for key, value in attributes.items():
            if not isinstance(value, np.ndarray):
                node.attribute.append(self.onnx.helper.make_attribute(key, value))
            elif key.endswith("_as_tensor"):
                tensor = self.onnx.numpy_helper.from_array(value)
                node.attribute.add(name=key, type=kinds.TENSOR, t=tensor)
            else:  # `make_attribute` would check the type of every item.
                field = {"f": "floats", "O": "strings"}.get(value.dtype.kind, "ints")
                kind = getattr(kinds, field.upper())
                node.attribute.add(name=key, type=kind, **{field: value.tolist()})
        return name

    def cast(self, value: str, dtype: Any) -> str:
        return self.apply("Cast", value, to=self._element_type(dtype))

    def serialized(self) -> bytes:
        if self.model.ByteSize() > _MOST_BYTES:
            raise DtvizError("The model needs more than the 2 GB that an ONNX file can hold.")
        content: bytes = self.model.SerializeToString()
        return content

    def _new_name(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _element_type(self, dtype: Any) -> int:
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _described(self, name: str, dtype: Any, shape: list[int | str], about: str) -> Any:
        return self.onnx.helper.make_tensor_value_info(
            name, self._element_type(dtype), shape, about
        )


def label_array(labels: Sequence[Label], what: str) -> Array:
    """The labels in one type: their own if they share it, and otherwise text."""
    numbers = [label for label in labels if not isinstance(label, str)]
    if labels and len(numbers) == len(labels) and all(abs(n) <= 2**53 for n in numbers):
        return np.array(numbers)
    texts = [str(label) for label in labels]
    if len(set(texts)) < len(texts):
        raise DtvizError(f"ONNX gives the {what} one type, and as text two of them are the same.")
    return np.array(texts, object)
