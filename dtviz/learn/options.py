"""The options of a fit, their defaults and their checks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Literal, get_args

from dtviz.errors import DtvizError, check_choice, suggest
from dtviz.learn.tuning import FEWEST_ROWS_TO_PRUNE
from dtviz.model.selection import check_whole
from dtviz.tables import ReadOptions

Task = Literal["auto", "classification", "regression"]
Criterion = Literal["auto", "gini", "entropy", "gain_ratio", "squared_error"]
CategorySplits = Literal["auto", "multiway", "binary", "grouped"]
Prune = Literal["auto", "none", "cv"] | float
ClassWeights = Literal["balanced"] | Mapping[Any, float]


@dataclass(frozen=True)
class FitOptions:
    """How to build a tree. docs/building.md describes each option."""

    task: Task = "auto"
    criterion: Criterion = "auto"
    category_splits: CategorySplits = "auto"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_leaf: int | None = None
    min_gain: float | None = None
    prune: Prune = "auto"
    discount: bool | None = None
    merge: bool = False
    features: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weights: Any = None  # A column's name, or a number per row.
    class_weights: ClassWeights | None = None
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.features is not None:
            object.__setattr__(self, "features", _as_names(self.features))
        object.__setattr__(self, "ignore", _as_names(self.ignore))
        object.__setattr__(self, "categorical", _as_names(self.categorical))
        check_choice("task", self.task, get_args(Task))
        check_choice("criterion", self.criterion, get_args(Criterion))
        check_choice("category_splits", self.category_splits, get_args(CategorySplits))
        check_choice("discount", self.discount, (None, False, True))
        check_choice("merge", self.merge, (False, True))
        lowest = {"max_depth": 0, "max_leaves": 1, "min_samples_leaf": 1, "seed": 0, "threads": 1}
        for name, least in lowest.items():
            if (value := getattr(self, name)) is not None:
                check_whole(name, value, least)
        if self.min_gain is not None and not is_amount(self.min_gain):
            raise DtvizError(f"min_gain must be a number, 0 or more, not {self.min_gain!r}.")
        if not is_amount(self.prune) and self.prune not in ("auto", "none", "cv"):
            raise DtvizError(
                f"prune cannot be {self.prune!r}. Give 'auto', 'none', 'cv' or an alpha, 0 or more."
            )

    def resolved(self, n_rows: int) -> "FitOptions":
        """The options for a table of this size, with no "auto" left in how to grow and prune."""
        limits = (self.max_depth, self.max_leaves, self.min_samples_leaf, self.min_gain)
        unlimited = self.prune == "auto" and all(limit is None for limit in limits)
        defaults: dict[str, Any] = {"prune": "none", "category_splits": "multiway"}
        if n_rows >= FEWEST_ROWS_TO_PRUNE and (unlimited or self.prune == "cv"):
            defaults = {"prune": "cv", "category_splits": "grouped", "discount": True}
        unset = [name for name in defaults if getattr(self, name) in ("auto", None)]
        return replace(self, **{name: defaults[name] for name in unset})


def _as_names(given: Any) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return () if given is None else (str(given),)
    names = map(str, given)
    # The order of a set changes from run to run, and the model must not.
    return tuple(sorted(names) if isinstance(given, set | frozenset) else names)


def parse_options(keywords: Mapping[str, Any]) -> tuple[FitOptions, dict[str, Any]]:
    """Sort keywords into those for fitting and those for reading. None stands for the default."""
    names = [field.name for field in fields(FitOptions)]
    known = [*names, *ReadOptions.__annotations__]
    for name in keywords.keys() - set(known):
        raise DtvizError(f"There is no option {name!r} for a fit. {suggest(name, known)}")
    given = {name: keywords[name] for name in names if keywords.get(name) is not None}
    return FitOptions(**given), read_options(keywords)


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in ReadOptions.__annotations__}


def is_amount(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
