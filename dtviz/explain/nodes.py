"""A tree's nodes as plain records, for users who walk the tree themselves."""

from dataclasses import dataclass

from dtviz.errors import check_whole
from dtviz.model import LEAF, Ensemble, Label, Tree
from dtviz.model.ensemble import node_prediction
from dtviz.model.selection import pick_tree
from dtviz.model.statistics import as_shown
from dtviz.wording.phrases import known
from dtviz.wording.rules import paths, rule_text


@dataclass(frozen=True)
class NodeInfo:
    """One node of a tree. Whatever the model does not record is None."""

    id: int
    """The number that pictures, text and rules show. The root is 0."""
    parent: int | None
    children: tuple[int, ...]
    """Their ids. Below a threshold, the low side is first."""
    is_leaf: bool
    column: str | None
    """The column that the node splits on."""
    rule: str
    """The merged conditions that lead here. Empty for the root."""
    rows: int | float | None
    """How many training rows reached the node."""
    prediction: Label | list[float] | None
    """A class or a number. In a boosted model, what the node adds to the score or scores."""
    probabilities: dict[Label, float] | None
    """By class, where the node predicts one."""


def one_node(model: Ensemble, node: int, tree: int) -> NodeInfo:
    member = pick_tree(as_shown(model), tree)
    node = check_whole("A node's id", node, 0, member.n_nodes - 1)
    *_, (_, _, clauses) = paths(model, member, end=node)
    return _describe(model, member, node, rule_text(clauses))


def all_nodes(model: Ensemble, tree: int) -> list[NodeInfo]:
    member = pick_tree(as_shown(model), tree)
    return [
        _describe(model, member, node, rule_text(clauses))
        for node, _, clauses in paths(model, member)
    ]


def _describe(model: Ensemble, tree: Tree, node: int, rule: str) -> NodeInfo:
    feature = tree.feature.item(node)
    rows = None
    if tree.rows is not None and known(count := tree.rows.item(node)):
        rows = int(count) if count.is_integer() else count
    prediction = node_prediction(model, tree, node)
    probabilities = None
    if model.values_are_probabilities and prediction is not None and not model.stale:
        probabilities = dict(zip(model.classes, tree.value[node].tolist(), strict=True))
    return NodeInfo(
        id=node,
        parent=tree.parent.item(node) if node else None,
        children=tuple(tree.children[node]),
        is_leaf=feature == LEAF,
        column=None if feature == LEAF else model.features[feature].name,
        rule=rule,
        rows=rows,
        prediction=prediction,
        probabilities=probabilities,
    )
