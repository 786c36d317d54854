"""Look inside a model: its nodes, the path of a row, SHAP values and partial dependence."""

from dtviz.explain.dependence import partial_dependence
from dtviz.explain.explanation import Explanation, explain
from dtviz.explain.nodes import NodeInfo, all_nodes, one_node
from dtviz.explain.paths import Path, Step
from dtviz.explain.values import ShapValues, shap_values

__all__ = [
    "Explanation",
    "NodeInfo",
    "Path",
    "ShapValues",
    "Step",
    "all_nodes",
    "explain",
    "one_node",
    "partial_dependence",
    "shap_values",
]
