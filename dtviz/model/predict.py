"""Answer encoded rows. `Ensemble`'s docstring gives the arithmetic."""

from typing import NamedTuple, NoReturn
from weakref import WeakKeyDictionary

import numpy as np

from dtviz.errors import DtvizError
from dtviz.jit import Kernels, map_in_threads, thread_count
from dtviz.model import walk_kernels
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.ensemble import Ensemble, Link, node_classes
from dtviz.model.steps import Steps, flatten

_KERNELS = Kernels(walk_kernels)
_INTERPRETED_STEP_SECONDS = 3e-6
_STEPS_PER_TASK = 2_000_000, 100_000_000  # Enough to pay for a thread; few enough for Ctrl-C.
_NO_SCORES, _NO_ENDS = np.empty((0, 1)), np.empty((0, 1), np.uint32)


class _Plan(NamedTuple):
    """What is worked out once per model."""

    steps: Steps
    steps_per_row: int
    can_strand: bool
    answers: Array | None  # By step, for a plain tree that always answers.


_plans: WeakKeyDictionary[Ensemble, _Plan] = WeakKeyDictionary()


def end_nodes(model: Ensemble, matrix: Array) -> Ints:
    """Rows × trees: the node where each row ends, or -1 where it gets no answer."""
    plan = _plan(model)
    return plan.steps.nodes[_end_steps(model, plan, matrix)]


def scores(model: Ensemble, matrix: Array) -> Floats:
    """Rows × scores, before the link; NaN where there is no answer."""
    plan = _plan(model)
    totals = np.empty((len(matrix), model.n_scores))
    totals[:] = np.array(model.base, model.precision)
    _walk(model, plan, matrix, totals, _NO_ENDS)
    if plan.can_strand:
        blank = np.flatnonzero(np.isnan(totals).any(axis=1))
        _refuse_stranded(model, plan, matrix, blank)
    if model.n_scores > 1 and model.trees[0].value.shape[1] < model.n_scores:
        totals[np.isnan(totals).any(axis=1)] = np.nan
    rounded = totals.astype(model.precision, copy=False)
    if model.combine != "sum":
        rounded /= np.array(model.divisors, model.precision)
    if model.scale != 1:
        rounded *= model.scale
    if any(model.offset):
        rounded += np.array(model.offset, model.precision)
    return rounded.astype(np.float64, copy=False)


def probabilities(model: Ensemble, matrix: Array) -> Floats:
    if not model.classes:
        raise DtvizError("This model predicts numbers, not classes. Use predict.")
    linked = _linked(model, scores(model, matrix))
    both = np.hstack((1 - linked, linked)) if model.is_binary_margin else linked
    return both.astype(np.float64, copy=False)


def class_indices(model: Ensemble, matrix: Array) -> Ints:
    """Each row's position in `model.classes`, or -1 where it gets no answer."""
    totals = scores(model, matrix)
    if model.is_binary_margin:
        passes = np.greater_equal if model.cutoff_inclusive else np.greater
        indices = passes(totals[:, 0], model.cutoff).astype(np.int64)
    else:
        indices = totals.argmax(axis=1)
    if len(model.trees) == 1 and (labels := model.trees[0].label).max() >= 0:
        overrides = labels[end_nodes(model, matrix)[:, 0]]
        indices = np.where(overrides >= 0, overrides, indices)
    indices[np.isnan(totals[:, 0])] = -1
    return indices


def predict(model: Ensemble, matrix: Array) -> Array:
    """Labels or numbers, with None or NaN where a row gets no answer."""
    plan = _plan(model)
    if plan.answers is not None:
        return plan.answers.take(_end_steps(model, plan, matrix).ravel())
    if not model.classes:
        return _linked(model, scores(model, matrix))[:, 0].astype(np.float64, copy=False)
    indices = class_indices(model, matrix)
    if (indices < 0).any():
        return np.array([*model.classes, None], object)[indices]
    return class_array(model)[indices]


def class_array(model: Ensemble) -> Array:
    """The classes, in NumPy's own type where that leaves each as it is."""
    kinds = set(map(type, model.classes))
    return np.array(model.classes, object if len(kinds) > 1 or str in kinds else None)


def apply_link(link: Link, totals: Array) -> Array:
    """Over the last axis, in the precision of `totals`."""
    result: Array = totals
    with np.errstate(all="ignore"):
        if link == "sigmoid":
            result = 1 / (1 + np.exp(-totals))
        elif link == "exp":
            result = np.exp(totals)
        elif link == "softplus":
            result = np.logaddexp(0, totals)
        elif link == "signed_square":
            result = totals * np.abs(totals)
        elif link != "identity":
            if link == "softmax":
                result = np.exp(totals - totals.max(axis=-1, keepdims=True))
            # Unlike `sum`, this adds from left to right, as generated code does.
            total = result.cumsum(axis=-1, dtype=np.float64)[..., -1:]
            result = result / total.astype(totals.dtype)
    return result


def _linked(model: Ensemble, totals: Floats) -> Array:
    return apply_link(model.link, totals.astype(model.precision, copy=False))


def _plan(model: Ensemble) -> _Plan:
    plan = _plans.get(model)
    if plan is None:
        steps = flatten(model)
        exits = steps.table["exits"]
        reached = exits[exits[:, 0] != np.arange(len(exits))]
        ends = reached[exits[reached, 0] == reached]
        answers = None
        always_answers = not np.isnan(steps.leaf_outputs[ends, 0]).any()
        if model.is_plain_tree and always_answers and model.precision == "float64":
            tree = model.trees[0]
            by_node = class_array(model)[node_classes(tree)] if model.classes else tree.value[:, 0]
            answers = by_node[steps.nodes]
        steps_per_row = int(steps.walks["stride"].sum()) + len(steps.walks) + len(steps.inputs)
        plan = _Plan(steps, steps_per_row, bool(steps.stranded[ends].any()), answers)
        _plans[model] = plan
    return plan


def _end_steps(model: Ensemble, plan: _Plan, matrix: Array) -> Array:
    ends = np.empty((len(matrix), len(model.trees)), np.uint32)
    _walk(model, plan, matrix, _NO_SCORES, ends)
    return ends


def _walk(model: Ensemble, plan: _Plan, matrix: Array, totals: Floats, ends: Array) -> None:
    if matrix.ndim != 2 or matrix.shape[1] != len(model.features):
        raise DtvizError(f"The model takes {len(model.features)} columns, not {matrix.shape[1:]}.")
    work = len(matrix) * plan.steps_per_row
    walk_rows = _KERNELS.pick(work * _INTERPRETED_STEP_SECONDS).walk_rows
    steps, single = plan.steps, model.precision == "float32"
    least, most = _STEPS_PER_TASK
    if work <= least:
        walk_rows(
            matrix, steps.inputs, steps.table, steps.walks, steps.leaf_outputs, single, totals, ends
        )
        return

    def walk_part(rows: slice) -> None:
        arrays = steps.inputs, steps.table, steps.walks, steps.leaf_outputs
        walk_rows(matrix[rows], *arrays, single, totals[rows], ends[rows])

    size = min(max(work // (4 * thread_count()), least // 2), most) // plan.steps_per_row + 1
    map_in_threads(walk_part, [slice(start, start + size) for start in range(0, len(matrix), size)])


def _refuse_stranded(model: Ensemble, plan: _Plan, matrix: Array, rows: Ints) -> None:
    ends = _end_steps(model, plan, matrix[rows])
    for place, index in np.argwhere(plan.steps.stranded[ends])[:1]:
        row, node = rows[place], plan.steps.nodes[ends[place, index]]
        feature = model.trees[index].feature[node]
        _no_branch(row, model.features[feature].name, np.isnan(matrix[row, feature]))


def _no_branch(row: int, column: str, is_missing: bool) -> NoReturn:
    raise DtvizError(
        f"Row {row + 1:,}: {column!r} is {'missing' if is_missing else 'a category with no branch'}"
        ", and the tree does not say what to answer then. Fill in the value, or in the YAML "
        "give that split a branch for it or a `predict` of its own."
    )
