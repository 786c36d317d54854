"""Lay out the arrays that the kernels work on."""

import math
from typing import Any, TypeVar

import numpy as np

from dtviz.learn import kernels
from dtviz.learn.kernels import MAX_BRANCHES, Data, Work
from dtviz.learn.options import Settings
from dtviz.learn.problem import Problem
from dtviz.limits import MAX_DEPTH, check_limit
from dtviz.model import Feature
from dtviz.model.arrays import Array

MAX_ROWS = kernels.ROW_MASK
MAX_TALLIES = 10_000_000  # Categories of one column × classes.

_NODES_AT_A_TIME = 1 << 12
_IMPURITIES = {"gini": kernels.GINI, "squared_error": kernels.SQUARED_ERROR}
_CATEGORY_KINDS = {"multiway": kernels.EACH, "grouped": kernels.ALIKE, "binary": kernels.SUBSET}
Arrays = TypeVar("Arrays", Data, Work)


def unit_of(values: Array | None) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    largest = 0.0 if values is None else max(values.max(), -values.min())
    return math.ldexp(1.0, math.frexp(largest)[1] - 1) if largest else 1.0


def shared_data(problem: Problem, settings: Settings) -> Data:
    """Everything but the order of the keys, of which only the last stretch is filled in."""
    n_rows, nothing = problem.n_rows, np.empty(0)
    check_limit("rows", n_rows, MAX_ROWS, "Fit a sample of them.")
    keys = np.empty((len(problem.columns) + 1, n_rows), np.int64)
    label_rows(problem, keys[-1])
    impurity = _IMPURITIES.get(problem.criterion, kernels.ENTROPY)
    log_steps = weights = nothing
    if problem.weights is not None:
        weights = np.maximum(problem.weights / unit_of(problem.weights), 1e-100)
    elif impurity == kernels.ENTROPY:
        sizes = np.arange(n_rows + 1.0)
        log_steps = np.diff(sizes * np.log2(np.maximum(sizes, 1)))
    target_unit = 1.0 if problem.classes else unit_of(problem.targets)
    kinds = [_split_kind(problem.features[i], settings) for i in problem.columns]
    min_rows = int(min(settings.min_samples_leaf or 1, n_rows))
    return Data(
        keys=keys.reshape(-1),
        stride=n_rows,
        kinds=np.array(kinds, np.int64),
        targets=nothing if problem.classes else problem.targets / target_unit,
        weights=weights,
        log_steps=log_steps,
        branch=np.empty(n_rows, np.uint8),
        impurity=impurity,
        by_ratio=problem.criterion == "gain_ratio",
        max_depth=MAX_DEPTH
        if settings.max_depth is None
        else int(min(settings.max_depth, MAX_DEPTH)),
        min_rows=min_rows,
        # Pruning would undo the splits of nodes this small, which are most of a full tree.
        min_split=max(2 * min_rows, n_rows // 4000 if settings.prune == "cv" else 0),
        min_gain=float(settings.min_gain or 0) / target_unit / target_unit,
        discount=bool(settings.discount),
    )


def label_rows(problem: Problem, keys: Array) -> None:
    """Fill `keys` with each row's class and number."""
    keys[:] = problem.targets if problem.classes else 0
    keys <<= kernels.CLASS_SHIFT
    keys |= np.arange(problem.n_rows, dtype=np.int32)


def _split_kind(feature: Feature, settings: Settings) -> int:
    if feature.kind != "category":
        return kernels.THRESHOLD
    if len(feature.categories) > MAX_BRANCHES:
        return kernels.MANY
    return _CATEGORY_KINDS[settings.category_splits]


def new_work(problem: Problem) -> Work:
    """Scratch space for one thread. Pages that a small node never touches cost no memory."""
    n_rows, width = problem.n_rows, max(len(problem.classes), 1)
    widest = max(problem.features, key=lambda each: len(each.categories), default=Feature(""))
    n_runs = max(min(len(widest.categories) + 1, n_rows), 3)
    what = f"pairs of a class and a category of {widest.name!r}"
    check_limit(what, n_runs * width, MAX_TALLIES, "Leave that column out with ignore.")
    n_branches = min(len(widest.categories) + 2, MAX_BRANCHES)
    n_nodes = min(2 * n_rows, _NODES_AT_A_TIME)
    spare = np.empty(n_rows, np.int64)
    complete = all(feature.complete or feature.kind == "category" for feature in problem.features)
    return Work(
        spare=spare,
        curve=spare.view(np.float64) if complete else np.empty(n_rows),
        curve_missing_low=np.empty(0 if complete else n_rows),
        counts=np.zeros(2 * width),
        tallies=np.zeros((n_runs + 3, kernels.SUMS + width)),
        places=np.empty(n_runs),
        order=np.empty(n_runs, np.int64),
        run_ends=np.empty(n_runs, np.int64),
        run_branches=np.empty(n_runs, np.int64),
        bounds=np.empty(2 * (MAX_BRANCHES + 1), np.int64),
        ratings=np.empty((max(len(problem.columns), 1), 3))[: len(problem.columns)],
        pending=np.empty((min(n_rows, MAX_DEPTH * (n_branches - 1)) + 1, 3), np.int32),
        nodes=np.zeros((n_nodes, kernels.MISSING + 1), np.int32),
        routes=np.empty((2 * n_nodes + n_runs, 4), np.int32),
        used=np.zeros(4, np.int64),
    )


def as_plain(arrays: Arrays) -> Arrays:
    """For uncompiled kernels: memory views yield Python's numbers, which beat NumPy's threefold."""
    views: list[Any] = [each.data if isinstance(each, np.ndarray) else each for each in arrays]
    return type(arrays)(*views)
