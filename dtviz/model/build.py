"""Make a `Tree` from arrays in any node order, or from linked nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, MAX_NODES, MAX_VALUES, check_limit
from dtviz.model.arrays import Array
from dtviz.model.tree import LEAF, STOP, Groups, Split, Tree

# Each array of a split, with its type and its value on a leaf or where it is left out.
_SPLIT_COLUMNS: dict[str, tuple[type, Any]] = {
    "feature": (np.int32, LEAF),
    "threshold": (np.float64, np.nan),
    "strict": (np.bool_, False),
    "missing": (np.int32, STOP),
    "other": (np.int32, STOP),
    "zero_missing": (np.bool_, False),
    "digits": (np.int8, 0),
}
STATISTICS = ("rows", "weight", "counts", "impurity", "gain")


def make_tree(
    parent: ArrayLike,
    *,
    value: ArrayLike,
    label: ArrayLike = -1,
    groups: Mapping[int, Groups] | None = None,
    surrogates: Mapping[int, tuple[Split, ...]] | None = None,
    output: int = 0,
    **columns: Any,
) -> Tree:
    """A tree from arrays already in preorder, named as `Tree`'s fields.

    A split's column may be left out, or be one value for all nodes. It is ignored for leaves.
    """
    parents = np.asarray(parent, np.int32)
    n_nodes = len(parents)
    is_split = np.zeros(n_nodes + 1, bool)
    is_split[parents] = True  # The root's -1 lands in the spare last place.
    arrays: dict[str, Any] = {"parent": parents, "label": np.full(n_nodes, label, np.int32)}
    for name, (dtype, blank) in _SPLIT_COLUMNS.items():
        column = np.where(is_split[:-1], columns.pop(name, blank), blank)
        if dtype is np.int32 and column.dtype != dtype:  # So that a bad index can't wrap round.
            column = np.maximum(np.minimum(column.astype(np.int64), 2**31 - 1), -(2**31))
        arrays[name] = column.astype(dtype)
    if groups:
        for name in ("threshold", "strict", "digits", "zero_missing"):
            arrays[name][list(groups)] = _SPLIT_COLUMNS[name][1]
    arrays["value"] = np.asarray(value, np.float64).reshape(n_nodes, -1)
    for name, column in columns.items():
        if column is not None and not np.isnan(known := np.asarray(column, np.float64)).all():
            arrays[name] = known
    for name, array in arrays.items():
        arrays[name] = array.view()  # The caller's own array stays writable.
        arrays[name].flags.writeable = False
    return Tree(**arrays, groups=groups or {}, surrogates=surrogates or {}, output=int(output))


def preorder(children: Sequence[Sequence[int]], root: int = 0) -> tuple[list[int], list[int]]:
    """The nodes that `root` reaches, in preorder, and each one's parent by its new number."""
    order: list[int] = []
    parents: list[int] = []
    n_nodes = len(children)
    seen = bytearray(n_nodes)
    pending = [(root, -1)]
    while pending:
        node, parent = pending.pop()
        if not 0 <= node < n_nodes:
            raise DtvizError(f"The model is damaged: a tree of {n_nodes} nodes names node {node}.")
        if seen[node]:
            raise DtvizError(f"The model is damaged: more than one branch leads to node {node}.")
        seen[node] = 1
        for child in reversed(children[node]):
            pending.append((child, len(order)))
        order.append(node)
        parents.append(parent)
    return order, parents


def tree_from_children(children: Sequence[Sequence[int]], root: int = 0, **columns: Any) -> Tree:
    """A tree from `make_tree`'s columns in a source's numbering. Unreached nodes are dropped."""
    order, parents = preorder(children, root)
    picks = np.array(order)
    for name, column in columns.items():
        if isinstance(column, Mapping):
            if column:
                columns[name] = {new: column[old] for new, old in enumerate(order) if old in column}
        elif (array := np.asarray(column)).ndim:
            if len(array) != len(children):
                raise DtvizError(
                    f"The model is damaged: a tree of {len(children)} nodes has {len(array)} "
                    f"entries for {name}."
                )
            columns[name] = array[picks]
    return make_tree(parents, **columns)


def binary_tree(left: ArrayLike, right: ArrayLike, root: int = 0, **columns: Any) -> Tree:
    """`tree_from_children` for two arrays of children, in which -1 marks a leaf."""
    lefts, rights = np.asarray(left).tolist(), np.asarray(right).tolist()
    if len(lefts) != len(rights):
        raise DtvizError("The model is damaged: a tree's lists of children differ in length.")
    children = [() if pair[0] == -1 else pair for pair in zip(lefts, rights, strict=True)]
    return tree_from_children(children, root, **columns)


def graft(tree: Tree, other: Tree, roots: Mapping[int, int]) -> Tree:
    """The splits of `tree`, with each node in `roots` replaced by that subtree of `other`.

    The result has no statistics, and zeros for values.
    """
    offset = tree.n_nodes
    children = [[roots[x] + offset if x in roots else x for x in each] for each in tree.children]
    children += [[child + offset for child in each] for each in other.children]
    columns: dict[str, Any] = {
        name: np.append(getattr(tree, name), getattr(other, name)) for name in _SPLIT_COLUMNS
    }
    for name in ("groups", "surrogates"):
        moved = {node + offset: each for node, each in getattr(other, name).items()}
        columns[name] = {**getattr(tree, name), **moved}
    root = roots[0] + offset if 0 in roots else 0
    return tree_from_children(children, root, value=np.zeros(len(children)), **columns)


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A node under construction, for sources that nest. The fields are `Tree`'s."""

    children: list["Node"] = field(default_factory=list)
    feature: int = LEAF
    threshold: float = np.nan
    strict: bool = False
    missing: int = STOP
    other: int = STOP
    zero_missing: bool = False
    digits: int = 0
    groups: Groups = ()
    surrogates: tuple[Split, ...] = ()
    value: Sequence[float] | None = None
    label: int = -1  # With no `value`, this class gets probability 1.
    rows: float = np.nan
    weight: float = np.nan
    counts: Sequence[float] | None = None
    impurity: float = np.nan
    gain: float = np.nan


def tree_from_nodes(root: Node, width: int, output: int = 0) -> Tree:
    """Flatten linked nodes whose values each hold `width` numbers."""
    nodes: list[Node] = []
    parents: list[int] = []
    pending = [(root, -1)]
    while pending and len(nodes) <= MAX_NODES:
        node, parent = pending.pop()
        for child in reversed(node.children):
            pending.append((child, len(nodes)))
        nodes.append(node)
        parents.append(parent)
    check_limit("nodes", len(nodes), MAX_NODES)
    check_limit("classes", width, MAX_CLASSES)
    check_limit("values (nodes × classes)", len(nodes) * width, MAX_VALUES)

    names = [*_SPLIT_COLUMNS, "rows", "weight", "impurity", "gain"]
    columns: dict[str, Any] = {name: [getattr(node, name) for node in nodes] for name in names}
    value = _matrix([node.value for node in nodes], width)
    label = np.array([node.label for node in nodes])
    only_labelled = (label >= 0) & np.isnan(value[:, 0])
    value[only_labelled] = label[only_labelled, None] == np.arange(width)
    label[label == value.argmax(axis=1)] = -1
    n_counts = max(len(node.counts) if node.counts is not None else 0 for node in nodes)
    return make_tree(
        parents,
        value=value,
        label=label,
        counts=_matrix([node.counts for node in nodes], n_counts),
        groups={i: node.groups for i, node in enumerate(nodes) if node.groups},
        surrogates={i: node.surrogates for i, node in enumerate(nodes) if node.surrogates},
        output=output,
        **columns,
    )


def _matrix(rows: list[Sequence[float] | None], width: int) -> Array:
    unknown = [np.nan] * width
    if any(row is not None and len(row) != width for row in rows):
        raise DtvizError(f"The model is damaged: each node should hold {width} numbers.")
    return np.array([unknown if row is None else row for row in rows], np.float64)
