"""Choose the branches that a picture shows."""

import heapq
from collections.abc import Sequence

import numpy as np

from dtviz.limits import check_limit
from dtviz.model import LEAF, Tree
from dtviz.model.statistics import node_weights

MAX_CARDS = 150_000
_WHOLE_LEAVES = 24  # A tree with no more leaves than this is never folded.
_FOLDED_ENDS = 16  # How many cards end a branch in a folded picture.
_WIDEST_FAN = 11  # Branches of one split in a folded picture, beside the card for the rest.

Opened = dict[int, list[int]]  # For each split that is drawn as one, the children on show.


def open_splits(
    tree: Tree, root: int, depth: int | None, fold: bool, path: Sequence[int]
) -> Opened:
    """The splits to draw from `root` down. Whatever the limits, every node of `path` shows."""
    nodes = np.arange(root, root + tree.sizes[root] if root else tree.n_nodes)
    splits = nodes[tree.feature[nodes] != LEAF]
    if depth is not None:
        splits = splits[tree.depths[splits] < tree.depths[root] + depth]
    n_cards = 1 + int(tree.n_children[splits].sum())
    if fold and n_cards - len(splits) > _WHOLE_LEAVES:
        return _most_travelled(tree, root, depth, path)
    advice = "Leave fold on, or draw a part with depth or root, or save as HTML."
    check_limit("nodes for one picture", n_cards, MAX_CARDS, advice)
    children = tree.children
    return {node: children[node] for node in (*splits.tolist(), *path) if children[node]}


def _most_travelled(tree: Tree, root: int, depth: int | None, path: Sequence[int]) -> Opened:
    weights = node_weights(tree) if tree.rows is None else tree.rows
    traffic = np.zeros(tree.n_nodes) if weights is None else np.nan_to_num(weights)
    on_path = set(path)

    def rank(node: int) -> tuple[bool, float, int, int]:
        return node not in on_path, -traffic[node], tree.depths[node], node

    opened: Opened = {}
    waiting = [rank(root)]
    room = _FOLDED_ENDS - 1
    while waiting:
        optional, _, level, node = heapq.heappop(waiting)
        children = tree.child_ids[tree.child_start[node] : tree.child_start[node + 1]].tolist()
        new_ends = min(len(children) - 1, _WIDEST_FAN)
        too_deep = depth is not None and level >= tree.depths[root] + depth
        if not children or (optional and (too_deep or new_ends > room)):
            continue
        if len(children) > _WIDEST_FAN + 1:
            children = sorted(heapq.nsmallest(_WIDEST_FAN, children, key=rank))
        opened[node] = children
        room -= new_ends
        for child in children:
            heapq.heappush(waiting, rank(child))
    return opened
