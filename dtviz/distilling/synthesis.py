"""Make rows like the real ones. Labelled by the model, they show it between the real rows."""

from collections.abc import Sequence

import numpy as np

from dtviz.model import Feature
from dtviz.model.arrays import Floats, Ints

# These were tuned on public tables. The two shares are for a table of 1,000 rows, and they shrink
# slowly as it grows, because real rows then leave smaller gaps.
_STEP = 0.1
_SWAPPED_SHARE = 0.04
_SHRINKAGE = 0.4


def synthetic_rows(
    real: Floats,
    features: Sequence[Feature],
    columns: Sequence[int],
    count: int,
    random: np.random.Generator,
) -> Floats:
    """Copies of real rows, each changed a little in `columns`. Every cell holds a real value.

    A row's numbers move through their columns' ranks, by a share of the distance between two other
    rows. The same two serve all columns, so columns that rise together still do. Then a few cells
    of any kind are swapped for those of random rows.
    """
    n_real = len(real)
    scale = (n_real / 1000) ** -_SHRINKAGE
    origins = np.resize(random.permutation(n_real), count)
    starts, ends = random.integers(n_real, size=(2, count))
    rows = real[origins]
    for column in columns:
        values = real[:, column]
        if features[column].kind != "category":
            rows[:, column] = _moved(values, origins, starts, ends, _STEP * scale)
        swapped = np.flatnonzero(random.random(count) < _SWAPPED_SHARE * scale)
        rows[swapped, column] = random.choice(values, len(swapped))
    return rows


def _moved(values: Floats, origins: Ints, starts: Ints, ends: Ints, step: float) -> Floats:
    """A missing value stays missing, and one in either of the other two rows moves nothing."""
    order, is_missing = np.argsort(values, kind="stable"), np.isnan(values)
    ordered, last = values[order], max(int((~is_missing).sum()) - 1, 0)
    middles = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
    distances = np.where(is_missing[starts] | is_missing[ends], 0, middles[ends] - middles[starts])
    places = np.argsort(order)[origins] + np.rint(step * distances).astype(np.int64)
    places = np.abs(last - np.abs(last - np.abs(places)))  # They bounce back from both ends.
    return np.where(is_missing[origins], np.nan, ordered[np.minimum(places, last)])
