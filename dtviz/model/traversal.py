"""The kernels that take rows through a `BinaryForest`. They run through `dtviz.jit`.

The rows of a block descend a tree together, one level at a time. No row waits for another, so the
processor overlaps their memory reads, and there is no branch to mispredict. Indices are unsigned,
which spares Numba's check for negative ones.
"""

from typing import Any

import numpy as np

from dtviz.jit import inline
from dtviz.model.arrays import Array
from dtviz.model.precision import ZERO_BAND

# This many rows stay in the cache while every tree sees them. A power of two would make the rows
# compete for the same few cache lines.
BLOCK = 200


def traverse(
    matrix: Array,
    inputs: Array,
    nodes: Array,
    trees: Array,
    leaf_outputs: Array,
    in_float32: bool,
    scores: Array,
    ends: Array,
) -> None:
    """Add to `scores` (rows × scores) and fill `ends` (rows × trees). Either may have no rows."""
    block_size = min(BLOCK, len(matrix))
    block = np.zeros((block_size, max(len(inputs), 1)))
    current = np.empty(block_size, np.uint32)
    active = np.empty(block_size, np.uint32)
    for first in range(0, len(matrix), BLOCK):
        rows = matrix[first : first + BLOCK]
        gather_inputs(rows, inputs, block)
        for index in range(len(trees)):
            tree = trees[index]
            descend(block, len(rows), nodes, tree["root"], tree["mean_depth"], current, active)
            if len(ends):
                for row in range(len(rows)):
                    ends[first + row, index] = current[row]
            if len(scores):
                totals = scores[first : first + BLOCK]
                add_outputs(
                    totals, leaf_outputs, current, tree["output"], tree["width"], in_float32
                )


@inline
def gather_inputs(rows: Array, inputs: Array, block: Array) -> None:
    for row in range(len(rows)):
        for index in range(len(inputs)):
            x = float(rows[row, inputs[index]["feature"]])
            block[row, index] = (
                np.nan if inputs[index]["zero_missing"] and abs(x) <= ZERO_BAND else x
            )


@inline
def child(block: Array, row: Any, node: Any) -> Any:
    x = block[row, node["input"]]
    return node["children"][np.uint32((x > node["boundary"]) + 2 * (x != x))]


def descend(
    block: Array, n_rows: int, nodes: Array, root: Any, depth: Any, current: Array, active: Array
) -> None:
    """Leave each row's terminal node in `current`. `active` is scratch space."""
    # A terminal node is its own child, so all rows can go down `depth` levels without a check.
    for row in range(n_rows):
        current[row] = child(block, row, nodes[root])
    for _ in range(depth // 2):
        for row in range(n_rows):
            current[row] = child(block, row, nodes[child(block, row, nodes[current[row]])])
    # Most rows have now arrived, so keep a list of those that have not.
    n_active = 0
    for row in range(n_rows):
        active[np.uint32(n_active)] = row
        n_active += nodes[current[row]]["children"][0] != current[row]
    while n_active:
        n_listed, n_active = n_active, 0
        for place in range(n_listed):
            listed = active[place]
            node = child(block, listed, nodes[current[listed]])
            current[listed] = node
            active[np.uint32(n_active)] = listed
            n_active += nodes[node]["children"][0] != node


@inline
def add_outputs(
    totals: Array, leaf_outputs: Array, ends: Array, output: Any, width: Any, in_float32: bool
) -> None:
    for part in range(width):
        score = np.uint32(output + part)
        for row in range(len(totals)):
            total = totals[row, score] + leaf_outputs[ends[row], part]
            totals[row, score] = np.float32(total) if in_float32 else total
