"""The loops that walk rows through a table of steps. They run through `dtviz.jit`.

A block of rows takes one step each in turn. No row waits on another, so the processor overlaps
their memory reads, and there is no branch to mispredict. Unsigned indices spare Numba's check for
negative ones.
"""

from typing import Any

import numpy as np

from dtviz.jit import inline
from dtviz.model.arrays import Array
from dtviz.model.precision import ZERO_BAND

# Rows that stay in the cache while every tree sees them. Not a power of two, which would put all
# the inputs of one row into the same few cache lines.
BLOCK = 200


def walk_rows(
    matrix: Array,
    inputs: Array,
    table: Array,
    walks: Array,
    leaf_outputs: Array,
    single: bool,
    scores: Array,
    ends: Array,
) -> None:
    """Add to `scores` (rows × scores) and fill `ends` (rows × trees). Either may have no rows."""
    room = min(BLOCK, len(matrix))
    block = np.zeros((room, max(len(inputs), 1)))
    at = np.empty(room, np.uint32)
    moving = np.empty(room, np.uint32)
    for first in range(0, len(matrix), BLOCK):
        rows = matrix[first : first + BLOCK]
        gather(rows, inputs, block)
        for index in range(len(walks)):
            walk = walks[index]
            walk_block(block, len(rows), table, walk["root"], walk["stride"], at, moving)
            if len(ends):
                for row in range(len(rows)):
                    ends[first + row, index] = at[row]
            if len(scores):
                totals = scores[first : first + BLOCK]
                add(totals, leaf_outputs, at, walk["output"], walk["width"], single)


@inline
def gather(rows: Array, inputs: Array, block: Array) -> None:
    for row in range(len(rows)):
        for index in range(len(inputs)):
            x = float(rows[row, inputs[index]["feature"]])
            block[row, index] = (
                np.nan if inputs[index]["blanks_zero"] and abs(x) <= ZERO_BAND else x
            )


@inline
def advance(block: Array, row: Any, step: Any) -> Any:
    x = block[row, step["input"]]
    return step["exits"][np.uint32((x > step["boundary"]) + 2 * (x != x))]


def walk_block(
    block: Array, n_rows: int, table: Array, root: Any, stride: Any, at: Array, moving: Array
) -> None:
    for row in range(n_rows):
        at[row] = advance(block, row, table[root])
    for _ in range(stride // 2):
        for row in range(n_rows):
            at[row] = advance(block, row, table[advance(block, row, table[at[row]])])
    # From here on most rows have arrived, so keep a list of those that have not.
    n_moving = 0
    for row in range(n_rows):
        moving[np.uint32(n_moving)] = row
        n_moving += table[at[row]]["exits"][0] != at[row]
    while n_moving:
        n_listed, n_moving = n_moving, 0
        for place in range(n_listed):
            listed = moving[place]
            step = advance(block, listed, table[at[listed]])
            at[listed] = step
            moving[np.uint32(n_moving)] = listed
            n_moving += table[step]["exits"][0] != step


@inline
def add(
    totals: Array, leaf_outputs: Array, at: Array, output: Any, width: Any, single: bool
) -> None:
    for part in range(width):
        score = np.uint32(output + part)
        for row in range(len(totals)):
            total = totals[row, score] + leaf_outputs[at[row], part]
            totals[row, score] = np.float32(total) if single else total
