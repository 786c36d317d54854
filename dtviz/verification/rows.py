"""Gather the probes of two models into one table that both can answer."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dtviz.model import Ensemble
from dtviz.verification.answers import encoded_probes
from dtviz.verification.pairing import Pairing
from dtviz.verification.probes import make_probes, probe_frame
from dtviz.verification.spellings import respelled_frame

if TYPE_CHECKING:
    import pandas as pd

_MOST_CELLS = 30_000_000  # This bounds the memory that a wide model's probes take.
_PAST_ROUNDING = 1e-5  # A relative step that no rounding to float32 can undo.


def shared_rows(pairing: Pairing, max_rows: int, seed: int) -> tuple["pd.DataFrame", list[str]]:
    """Both sides' probes in the model's names, and a note if they are only a sample."""
    import pandas as pd

    model, other = _with_others_unused_columns(pairing), pairing.other
    sides = [model] if _same_splits(model, other) else [model, other]
    n_columns = max(len(side.features) for side in sides) or 1
    most_rows = max(min(max_rows, _MOST_CELLS // n_columns) // len(sides), 1)
    ours, is_sample = _rows_of(model, pairing.exact_columns, most_rows, seed)
    frames = [ours]
    if len(sides) == 2:
        theirs, theirs_is_sample = _rows_of(other, set(), most_rows, seed)
        theirs = pairing.from_other(theirs)
        _borrow_columns(ours, theirs, seed)
        _borrow_columns(theirs, ours, seed)
        frames.append(theirs)
        is_sample |= theirs_is_sample
    note = "These rows are a sample of the probes. max_rows and seed choose another."
    return pd.concat(frames, ignore_index=True), [note] if is_sample else []


def ordinary_rows(model: Ensemble, rows: "pd.DataFrame") -> "pd.DataFrame":
    """The probes with no blank or unseen value, and each number moved to one side of its edge."""
    matrix, random = np.array(encoded_probes(model, rows), np.float64), np.random.default_rng(0)
    for index in model.used_features:
        values, is_category = matrix[:, index], model.is_category[index]
        is_ordinary = values >= 0 if is_category else ~np.isnan(values)
        if is_ordinary.any():
            values[~is_ordinary] = random.choice(values[is_ordinary], (~is_ordinary).sum())
        if not is_category:
            steps = _PAST_ROUNDING * np.maximum(np.abs(values), _PAST_ROUNDING)
            values += random.choice([-1, 1], len(values)) * steps
    return probe_frame(model, matrix)


def _with_others_unused_columns(pairing: Pairing) -> Ensemble:
    """The model, with each column that it does not use described as the other side describes it.

    A saved file has no categories for such a column, but its source may insist on a known one.
    """
    features, used = list(pairing.model.features), set(pairing.model.used_features)
    for index, feature in enumerate(features):
        if index not in used and (counterpart := pairing.counterpart(feature)):
            features[index] = replace(counterpart, name=feature.name)
    return replace(pairing.model, features=tuple(features))


def _same_splits(model: Ensemble, other: Ensemble) -> bool:
    """Whether the other's probes would only repeat the model's."""
    fields = ("parent", "feature", "threshold", "strict", "missing", "other", "zero_missing")
    return (
        model.features == other.features
        and len(model.trees) == len(other.trees)
        and all(
            (ours.groups, ours.surrogates) == (theirs.groups, theirs.surrogates)
            and all(np.array_equal(getattr(ours, f), getattr(theirs, f), True) for f in fields)
            for ours, theirs in zip(model.trees, other.trees, strict=True)
        )
    )


def _rows_of(
    model: Ensemble, exact_columns: set[str], most_rows: int, seed: int
) -> tuple["pd.DataFrame", bool]:
    """One side's probes with their other spellings, and whether any had to be left out."""
    import pandas as pd

    probes = make_probes(model, seed, most_rows)
    plain = probe_frame(model, probes.matrix)
    # Where rows are scarce, the spellings get a quarter of them.
    room = max(most_rows - len(plain), most_rows // 4)
    respelled = respelled_frame(model, probes, exact_columns, room, seed)
    is_sample = len(plain) + len(respelled) >= most_rows
    if is_sample:
        plain = plain.sample(most_rows - len(respelled), random_state=seed % 2**32)
    return pd.concat([plain, respelled], ignore_index=True), is_sample


def _borrow_columns(rows: "pd.DataFrame", lender: "pd.DataFrame", seed: int) -> None:
    """Add the columns that only `lender` has, with values drawn from it."""
    for name in lender.columns.difference(rows.columns, sort=False):
        borrowed = lender[name].sample(len(rows), replace=True, random_state=seed % 2**32)
        rows[name] = borrowed.set_axis(rows.index)
