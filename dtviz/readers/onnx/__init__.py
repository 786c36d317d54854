"""ONNX-ML tree ensembles, with the encoders, scalers and links that converters put around them."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError, require
from dtviz.limits import check_limit
from dtviz.model import Ensemble
from dtviz.readers.context import Context
from dtviz.readers.onnx.forest import damaged
from dtviz.readers.onnx.inputs import input_tensor, recorded_columns
from dtviz.readers.onnx.postprocessing import (
    ClassChoice,
    TreeOperator,
    class_choice,
    score_arithmetic,
    tree_sum,
)
from dtviz.readers.onnx.preprocessing import INT32, INT64, Tensor, preprocessed
from dtviz.readers.onnx.terms import Constant, refused, unknown_operator
from dtviz.readers.rule_lists.schema import Schema
from dtviz.readers.rule_lists.scores import Score
from dtviz.readers.rule_lists.splits import Splitter

_TREE_OPERATORS = ("TreeEnsembleClassifier", "TreeEnsembleRegressor", "TreeEnsemble")
_NEWEST_ML_OPSET = 5
_MOST_SIZE = 10_000_000


def read_onnx(content: bytes, context: Context | None = None) -> Ensemble:
    onnx = require("onnx", "Reading ONNX")
    protobuf = require("google.protobuf.message", "Reading ONNX", "protobuf")
    try:
        return read_onnx_object(onnx.load_model_from_string(content))
    except protobuf.DecodeError:
        raise damaged("it is cut short, or is not ONNX") from None


def read_onnx_object(model: Any, context: Context | None = None) -> Ensemble:
    if not hasattr(model, "opset_import"):
        raise DtvizError(f"Give an ONNX ModelProto, not a {type(model).__name__}.")
    versions = {each.domain: each.version for each in model.opset_import}
    if not any(node.op_type in _TREE_OPERATORS for node in model.graph.node):
        raise DtvizError("This ONNX graph has no tree ensemble in it.")
    if not 1 <= versions.get("ai.onnx.ml", 0) <= _NEWEST_ML_OPSET:
        raise DtvizError(
            f"dtviz knows versions 1 to {_NEWEST_ML_OPSET} of ai.onnx.ml, and this file asks for "
            f"{versions.get('ai.onnx.ml', 'none')}. It is damaged, cut short or too new."
        )
    graph = _Graph(model)
    outputs = [graph.value_of(each.name) for each in model.graph.output]
    score, header = _answer(outputs)
    producer = f"{model.producer_name} {model.producer_version}".strip()
    if model.producer_name == "dtviz" and model.doc_string:
        header["notes"] = (model.doc_string,)
    return graph.schema.finish(
        score.with_base(),
        precision="float64" if all(trees.is_double for trees in graph.trees) else "float32",
        source=f"ONNX from {producer}" if producer else "ONNX",
        **header,
    )


class _Graph:
    """Evaluates the graph symbolically, one operator at a time.

    A value is a `Constant`, a `Tensor` of derived columns, a `TreeOperator`, a `Score`, a
    `ClassChoice`, or else a `Term` that is not understood yet.
    """

    def __init__(self, model: Any) -> None:
        graph = model.graph
        self.schema = Schema()
        self.trees: list[TreeOperator] = []
        self._size = 0
        self._splitter = Splitter(self.schema)
        self._values: dict[str, Any] = {t.name: Constant(_array(t)) for t in graph.initializer}
        nodes = [
            (node, {each.name: _value(each) for each in node.attribute}) for node in graph.node
        ]
        inputs = [each for each in graph.input if each.name not in self._values]
        is_alone, width = len(inputs) == 1, 1
        if is_alone:  # A lone input need not state its width, so infer it from the splits.
            width += max(max(options.get("nodes_featureids") or [0]) for _, options in nodes)
        recorded = recorded_columns(model, nodes)
        for each in inputs:
            column = recorded.get(each.name)
            self._values[each.name] = input_tensor(each, column, self.schema, width, is_alone)
        for node, options in nodes:
            self._values.update(zip(node.output, self._results(node, options), strict=False))

    def value_of(self, name: str) -> Any:
        if name not in self._values:
            raise damaged(f"nothing computes {name!r}")
        if isinstance(value := self._values[name], TreeOperator):
            value = self._values[name] = value.score()
        return value

    def _results(self, node: Any, options: dict[str, Any]) -> list[Any]:
        name = node.op_type
        if node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
            return [(f"{node.domain}.{name}", options)] * len(node.output)
        if name == "Constant" and "value" in options:
            return [Constant(options["value"])]
        is_index = name == "Cast" and options["to"] in (INT32, INT64)
        if is_index and isinstance(trees := self._values.get(node.input[0]), TreeOperator):
            return [(name, options, trees)]  # Its leaves hold row numbers rather than scores.
        term = (name, options, *(self.value_of(each) for each in node.input if each))
        if name == "Identity":
            return [term[2]]
        if name in _TREE_OPERATORS:
            trees = TreeOperator(term, self._splitter)
            self.trees.append(trees)
            if not trees.classes:
                return [trees]
            choice = trees.choice()
            return [choice, choice.score]
        known = (
            preprocessed(term, self.schema)
            or tree_sum(term)
            or score_arithmetic(term)
            or class_choice(term)
        )
        # A few operators can double a tensor or a list of trees many times over.
        self._size += (
            known.array.size if isinstance(known, Tensor) else len(getattr(known, "trees", ()))
        )
        check_limit("columns and trees made by the graph's operators", self._size, _MOST_SIZE)
        return [known or term] * len(node.output)


def _array(tensor: Any) -> Any:
    if tensor.data_location or tensor.external_data:
        raise DtvizError("The ONNX model keeps data in other files. Save it as one file.")
    return require("onnx.numpy_helper", "Reading ONNX").to_array(tensor)


def _value(attribute: Any) -> Any:
    if attribute.HasField("t"):
        return _array(attribute.t)
    return require("onnx.helper", "Reading ONNX").get_attribute_value(attribute)


def _answer(outputs: list[Any]) -> tuple[Score, dict[str, Any]]:
    """The score behind the graph's outputs, and what the model says about its classes."""
    scores = [each for each in outputs if isinstance(each, Score)]
    choices = [each for each in outputs if isinstance(each, ClassChoice)]
    for each in outputs:
        if not isinstance(each, Score | ClassChoice):
            raise unknown_operator(each, "after its trees")
    if len(scores) > 1 or len(choices) > 1 or not outputs:
        raise refused("several predictions as its outputs")
    if not choices:
        if (score := scores[0]).width == 1:
            return score, {}
        if score.link == "identity":
            raise refused("several targets at once")
        note = "The graph names no classes, so they are numbered from 0."
        return score, {"classes": tuple(range(score.width)), "notes": (note,)}
    choice = choices[0]
    score = scores[0] if scores else choice.score
    if replace(score, link="identity") != replace(choice.score, link="identity"):
        raise refused("a label that does not follow from its probabilities")
    if choice.overrides is not None:
        *base, tree = score.trees
        score = replace(
            score, trees=(*base, replace(tree, label=choice.overrides.astype(np.int32)))
        )
    header = {"cutoff": choice.cutoff, "cutoff_inclusive": choice.inclusive}
    return score, {"classes": choice.classes, **header}
