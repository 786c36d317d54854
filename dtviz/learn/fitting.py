"""Fit a tree: pose the problem, grow, prune and report."""

import math
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.learn.assembly import as_model
from dtviz.learn.cutting import merge_alike
from dtviz.learn.growing import Grower
from dtviz.learn.options import FEWEST_ROWS_TO_PRUNE, FitOptions, Settings
from dtviz.learn.problem import Choices, Problem, pose
from dtviz.learn.pruning import (
    Curve,
    deal_folds,
    prune_at,
    prune_by_folds,
    scores_from,
    training_losses,
)
from dtviz.learn.report import Report
from dtviz.limits import MAX_DEPTH
from dtviz.model import LEAF, Ensemble
from dtviz.model.ensemble import without_unused_schema
from dtviz.wording.phrases import plural

if TYPE_CHECKING:
    import pandas as pd


class DroppedRowsWarning(DtvizWarning):
    """Rows with no target were left out. The fit's report counts them too."""


@dataclass(frozen=True)
class Fit:
    model: Ensemble
    report: Report


def fit_tree(table: Any, target: Any, **options: Unpack[FitOptions]) -> Fit:
    problem, choices = pose(table, target, options)
    warn_of_dropped_rows(choices.rows_without_target)
    model, curve = solve(problem, choices.settings.decided(problem.n_rows))
    return Fit(without_unused_schema(model), _report(problem, choices, model, curve))


def warn_of_dropped_rows(count: int) -> None:
    if count:
        warnings.warn(f"Dropped {plural(count, 'row')} with no target.", DroppedRowsWarning, 4)


def solve(problem: Problem, settings: Settings) -> tuple[Ensemble, Curve | None]:
    curve = None
    if settings.prune == "cv" and problem.n_rows > 1:
        n_folds, repeats = _folds_for(problem)
        folds = deal_folds(problem, n_folds, repeats, settings.seed)
        with Grower(problem, settings, len(folds) + 1).running() as grower:
            tree, curve = prune_by_folds(grower, folds, n_folds)
    else:
        with Grower(problem, settings).running() as grower:
            tree = grower.grow(last=True)
        if not isinstance(settings.prune, str):
            tree = prune_at(problem, tree, settings.prune)
    model = as_model(problem, tree)
    return merge_alike(model) if settings.merge else model, curve


def _folds_for(problem: Problem) -> tuple[int, int]:
    """Folds and repeats. Repeats steady the choice of size. A large table doesn't need them, and a
    very small one would have to wait for the compiler."""
    if problem.n_rows >= 20_000:
        return 5, 1
    repeats_pay = problem.n_rows < 5_000 and problem.n_rows * len(problem.columns) >= 6_000
    return min(10, problem.n_rows), 3 if repeats_pay else 1


def size_curve(table: Any, target: Any, **options: Unpack[FitOptions]) -> "pd.DataFrame":
    """The training and cross-validated score of each size that pruning passes through.

    One row per size, with `leaves`, `training`, `held_out`, `standard_error` and `chosen`.
    `attrs["measure"]` is "accuracy" or "R²".
    """
    import pandas as pd

    problem, choices = pose(table, target, {**options, "prune": "cv"})
    curve = solve(problem, choices.settings.decided(problem.n_rows))[1]
    if curve is None:
        raise DtvizError("Cross-validation needs at least 2 rows.")
    names = ("leaves", "training", "held_out", "standard_error")
    frame = pd.DataFrame({name: getattr(curve, name) for name in names})
    frame["chosen"] = frame.index == curve.chosen
    frame.attrs["measure"] = curve.measure
    return frame


def _report(problem: Problem, choices: Choices, model: Ensemble, curve: Curve | None) -> Report:
    tree, settings = model.trees[0], choices.settings
    losses = training_losses(problem, tree)
    depth, decided = int(tree.depths.max()), settings.decided(problem.n_rows)
    names = ("category_splits", "discount", "min_samples_leaf", "class_weights")
    split_options = {name: getattr(decided, name) for name in names}
    split_options["weights"] = settings.weights if isinstance(settings.weights, str) else None
    return Report(
        task="classification" if problem.classes else "regression",
        task_reason=choices.task_reason,
        rows=problem.n_rows,
        columns=len(problem.columns),
        weighted=problem.weights is not None,
        left_out=choices.left_out,
        rows_without_target=choices.rows_without_target,
        rows_without_weight=choices.rows_without_weight,
        notes=tuple(dict.fromkeys(choices.table_notes + choices.target_notes)),
        leaves=tree.n_leaves,
        depth=depth,
        size_reason=_size_reason(settings, problem.n_rows, depth, curve),
        baseline=float(1 - losses[0]) if problem.classes else math.sqrt(losses[0]),
        training=float(scores_from(problem, tree, losses[tree.feature == LEAF].sum())),
        curve=curve,
        split_options=split_options,
    )


def _size_reason(settings: Settings, n_rows: int, depth: int, curve: Curve | None) -> str:
    if curve is not None:
        reason = "the size was chosen by cross-validation"
        if curve.chosen == 0:
            reason += ", in which no split did better than none (max_depth forces some)"
    elif not isinstance(settings.prune, str):
        reason = f"pruned at alpha {settings.prune:g}"
    elif settings.prune != "auto":
        reason = "not pruned"
    elif n_rows < FEWEST_ROWS_TO_PRUNE:
        reason = f"not pruned, as the table has under {FEWEST_ROWS_TO_PRUNE} rows"
    else:
        reason = "not pruned, as a size limit was given"
    return reason + ("; growth stopped at the limit on depth" if depth == MAX_DEPTH else "")
