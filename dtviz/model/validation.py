"""Check a model once, when it is made, so that no kernel or writer meets a bad index."""

import math
from itertools import chain
from typing import get_args

import numpy as np

from dtviz.errors import DtvizError, check_choice
from dtviz.limits import MAX_CLASSES, MAX_DEPTH, MAX_FEATURES, MAX_NODES, check_limit
from dtviz.model.build import STATISTICS
from dtviz.model.ensemble import Combine, Ensemble, Link
from dtviz.model.features import Precision, check_distinct
from dtviz.model.tree import LEAF, NO_ANSWER, Groups, Tree


def validate(model: Ensemble) -> None:
    check_choice("combine", model.combine, get_args(Combine))
    check_choice("link", model.link, get_args(Link))
    check_choice("precision", model.precision, get_args(Precision))
    check_limit("features", len(model.features), MAX_FEATURES)
    check_limit("classes", len(model.classes), MAX_CLASSES)
    check_limit("nodes", sum(tree.n_nodes for tree in model.trees), MAX_NODES)
    check_distinct([feature.name for feature in model.features], "features")
    _expect(model.trees, "it has no tree")
    _expect(
        model.is_binary_margin or model.n_scores == max(len(model.classes), 1),
        "its scores do not match its classes",
    )
    _expect(len(model.offset) == model.n_scores, "its offsets do not match its scores")
    constants = (*model.base, *model.offset, model.scale, model.cutoff)
    _expect(all(map(math.isfinite, constants)), "its base, scale or offset is not a finite number")
    for tree in model.trees:
        _check_shape(tree)
        _check_values(model, tree)
        _check_splits(model, tree)


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise DtvizError(f"The model is damaged: {fault}. Save it again from its source.")


def _check_shape(tree: Tree) -> None:
    nodes = np.arange(tree.n_nodes)
    _expect(tree.n_nodes and tree.parent[0] == -1, "a tree has no root")
    _expect(((tree.parent >= 0) & (tree.parent < nodes))[1:].all(), "a tree has a cycle")
    check_limit("levels in a tree", int(tree.depths.max()), MAX_DEPTH)
    # In preorder a first child follows its parent, and a later one its elder sibling's subtree.
    children = tree.child_ids
    parents = tree.parent[children]
    is_first = tree.child_start[parents] == nodes[:-1]
    after_sibling = np.concatenate(([0], children + tree.sizes[children]))[:-1]
    _expect(
        (children == np.where(is_first, parents + 1, after_sibling)).all(), "nodes are unordered"
    )


def _check_values(model: Ensemble, tree: Tree) -> None:
    width = tree.value.shape[1]
    _expect(0 <= tree.output < tree.output + width <= model.n_scores, "a tree has too many outputs")
    _expect(not np.isinf(tree.value).any(), "a node's value is infinite")
    unknown = np.isnan(tree.value)
    if unknown.any():
        _expect(not unknown[tree.n_children == 0].any(), "a leaf has no value")
        _expect((unknown == unknown[:, :1]).all(), "a node's value is incomplete")
    if model.combine == "vote":
        _expect(width == len(model.classes), "a voting tree has no classes")
    if (tree.label != -1).any():
        _expect(width == len(model.classes), "a node has a class but no probabilities")
        _expect(model.values_are_answers, "a node has a class but holds only a score")
        _expect(tree.label.min() >= -1 and tree.label.max() < width, "a node's class is unknown")
    for name in STATISTICS:
        if (column := getattr(tree, name)) is not None:
            shape = (tree.n_nodes, len(model.classes)) if name == "counts" else (tree.n_nodes,)
            _expect(column.shape == shape, f"its {name} do not match its nodes")
            _expect(not np.isinf(column).any(), f"a node has infinite {name}")
            if name in ("rows", "counts"):
                _expect(not (column < 0).any(), f"a node has negative {name}")


def _check_splits(model: Ensemble, tree: Tree) -> None:
    n_branches = tree.n_children
    _expect(
        ((tree.feature >= LEAF) & (tree.feature < len(model.features))).all()
        and ((tree.feature == LEAF) == (n_branches == 0)).all(),
        "a split names a column that the model lacks",
    )
    for routes in (tree.missing, tree.other):
        _expect(((routes >= NO_ANSWER) & (routes < n_branches)).all(), "a split lacks a branch")
    by_category = model.is_category[tree.feature]
    by_number = (n_branches > 0) & ~by_category
    _expect(
        ((n_branches == 2) & ~np.isnan(tree.threshold))[by_number].all(),
        "a split on a number needs a threshold and two branches",
    )
    _expect(
        not (tree.strict & (tree.threshold == -np.inf)).any(),
        "a split asks for less than -infinity",
    )
    _expect(
        sorted(tree.groups) == np.flatnonzero(by_category).tolist(),
        "a column is split both as a number and as a category",
    )
    # Large trees repeat a few groupings many times.
    nodes = list(tree.groups)
    splits = tree.feature[nodes].tolist(), tree.groups.values(), n_branches[nodes].tolist()
    for feature, groups, count in set(zip(*splits, strict=True)):
        _check_groups(model, feature, groups, count)
    for node, surrogates in tree.surrogates.items():
        _expect(0 <= node < tree.n_nodes and n_branches[node], "a leaf has a surrogate")
        for each in surrogates:
            _expect(0 <= each.feature < len(model.features), "a surrogate names no column")
            _expect(NO_ANSWER <= each.other < n_branches[node], "a surrogate lacks a branch")
            if model.is_category[each.feature]:
                _check_groups(model, each.feature, each.groups, n_branches[node])
            else:
                sound = n_branches[node] == 2 and not each.groups and each.threshold > -math.inf
                _expect(sound, "a surrogate on a number needs a threshold and two branches")


def _check_groups(model: Ensemble, feature: int, groups: Groups, n_branches: int) -> None:
    codes = list(chain.from_iterable(groups))
    n_categories = len(model.features[feature].categories)
    _expect(len(groups) == n_branches, "a split's categories do not match its branches")
    _expect(len(set(codes)) == len(codes), "a category takes two branches")
    _expect(all(0 <= code < n_categories for code in codes), "a split names an unknown category")
