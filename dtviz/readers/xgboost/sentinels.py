"""Make a number stand for a blank, as XGBoost's `missing` and a sparse matrix's zeros do.

No threshold can send one number against its neighbours. So where a split sends blanks one way and
that number would go the other, two more splits single it out, and the subtrees under them repeat.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Tree
from dtviz.model.build import make_tree

_MOST_NODES = 2_000_000
# What a path has shown of a column's value, beside the sentinel.
_BELOW, _ABOVE, _EQUAL, _UNEQUAL = range(4)
# What a new node asks: the source's own question, `x < sentinel` or `x <= sentinel`.
_OWN, _LESS, _AT_MOST = range(3)


def with_sentinel(model: Ensemble, sentinel: float, columns: Collection[int]) -> Ensemble:
    """The model that takes `sentinel` for missing in these number columns."""
    sentinel = float(np.float32(sentinel))
    sides = [(sentinel > model.boundaries(tree)).astype(int) for tree in model.trees]
    pairs = list(zip(model.trees, sides, strict=True))
    if all(
        set(tree.feature[side != tree.missing].tolist()).isdisjoint(columns) for tree, side in pairs
    ):
        return model
    trees, room = [], _MOST_NODES
    for tree, side in pairs:
        if (grown := _singled_out(tree, sentinel, side.tolist(), columns, room)) is None:
            raise DtvizError(
                f"XGBoost takes {sentinel:g} for a missing value here, and spelling that out takes "
                f"over {_MOST_NODES:,} more nodes. Fit it on a dense table with NaN for blanks "
                "(sparse_threshold=0 on a ColumnTransformer)."
            )
        room -= grown.n_nodes - tree.n_nodes
        trees.append(grown)
    note = (
        f"XGBoost takes {sentinel:g} for a missing value here. Extra splits single it out, so "
        "subtrees repeat, and the nodes have no weights or gains."
    )
    return replace(model, trees=tuple(trees), notes=(*model.notes, note))


def _singled_out(
    tree: Tree, sentinel: float, sides: list[int], columns: Collection[int], room: int
) -> Tree | None:
    """`sides` has the branch that each threshold gives the sentinel. None if it outgrows `room`."""
    children, features, missing = tree.children, tree.feature.tolist(), tree.missing.tolist()
    nodes: list[tuple[int, int, int]] = []  # Each new node's source, question and parent.
    pending: list[tuple[int, int, int, dict[int, int]]] = [(0, _OWN, -1, {})]
    while pending:
        node, question, parent, known = pending.pop()
        column, side = features[node], sides[node]
        state = known.get(column)
        if question == _OWN and state in (_EQUAL, (_BELOW, _ABOVE)[side]):  # Already answered.
            branch = missing[node] if state == _EQUAL else side
            pending.append((children[node][branch], _OWN, parent, known))
            continue
        here = len(nodes)
        nodes.append((node, question, parent))
        if here >= tree.n_nodes + room:
            return None
        branches = [(child, _OWN, here, known) for child in children[node]]
        if question != _OWN:
            below, above, equal = (
                (children[node][branch], _OWN, here, known | {column: each})
                for branch, each in ((side, _BELOW), (side, _ABOVE), (missing[node], _EQUAL))
            )
            rest = (node, _AT_MOST, here, known)
            branches = [below, rest] if question == _LESS else [equal, above]
        elif column in columns and state is None:
            branches[1 - side] = (children[node][1 - side], _OWN, here, known | {column: _UNEQUAL})
            if side != missing[node]:
                branches[side] = (node, _LESS, here, known)
        pending += reversed(branches)

    source, asks, parents = np.array(nodes).T
    is_own = asks == _OWN
    return make_tree(
        parents,
        feature=tree.feature[source],
        threshold=np.where(is_own, tree.threshold[source], sentinel),
        strict=np.where(is_own, tree.strict[source], asks == _LESS),
        missing=np.where(is_own, tree.missing[source], asks == _LESS),  # With the sentinel.
        other=tree.other[source],
        groups={new: tree.groups[old] for new, (old, *_) in enumerate(nodes) if old in tree.groups},
        value=tree.value[source],
        output=tree.output,
    )
