"""The edits. Each changes a tree's shape and, given a table, then counts all of its rows afresh."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.editing.forcing import forced_split, with_largest_for_missing
from dtviz.editing.monotony import monotony
from dtviz.editing.rows import ModelRows, is_untrained, only_tree, read_rows
from dtviz.errors import DtvizError, DtvizWarning, listing
from dtviz.learn.assembly import as_model
from dtviz.learn.collapsing import collapse, merge_alike
from dtviz.learn.dataset import Dataset, Top
from dtviz.learn.fitting import train
from dtviz.learn.growing import Grower
from dtviz.learn.tuning import LEAST_LEAF_ROWS
from dtviz.model import LEAF, Ensemble, Feature, Tree
from dtviz.model.arrays import Bools, Floats, Ints
from dtviz.model.build import Node, graft, tree_from_nodes
from dtviz.model.counting import own_part, tally
from dtviz.model.ensemble import without_unused_schema
from dtviz.model.events import event_of, with_cheapest_classes
from dtviz.model.predict import end_nodes
from dtviz.model.selection import check_id
from dtviz.wording.phrases import plural

Options = Mapping[str, Any]

_PRUNED_APPROXIMATION = "An approximation of another model, pruned since its fidelity was measured."


def refit(model: Ensemble, table: Any, target: Any, options: Options) -> Ensemble:
    rows = read_rows(model, table, target, options, columns=())
    return _finished(rows, rows.model.trees[0])


def prune(model: Ensemble, node: int, table: Any, target: Any, options: Options) -> Ensemble:
    tree = only_tree(model)
    node = check_id(tree, node)
    if tree.feature[node] == LEAF:
        raise DtvizError(f"Node {node} is a leaf already. To remove it, prune its parent.")
    if table is not None:
        rows = read_rows(model, table, target, options, columns=())
        return _finished(rows, graft(rows.model.trees[0], _shape(Node()), {node: 0}))
    if given := [name for name, value in options.items() if value is not None]:
        raise DtvizError(f"{given[0]} applies to a table's rows. Give one as data too.")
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
        raise DtvizError("A split needs a table, so that its branches can be counted. Give data=.")
    rows = read_rows(model, table, target, options, columns=[column])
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
    return top if best.missing >= 0 else with_largest_for_missing(dataset, top)


def allowed_range(rows: ModelRows, node: int) -> tuple[float, float]:
    """The means that `monotone` allows below a node, once what is there now has gone."""
    if not rows.dataset.directions:
        return -np.inf, np.inf
    model = _counted(rows, _as_leaf(rows.model.trees[0], node))
    lowest, highest = monotony(model, rows.dataset.directions).ranges[node].tolist()
    return lowest, highest


def grow(model: Ensemble, table: Any, node: int | None, target: Any, options: Options) -> Ensemble:
    node = 0 if node is None else check_id(only_tree(model), node)
    rows = read_rows(model, table, target, options, resizes=True)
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
        message = (
            "No split was added, as none helps or is allowed. To force some, give a max_leaves "
            "above the leaves that are there."
        )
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
    blank = graft(shape, shape, {})  # With nothing grafted, this only drops the old figures.
    ends = end_nodes(Ensemble(dataset.features, (blank,)), rows.matrix)[:, 0]
    at = np.flatnonzero(ends >= 0)
    if not len(at):
        raise DtvizError("The tree gives no answer for any row of this table.")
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
    model = _counted(rows, shape)
    # An event that was only the rarer class stays the event, whatever this table holds.
    event = None if is_untrained(rows.model) else event_of(rows.model)
    if model.event is None and event not in (None, event_of(model)):
        model = replace(model, event=event)
    for message in _cautions(rows, model):
        warnings.warn(message, DtvizWarning, 4)
    return without_unused_schema(model)


def _cautions(rows: ModelRows, model: Ensemble) -> Iterator[str]:
    """What the user might overlook in an edited tree."""
    tree, before = model.trees[0], rows.model.trees[0]
    assert tree.rows is not None
    if n_left_out := len(rows.ends) - tree.rows[0]:
        yield f"Left out {plural(n_left_out, 'row')} for which the tree gives no answer."
    if (empty := (tree.rows == 0) & (tree.rows[tree.parent] > 0)).any():
        yield f"No row reaches {_nodes(empty)}. Such a node predicts as its parent does."
    stopping = own_part(tree, tree.rows) * (tree.feature != LEAF)
    if stopping.any():
        yield (
            f"There is no branch for {plural(stopping.sum(), 'row')} at {_nodes(stopping > 0)}. "
            "Such a row gets that node's own prediction. Split there again to give it one."
        )

    def tiny_leaves(tree: Tree) -> Bools:
        sizes = np.zeros(tree.n_nodes) if tree.rows is None else tree.rows
        return np.asarray((tree.feature == LEAF) & (sizes > 0) & (sizes < LEAST_LEAF_ROWS))

    is_wanted = rows.plan.options.min_samples_leaf is not None or tiny_leaves(before).any()
    if not (model.classes or is_wanted) and tiny_leaves(tree).any():
        yield (
            f"Under {LEAST_LEAF_ROWS} rows end in {_nodes(tiny_leaves(tree))}, so the tree may "
            "give their values away."
        )
    if breach := monotony(model, rows.dataset.directions).breach:
        yield breach


def _nodes(marked: Bools) -> str:
    ids = np.flatnonzero(marked).tolist()
    return f"{'node' if len(ids) == 1 else 'nodes'} {listing(ids)}"
