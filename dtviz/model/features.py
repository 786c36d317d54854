"""The columns that a model reads.

Rows reach a model *encoded*, as a matrix of floats with one column per feature: a number as
itself, a date as seconds since 1970 (UTC), a category as its position in `Feature.categories` or
`UNSEEN`, and a missing value of any kind as NaN.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

import numpy as np

from dtviz.errors import DtvizError, check_choice
from dtviz.limits import MAX_CATEGORIES, check_limit

Label = str | int | float | bool
Kind = Literal["number", "category", "date"]
Precision = Literal["float64", "float32"]
Rounding = Literal["none", "down", "toward_zero"]

UNSEEN = -1
_EPOCH = datetime(1970, 1, 1)
_KINDS, _PRECISIONS, _ROUNDINGS = get_args(Kind), get_args(Precision), get_args(Rounding)


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = "number"
    categories: tuple[Label, ...] = ()
    # "float32" where the source rounds a number to single precision before comparing it.
    precision: Precision = "float64"
    # How a source that takes integer codes for categories treats a fraction such as 2.5.
    rounding: Rounding = "none"
    # Known to have had no missing values in training, so people needn't be told where they go.
    complete: bool = False
    # Its place in the source's table is unknown, so rows without names cannot be matched to it.
    by_name: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", str(self.name))
        check_choice("A feature's kind", self.kind, _KINDS)
        check_choice("A feature's precision", self.precision, _PRECISIONS)
        check_choice("A feature's rounding", self.rounding, _ROUNDINGS)
        if self.kind == "category":
            what = f"categories of {self.name!r}"
            check_limit(what, len(self.categories), MAX_CATEGORIES)
            object.__setattr__(self, "categories", plain_labels(self.categories, what))
        elif len(self.categories):
            raise DtvizError(f"{self.name!r} holds {self.kind}s, so it cannot have categories.")


def plain_labels(labels: Iterable[object], what: str) -> tuple[Label, ...]:
    """Distinct labels as built-in values, so that no NumPy scalar reaches a writer."""
    plain: list[Label] = []
    for label in labels:
        value = label.item() if isinstance(label, np.generic) else label
        if not isinstance(value, Label) or (isinstance(value, float) and not math.isfinite(value)):
            raise DtvizError(f"The {what} must be text, finite numbers or booleans, not {value!r}.")
        plain.append(value)
    check_distinct(plain, what)
    return tuple(plain)


def check_distinct(items: list[Label], what: str) -> None:
    if len(set(items)) < len(items):
        raise DtvizError(f"{Counter(items).most_common(1)[0][0]!r} is twice among the {what}.")


def date_moment(seconds: float) -> datetime:
    """Decode a date: the moment in UTC, with no time zone attached."""
    return _EPOCH + timedelta(seconds=seconds)


def date_text(seconds: float) -> str:
    """An encoded date in ISO 8601, with a time of day only where it has one."""
    return date_moment(seconds).isoformat(" ").removesuffix(" 00:00:00")


def date_seconds(moment: datetime) -> float:
    """Encode a moment. One with no time zone counts as UTC."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
