"""Put the same probe rows to both sides, and find where their answers differ."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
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
from dtviz.verification.naming import Naming
from dtviz.verification.probes import probe_frame, probe_matrix
from dtviz.verification.result import Disagreement, Verification
from dtviz.verification.sources import Source
from dtviz.wording.phrases import plural

if TYPE_CHECKING:
    import pandas as pd

# What another order of addition, or another `exp`, can do to a result.
_TOLERANCES = {"float32": 4e-6, "float64": 1e-12}
_MOST_CELLS = 30_000_000
_SHOWN = 5


def verify(
    model: Ensemble,
    other: Any,
    read_object: Callable[[Any], Ensemble],
    max_rows: int,
    tolerance: float | None,
    seed: int,
) -> Verification:
    """`other` is an `Ensemble`, a fitted model, or a Python predictor's path, module or function.

    `read_object` finds a fitted model's splits, to probe those too. Labels must be equal, and
    numbers within the relative `tolerance`: by default a few steps of the coarser precision.
    """
    if max_rows < 1 or not (tolerance is None or tolerance >= 0):
        raise DtvizError("max_rows must be at least 1, and tolerance cannot be negative.")
    is_path = isinstance(other, str | os.PathLike)
    is_predictor = is_path or type(other).__name__ == "module" or _is_function(other)
    is_source = not (is_predictor or isinstance(other, Ensemble))
    twin = model if is_predictor else _as_read(other, model, read_object)
    if bool(model.classes) != bool(twin.classes):
        raise DtvizError("One model predicts classes and the other numbers, so they cannot agree.")
    if tolerance is None:
        tolerance = max(_TOLERANCES[side.precision] for side in (model, twin))
    naming = Naming(model, twin, is_source)
    rows, notes = _probes(model, twin, naming, max_rows, seed)

    def compared(rows: "pd.DataFrame", theirs: Answers) -> Verification:
        return _compare(model, twin, rows, _in_our_classes(theirs, naming), tolerance)

    def ask(source: Source) -> Verification:
        taken, changed = source.acceptable(naming.to_other(rows))
        result = compared(naming.from_other(taken), source.answers(taken))
        return replace(result, n_skipped=int(changed.sum()))

    with warnings.catch_warnings(action="ignore"):  # Of unseen categories, which we put there.
        if is_predictor:
            functions = predictor_functions(other)
            result = compared(rows, predictor_answers(functions, model.classes, rows))
        elif not is_source:
            result = compared(rows, model_answers(twin, naming.to_other(rows)))
        else:
            source = Source(other, twin)
            result = ask(source)
            if not result and source.try_none_for_blanks() and (second := ask(source)):
                result = second
                notes.append("Blank categories were given as None, as the source knows them.")
    if result.n_skipped:
        notes.append(
            f"Skipped {plural(result.n_skipped, 'probe')} with a blank or an unseen value that the "
            "source refuses. Each was replaced by the same row with an ordinary value."
        )
    return replace(result, notes=(*naming.notes, *notes))


def _is_function(other: Any) -> bool:
    return callable(other) and not hasattr(other, "predict")


def _as_read(other: Any, model: Ensemble, read_object: Callable[[Any], Ensemble]) -> Ensemble:
    """The other side's splits and names. Where we cannot read them, the model's must do."""
    if isinstance(other, Ensemble):
        return other
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_object(other)
    except DtvizError:
        return model


def _probes(
    model: Ensemble, twin: Ensemble, naming: Naming, max_rows: int, seed: int
) -> tuple["pd.DataFrame", list[str]]:
    """Both sides' probes in the model's names, and a note if they are only a sample."""
    import pandas as pd

    sides = [model] if _same_splits(model, twin) else [model, twin]
    n_columns = max(len(side.features) for side in sides) or 1
    most = max(min(max_rows, _MOST_CELLS // n_columns) // len(sides), 1)
    frames = [probe_frame(side, probe_matrix(side, seed, most)) for side in sides]
    notes = []
    if any(len(frame) == most for frame in frames):
        notes.append("These rows are a sample of the probes. max_rows and seed choose another.")
    if len(frames) == 1:
        return frames[0], notes
    first, second = frames[0], naming.from_other(frames[1])
    # A column that one side lacks borrows its values from the other's rows.
    for lacking, having in ((first, second), (second, first)):
        for name in having.columns.difference(lacking.columns, sort=False):
            borrowed = having[name].sample(len(lacking), replace=True, random_state=seed % 2**32)
            lacking[name] = borrowed.set_axis(lacking.index)
    return pd.concat([first, second], ignore_index=True), notes


def _same_splits(model: Ensemble, twin: Ensemble) -> bool:
    """Whether the twin's probes would only repeat the model's."""
    fields = ("parent", "feature", "threshold", "strict", "missing", "other", "zero_missing")
    return (
        model.features == twin.features
        and len(model.trees) == len(twin.trees)
        and all(
            (ours.groups, ours.surrogates) == (theirs.groups, theirs.surrogates)
            and all(np.array_equal(getattr(ours, f), getattr(theirs, f), True) for f in fields)
            for ours, theirs in zip(model.trees, twin.trees, strict=True)
        )
    )


def _in_our_classes(answers: Answers, naming: Naming) -> Answers:
    if not naming.classes:
        return answers
    labels = [naming.classes.get(label, label) for label in answers.predictions.tolist()]
    shares = {naming.classes.get(label, label): of for label, of in answers.probabilities.items()}
    return Answers(np.array(labels, object), shares, answers.errors)


def _compare(
    model: Ensemble, twin: Ensemble, rows: "pd.DataFrame", theirs: Answers, tolerance: float
) -> Verification:
    ours = model_answers(model, rows)
    if len(theirs.predictions) != len(rows):
        raise DtvizError("The other model gives several predictions for each row.")
    if model.classes:
        differs = ours.predictions.astype(object) != theirs.predictions.astype(object)
    else:
        differs = _far_apart(ours.predictions, theirs.predictions, tolerance)
    labelled_otherwise = differs.copy()
    if theirs.probabilities:
        never = np.zeros(len(rows))
        for label in {*ours.probabilities, *theirs.probabilities}:
            first, second = (side.probabilities.get(label, never) for side in (ours, theirs))
            differs |= _far_apart(first, second, tolerance, size=1.0)
    for row in {*ours.errors, *theirs.errors}:
        differs[row] = (row in ours.errors) != (row in theirs.errors)

    # A different label says more than a different probability, so those rows come first.
    found = np.flatnonzero(differs)
    found = found[np.argsort(~labelled_otherwise[found], kind="stable")]
    asked = {side.features[i].name for side in (model, twin) for i in side.used_features}
    shown = rows.iloc[found][[name for name in rows.columns if name in asked]].drop_duplicates()
    shown = shown[:_SHOWN]
    disagreements = (
        Disagreement(row, ours.describe(index), theirs.describe(index))
        for index, row in zip(shown.index, plain_rows(shown), strict=True)
    )
    return Verification(len(rows), len(found), tuple(disagreements))


def _far_apart(ours: Array, theirs: Array, tolerance: float, size: float | None = None) -> Bools:
    """A sum near zero is only as exact as its terms, so `size` or the median sets a floor."""
    try:
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    except (TypeError, ValueError):
        raise DtvizError("The model predicts numbers, but the other does not.") from None
    if size is None:
        finite = abs(ours[np.isfinite(ours)])
        size = float(np.median(finite)) if len(finite) else 0.0
    return ~np.isclose(theirs, ours, rtol=tolerance, atol=tolerance * size, equal_nan=True)
