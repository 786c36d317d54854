"""Settle the options that a fit leaves to the table."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from dtviz.learn import tuning
from dtviz.options import FitOptions


@dataclass(frozen=True)
class Plan:
    """How to grow and prune a tree, with no "auto" left."""

    options: FitOptions  # For those that need no settling.
    by_default: bool  # No option asked for the textbook's tree.
    tuned: bool  # Nor is the table small enough to be an exercise.
    criterion: str
    category_splits: str
    discount: bool
    min_rows: int  # In a leaf.
    ample_rows: int  # A branch with fewer needs strong evidence. 0 where that rule is off.
    prune: Literal["none", "cv"] | float


def make_plan(options: FitOptions, n_rows: int, n_classes: int) -> Plan:
    """docs/building.md gives these rules as a table."""
    has_limit = options.max_depth is not None or options.min_gain is not None
    by_default = options.prune == "cv" or (options.prune == "auto" and not has_limit)
    tuned = by_default and n_rows >= tuning.FEWEST_ROWS_TO_TUNE
    has_budget, gives_rates = options.max_leaves is not None, tuned and n_classes == 2

    criterion = "squared_error" if not n_classes else "entropy" if gives_rates else "gini"
    # Where the leaves are counted, one wide split must not use them up.
    category_splits = "multiway" if not tuned else "binary" if has_budget else "grouped"
    least, ample_rows = options.min_samples_leaf, 0
    if least is None:
        least = tuning.LEAST_LEAF_ROWS if gives_rates or (by_default and not n_classes) else 1
        ample_rows = math.isqrt(2 * n_rows) if gives_rates else 0
        # The leaves that were asked for must fit, at half their mean size.
        ample_rows = min(ample_rows, n_rows // (2 * (options.max_leaves or 1)))
    # Without the rounding, 7% of 100 rows would be 8.
    min_rows = least if isinstance(least, Integral) else math.ceil(round(least * n_rows, 9))
    prune = options.prune
    if prune == "auto":
        prune = "cv" if tuned and not has_budget else "none"
    return Plan(
        options=options,
        by_default=by_default,
        tuned=tuned,
        criterion=criterion if options.criterion == "auto" else options.criterion,
        category_splits=(
            category_splits if options.category_splits == "auto" else options.category_splits
        ),
        discount=tuned and prune == "cv" if options.discount is None else options.discount,
        min_rows=max(min(int(min_rows), n_rows), 1),
        ample_rows=ample_rows,
        prune=prune,
    )
