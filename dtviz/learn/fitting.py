"""Fit a tree: prepare the dataset, grow, prune and report."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.learn import tuning
from dtviz.learn.assembly import as_model
from dtviz.learn.collapsing import merge_alike
from dtviz.learn.dataset import Dataset, Decisions, prepare_dataset
from dtviz.learn.growing import Grower
from dtviz.learn.pruning import (
    Curve,
    prune_at,
    prune_by_cross_validation,
    scores_from,
    stratified_folds,
    training_losses,
)
from dtviz.learn.report import Report
from dtviz.limits import MAX_DEPTH
from dtviz.model import LEAF, Ensemble
from dtviz.model.ensemble import without_unused_schema
from dtviz.model.events import with_cheapest_classes
from dtviz.options import FitOptions, ReadOptions, documents, gather
from dtviz.options.fitting import CategorySplits, ClassWeights, Costs, Criterion, Prune, Task
from dtviz.options.reading import Missing
from dtviz.wording.phrases import plural

if TYPE_CHECKING:
    import pandas as pd


class DroppedRowsWarning(DtvizWarning):
    """Rows with no target were left out. The fit's report counts them too."""


@dataclass(frozen=True)
class Fit:
    model: Ensemble
    report: Report


def fit_tree(table: Any, target: Any, options: FitOptions, read_options: ReadOptions) -> Fit:
    dataset, decisions = prepare_dataset(table, target, options, read_options)
    warn_of_dropped_rows(decisions.rows_without_target)
    model, curve = train(dataset, resolved(options, dataset.n_rows))
    return Fit(without_unused_schema(model), _report(dataset, options, decisions, model, curve))


def resolved(options: FitOptions, n_rows: int) -> FitOptions:
    """The options for a table of this size, with no "auto" left in how to grow and prune.

    Cross-validation also turns on grouped categories and `discount`, which subtracts from each gain
    what a column of noise would gain. A size limit or a small table turns off all three.
    """
    limits = (options.max_depth, options.max_leaves, options.min_samples_leaf, options.min_gain)
    unlimited = options.prune == "auto" and all(limit is None for limit in limits)
    defaults: dict[str, Any] = {"prune": "none", "category_splits": "multiway"}
    if n_rows >= tuning.FEWEST_ROWS_TO_PRUNE and (unlimited or options.prune == "cv"):
        defaults = {"prune": "cv", "category_splits": "grouped", "discount": True}
    unset = [name for name in defaults if getattr(options, name) in ("auto", None)]
    return replace(options, **{name: defaults[name] for name in unset})


def warn_of_dropped_rows(count: int) -> None:
    if count:
        warnings.warn(f"Dropped {plural(count, 'row')} with no target.", DroppedRowsWarning, 4)


def train(dataset: Dataset, options: FitOptions) -> tuple[Ensemble, Curve | None]:
    """Grow and prune by resolved options. Only cross-validation gives a curve."""
    curve = None
    if options.prune == "cv" and dataset.n_rows > 1:
        n_folds, repeats = _fold_counts(dataset)
        folds = stratified_folds(dataset, n_folds, repeats, options.seed)
        with Grower(dataset, options, len(folds) + 1).running() as grower:
            tree, curve = prune_by_cross_validation(grower, folds, n_folds)
    else:
        with Grower(dataset, options).running() as grower:
            tree = grower.grow(last=True)
        if not isinstance(options.prune, str):
            tree = prune_at(dataset, tree, options.prune)
    model = as_model(dataset, with_cheapest_classes(tree, dataset.costs))
    return merge_alike(model) if options.merge else model, curve


def _fold_counts(dataset: Dataset) -> tuple[int, int]:
    """The number of folds that choose a tree's size, and how often they are repeated."""
    n_rows, n_cells = dataset.n_rows, dataset.n_rows * len(dataset.columns)
    if n_rows >= tuning.LARGE_TABLE_ROWS:
        return tuning.LARGE_TABLE_FOLDS, 1
    is_middling = n_rows < tuning.REPEAT_BELOW_ROWS and n_cells >= tuning.REPEAT_FROM_CELLS
    return min(tuning.FOLDS, n_rows), tuning.REPEATS if is_middling else 1


@documents(FitOptions, ReadOptions)
def size_curve(
    table: Any,
    target: Any,
    *,
    task: Task = FitOptions.task,
    criterion: Criterion = FitOptions.criterion,
    category_splits: CategorySplits = FitOptions.category_splits,
    discount: bool | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = FitOptions.ignore,
    categorical: Sequence[str] = FitOptions.categorical,
    weights: Any = None,
    class_weights: ClassWeights | None = None,
    min_samples_leaf: int | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_gain: float | None = None,
    prune: Prune = FitOptions.prune,
    event: Any = None,
    costs: Costs | None = None,
    merge: bool = FitOptions.merge,
    seed: int = FitOptions.seed,
    threads: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    missing: Missing | None = None,
) -> "pd.DataFrame":
    """The training and cross-validated score of each size that pruning passes through.

    One row per size, with `leaves`, `training`, `held_out`, `standard_error` and `chosen`.
    `attrs["measure"]` is "accuracy" or "R²".
    """
    import pandas as pd

    arguments = locals() | {"prune": "cv"}
    fitting, read_options = gather(FitOptions, arguments), gather(ReadOptions, arguments)
    dataset, _ = prepare_dataset(table, target, fitting, read_options)
    _, curve = train(dataset, resolved(fitting, dataset.n_rows))
    if curve is None:
        raise DtvizError("Cross-validation needs at least 2 rows.")
    names = ("leaves", "training", "held_out", "standard_error")
    frame = pd.DataFrame({name: getattr(curve, name) for name in names})
    frame["chosen"] = frame.index == curve.chosen
    frame.attrs["measure"] = curve.measure
    return frame


def _report(
    dataset: Dataset,
    options: FitOptions,
    decisions: Decisions,
    model: Ensemble,
    curve: Curve | None,
) -> Report:
    tree = model.trees[0]
    losses = training_losses(dataset, tree)
    depth, settled = int(tree.depths.max()), resolved(options, dataset.n_rows)
    names = ("category_splits", "discount", "min_samples_leaf", "class_weights")
    split_options = {name: getattr(settled, name) for name in names}
    split_options["weights"] = options.weights if isinstance(options.weights, str) else None
    unused = {feature.name for feature in model.features}
    unused -= {model.features[index].name for index in model.used_features}
    notes = (note for note in decisions.notes if decisions.quoted_columns.get(note) not in unused)
    return Report(
        task="classification" if dataset.classes else "regression",
        task_reason=decisions.task_reason,
        rows=dataset.n_rows,
        columns=len(dataset.columns),
        weighted=dataset.weights is not None,
        left_out=decisions.left_out,
        rows_without_target=decisions.rows_without_target,
        rows_without_weight=decisions.rows_without_weight,
        notes=tuple(notes),
        leaves=tree.n_leaves,
        depth=depth,
        size_reason=_size_reason(options, dataset.n_rows, depth, curve),
        baseline=float(1 - losses[0]) if dataset.classes else math.sqrt(losses[0]),
        training=float(scores_from(dataset, tree, losses[tree.feature == LEAF].sum())),
        curve=curve,
        split_options=split_options,
    )


def _size_reason(options: FitOptions, n_rows: int, depth: int, curve: Curve | None) -> str:
    if curve is not None:
        reason = "the size was chosen by cross-validation"
        if curve.chosen == 0:
            reason += ", in which no split did better than none (max_depth forces some)"
    elif not isinstance(options.prune, str):
        reason = f"pruned at alpha {options.prune:g}"
    elif options.prune != "auto":
        reason = "not pruned"
    elif n_rows < tuning.FEWEST_ROWS_TO_PRUNE:
        reason = f"not pruned, as the table has under {tuning.FEWEST_ROWS_TO_PRUNE} rows"
    else:
        reason = "not pruned, as a size limit was given"
    return reason + ("; growth stopped at the limit on depth" if depth == MAX_DEPTH else "")
