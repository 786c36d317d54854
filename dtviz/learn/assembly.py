"""Turn the kernels' records into a `Tree`."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dtviz.learn.kernels import COLUMN, DEPTH, END, HIGH_ROW, LOW_ROW, MISSING, START, Data
from dtviz.learn.problem import Problem
from dtviz.learn.thresholds import thresholds_between
from dtviz.learn.workspace import unit_of
from dtviz.limits import MAX_DEPTH, MAX_NODES, check_limit
from dtviz.model import LEAF, Ensemble, Tree
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.build import make_tree
from dtviz.model.tree import Groups

_BLOCK = 1 << 13


class Records(NamedTuple):
    """Pieces of `Work.nodes` and `Work.routes`, in no particular order."""

    nodes: list[Array]
    routes: list[Array]


def as_model(problem: Problem, tree: Tree) -> Ensemble:
    return Ensemble(
        problem.features, (tree,), problem.classes, problem.target_name, criterion=problem.criterion
    )


def assemble(problem: Problem, records: Records, kernels: Any, data: Data, counts: Array) -> Tree:
    nodes = np.concatenate(records.nodes)
    records.nodes.clear()
    check_limit("nodes", len(nodes), MAX_NODES, "Set max_depth or min_samples_leaf.")
    nodes = nodes.take(np.argsort(_place(nodes[:, START], nodes[:, DEPTH])), axis=0)
    groups = _groups(nodes, np.concatenate(records.routes)) if records.routes else {}
    parent = _parents(nodes[:, DEPTH])
    feature = np.array([*problem.columns, LEAF], np.int32)[nodes[:, COLUMN]]
    statistics = _statistics(problem, nodes, kernels, data, counts)
    splits = _thresholds(problem, nodes, feature)
    missing = _missing_routes(parent, statistics.get("weight", statistics["rows"]), nodes)
    del nodes
    return make_tree(
        parent, feature=feature, missing=missing, groups=groups, **splits, **statistics
    )


def _place(start: Ints, depth: Ints) -> Ints:
    """A number for each node that rises in preorder."""
    return start.astype(np.int64) * (MAX_DEPTH + 1) + depth


def _parents(depths: Ints) -> Ints:
    """In preorder, a node's parent is the last node before it that is one level up."""
    by_level = np.argsort(depths.astype(np.int16), kind="stable")
    # Level by level, eldest children come in the same order as the nodes that have children.
    has_children = np.append(depths[1:] > depths[:-1], False)
    is_eldest = np.roll(has_children, 1)
    parents = np.full(len(depths), -1, np.int32)
    parents[by_level[1:]] = by_level[has_children[by_level]][is_eldest[by_level[1:]].cumsum() - 1]
    return parents


def _statistics(
    problem: Problem, nodes: Array, kernels: Any, data: Data, counts: Array
) -> dict[str, Any]:
    def describe(data: Data) -> tuple[Floats, Floats]:
        weights, sums = np.empty(len(nodes)), np.empty((len(nodes), len(problem.classes) or 2))
        kernels.describe(data, counts, nodes, weights, sums)
        return weights, sums

    weights, sums = describe(data)
    found = {"rows": weights}
    if problem.weights is not None:
        found = {
            "rows": nodes[:, END] - nodes[:, START],
            "weight": weights * unit_of(problem.weights),
        }
    if problem.classes:
        found["value"] = sums / weights[:, None]
        unweighted = data._replace(weights=data.weights[:0])
        found["counts"] = sums if problem.weights is None else describe(unweighted)[1]
    else:
        unit = unit_of(problem.targets)
        found["value"], found["impurity"] = sums[:, 0] * unit, sums[:, 1] * unit * unit
    return found


def _thresholds(problem: Problem, nodes: Array, feature: Ints) -> dict[str, Any]:
    kinds = np.array([each.kind for each in problem.features] + ["category"])
    at = np.flatnonzero((kinds != "category")[feature])
    at = at[np.argsort(feature[at])]
    starts = np.searchsorted(feature[at], np.arange(len(kinds))).tolist()
    rows = nodes[at, LOW_ROW : HIGH_ROW + 1]
    neighbours = np.empty(rows.shape)
    for column, (start, end) in enumerate(pairwise(starts)):
        if end > start:
            neighbours[start:end] = problem.columns[column][rows[start:end]]
    threshold = np.full(len(nodes), np.nan)
    is_moment = np.isin(kinds, ("date", "time"))[feature]
    for start in range(0, len(at), _BLOCK):
        block, (low, high) = at[start : start + _BLOCK], neighbours[start : start + _BLOCK].T
        threshold[block] = thresholds_between(low, high, is_moment[block])
    return {"threshold": threshold, "strict": is_moment & (threshold < np.inf)}


def _missing_routes(parent: Ints, weights: Array, nodes: Array) -> Ints:
    """The learned route where a node had missing rows, and elsewhere its first largest child."""
    children = np.argsort(parent[1:], kind="stable").astype(np.int32) + 1
    routes = nodes[:, MISSING].copy()
    if len(children):
        eldest = np.flatnonzero(children == parent[children] + 1)
        splits, sizes = parent[children[eldest]], weights[children]
        largest = np.maximum.reduceat(sizes, eldest) * (1 - 1e-12)
        winners = np.flatnonzero(sizes >= np.repeat(largest, np.diff(eldest, append=len(sizes))))
        first_winner = winners[np.searchsorted(winners, eldest)] - eldest
        routes[splits] = np.where(routes[splits] < 0, first_winner, routes[splits])
    return routes


def _groups(nodes: Array, routes: Array) -> dict[int, Groups]:
    places = _place(routes[:, 0], routes[:, 1])
    starts = np.flatnonzero(np.diff(places, prepend=-1))  # A node's routes are written together.
    at = np.searchsorted(_place(nodes[:, START], nodes[:, DEPTH]), places[starts])
    pairs = np.ascontiguousarray(routes[:, 2:]).tobytes()
    spans = pairwise([*(starts * 8).tolist(), len(pairs)])
    groups: dict[int, Groups] = {}
    known: dict[tuple[bytes, int], Groups] = {}  # Large trees repeat a few groupings many times.
    for node, missing, (start, end) in zip(
        at.tolist(), nodes[at, MISSING].tolist(), spans, strict=True
    ):
        key = pairs[start:end], missing
        if (found := known.get(key)) is None:
            numbers = memoryview(key[0]).cast("i")
            codes: list[list[int]] = [[] for _ in range(max(missing, *numbers[1::2]) + 1)]
            for code, branch in zip(numbers[::2], numbers[1::2], strict=True):
                codes[branch].append(code)
            found = known[key] = tuple(map(tuple, codes))
        groups[node] = found
    return {node: groups[node] for node in np.sort(at).tolist()}
