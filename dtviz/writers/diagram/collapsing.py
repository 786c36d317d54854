"""Choose the splits that a picture expands. Each of the others is collapsed into one card."""

import heapq
from collections.abc import Sequence

import numpy as np

from dtviz.limits import check_limit
from dtviz.model import LEAF, Tree

MAX_CARDS = 150_000
_MOST_LEAVES_DRAWN_WHOLE = 24
# A bigger tree is cut down to these limits.
_MOST_ENDS = 16  # Leaves and collapsed nodes together.
_MOST_BRANCHES = 11  # Of one split, besides the card for its other branches.

Expanded = dict[int, list[int]]  # For each expanded split, the children that are drawn.


def expanded_splits(
    tree: Tree, root: int, depth: int | None, fold: bool, path: Sequence[int]
) -> Expanded:
    """The splits to draw from `root` down. Whatever the limits, every node of `path` shows."""
    nodes = np.arange(root, root + tree.sizes[root])
    splits = nodes[tree.feature[nodes] != LEAF]
    if depth is not None:
        splits = splits[tree.depths[splits] < tree.depths[root] + depth]
    n_cards = 1 + int(tree.n_children[splits].sum())
    if fold and n_cards - len(splits) > _MOST_LEAVES_DRAWN_WHOLE:
        return _most_travelled(tree, root, depth, path)
    advice = "Leave fold on, or draw a part with depth or root, or save as HTML."
    check_limit("nodes for one picture", n_cards, MAX_CARDS, advice)
    children = tree.children
    return {node: children[node] for node in (*splits.tolist(), *path) if children[node]}


def _most_travelled(tree: Tree, root: int, depth: int | None, path: Sequence[int]) -> Expanded:
    """Expand the nodes of `path`, and then those with the most rows, while there is room."""
    sizes = tree.weight if tree.rows is None else tree.rows
    traffic = np.zeros(tree.n_nodes) if sizes is None else np.nan_to_num(sizes)
    on_path = set(path)

    def priority(node: int) -> tuple[bool, float, int, int]:
        return node not in on_path, -traffic[node], tree.depths[node], node

    expanded: Expanded = {}
    queue = [priority(root)]
    room = _MOST_ENDS - 1
    while queue:
        off_path, _, level, node = heapq.heappop(queue)
        children = tree.child_ids[tree.child_start[node] : tree.child_start[node + 1]].tolist()
        new_ends = min(len(children) - 1, _MOST_BRANCHES)
        too_deep = depth is not None and level >= tree.depths[root] + depth
        if not children or (off_path and (too_deep or new_ends > room)):
            continue
        if len(children) > _MOST_BRANCHES + 1:
            children = sorted(heapq.nsmallest(_MOST_BRANCHES, children, key=priority))
        expanded[node] = children
        room -= new_ends
        for child in children:
            heapq.heappush(queue, priority(child))
    return expanded
