"""Flatten a model into one table of steps that all have the same simple form.

A step compares one input with a boundary and has three exits: low, high and missing. A walk ends
at a step whose exits lead back to itself. Everything else reduces to that: a split on categories is
a binary search among their codes, a surrogate is the step behind a missing exit, and a split that
counts zero as missing reads an input in which zeros are blanked.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.ensemble import Ensemble
from dtviz.model.statistics import node_weights
from dtviz.model.tree import LEAF, NO_ANSWER, STOP, Groups, Surrogate, Tree

STEP = np.dtype([("boundary", "f8"), ("input", "u4"), ("exits", "u4", (3,))])
INPUT = np.dtype([("feature", "u4"), ("blanks_zero", "u4")])
# `output` and `width` place the tree's outputs among the scores; most rows need `stride` steps.
WALK = np.dtype([("root", "u4"), ("stride", "u4"), ("output", "u4"), ("width", "u4")])


@dataclass(frozen=True, eq=False)
class Steps:
    table: Array  # Of STEP.
    inputs: Array  # Of INPUT.
    walks: Array  # Of WALK, one per tree.
    nodes: Ints  # By step: the node, within its tree, that answers there; -1 for NO_ANSWER.
    leaf_outputs: Floats  # By step; NaN where there is no answer.
    stranded: Bools  # By step: a row that ends here has stopped at a node with no value.


class _Columns(NamedTuple):
    feature: Ints
    blanks_zero: Bools
    boundary: Floats
    exits: Ints
    node: Ints


def flatten(model: Ensemble) -> Steps:
    parts = [_TreeSteps(model, tree).columns() for tree in model.trees]
    lengths = [len(part.node) for part in parts]
    roots = np.cumsum([0, *lengths[:-1]])
    feature, blanks_zero, boundary, exits, nodes = map(np.concatenate, zip(*parts, strict=True))

    is_end = feature == LEAF
    keys, positions = np.unique((2 * feature + blanks_zero)[~is_end], return_inverse=True)
    inputs = np.zeros(len(keys), INPUT)
    inputs["feature"], inputs["blanks_zero"] = np.divmod(keys, 2)
    table = np.zeros(len(nodes), STEP)
    table["input"][~is_end] = positions
    table["boundary"] = boundary
    table["exits"] = exits + np.repeat(roots, lengths)[:, None]

    walks = np.zeros(len(parts), WALK)
    width = max(tree.value.shape[1] for tree in model.trees)
    leaf_outputs = np.full((len(nodes), width), np.nan)
    for index, (tree, part, root) in enumerate(zip(model.trees, parts, roots, strict=True)):
        walks[index] = root, _stride(tree), tree.output, tree.value.shape[1]
        leaf_outputs[root : root + len(part.node), : tree.value.shape[1]] = model.leaf_outputs(
            tree
        )[part.node]
    leaf_outputs[nodes < 0] = np.nan
    stranded = is_end & (nodes >= 0) & np.isnan(leaf_outputs[:, 0])
    return Steps(
        table, inputs, walks, nodes, leaf_outputs.astype(model.precision).astype(float), stranded
    )


def _stride(tree: Tree) -> int:
    """About the depth at which the usual row ends."""
    leaves, weights = tree.feature == LEAF, node_weights(tree)
    shares = 0.5 ** tree.depths[leaves] if weights is None else np.nan_to_num(weights[leaves])
    shares = np.abs(shares) + 1e-300
    return round(float(tree.depths[leaves] @ (shares / shares.sum())))


class _TreeSteps:
    """Node `i` is step `i`. After the nodes come the ends for STOP and NO_ANSWER, then the rest."""

    def __init__(self, model: Ensemble, tree: Tree) -> None:
        self.model = model
        self.tree = tree
        stops = (tree.feature != LEAF) & (tree.missing == STOP)
        stops |= model.is_category[tree.feature] & (tree.other == STOP)
        stops[list(tree.surrogates)] = True
        self.end_nodes = np.append(np.flatnonzero(stops), -1)
        self.stop_step = tree.n_nodes + np.cumsum(stops) - 1
        self.n_fixed = tree.n_nodes + len(self.end_nodes)
        self.extras: list[tuple[int, float, int, int, int]] = []

    def columns(self) -> _Columns:
        tree, n_ends = self.tree, len(self.end_nodes)
        feature = np.append(tree.feature, np.full(n_ends, LEAF))
        boundary = np.append(self.model.boundaries(tree), np.full(n_ends, np.nan))
        exits = np.repeat(np.arange(self.n_fixed)[:, None], 3, axis=1)
        splits = np.flatnonzero(tree.feature != LEAF)
        high = np.minimum(tree.n_children[splits] - 1, 1)
        for side, routes in enumerate((np.zeros_like(high), high, tree.missing[splits])):
            exits[splits, side] = self._targets(splits, routes)

        for node, surrogates in tree.surrogates.items():
            for surrogate in reversed(surrogates):
                exits[node, 2] = self._add_surrogate(node, surrogate, exits[node, 2])
        for node, groups in tree.groups.items():
            search = self._search(node, feature[node], groups, tree.other[node])
            boundary[node], exits[node, 0], exits[node, 1] = search

        extras = np.array(self.extras).reshape(-1, 5)
        return _Columns(
            np.append(feature, extras[:, 0].astype(int)),
            np.append(tree.zero_missing, np.zeros(n_ends + len(extras), bool)),
            np.append(boundary, extras[:, 1]),
            np.vstack((exits, extras[:, 2:].astype(int))),
            np.concatenate((np.arange(tree.n_nodes), self.end_nodes, np.full(len(extras), -1))),
        )

    def _targets(self, nodes: Ints, routes: Ints) -> Ints:
        children = self.tree.child_ids[self.tree.child_start[nodes] + np.maximum(routes, 0)]
        ends = np.where(routes == NO_ANSWER, self.n_fixed - 1, self.stop_step[nodes])
        return np.where(routes >= 0, children, ends)

    def _add(self, feature: int, boundary: float, low: int, high: int, missing: int) -> int:
        self.extras.append((feature, boundary, low, high, missing))
        return self.n_fixed + len(self.extras) - 1

    def _add_surrogate(self, node: int, surrogate: Surrogate, missing: int) -> int:
        feature, _, _, flipped, groups, other = surrogate
        if groups:
            return self._add(feature, *self._search(node, feature, groups, other), missing)
        boundary = self.model.surrogate_boundary(surrogate)
        low, high = self.tree.children[node][:: -1 if flipped else 1]
        return self._add(feature, boundary, low, high, missing)

    def _search(
        self, node: int, feature: int, groups: Groups, other: int
    ) -> tuple[float, int, int]:
        """Add a search among category codes, and return its first step's boundary and exits."""
        # The negative routes index the last two places.
        targets = [*self.tree.children[node], self.n_fixed - 1, self.stop_step[node]]
        starts, routes = _runs(groups, int(other))
        level = [(start, targets[route]) for start, route in zip(starts, routes, strict=True)]
        while len(level) > 2:
            pairs = zip(level[::2], level[1::2], strict=False)
            joined = [(a[0], self._add(feature, b[0] - 0.5, a[1], b[1], a[1])) for a, b in pairs]
            level = joined + level[2 * len(joined) :]
        return level[-1][0] - 0.5, level[0][1], level[-1][1]


@lru_cache(maxsize=1024)
def _runs(groups: Groups, other: int) -> tuple[list[int], list[int]]:
    """Where each run of codes with one route starts, from the unseen code on, and its route."""
    route_of = {code: way for way, codes in enumerate(groups) for code in codes}
    starts, routes = [-1], [other]
    for code in sorted({*route_of, *(code + 1 for code in route_of)}):
        if (route := route_of.get(code, other)) != routes[-1]:
            starts.append(code)
            routes.append(route)
    return starts, routes
