"""The options of a fit, their defaults and their checks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

from dtviz.errors import DtvizError, check_choice, suggest
from dtviz.model.selection import check_whole
from dtviz.tables import ReadOptions

Task = Literal["auto", "classification", "regression"]
Criterion = Literal["auto", "gini", "entropy", "gain_ratio", "squared_error"]
CategorySplits = Literal["auto", "multiway", "binary", "grouped"]
Prune = Literal["auto", "none", "cv"] | float
ClassWeights = Literal["balanced"] | Mapping[Any, float]

FEWEST_ROWS_TO_PRUNE = 100


class FitOptions(ReadOptions, total=False):
    """See docs/building.md. None stands for the default."""

    task: Task | None
    criterion: Criterion | None
    category_splits: CategorySplits | None
    max_depth: int | None
    max_leaves: int | None
    min_samples_leaf: int | None
    min_gain: float | None
    prune: Prune | None
    discount: bool | None
    merge: bool | None
    features: Sequence[str] | None
    ignore: Sequence[str] | None
    categorical: Sequence[str] | None
    weights: Any  # A column's name, or a number per row.
    class_weights: ClassWeights | None
    seed: int | None
    threads: int | None


@dataclass(frozen=True)
class Settings:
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
    weights: Any = None
    class_weights: ClassWeights | None = None
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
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

    def decided(self, n_rows: int) -> "Settings":
        """The settings with nothing about growing or pruning left to "auto"."""
        limits = (self.max_depth, self.max_leaves, self.min_samples_leaf, self.min_gain)
        unlimited = self.prune == "auto" and all(limit is None for limit in limits)
        decisions: dict[str, Any] = {"prune": "none", "category_splits": "multiway"}
        if n_rows >= FEWEST_ROWS_TO_PRUNE and (unlimited or self.prune == "cv"):
            decisions = {"prune": "cv", "category_splits": "grouped", "discount": True}
        open_to = {name for name in decisions if getattr(self, name) in ("auto", None)}
        return replace(self, **{name: decisions[name] for name in open_to})


def settings_from(options: Mapping[str, Any]) -> Settings:
    known = FitOptions.__annotations__
    for name in options.keys() - known.keys():
        raise DtvizError(f"There is no option {name!r} for a fit. {suggest(name, known)}")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"features", "ignore", "categorical"}:
        several = isinstance(given[name], Iterable) and not isinstance(given[name], str)
        names = map(str, given[name] if several else [given[name]])
        # The order of a set changes from run to run, and the model must not.
        given[name] = tuple(sorted(names) if isinstance(given[name], set | frozenset) else names)
    return Settings(**{name: given[name] for name in given.keys() - read_options(given).keys()})


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in ReadOptions.__annotations__}


def is_amount(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
