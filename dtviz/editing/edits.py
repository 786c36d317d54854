"""The edits. Each changes a tree's shape and, given a table, then counts all of its rows afresh."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.editing.forcing import forced_split, with_missing_route
from dtviz.editing.monotony import monotony
from dtviz.editing.rows import ModelRows, only_tree, rating_options, read_rows
from dtviz.errors import DtvizError, DtvizWarning, listing
from dtviz.learn.assembly import as_model
from dtviz.learn.collapsing import collapse, merge_alike
from dtviz.learn.dataset import Dataset, Top
from dtviz.learn.fitting import train
from dtviz.learn.growing import Grower
from dtviz.model import LEAF, Ensemble, Feature, Tree
from dtviz.model.arrays import Floats, Ints
from dtviz.model.build import Node, graft, tree_from_nodes
from dtviz.model.counting import tally
from dtviz.model.ensemble import without_unused_schema
from dtviz.model.events import with_cheapest_classes
from dtviz.model.predict import end_nodes
from dtviz.model.selection import check_id
from dtviz.options.fitting import SIZE_OPTIONS

Options = Mapping[str, Any]

_PRUNED_APPROXIMATION = "An approximation of another model, pruned since its fidelity was measured."


def refit(model: Ensemble, table: Any, target: Any, options: Options) -> Ensemble:
    rows = read_rows(model, table, target, rating_options(model), options, columns=())
    return _finished(rows, rows.model.trees[0])


def prune(model: Ensemble, node: int, table: Any, target: Any, options: Options) -> Ensemble:
    tree = only_tree(model)
    node = check_id(tree, node)
    if tree.feature[node] == LEAF:
        raise DtvizError(f"Node {node} is a leaf already. To remove it, prune its parent.")
    if table is not None:
        rows = read_rows(model, table, target, rating_options(model), options, columns=())
        return _finished(rows, graft(rows.model.trees[0], _shape(Node()), {node: 0}))
    if model.stale or np.isnan(tree.value[node, 0]):
        raise DtvizError(
            f"The tree does not record what the rows of node {node} would predict together. "
            "Give a table as data, so that they can be counted."
        )
    notes = (_PRUNED_APPROXIMATION, *model.notes[1:]) if model.distilled else model.notes
    return without_unused_schema(replace(model, trees=(_as_leaf(tree, node),), notes=notes))


def split(
    model: Ensemble, node: int, column: str, at: Any, table: Any, target: Any, options: Options
) -> Ensemble:
    node = check_id(only_tree(model), node)
    if table is None:
        raise DtvizError("A split needs a table as data, so that its branches can be counted.")
    rows = read_rows(model, table, target, rating_options(model), options, columns=[column])
    (feature,) = rows.dataset.columns
    dataset = rows.dataset.take(rows.reaching(node))
    if at is None or (isinstance(at, float) and np.isnan(at)):  # `gains` has NaN for categories.
        top = _best_split(rows, dataset, node)
    else:
        top = forced_split(dataset, feature, at, node)
    return _finished(rows, graft(rows.model.trees[0], _shape(top), {node: 0}))


def _best_split(rows: ModelRows, dataset: Dataset, node: int) -> Node:
    """For a dataset of one column."""
    (feature,) = dataset.columns
    with Grower(dataset, rows.plan).running() as grower:
        root = grower.root(*allowed_range(rows, node))
        if grower.rate_columns(root).gain[0] < 0:
            raise DtvizError(
                f"No split of node {node} on {dataset.features[feature].name!r} is allowed: its "
                "rows are too few or too alike, or a constraint forbids it. Give at to force one."
            )
        best = grower.best_split(root, 0)
    strict = dataset.features[feature].kind != "number" and best.threshold < np.inf
    children = [Node() for _ in best.groups or range(2)]
    top = Node(children, feature, best.threshold, strict, best.missing, groups=best.groups)
    return top if best.missing >= 0 else with_missing_route(dataset, top)


def allowed_range(rows: ModelRows, node: int) -> tuple[float, float]:
    """The means that `monotone` allows below a node, once what is there now has gone."""
    if not rows.dataset.directions:
        return -np.inf, np.inf
    model = _counted(rows, _as_leaf(rows.model.trees[0], node))
    lowest, highest = monotony(model, rows.dataset.directions).ranges[node].tolist()
    return lowest, highest


def grow(model: Ensemble, table: Any, node: int | None, target: Any, options: Options) -> Ensemble:
    node = 0 if node is None else check_id(only_tree(model), node)
    # The size of the new part is chosen afresh, as in a fit.
    inherited = {k: v for k, v in rating_options(model).items() if k not in SIZE_OPTIONS}
    if model.fitted_with:
        inherited["criterion"] = model.fitted_with.get("criterion")
    rows = read_rows(model, table, target, inherited, options)
    tree, directions = rows.model.trees[0], rows.dataset.directions
    ranges, breach = monotony(_counted(rows, tree) if directions else rows.model, directions)
    if breach:
        raise DtvizError(f"{breach} Prune there first, or grow without that constraint.")

    kept = rows.reaching(node)
    kept = kept[tree.feature[rows.ends[kept]] == LEAF]  # Others stop at a split.
    grafts: dict[int, int] = {}
    grown = tree
    if len(kept):
        leaves, places = np.unique(rows.ends[kept], return_inverse=True)
        dataset = rows.dataset if len(kept) == len(rows.ends) else rows.dataset.take(kept)
        grown = train(_below(dataset, places, ranges[leaves]), rows.plan).model.trees[0]
        pairs = zip(leaves.tolist(), grown.children[0], strict=True)
        grafts = {leaf: root for leaf, root in pairs if grown.feature[root] != LEAF}
    if not grafts:
        message = "No split was added, as none helps or is allowed. Give max_leaves to force some."
        warnings.warn(message, DtvizWarning, 3)
    finished = _finished(rows, graft(tree, grown, grafts))
    return merge_alike(finished) if rows.plan.options.merge else finished


def _below(dataset: Dataset, leaves: Ints, ranges: Floats) -> Dataset:
    """The dataset with the made-up column that `Top` describes."""
    name = "_" * (1 + max((len(feature.name) for feature in dataset.features), default=0))
    column = Feature(name, "category", tuple(range(len(ranges))))
    top = Top(len(dataset.features), leaves, ranges)
    return replace(dataset, features=(*dataset.features, column), top=top)


def _as_leaf(tree: Tree, node: int) -> Tree:
    return collapse(tree, np.arange(tree.n_nodes) == node)


def _shape(root: Node) -> Tree:
    return tree_from_nodes(root, 1)


def _counted(rows: ModelRows, shape: Tree) -> Ensemble:
    """A model of this shape, all of whose figures are those of the rows."""
    dataset = rows.dataset
    blank = graft(shape, shape, {})
    ends = end_nodes(Ensemble(dataset.features, (blank,)), rows.matrix)[:, 0]
    at = np.flatnonzero(ends >= 0)
    weights = None if dataset.weights is None else dataset.weights[at]
    found = tally(blank, ends[at], dataset.targets[at], len(dataset.classes), weights)
    for node in np.flatnonzero(found.rows == 0).tolist():  # Parents come first.
        found.value[node] = found.value[blank.parent[node]]
    impurity = None if found.impurity is None else np.nan_to_num(found.impurity)
    tree = replace(blank, **found._replace(impurity=impurity)._asdict())
    return replace(
        as_model(dataset, with_cheapest_classes(tree, dataset.costs)),
        target=dataset.target_name or rows.model.target,
        source=rows.model.source,
        sparse_is_missing=rows.model.sparse_is_missing,
        open_ended=rows.model.open_ended,
    )


def _finished(rows: ModelRows, shape: Tree) -> Ensemble:
    """`_counted`, with a warning for what the user might overlook."""
    model = _counted(rows, shape)
    tree = model.trees[0]
    assert tree.rows is not None
    if empty := np.flatnonzero((tree.rows == 0) & (tree.rows[tree.parent] > 0)).tolist():
        warnings.warn(
            f"No row reaches {'node' if len(empty) == 1 else 'nodes'} {listing(empty)}. "
            "Such a node predicts as its parent does.",
            DtvizWarning,
            4,
        )
    if breach := monotony(model, rows.dataset.directions).breach:
        warnings.warn(breach, DtvizWarning, 4)
    return without_unused_schema(model)
