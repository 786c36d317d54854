"""Recognise columns that only identify rows. A tree can memorise them, but learns nothing."""

import re

import numpy as np

from dtviz.tables import Column

_FEWEST_ROWS = 5
_FEWEST_REPEATING_NAMES = 30
_IDENTIFYING_NAME = re.compile(
    r"(^|[\W_])(id|uid|uuid|key|idx|index|no|nr|#)\.?$"
    r"|^(id[\W_]|row[\W_]?(names?|number)?$|unnamed: 0$|ticket$|编号$|序号$)"
    r"|(ticket|serial|order|invoice|account|customer|phone|record|case)[\W_]?(number|num)$"
    r"|(?-i:[a-z](Id|ID|No))$",
    re.IGNORECASE,
)


def identifies_rows(column: Column, is_first: bool, is_alone: bool) -> str | None:
    """Why a column is no more than a label for each row, or None if it may be more."""
    named_so = _IDENTIFYING_NAME.search(column.name) is not None
    if not (named_so or is_first or column.kind == "category") or column.kind in ("date", "time"):
        return None
    values = column.values
    if len(values) < _FEWEST_ROWS:
        return None
    if column.kind == "category":
        n_present, n_distinct = np.count_nonzero(values >= 0), column.n_distinct
        if n_distinct == len(values) and (not is_alone or n_distinct >= _FEWEST_REPEATING_NAMES):
            return "every row has its own value"
        if n_distinct >= _FEWEST_REPEATING_NAMES and n_distinct > 0.6 * n_present:
            return f"{n_distinct:,} different values in {n_present:,} rows"
        return None
    if named_so:
        unique = column.is_integer and column.n_distinct > 0.95 * len(values)
        # A measure such as "price index" may happen to be whole and all different.
        if unique and (_counts_rows(column) or not column.name.lower().endswith("index")):
            return "it numbers the rows"
        return None
    return "it numbers the rows" if not is_alone and _counts_rows(column) else None


def _counts_rows(column: Column) -> bool:
    """Whether the values are 1, 2, 3… or 0, 1, 2…, perhaps shuffled or with a few rows gone."""
    values = column.values
    if not column.is_integer or not 0 <= values.min() <= 1 or values.max() > 1.1 * len(values):
        return False
    in_order = bool((np.diff(values) > 0).all())
    return in_order or (len(values) >= 100 and column.n_distinct == len(values))
