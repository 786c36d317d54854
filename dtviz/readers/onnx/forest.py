"""The nodes of a tree operator, old or new, and the trees that they make."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, MAX_NODES, check_limit
from dtviz.model import NO_ANSWER, STOP, Tree
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.build import Node, make_tree, preorder
from dtviz.readers.preprocessing import DerivedColumn
from dtviz.readers.rule_lists.predicates import Predicate, combine
from dtviz.readers.rule_lists.schema import Schema
from dtviz.readers.rule_lists.splits import Outcome, Rule, Splitter

# In the order in which opset 5 numbers them.
_MODES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER")
_SIGNS = ("<=", "<", ">=", ">")
_EQ, _NEQ, _MEMBER, _LEAF = range(4, 8)
_MODE_NUMBERS = {f"BRANCH_{name}".encode(): at for at, name in enumerate(_MODES)} | {b"LEAF": _LEAF}
_MOST_WEIGHTS = 200_000_000


def damaged(fault: str) -> DtvizError:
    return DtvizError(f"The ONNX model is damaged: {fault}. Save it again from its source.")


@dataclass(eq=False)
class Forest:
    """The nodes of all trees in one numbering."""

    roots: Ints
    mode: Ints
    column: Ints
    value: Floats
    missing_is_true: Bools
    if_true: Ints
    if_false: Ints
    weights: Floats  # Nodes × targets; NaN where a node adds nothing to a target.
    members: dict[int, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        arrays = self.column, self.value, self.missing_is_true, self.if_true, self.if_false
        if not len(self.roots) or any(each.shape != self.mode.shape for each in arrays):
            raise damaged("its lists of nodes are empty or differ in length")
        self.splits = np.flatnonzero(self.mode != _LEAF)
        links = np.concatenate((self.roots, self.if_true[self.splits], self.if_false[self.splits]))
        if links.min() < 0 or links.max() >= len(self.mode) or (self.column[self.splits] < 0).any():
            raise damaged("a split names a node or a column that does not exist")
        # ONNX ignores a leaf's `value`. dtviz sets it to 1 where the leaf stands for STOP.
        self.is_stop = (self.mode == _LEAF) & (self.value == 1)
        self.n_links = np.bincount(links, minlength=len(self.mode))


def read_forest(attributes: dict[str, Any], n_targets: int) -> Forest:
    check_limit("outputs of one tree operator", n_targets, MAX_CLASSES)
    check_limit("nodes", len(attributes["nodes_featureids"]), MAX_NODES)
    read = _opset_5 if "tree_roots" in attributes else _opset_3
    return read(attributes, n_targets)


def numbers(attributes: dict[str, Any], name: str) -> Floats:
    values = attributes.get(f"{name}_as_tensor", attributes.get(name, ()))
    return np.asarray(values, np.float64).ravel()


def _ints(attributes: dict[str, Any], name: str, count: int = 0) -> Ints:
    return np.asarray(attributes.get(name, np.zeros(count)), np.int64).ravel()


def _opset_3(attributes: dict[str, Any], n_targets: int) -> Forest:
    trees, ids = _ints(attributes, "nodes_treeids"), _ints(attributes, "nodes_nodeids")
    keys = (trees << 32) + ids
    order = np.argsort(keys, kind="stable")
    if not len(keys) or not np.diff(keys[order]).all():
        raise damaged("it has no nodes, or two with one id")

    def positions(of_trees: Ints, of_nodes: Ints) -> Ints:
        wanted = (of_trees << 32) + of_nodes
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, found, -1)

    prefix = "class" if "class_ids" in attributes else "target"
    leaves = positions(*(_ints(attributes, f"{prefix}_{n}") for n in ("treeids", "nodeids")))
    targets, amounts = _ints(attributes, f"{prefix}_ids"), numbers(attributes, f"{prefix}_weights")
    return Forest(
        roots=np.flatnonzero(np.diff(trees, prepend=trees[0] - 1)),
        mode=np.array([_MODE_NUMBERS[mode] for mode in attributes["nodes_modes"]]),
        column=_ints(attributes, "nodes_featureids"),
        value=numbers(attributes, "nodes_values"),
        missing_is_true=_ints(attributes, "nodes_missing_value_tracks_true", len(keys)) != 0,
        if_true=positions(trees, _ints(attributes, "nodes_truenodeids")),
        if_false=positions(trees, _ints(attributes, "nodes_falsenodeids")),
        weights=_weights((len(keys), n_targets), leaves, targets, amounts),
    )


def _opset_5(attributes: dict[str, Any], n_targets: int) -> Forest:
    """Opset 5 lists the leaves apart from the splits. Here they are numbered after the splits."""
    modes, amounts = _ints(attributes, "nodes_modes"), numbers(attributes, "leaf_weights")
    if modes.min() < 0 or modes.max() > _MEMBER:
        raise damaged("a split has an unknown mode")

    def padded(values: Array, filler: int = 0) -> Array:
        return np.append(values, np.full(len(amounts), filler, values.dtype))

    def branch(side: str) -> Ints:
        ids, is_leaf = (_ints(attributes, f"nodes_{side}{n}") for n in ("nodeids", "leafs"))
        if (ids < 0).any() or ((ids >= len(modes)) & (is_leaf == 0)).any():
            raise damaged("a split names a node that does not exist")
        return padded(ids + len(modes) * (is_leaf != 0))

    listed = numbers(attributes, "membership_values").tolist()
    sets = [list(run) for is_gap, run in groupby(listed, math.isnan) if not is_gap]
    leaves, targets = len(modes) + np.arange(len(amounts)), _ints(attributes, "leaf_targetids")
    return Forest(
        roots=_ints(attributes, "tree_roots"),
        mode=padded(modes, _LEAF),
        column=padded(_ints(attributes, "nodes_featureids")),
        value=padded(numbers(attributes, "nodes_splits")),
        missing_is_true=padded(_ints(attributes, "nodes_missing_value_tracks_true", len(modes)))
        != 0,
        if_true=branch("true"),
        if_false=branch("false"),
        weights=_weights((len(modes) + len(amounts), n_targets), leaves, targets, amounts),
        members=dict(zip(np.flatnonzero(modes == _MEMBER).tolist(), sets, strict=True)),
    )


def _weights(shape: tuple[int, int], nodes: Ints, targets: Ints, amounts: Floats) -> Floats:
    check_limit("weights", math.prod(shape), _MOST_WEIGHTS)
    if not len(nodes) == len(targets) == len(amounts) or not np.isfinite(amounts).all():
        raise damaged("its lists of weights differ in length, or one is not a number")
    if (nodes < 0).any() or ((targets < 0) | (targets >= shape[1])).any():
        raise damaged("a weight belongs to no leaf or to no output")
    weights = np.full(shape, np.nan)
    weights[nodes, targets] = 0
    np.add.at(weights, (nodes, targets), amounts)
    return weights


def mark_categories(forest: Forest, columns: list[DerivedColumn], schema: Schema) -> None:
    """A number that the trees only ever match against whole numbers is a category."""
    if (forest.column[forest.splits] >= len(columns)).any():
        raise damaged("a split names a column that the input lacks")
    with np.errstate(invalid="ignore"):  # A damaged file may hold a signalling NaN.
        is_match = (forest.mode >= _EQ) & (forest.value == np.floor(forest.value))
    for node, values in forest.members.items():
        is_match[node] = all(map(float.is_integer, values))
    is_ordered = ~is_match & np.isfinite(forest.value)
    matched, ordered = (
        {columns[index].source for index in np.unique(forest.column[each & (forest.mode != _LEAF)])}
        for each in (is_match, is_ordered)
    )
    for source in matched - ordered:
        schema.inputs[source].kind = "category"


def tree_shapes(
    forest: Forest, columns: list[DerivedColumn], splitter: Splitter, blank: Bools
) -> list[Tree]:
    """The trees, with its node number as each leaf's value. `blank` marks those with no answer."""
    schema = splitter.schema
    used = np.unique(forest.column[forest.splits]).tolist()
    is_plain = (
        forest.n_links.max() == 1
        and not (blank | forest.is_stop).any()
        and (forest.mode[forest.splits] < _EQ).all()
        and np.isfinite(forest.value[forest.splits]).all()
        and not any(schema.is_category(columns[index]) for index in used)
    )
    if is_plain:
        return _plain_trees(forest, {index: schema.number(columns[index]) for index in used})
    chains = _Chains(forest, columns, splitter, blank)
    return [splitter.tree(chains.outcome(root), 1) for root in forest.roots.tolist()]


def _plain_trees(forest: Forest, tested: dict[int, Any]) -> list[Tree]:
    """Trees of thresholds alone, which most are, built with array operations."""
    by_column = np.zeros((max(tested, default=0) + 1, 3))
    for index, (variable, fill) in tested.items():
        by_column[index] = *variable, fill
    is_leaf = forest.mode == _LEAF
    feature, zero_missing, fill = by_column[np.where(is_leaf, 0, forest.column)].T
    sign = np.array([*_SIGNS, *[""] * 4])[forest.mode]
    true_is_low, strict = np.isin(sign, ("<=", "<")), np.isin(sign, ("<", ">="))
    fill_is_high = np.where(strict, fill >= forest.value, fill > forest.value)
    missing = np.where(np.isnan(fill), forest.missing_is_true != true_is_low, fill_is_high)
    low = np.where(true_is_low, forest.if_true, forest.if_false)
    pairs = zip(low.tolist(), (forest.if_true + forest.if_false - low).tolist(), strict=True)
    children = [() if leaf else pair for leaf, pair in zip(is_leaf.tolist(), pairs, strict=True)]
    trees = []
    for root in forest.roots.tolist():
        order, parents = preorder(children, root)
        nodes = np.array(order)
        trees.append(
            make_tree(
                parents,
                value=np.where(is_leaf[nodes], nodes, np.nan),
                feature=feature[nodes],
                zero_missing=zero_missing[nodes],
                threshold=forest.value[nodes],
                strict=strict[nodes],
                missing=missing[nodes],
            )
        )
    return trees


class _Chains:
    """Converters spell a set of categories as a chain of tests whose true branches meet."""

    def __init__(
        self, forest: Forest, columns: list[DerivedColumn], splitter: Splitter, blank: Bools
    ) -> None:
        self.forest, self.columns, self.splitter = forest, columns, splitter
        self.mode, self.column = forest.mode.tolist(), forest.column.tolist()
        self.value, self.n_links = forest.value.tolist(), forest.n_links.tolist()
        self.if_true, self.if_false = forest.if_true.tolist(), forest.if_false.tolist()
        self.done: dict[int, Outcome] = {
            leaf: NO_ANSWER if blank[leaf] else Node(value=[leaf])
            for leaf in np.flatnonzero(forest.mode == _LEAF).tolist()
        }

    def outcome(self, root: int) -> Outcome:
        """Build a tree from its leaves up, without recursion."""
        pending = [root]
        begun: dict[int, list[int]] = {}
        while pending:
            if (head := pending[-1]) in self.done:
                pending.pop()
            elif head in begun:
                self.done[head] = self._split(begun.pop(head))
            else:
                chain = begun[head] = self._chain(head)
                below = [*(self.if_true[node] for node in chain), self.if_false[chain[-1]]]
                if any(node in begun for node in below):
                    raise damaged("a tree has a cycle")
                pending += below
        return self.done[root]

    def _chain(self, head: int) -> list[int]:
        """The tests that make one split: `head`, and those that follow by false branches."""
        chain = [head]
        # For each shared branch, the number of links to it that the chain has not reached yet.
        awaited: dict[int, int] = {}
        while True:
            node = chain[-1]
            taken, following = self.if_true[node], self.if_false[node]
            awaited[taken] = awaited.get(taken, self.n_links[taken]) - 1
            if not awaited[taken]:
                del awaited[taken]
            if self.mode[following] == _LEAF or self.n_links[following] > 1:
                return chain
            if not (awaited or self._belong_together(node, following)):
                return chain
            chain.append(following)

    def _belong_together(self, node: int, following: int) -> bool:
        return self.column[node] == self.column[following] and (
            self.value[node] == self.value[following]
            or self.splitter.schema.is_category(self.columns[self.column[node]])
        )

    def _split(self, chain: list[int]) -> Outcome:
        split = Node()

        def outcome(node: int) -> Outcome:
            stops = self.forest.is_stop[node] and self.done[node] != NO_ANSWER
            if stops and split.value in (None, [node]):
                split.value = [node]
                return STOP
            return self.done[node]

        rules: list[Rule] = [(self._test(node), outcome(self.if_true[node])) for node in chain]
        return self.splitter.split(split, rules, outcome(self.if_false[chain[-1]]), None)

    def _test(self, node: int) -> Predicate:
        schema, mode = self.splitter.schema, self.mode[node]
        derived = self.columns[self.column[node]]
        if mode < _EQ:
            test = schema.compare(derived, _SIGNS[mode], self.value[node])
        else:
            values = self.forest.members.get(node, [self.value[node]])
            whole = [int(value) if value.is_integer() else value for value in values]
            test = schema.among(derived, whole, inside=mode != _NEQ)
        takes_missing = mode == _NEQ or self.forest.missing_is_true[node]
        return combine("surrogate", [test, True]) if takes_missing else test
