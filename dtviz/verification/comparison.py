"""Put the same probe rows to both sides, and find where their answers differ."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Ensemble
from dtviz.model.arrays import Array, Bools
from dtviz.verification.answers import (
    Answers,
    model_answers,
    plain_rows,
    predictor_answers,
    predictor_functions,
)
from dtviz.verification.pairing import Pairing
from dtviz.verification.result import Disagreement, Verification
from dtviz.verification.rows import ordinary_rows, shared_rows
from dtviz.verification.sources import Source
from dtviz.wording.phrases import plural

if TYPE_CHECKING:
    import pandas as pd

# Another order of addition, or another `exp`, can change a result by this much.
_TOLERANCES = {"float32": 4e-6, "float64": 1e-12}
_PLAIN_DIFFERENCE = 1e-4  # No export rounds a result by this much.
_DISAGREEMENTS_SHOWN = 5
_POINTER_TO_COMPARE = (
    "These are different models. To see how many real rows that affects, and which, use "
    "dtviz compare OLD NEW TABLE (dtviz.compare)."
)


def verify(
    model: Ensemble,
    other: Any,
    read_object: Callable[[Any], Ensemble],
    max_rows: int,
    tolerance: float | None,
    seed: int,
) -> Verification:
    """`other` is an `Ensemble`, a Python predictor, or a source: another library's fitted model.

    `read_object` finds the splits of a source, so that those are probed too.
    """
    if max_rows < 1 or not (tolerance is None or tolerance >= 0):
        raise DtvizError("max_rows must be at least 1, and tolerance cannot be negative.")
    # The probes hold unseen categories and near misses on purpose, so those need no warning.
    with warnings.catch_warnings(action="ignore"):
        if isinstance(other, Ensemble):
            pairing = Pairing(model, other, other_is_source=False)
            rows, notes = shared_rows(pairing, max_rows, seed)
            theirs = model_answers(other, pairing.to_other(rows))
            result = _compare(pairing, rows, theirs, tolerance)
        elif _is_predictor(other):
            pairing = Pairing(model, model, other_is_source=False)
            rows, notes = shared_rows(pairing, max_rows, seed)
            theirs = predictor_answers(predictor_functions(other), model.classes, rows)
            result = _compare(pairing, rows, theirs, tolerance)
        else:
            pairing = Pairing(model, _read_source(other, model, read_object), other_is_source=True)
            rows, notes = shared_rows(pairing, max_rows, seed)
            result = _compare_with_source(pairing, rows, Source(other, pairing.other), tolerance)
        if not result and not _is_predictor(other) and _simply_differ(pairing, rows):
            notes.append(_POINTER_TO_COMPARE)
    return replace(result, notes=(*pairing.notes, *notes, *result.notes))


def _simply_differ(pairing: Pairing, rows: "pd.DataFrame") -> bool:
    """Whether the two are different models, rather than two forms of one that part at an edge."""
    model, other = pairing.model, pairing.other
    counterparts = [pairing.counterpart(model.features[index]) for index in model.used_features]
    if any(other.features[index] not in counterparts for index in other.used_features):
        return True
    ordinary = ordinary_rows(model, rows)
    theirs = model_answers(other, pairing.to_other(ordinary))
    return not _compare(pairing, ordinary, theirs, _PLAIN_DIFFERENCE)


def rounding_tolerance(*models: Ensemble) -> float:
    return max(_TOLERANCES[model.precision] for model in models)


def _is_predictor(other: Any) -> bool:
    is_function = callable(other) and not hasattr(other, "predict")
    return is_function or isinstance(other, str | os.PathLike | ModuleType)


def _read_source(fitted: Any, model: Ensemble, read_object: Callable[[Any], Ensemble]) -> Ensemble:
    """If we cannot read the source, assume that it has the model's splits and exact categories."""
    try:
        return read_object(fitted)
    except DtvizError:
        features = tuple(replace(feature, tolerant=False) for feature in model.features)
        return replace(model, features=features)


def _compare_with_source(
    pairing: Pairing, rows: "pd.DataFrame", source: Source, tolerance: float | None
) -> Verification:
    def compare() -> Verification:
        accepted, were_refused = source.acceptable(pairing.to_other(rows))
        theirs = source.answers(accepted)
        result = _compare(pairing, pairing.from_other(accepted), theirs, tolerance)
        return replace(result, n_skipped=int(were_refused.sum()))

    result, notes = compare(), []
    if not result and source.try_none_for_blanks() and (second := compare()):
        result = second
        notes.append("Blank categories were given as None, as the source knows them.")
    if result.n_skipped:
        notes.append(
            f"Skipped {plural(result.n_skipped, 'probe')} with a blank or an unseen value that the "
            "source refuses. Each was replaced by the same row with an ordinary value."
        )
    return replace(result, notes=tuple(notes))


def _compare(
    pairing: Pairing, rows: "pd.DataFrame", theirs: Answers, tolerance: float | None
) -> Verification:
    """Labels must be equal, and numbers within the relative `tolerance`."""
    model, sides = pairing.model, (pairing.model, pairing.other)
    if tolerance is None:
        tolerance = rounding_tolerance(*sides)
    ours, theirs = model_answers(model, rows), theirs.with_class_names(pairing.classes)
    if len(theirs.predictions) != len(rows):
        raise DtvizError("The other model gives several predictions for each row.")
    if model.classes:
        prediction_differs = ours.predictions.astype(object) != theirs.predictions.astype(object)
    else:
        prediction_differs = far_apart(ours.predictions, theirs.predictions, tolerance)
    differs = prediction_differs.copy()
    if theirs.probabilities:
        zeros = np.zeros(len(rows))
        for label in {*ours.probabilities, *theirs.probabilities}:
            first, second = (side.probabilities.get(label, zeros) for side in (ours, theirs))
            differs |= far_apart(first, second, tolerance, scale=1.0)
    for row in {*ours.errors, *theirs.errors}:
        differs[row] = (row in ours.errors) != (row in theirs.errors)

    # A different label says more than a different probability, so those rows come first.
    found = np.flatnonzero(differs)
    found = found[np.argsort(~prediction_differs[found], kind="stable")]
    used = {side.features[index].name for side in sides for index in side.used_features}
    shown = rows.iloc[found][[name for name in rows.columns if name in used]].drop_duplicates()
    shown = shown[:_DISAGREEMENTS_SHOWN]
    disagreements = (
        Disagreement(row, ours.describe(index), theirs.describe(index))
        for index, row in zip(shown.index, plain_rows(shown), strict=True)
    )
    return Verification(len(rows), len(found), tuple(disagreements))


def far_apart(ours: Array, theirs: Array, tolerance: float, scale: float | None = None) -> Bools:
    """Where two numbers differ by more than `tolerance` times their size plus `scale`.

    A sum near zero is only as exact as its terms. So `scale` is by default the median size.
    """
    try:
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    except (TypeError, ValueError):
        raise DtvizError("The model predicts numbers, but the other does not.") from None
    if scale is None:
        finite = abs(ours[np.isfinite(ours)])
        scale = float(np.median(finite)) if len(finite) else 0.0
    return ~np.isclose(theirs, ours, rtol=tolerance, atol=tolerance * scale, equal_nan=True)
