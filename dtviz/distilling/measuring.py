"""Measure a distilled tree's answers against those of its model."""

from collections.abc import Sequence

import numpy as np

from dtviz.learn.fidelity import Closeness, Fidelity
from dtviz.model import Ensemble
from dtviz.model.arrays import Array
from dtviz.verification.answers import Answers, encoded_answers


def fidelity(trees: Sequence[Ensemble], matrix: Array, wanted: Answers) -> Fidelity:
    """Of the last of `trees`. `wanted` is what the model answers for the held-out `matrix`."""
    sizes = [closeness(tree, matrix, wanted) for tree in trees]
    distinct = {size.leaves: size for size in sizes}  # Past a perfect fit, trees stop growing.
    by_size = tuple(distinct[leaves] for leaves in sorted(distinct))
    return Fidelity(**vars(sizes[-1]), rows=len(matrix), sizes=by_size)


def closeness(small: Ensemble, matrix: Array, wanted: Answers) -> Closeness:
    found = encoded_answers(small, matrix)
    unit = float(np.abs(wanted.outputs).max()) or 1.0  # So that no square overflows.
    ours, theirs = found.outputs / unit, wanted.outputs / unit
    errors = np.square((ours - theirs).round(14)).mean(axis=1)  # Rounding is no error.
    spreads = np.square((theirs - theirs.mean(axis=0)).round(14)).mean(axis=1)
    if spreads.any():
        lost = errors.mean() / spreads.mean()
        standard_error = (errors - lost * spreads).std() / spreads.mean() / len(errors) ** 0.5
    else:  # As in scikit-learn, R² against a constant is 1 or 0.
        lost, standard_error = errors.any(), 0.0
    is_same = found.predictions == wanted.predictions
    return Closeness(
        leaves=small.trees[0].n_leaves,
        r2=1 - float(lost),
        standard_error=float(standard_error),
        rmse=float(errors.mean()) ** 0.5 * unit,
        agreement=float(is_same.mean()) if small.classes else None,
    )
