"""The kernels that compute SHAP values for a block of rows. They run through `dtviz.jit`.

Let each column be known with probability t. A row then reaches a leaf with a probability that has
one factor for each column on the path: t·s + (1 - t)·w. Here s is 1 if the row passes all of that
column's tests and 0 if not, and w is the share of the weight that passes them. The column's SHAP
value is the integral over t, from 0 to 1, of

    Σ over leaves: value · probability · (s - w) / (t·s + (1 - t)·w)

This is a polynomial, which Gauss-Legendre quadrature integrates from a few points. One walk over
the tree multiplies the probabilities on the way down and sums the leaves on the way up. Where a
column is tested again, the lower branch corrects what the higher one gave, as in Linear TreeSHAP.
Every factor lies between 0 and 1, so depth costs no accuracy.

The innermost loops run over the rows of the block, which the compiler turns into vector code.
"""

from typing import Any, NamedTuple

import numpy as np

from dtviz.jit import inline
from dtviz.model.arrays import Array

# How a row stands with the tests of one column, on the path down to a branch.
FAILED_ABOVE, FAILS_HERE, PASSES = range(3)


class Path(NamedTuple):
    """Scratch space for the branches from the root down to the present one, indexed by depth."""

    branch: Array
    earlier: Array  # The depth of the nearest branch above on the same column, or 0.
    passing: Array  # The share of the weight that passes the column's tests so far.
    routes: Array  # Depths × rows: the `route` that each row takes at the split below.
    states: Array  # Depths × rows.
    reach: Array  # Depths × points × rows: the probability of getting here.
    below: Array  # Depths × points × rows: the sum of value · probability over the leaves below.
    latest: Array  # By column: the depth of its lowest branch on the path, or 0.


def add_values(
    block: Array,
    nodes: Array,
    node_ids: Array,
    branches: Array,
    outputs: Array,
    trees: Array,
    points: Array,
    path: Path,
    totals: Array,
) -> None:
    """Add to `totals` (scores × columns × rows). `block` is the binary forest's inputs × rows."""
    for tree in trees:
        own_points = points[tree["first_point"] : tree["first_point"] + tree["n_points"]]
        for point in range(len(own_points)):
            path.reach[0, point] = own_points[point]["weight"]
            path.below[0, point] = 0
        first, end = tree["root"], branches[tree["root"]]["end"]
        _route(block, nodes, node_ids, branches[first]["split"], path.routes[0])
        for part in range(tree["width"]):
            values = totals[tree["output"] + part]
            index, depth = first + 1, 0
            while index < end or depth:
                if depth and branches[path.branch[depth]]["end"] == index:
                    _leave(branches[path.branch[depth]], own_points, path, values)
                    depth -= 1
                    continue
                branch, output = branches[index], outputs[index, part]
                if output == 0 or not _set_states(branch, path):
                    index = branch["end"]
                    continue
                if branch["end"] == index + 1:
                    _add_leaf(branch, output, own_points, path, values)
                else:
                    depth += 1
                    path.branch[depth] = index
                    _enter(branch, own_points, path)
                    _route(block, nodes, node_ids, branch["split"], path.routes[depth])
                index += 1


@inline
def _route(block: Array, nodes: Array, node_ids: Array, split: Any, routes: Array) -> None:
    """The node to which a split sends each row, by its number in `node_ids`."""
    node = nodes[split]
    column, boundary = block[node["input"]], node["boundary"]
    low, high, missing = node["children"][0], node["children"][1], node["children"][2]
    if min(node_ids[low], node_ids[high], node_ids[missing]) >= 0:
        low, high, missing = node_ids[low], node_ids[high], node_ids[missing]
        for row in range(len(routes)):
            x = column[row]
            routes[row] = low if x <= boundary else high if x > boundary else missing
        return
    # A search among categories, or a chain of surrogates, takes several binary nodes.
    for row in range(len(routes)):
        at = split
        while True:
            node = nodes[at]
            x = block[node["input"], row]
            previous, at = at, node["children"][np.uint32((x > node["boundary"]) + 2 * (x != x))]
            if node_ids[at] >= 0 or at == previous:
                break
        routes[row] = node_ids[at]


@inline
def _set_states(branch: Any, path: Path) -> bool:
    """False if neither weight nor any row comes this way, so that nothing below counts."""
    depth, earlier, route = branch["depth"], path.latest[branch["column"]], branch["route"]
    path.earlier[depth] = earlier
    path.passing[depth] = path.passing[earlier] * branch["share"]
    routes, above, states = path.routes[depth - 1], path.states[earlier], path.states[depth]
    for row in range(len(states)):
        here = PASSES if routes[row] == route else FAILS_HERE
        states[row] = here if above[row] == PASSES else FAILED_ABOVE
    if branch["share"] > 0:
        return True
    n_passing = 0
    for row in range(len(states)):
        n_passing += states[row] == PASSES
    return n_passing > 0


@inline
def _by_state(branch: Any, point: Any, path: Path) -> tuple[Any, Any]:
    """What a branch multiplies the probability by, and what share of the sum below it credits."""
    known, unknown = point["known"], point["unknown"]
    before, after = path.passing[path.earlier[branch["depth"]]], path.passing[branch["depth"]]
    old, new = known + unknown * before, known + unknown * after
    factors = branch["share"], unknown * after / old, new / old
    credits = 0.0, -1 / (unknown * old), (before - after) / (old * new)
    return factors, credits


@inline
def _pick(state: Any, choices: Any) -> Any:
    # Indexing would keep the loop from becoming vector code.
    failed_above, fails_here, passes = choices
    return passes if state == PASSES else fails_here if state == FAILS_HERE else failed_above


@inline
def _enter(branch: Any, points: Array, path: Path) -> None:
    depth = branch["depth"]
    path.latest[branch["column"]] = depth
    states = path.states[depth]
    for point in range(len(points)):
        factors, _ = _by_state(branch, points[point], path)
        above, reach = path.reach[depth - 1, point], path.reach[depth, point]
        below = path.below[depth, point]
        for row in range(len(states)):
            reach[row] = above[row] * _pick(states[row], factors)
            below[row] = 0


@inline
def _add_leaf(branch: Any, output: float, points: Array, path: Path, values: Array) -> None:
    depth = branch["depth"]
    states, credited = path.states[depth], values[branch["column"]]
    for point in range(len(points)):
        factors, credits = _by_state(branch, points[point], path)
        above, total = path.reach[depth - 1, point], path.below[depth - 1, point]
        for row in range(len(states)):
            amount = above[row] * _pick(states[row], factors) * output
            total[row] += amount
            credited[row] += amount * _pick(states[row], credits)


@inline
def _leave(branch: Any, points: Array, path: Path, values: Array) -> None:
    depth = branch["depth"]
    path.latest[branch["column"]] = path.earlier[depth]
    states, credited = path.states[depth], values[branch["column"]]
    for point in range(len(points)):
        _, credits = _by_state(branch, points[point], path)
        below, total = path.below[depth, point], path.below[depth - 1, point]
        for row in range(len(states)):
            total[row] += below[row]
            credited[row] += below[row] * _pick(states[row], credits)
