"""Make a number stand for a missing value, as XGBoost's `missing` and a sparse matrix's zeros do.

`Feature.missing_values` cannot say this exactly. It matches one double, whereas XGBoost compares in
float32, so that -999.00001 is missing wherever -999 is. In a Pipeline, the sentinel is also a value
of the scaled column rather than of the raw one.

So the trees say it. Where a split sends missing values one way and the sentinel the other, two more
splits single the sentinel out, and the subtrees under them repeat.
"""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Tree
from dtviz.model.build import make_tree

_MOST_NODES = 2_000_000


class _Known(Enum):
    """What the path to a node has shown about a column's value, compared with the sentinel."""

    BELOW = auto()
    ABOVE = auto()
    EQUAL = auto()  # Or missing.
    UNEQUAL = auto()


class _Test(IntEnum):
    """What a new node asks."""

    ORIGINAL = auto()
    BELOW_SENTINEL = auto()
    AT_MOST_SENTINEL = auto()


class _NewNode(NamedTuple):
    original: int  # The node that it copies, or whose split it refines.
    test: _Test
    parent: int  # Among the new nodes.


def with_sentinel(model: Ensemble, sentinel: float, columns: Collection[int]) -> Ensemble:
    """The model that takes `sentinel` for missing in these number columns."""
    sentinel = float(np.float32(sentinel))
    # By tree and node, the branch that the threshold alone would give the sentinel.
    sides = [(sentinel > model.boundaries(tree)).astype(int) for tree in model.trees]
    pairs = list(zip(model.trees, sides, strict=True))
    if all(
        set(tree.feature[side != tree.missing].tolist()).isdisjoint(columns) for tree, side in pairs
    ):
        return model
    trees, room = [], _MOST_NODES
    for tree, side in pairs:
        nodes = _new_nodes(tree, side.tolist(), columns, tree.n_nodes + room)
        if nodes is None:
            raise DtvizError(
                f"XGBoost takes {sentinel:g} for a missing value here, and spelling that out takes "
                f"over {_MOST_NODES:,} more nodes. Fit it on a dense table with NaN for blanks "
                "(sparse_threshold=0 on a ColumnTransformer)."
            )
        room -= len(nodes) - tree.n_nodes
        trees.append(_new_tree(tree, nodes, sentinel))
    note = (
        f"XGBoost takes {sentinel:g} for a missing value here. Extra splits single it out, so "
        "subtrees repeat, and the nodes have no weights or gains."
    )
    return replace(model, trees=tuple(trees), notes=(*model.notes, note))


def _new_nodes(
    tree: Tree, sides: list[int], columns: Collection[int], most_nodes: int
) -> list[_NewNode] | None:
    """The nodes of the larger tree in preorder, or None if there are more than `most_nodes`."""
    children, features, missing = tree.children, tree.feature.tolist(), tree.missing.tolist()
    nodes: list[_NewNode] = []
    pending: list[tuple[int, _Test, int, dict[int, _Known]]] = [(0, _Test.ORIGINAL, -1, {})]
    while pending:
        node, test, parent, known = pending.pop()
        column, side = features[node], sides[node]
        state = known.get(column)
        beyond_sentinel = _Known.ABOVE if side else _Known.BELOW
        if test is _Test.ORIGINAL and state in (_Known.EQUAL, beyond_sentinel):
            # The path has already decided this split, so it is left out.
            branch = missing[node] if state is _Known.EQUAL else side
            pending.append((children[node][branch], _Test.ORIGINAL, parent, known))
            continue
        here = len(nodes)
        if here >= most_nodes:
            return None
        nodes.append(_NewNode(node, test, parent))

        # Each branch is an original node, the test to make there, and what the branch shows.
        branches: list[tuple[int, _Test, _Known | None]]
        if test is _Test.BELOW_SENTINEL:
            branches = [
                (children[node][side], _Test.ORIGINAL, _Known.BELOW),
                (node, _Test.AT_MOST_SENTINEL, None),
            ]
        elif test is _Test.AT_MOST_SENTINEL:
            branches = [
                (children[node][missing[node]], _Test.ORIGINAL, _Known.EQUAL),
                (children[node][side], _Test.ORIGINAL, _Known.ABOVE),
            ]
        else:
            branches = [(child, _Test.ORIGINAL, None) for child in children[node]]
            if column in columns and state is None:
                branches[1 - side] = (children[node][1 - side], _Test.ORIGINAL, _Known.UNEQUAL)
                if side != missing[node]:
                    branches[side] = (node, _Test.BELOW_SENTINEL, None)
        for child, next_test, shown in reversed(branches):
            pending.append((child, next_test, here, known | {column: shown} if shown else known))
    return nodes


def _new_tree(tree: Tree, nodes: list[_NewNode], sentinel: float) -> Tree:
    original, tests, parents = np.array(nodes).T
    is_original, asks_below = tests == _Test.ORIGINAL, tests == _Test.BELOW_SENTINEL
    return make_tree(
        parents,
        feature=tree.feature[original],
        threshold=np.where(is_original, tree.threshold[original], sentinel),
        strict=np.where(is_original, tree.strict[original], asks_below),
        # At a new split, a missing value goes where the sentinel does.
        missing=np.where(is_original, tree.missing[original], asks_below),
        other=tree.other[original],
        groups={new: tree.groups[old] for new, (old, *_) in enumerate(nodes) if old in tree.groups},
        value=tree.value[original],
        output=tree.output,
    )
