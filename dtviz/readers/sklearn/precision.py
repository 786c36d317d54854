"""Tell whether a Pipeline scaled its rows in float32. A StandardScaler does not record it.

It matters for XGBoost. Each of its thresholds is the scaled value of a training row, so the last
bit of the arithmetic decides where every row with that value goes. For the same reason the
thresholds betray the arithmetic: float32 can produce only some of the numbers around them.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dtviz.model import Ensemble
from dtviz.model.arrays import Array, Bools
from dtviz.readers.folding import Compute, Derived, last_at_most

FLOAT32_NOTE = "The Pipeline was fitted on float32 columns, so it is exact for those."

_REACH = 8
_STEPS = np.arange(-_REACH, _REACH + 1)[:, None]
_STRAYS = 0.05  # The share of thresholds that may be no row's value, such as one past the largest.
_CONVINCING_ODDS = 1000


def in_float32(column: Derived) -> Derived:
    return replace(column, compute=lambda values: column.compute(values.astype(np.float32)))


def was_scaled_in_float32(model: Ensemble, columns: Mapping[int, Derived]) -> bool:
    asked = np.concatenate([tree.feature for tree in model.trees])
    thresholds = np.concatenate([tree.threshold for tree in model.trees])
    log_odds = 0.0
    with np.errstate(all="ignore"):
        for index, column in columns.items():
            cuts = np.unique(thresholds[asked == index]).astype(np.float32)
            around = (cuts + _STEPS * np.spacing(cuts)).astype(np.float32)
            fits = _can_produce(in_float32(column).compute, around)
            # Short numbers such as integers leave traces in float64 too, which are no evidence.
            telling = ~_can_produce(column.compute, around)
            chance = (fits & telling).sum(axis=0) / telling.sum(axis=0)
            odds = np.where(telling[_REACH], (1 - _STRAYS) / chance + _STRAYS, 1)
            log_odds += np.log(np.where(fits[_REACH], odds, _STRAYS)).sum()
    return bool(log_odds > np.log(_CONVINCING_ODDS))


def _can_produce(compute: Compute, targets: Array) -> Bools:
    """Whether some float32 input gives each target, once the result is rounded to float32."""

    def rounded(values: Array) -> Array:
        return compute(values.astype(np.float32).astype(np.float64)).astype(np.float32)

    return np.asarray(rounded(last_at_most(rounded, targets)) == targets)
