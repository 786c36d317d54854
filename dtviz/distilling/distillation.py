"""Distil a model: hold rows out, add synthetic ones, search, count the real rows and report."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dtviz.distilling.binning import binned_columns, split_node
from dtviz.distilling.measuring import closeness, fidelity
from dtviz.distilling.search import Fork, Search
from dtviz.distilling.synthesis import synthetic_rows
from dtviz.errors import DtvizError, DtvizWarning, listing
from dtviz.learn import Fit, Report, tuning
from dtviz.learn.dataset import Dataset
from dtviz.learn.fidelity import Fidelity
from dtviz.learn.plan import Plan
from dtviz.learn.settling import settled
from dtviz.limits import MAX_DEPTH
from dtviz.model import Ensemble, Tree, renaming
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.build import Node, tree_from_nodes
from dtviz.model.counting import tally
from dtviz.model.ensemble import without_unused_schema
from dtviz.model.events import knows_rates, rare_class, with_cheapest_classes
from dtviz.model.predict import apply_link, end_nodes
from dtviz.options import ReadOptions
from dtviz.options.distilling import DistillOptions
from dtviz.options.fitting import with_ignored
from dtviz.progress import progress
from dtviz.tables import encode
from dtviz.verification.answers import Answers, encoded_answers
from dtviz.wording.outcomes import reweighting_remark
from dtviz.wording.phrases import plural

_FEWEST_ROWS, _MOST_ROWS = 10, 100_000
_SYNTHETIC_ROWS = 40_000
_MOST_SYNTHETIC_CELLS = 30_000_000  # This bounds the memory that a wide model's rows take.
_SYNTHETIC_WEIGHT = 20  # In a leaf's figure, all its synthetic rows count as this many real ones.
_ENOUGH_HELD_OUT = 50
_REPORTED_SIZES = (*range(1, 13), 16, 24, 32, 64, 128)


class _Labelled(NamedTuple):
    """Encoded rows, with the model's answers."""

    matrix: Floats
    answers: Answers

    def take(self, rows: Ints) -> "_Labelled":
        return _Labelled(self.matrix[rows], self.answers.take(rows))


def distill(model: Ensemble, table: Any, options: DistillOptions, reading: ReadOptions) -> Fit:
    if options.event is not None:
        model = renaming.name_event(model, options.event)
    random = np.random.default_rng(options.seed)
    with progress("Distilling", 1) as advance:
        matrix = encode(table, model.features, model.used_features, reading)
        learnt, held_out = _real_rows(model, matrix, random)
        dataset, plan = _dataset(model, matrix, learnt.matrix, options)
        advance(0.1)
        count = min(_SYNTHETIC_ROWS, _MOST_SYNTHETIC_CELLS // max(len(model.features), 1))
        made = synthetic_rows(learnt.matrix, model.features, model.used_features, count, random)
        synthetic = _labelled(model, made)
        advance(0.1)
        shapes = _searched(model, dataset, plan, learnt, synthetic, lambda x: advance(0.8 * x))
        trees = [_counted(model, dataset, shape, learnt, synthetic) for shape in shapes]
    measured = fidelity(trees, *held_out)
    small = without_unused_schema(replace(trees[-1], notes=_notes(model, measured)))
    return Fit(small, _report(trees, dataset, learnt, len(matrix), count, measured))


def _labelled(model: Ensemble, matrix: Floats) -> _Labelled:
    """The rows for which the model has an answer."""
    rows = _Labelled(matrix, encoded_answers(model, matrix))
    return rows.take(np.flatnonzero(np.isfinite(rows.answers.outputs).all(axis=1)))


def _real_rows(
    model: Ensemble, matrix: Array, random: np.random.Generator
) -> tuple[_Labelled, _Labelled]:
    """The rows to learn from, and those to hold out: a tenth, or up to a fifth of a small table."""
    sample = random.permutation(len(matrix))[:_MOST_ROWS]
    real = _labelled(model, matrix[sample].astype(np.float64, copy=False))
    n_rows = len(real.matrix)
    if n_rows < _FEWEST_ROWS:
        raise DtvizError(
            f"distill needs at least {_FEWEST_ROWS} rows that the model answers, and the table has "
            f"{n_rows}. Give rows like those that the model was trained on."
        )
    if n_rows < len(sample):
        left_out = plural(len(sample) - n_rows, "row")
        warnings.warn(f"Left out {left_out} for which the model gives no answer.", DtvizWarning, 4)
    n_held_out = max(n_rows // 10, min(n_rows // 5, _ENOUGH_HELD_OUT))
    return real.take(np.arange(n_held_out, n_rows)), real.take(np.arange(n_held_out))


def _dataset(
    model: Ensemble, whole: Array, learnt: Floats, options: DistillOptions
) -> tuple[Dataset, Plan]:
    """The columns that may be split, with the options settled as a fit of these rows would."""
    features = list(model.features)
    for index in model.used_features:
        # The tree's thresholds are its own, so it need not round values as the model's source did.
        is_complete = not np.isnan(whole[:, index]).any()
        features[index] = replace(features[index], precision="float64", complete=is_complete)
    dataset = Dataset(tuple(features), {}, np.zeros(len(learnt)), (), model.target)

    given = options.for_fit()
    allowed = set(model.used_features) - set(map(dataset.feature_named, given.ignore))
    if given.features is not None:
        allowed &= set(map(dataset.feature_named, given.features))
    if model.used_features and not allowed:
        used = listing(features[index].name for index in model.used_features)
        raise DtvizError(f"No column is left to split on. The model uses only {used}.")
    dataset = replace(dataset, columns={index: learnt[:, index] for index in sorted(allowed)})

    least = given.min_samples_leaf or (1 if model.classes else tuning.LEAST_LEAF_ROWS)
    # With "cv", whole numbers are cut at whole numbers, whichever limits were given.
    dataset, plan = settled(dataset, replace(given, event=None, prune="cv", min_samples_leaf=least))
    ignored = [features[index].name for index in model.used_features if index not in allowed]
    recorded = {
        **with_ignored(dataset.fitted_with, ignored),
        "prune": "none",
        "category_splits": "binary",
    }
    return replace(dataset, fitted_with=recorded), plan


def _searched(
    model: Ensemble,
    dataset: Dataset,
    plan: Plan,
    real: _Labelled,
    synthetic: _Labelled,
    advance: Callable[[float], object],
) -> Iterator[Tree]:
    """The splits of the best tree of each size, for both kinds of rows together.

    Each size gets its own search, as the best tree of one size need not contain that of another.
    """
    leaf = Node(value=[0.0])
    if not dataset.columns:
        yield tree_from_nodes(leaf, 1)
        return
    both = {i: np.append(real.matrix[:, i], synthetic.matrix[:, i]) for i in dataset.columns}
    dataset = replace(dataset, columns=both)
    columns = binned_columns(model, dataset)
    outputs = np.vstack([real.answers.outputs, synthetic.answers.outputs])
    max_depth = MAX_DEPTH if plan.options.max_depth is None else plan.options.max_depth
    search = Search(columns, outputs, len(real.matrix), plan.min_rows, max_depth)

    def as_node(fork: Fork | None, rows: Ints) -> Node:
        if fork is None:
            return leaf
        children = list(map(as_node, fork.children, search.divide(fork, rows)))
        return split_node(dataset, columns[fork.column], fork.sides, rows, children)

    most = plan.options.max_leaves or 1
    sizes = [*(size for size in _REPORTED_SIZES if size < most), most]
    for size in sizes:
        best = search.best_tree(size, size / sum(sizes), advance)
        yield tree_from_nodes(as_node(best, np.arange(len(outputs))), 1)


def _counted(
    model: Ensemble, dataset: Dataset, shape: Tree, real: _Labelled, synthetic: _Labelled
) -> Ensemble:
    """Each node gets its real rows and the model's mean output there.

    It gets no counts of classes, which would pass for observed ones.
    """
    bare = Ensemble(dataset.features, (shape,))
    ends, synthetic_ends = (end_nodes(bare, rows.matrix)[:, 0] for rows in (real, synthetic))

    def means(ends: Ints, outputs: Floats) -> Floats:
        return np.hstack([tally(shape, ends, output, 0).value for output in outputs.T])

    counted = tally(shape, ends, real.answers.outputs[:, 0], 0)
    # The mean of a few real rows is unsteady, so it is drawn towards that of the synthetic ones.
    own = means(ends, real.answers.outputs)
    pull = np.nan_to_num(means(synthetic_ends, synthetic.answers.outputs) - own)
    steadied = own + pull * _SYNTHETIC_WEIGHT / (_SYNTHETIC_WEIGHT + counted.rows[:, None])
    tree = replace(
        shape,
        value=means(ends, steadied[ends]),
        rows=counted.rows,
        impurity=None if model.classes else counted.impurity,
    )
    return Ensemble(
        dataset.features,
        (with_cheapest_classes(tree, _deciding_costs(model)),),
        model.classes,
        model.target,
        model.missing_marks,
        sparse_is_missing=model.sparse_is_missing,
        open_ended=model.open_ended,
        event=_event(model, tree.value[0]),
        costs=model.costs,
        fitted_with=dataset.fitted_with,
        distilled=True,
        criterion="gini" if model.classes else "squared_error",
    )


def _deciding_costs(model: Ensemble) -> tuple[float, ...]:
    """The costs under which a probability gives the class that the model would give for it."""
    if not model.is_binary_margin:
        return model.costs
    cutoff = float(apply_link(model.link, np.array([model.cutoff]))[0])
    return cutoff, 1 - cutoff


def _event(model: Ensemble, mean_probabilities: Floats) -> int | None:
    if model.event is not None or not model.classes:
        return model.event
    weights = model.class_weights if model.class_weights and knows_rates(model) else 1
    return rare_class(mean_probabilities / np.array(weights))


def _notes(model: Ensemble, measured: Fidelity) -> tuple[str, ...]:
    """The first says how close the tree is, and `prune` replaces it."""
    trees = "another tree" if len(model.trees) == 1 else f"a model of {len(model.trees):,} trees"
    figures = f"R² {measured.r2_text}"
    if measured.agreement is None:
        meaning = "Its figures are that model's mean predictions, not observed values."
    else:
        figures += f", same class for {measured.agreement_text}"
        meaning = "Its figures are that model's mean probabilities, not observed rates."
    size = plural(measured.leaves, "leaf", "leaves")
    summary = f"An approximation, in {size}, of {trees}. On held-out rows: {figures}."
    return tuple(filter(None, [summary, meaning, reweighting_remark(model)]))


def _report(
    trees: list[Ensemble],
    dataset: Dataset,
    learnt: _Labelled,
    n_given: int,
    n_synthetic: int,
    measured: Fidelity,
) -> Report:
    """Its training scores are against the model's answers too."""
    small, tree = trees[-1], trees[-1].trees[0]
    stump, training = closeness(trees[0], *learnt), closeness(small, *learnt)
    notes = [f"It also learnt from {n_synthetic:,} synthetic rows, which no node counts."]
    if n_given > _MOST_ROWS:
        notes.append(f"The real rows are a random sample of the table's {n_given:,}.")
    return Report(
        task="classification" if small.classes else "regression",
        task_reason=f"the model predicts {'classes' if small.classes else 'numbers'}",
        rows=len(learnt.matrix),
        columns=len(dataset.columns),
        weighted=False,
        left_out={},
        rows_without_target=0,
        rows_without_weight=0,
        notes=tuple(notes),
        leaves=tree.n_leaves,
        depth=int(tree.depths.max()),
        size_reason=f"max_leaves is {dataset.fitted_with['max_leaves']}",
        baseline=stump.rmse if stump.agreement is None else stump.agreement,
        training=training.r2 if training.agreement is None else training.agreement,
        curve=None,
        closeness=measured,
    )
