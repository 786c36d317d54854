"""Turn the kernels' records into a `Tree`."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dtviz.learn.dataset import Dataset
from dtviz.learn.kernels import (
    BRANCH,
    CATEGORY,
    COLUMN,
    DEPTH,
    END,
    HIGH_ROW,
    LOW_ROW,
    MISSING,
    ROUTE_DEPTH,
    ROUTE_START,
    START,
    Data,
)
from dtviz.learn.multiples import rounded_down
from dtviz.learn.thresholds import thresholds_between
from dtviz.learn.workspace import power_of_two_scale, target_unit
from dtviz.limits import MAX_DEPTH, MAX_NODES, check_limit
from dtviz.model import LEAF, Ensemble, Tree
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.build import make_tree
from dtviz.model.tree import Groups

_BLOCK = 1 << 13  # Nodes at a time, so that temporary arrays stay small.


class Records(NamedTuple):
    """Copies of `Workspace.nodes` and `Workspace.routes`, in no particular order."""

    nodes: list[Array]
    routes: list[Array]


class CandidateSplit(NamedTuple):
    """A split that was rated but not made, in the terms of `Tree`."""

    threshold: float
    groups: Groups
    missing: int  # The branch of the node's missing rows, or -1 if it has none.


def as_model(dataset: Dataset, tree: Tree) -> Ensemble:
    return Ensemble(
        dataset.features,
        (tree,),
        dataset.classes,
        dataset.target_name,
        dataset.missing_marks,
        event=dataset.event,
        costs=dataset.costs,
        class_weights=dataset.class_weights,
        fitted_with=dataset.fitted_with,
        criterion=dataset.criterion,
    )


def record_top(records: Records, n_rows: int, n_columns: int, leaves: Ints) -> None:
    """Record a root that splits on the made-up column of `Top`, which follows the real ones."""
    root = np.zeros((1, MISSING + 1), np.int32)
    root[0, [END, COLUMN, MISSING]] = n_rows, n_columns, -1
    routes = np.zeros((len(leaves), BRANCH + 1), np.int32)
    routes[:, CATEGORY], routes[:, BRANCH] = leaves, np.arange(len(leaves))
    records.nodes.append(root)
    records.routes.append(routes)


def assemble(dataset: Dataset, records: Records, kernels: Any, data: Data, counts: Array) -> Tree:
    nodes = np.concatenate(records.nodes)
    records.nodes.clear()
    check_limit("nodes", len(nodes), MAX_NODES, "Set max_depth or min_samples_leaf.")
    nodes = nodes.take(np.argsort(_preorder_key(nodes[:, START], nodes[:, DEPTH])), axis=0)
    groups = _groups(nodes, np.concatenate(records.routes)) if records.routes else {}
    parent = _parents(nodes[:, DEPTH])
    top = [dataset.top.feature] if dataset.top else []
    feature = np.array([*dataset.columns, *top, LEAF], np.int32)[nodes[:, COLUMN]]
    for node in np.flatnonzero(np.isin(feature, _ordered_features(dataset))).tolist():
        groups[node] = _runs(dataset, int(feature[node]), nodes[node])
    statistics = _statistics(dataset, nodes, kernels, data, counts)
    splits = _thresholds(dataset, nodes, feature)
    missing = _missing_routes(parent, statistics.get("weight", statistics["rows"]), nodes)
    del nodes
    # `other` stays STOP: a category that a split never saw gets the prediction of the split's node.
    return make_tree(
        parent,
        feature=feature,
        missing=missing,
        groups=dict(sorted(groups.items())),
        **splits,
        **statistics,
    )


def decode_split(dataset: Dataset, feature: int, records: Records) -> CandidateSplit:
    """The split on `feature` of the only node in `records`."""
    (nodes,) = records.nodes
    missing = int(nodes[0, MISSING])
    if records.routes:
        return CandidateSplit(np.nan, _groups(nodes, records.routes[0])[0], missing)
    if dataset.features[feature].ordered:
        return CandidateSplit(np.nan, _runs(dataset, feature, nodes[0]), missing)
    (threshold,) = column_thresholds(dataset, feature, nodes[:, LOW_ROW], nodes[:, HIGH_ROW])
    return CandidateSplit(float(threshold), (), missing)


def column_thresholds(dataset: Dataset, feature: int, low_rows: Ints, high_rows: Ints) -> Floats:
    """The thresholds that a tree would store between these rows' values of one feature."""
    low, high = (dataset.ranked_values(feature, at).astype(float) for at in (low_rows, high_rows))
    is_date_or_time = np.full(len(low), dataset.features[feature].kind != "number")
    return _on_steps(dataset, feature, thresholds_between(low, high, is_date_or_time))


def _on_steps(dataset: Dataset, feature: int, thresholds: Floats) -> Floats:
    """The value below a threshold is a multiple of the step, so rounding down moves no row."""
    step = dataset.steps.get(feature, 1 if feature in dataset.whole else None)
    return thresholds if step is None else rounded_down(thresholds, step)


def _ordered_features(dataset: Dataset) -> list[int]:
    return [index for index in dataset.columns if dataset.features[index].ordered]


def _runs(dataset: Dataset, feature: int, record: Array) -> Groups:
    """The two groups of a split on ordered categories, which the kernels take for numbers."""
    low, high = dataset.columns[feature][record[LOW_ROW : HIGH_ROW + 1]].tolist()
    codes = tuple(range(len(dataset.features[feature].categories)))
    n_low = (low + high) // 2 + 1 if high >= 0 else len(codes)
    return codes[:n_low], codes[n_low:]


def _preorder_key(start: Ints, depth: Ints) -> Ints:
    """A number for each node that rises in preorder."""
    return start.astype(np.int64) * (MAX_DEPTH + 1) + depth


def _parents(depths: Ints) -> Ints:
    """In preorder, a node's parent is the last node before it that is one level up."""
    by_level = np.argsort(depths.astype(np.int16), kind="stable")
    # Level by level, first children come in the same order as the nodes that have children.
    has_children = np.append(depths[1:] > depths[:-1], False)
    is_first_child = np.roll(has_children, 1)
    parents = np.full(len(depths), -1, np.int32)
    splits, children = by_level[has_children[by_level]], by_level[1:]
    parents[children] = splits[is_first_child[children].cumsum() - 1]
    return parents


def _statistics(
    dataset: Dataset, nodes: Array, kernels: Any, data: Data, counts: Array
) -> dict[str, Any]:
    """The values and statistics of the nodes, as keywords of `make_tree`."""

    def sum_up(data: Data) -> tuple[Floats, Floats]:
        weights, sums = np.empty(len(nodes)), np.empty((len(nodes), len(dataset.classes) or 2))
        kernels.fill_statistics(data, counts, nodes, weights, sums)
        return weights, sums

    weights, sums = sum_up(data)
    found = {"rows": weights}
    if dataset.weights is not None:
        found = {
            "rows": nodes[:, END] - nodes[:, START],
            "weight": weights * power_of_two_scale(dataset.weights),
        }
    if dataset.classes:
        found["value"] = sums / weights[:, None]
        unweighted = data._replace(weights=data.weights[:0])
        found["counts"] = sums if dataset.weights is None else sum_up(unweighted)[1]
    else:
        unit = target_unit(dataset)
        found["value"], found["impurity"] = sums[:, 0] * unit, sums[:, 1] * unit * unit
    return found


def _thresholds(dataset: Dataset, nodes: Array, feature: Ints) -> dict[str, Any]:
    """`column_thresholds` for all nodes at once, as keywords of `make_tree`."""
    kinds = np.array([each.kind for each in dataset.features] + ["category"])
    at = np.flatnonzero((kinds != "category")[feature])
    at = at[np.argsort(feature[at])]  # The nodes that have a threshold, feature by feature.
    starts = np.searchsorted(feature[at], np.arange(len(kinds))).tolist()
    rows = nodes[at, LOW_ROW : HIGH_ROW + 1]
    neighbours = np.empty(rows.shape)
    spans = {i: slice(*ends) for i, ends in enumerate(pairwise(starts)) if ends[0] < ends[1]}
    for index, span in spans.items():
        neighbours[span] = dataset.ranked_values(index, rows[span])
    threshold = np.full(len(nodes), np.nan)
    is_date_or_time = np.isin(kinds, ("date", "time"))[feature]
    for start in range(0, len(at), _BLOCK):
        block, (low, high) = at[start : start + _BLOCK], neighbours[start : start + _BLOCK].T
        threshold[block] = thresholds_between(low, high, is_date_or_time[block])
    for index, span in spans.items():
        threshold[at[span]] = _on_steps(dataset, index, threshold[at[span]])
    return {"threshold": threshold, "strict": is_date_or_time & (threshold < np.inf)}


def _missing_routes(parent: Ints, weights: Array, nodes: Array) -> Ints:
    """The learned route where a node had missing rows, and elsewhere its first largest child."""
    children = np.argsort(parent[1:], kind="stable").astype(np.int32) + 1
    routes = nodes[:, MISSING].copy()
    if len(children):
        first_children = np.flatnonzero(children == parent[children] + 1)
        splits, sizes = parent[children[first_children]], weights[children]
        largest = np.maximum.reduceat(sizes, first_children) * (1 - 1e-12)  # Ties within rounding.
        n_children = np.diff(first_children, append=len(sizes))
        winners = np.flatnonzero(sizes >= np.repeat(largest, n_children))
        first_winner = winners[np.searchsorted(winners, first_children)] - first_children
        routes[splits] = np.where(routes[splits] < 0, first_winner, routes[splits])
    return routes


def _groups(nodes: Array, records: Array) -> dict[int, Groups]:
    """By node that splits on categories: the categories of each branch, from `Records.routes`."""
    keys = _preorder_key(records[:, ROUTE_START], records[:, ROUTE_DEPTH])
    starts = np.flatnonzero(np.diff(keys, prepend=-1))  # A node's records are written together.
    at = np.searchsorted(_preorder_key(nodes[:, START], nodes[:, DEPTH]), keys[starts])
    pairs = np.ascontiguousarray(records[:, CATEGORY : BRANCH + 1]).tobytes()  # Eight bytes each.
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
    return groups
