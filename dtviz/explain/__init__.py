"""Look inside a model: its nodes, the path of a row, and what each column adds on the way."""

from dtviz.explain.explanation import Explanation, explain
from dtviz.explain.nodes import NodeInfo, all_nodes, one_node
from dtviz.explain.paths import Path, Step

__all__ = [
    "Explanation",
    "NodeInfo",
    "Path",
    "Step",
    "all_nodes",
    "explain",
    "one_node",
]
