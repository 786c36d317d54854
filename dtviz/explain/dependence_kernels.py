"""The kernel of partial dependence. It runs through `dtviz.jit`.

A set of rows goes down each tree once, together with a run of the grid's values. A split on the
varied column divides the run, and any other split divides the rows. A leaf then adds its value to
a whole run by marking only where that starts and ends, which a cumulative sum later fills in.
"""

from typing import Any

import numpy as np

from dtviz.jit import inline
from dtviz.model.arrays import Array


def add_steps(
    block: Array,
    grid: Array,
    is_varied: Array,
    nodes: Array,
    trees: Array,
    leaf_outputs: Array,
    steps: Array,
) -> None:
    """Add to `steps`, (grid values + 1) × (scores + 1) × rows, how each total changes on the grid.

    The last total counts the trees that give no answer. `block` and `grid` have a row for each of
    the forest's inputs, and `is_varied` marks the inputs that are read from `grid`.
    """
    order = np.arange(block.shape[1]).astype(np.uint32)
    for tree in trees:
        # A node, a stretch of `order` and a run of the grid.
        pending = [(np.int64(tree["root"]), 0, len(order), 0, grid.shape[1])]
        while pending:
            at, first, last, start, end = pending.pop()
            node, rows = nodes[at], order[first:last]
            children, boundary = node["children"], node["boundary"]
            if children[0] == at:
                _add_leaf(leaf_outputs[at], tree, rows, steps[start], steps[end])
            elif is_varied[node["input"]]:
                values = grid[node["input"]]
                for place in range(start, end):
                    child = _child(node, values[place])
                    if place + 1 == end or _child(node, values[place + 1]) != child:
                        pending.append((child, first, last, start, place + 1))
                        start = place + 1
            else:
                column = block[node["input"]]
                low, high, missing = children[0], children[1], children[2]
                n_low = _move_to_front(rows, column, boundary, missing == low)
                n_present = len(rows)
                if missing != low and missing != high:
                    n_present = n_low + _move_to_front(rows[n_low:], column, np.inf, False)
                cuts = first, first + n_low, first + n_present, last
                for way in range(3):
                    if cuts[way] < cuts[way + 1]:
                        child = np.int64(children[way])
                        pending.append((child, cuts[way], cuts[way + 1], start, end))


@inline
def _child(node: Any, x: float) -> Any:
    return np.int64(node["children"][0 if x <= node["boundary"] else 1 if x == x else 2])


@inline
def _move_to_front(rows: Array, column: Array, boundary: float, with_missing: bool) -> int:
    """Put first the rows that are at most `boundary`, with no branch to mispredict. Count them."""
    count = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place] = rows[np.uint32(count)]
        rows[np.uint32(count)] = row
        count += int((column[row] <= boundary) | (with_missing & (column[row] != column[row])))
    return count


@inline
def _add_leaf(outputs: Array, tree: Any, rows: Array, rises: Array, falls: Array) -> None:
    has_answer = outputs[0] == outputs[0]
    for part in range(np.int64(tree["width"]) if has_answer else 1):
        total = np.int64(tree["output"]) + part if has_answer else len(rises) - 1
        amount, up, down = outputs[part] if has_answer else 1.0, rises[total], falls[total]
        for row in rows:
            up[row] += amount
            down[row] -= amount
