"""Read a table by a model's own column types, into the matrix that the model takes."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Unpack

import numpy as np

from dtviz.errors import DtvizError, DtvizWarning, listing
from dtviz.model.arrays import Array, Floats
from dtviz.model.features import UNSEEN, Feature
from dtviz.tables.column import Column
from dtviz.tables.matching import Matcher
from dtviz.tables.memory import is_cell, is_instance
from dtviz.tables.options import ReadOptions
from dtviz.tables.reading import read_chunks
from dtviz.tables.table import Table
from dtviz.tables.words import clean

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64, np.int32}
_FEW_ROWS = 100
_MADE_UP_NAME = re.compile(r"(?:x|f|Column_|feature_|)(\d+)")
_MANY_UNSEEN = 0.05
_MOST_PLANS = 64


def encode(
    source: Any, features: Sequence[Feature], needed: Iterable[int], **options: Unpack[ReadOptions]
) -> Array:
    """A matrix with one column per feature. Only the `needed` columns mean anything.

    A matrix of floats that needs no change is returned as it is.
    """
    plan = _plan(features, needed)
    if not options or not any(value is not None for value in options.values()):
        matrix = plan.shortcut(source)
        if matrix is not None:
            return matrix
    encoder = Encoder(features, plan.needed)
    parts = [encoder.encode(table) for table in read_chunks(plan.as_rows(source), **options)]
    encoder.report_unseen()
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


class _Plan:
    """What is worked out once per model, so that one row takes microseconds."""

    def __init__(self, features: Sequence[Feature], needed: tuple[int, ...]) -> None:
        self.features, self.needed, self.width = features, needed, len(features)
        self.has_order = not any(feature.by_name for feature in features)
        self.takes_arrays = self.has_order and all(features[at].kind == "number" for at in needed)
        self.names = [feature.name for feature in features]
        self.matchers = {
            at: Matcher(features[at]) for at in needed if features[at].kind == "category"
        }

    def shortcut(self, source: Any) -> Array | None:
        """The matrix, where the source is so clean that it needs no table."""
        if type(source) is dict:
            return self._rows([source])
        if type(source) is list and 0 < len(source) < _FEW_ROWS and type(source[0]) is dict:
            return self._rows(source)
        if type(source) is not np.ndarray and is_instance(source, "pandas", "Series"):
            row = dict(zip(source.index.tolist(), source.tolist(), strict=True))
            return self._rows([row])
        if not self.takes_arrays:
            return None
        if type(source) is not np.ndarray:
            source = self._as_array(source)
            if source is None:
                return None
        if source.ndim == 1 and len(source) == self.width:
            source = source[None]
        if source.ndim != 2 or source.shape[1] != self.width:
            return None
        if source.dtype in _FLOATS:
            return source  # type: ignore[no-any-return]
        return source.astype(np.float64) if source.dtype.kind in "biuf" else None

    def as_rows(self, source: Any) -> Any:
        """A flat list is one row or, for a model of one feature, one column."""
        if isinstance(source, np.ndarray) and source.ndim == 1 and not source.dtype.names:
            if all(map(is_cell, source[:1])):
                return source[:, None] if self.width == 1 else source[None]
        elif isinstance(source, list | tuple) and source and all(map(is_cell, source[:1])):
            if hasattr(source, "_asdict"):
                return source._asdict()
            return [[cell] for cell in source] if self.width == 1 else [source]
        elif is_instance(source, "pandas", "Series") and [source.name] == self.names:
            return source.to_frame()
        return source

    def _as_array(self, source: Any) -> Array | None:
        if type(source) is list:
            rows = source if source and type(source[0]) is list else [source]
            is_even = all(type(row) is list and len(row) == self.width for row in rows)
            if is_even and set(map(type, chain.from_iterable(rows))) <= {float}:
                return np.array(source)
        elif is_instance(source, "pandas", "DataFrame") and source.columns.tolist() == self.names:
            dtypes = set(source.dtypes.tolist())
            if len(dtypes) == 1 and dtypes.pop() in _FLOATS:
                return source.to_numpy()  # type: ignore[no-any-return]
        return None

    @cached_property
    def _steps(self) -> list[tuple[int, str, dict[object, float] | None]]:
        """A date has an empty lookup, so that it is left to the general way."""
        lookups = {at: matcher.exact for at, matcher in self.matchers.items()}
        return [
            (
                at,
                self.names[at],
                None if self.features[at].kind == "number" else lookups.get(at, {}),
            )
            for at in self.needed
        ]

    def _rows(self, rows: list[dict[Any, Any]]) -> Floats | None:
        matrix = []
        try:
            for row in rows:
                encoded = [math.nan] * self.width
                for at, name, lookup in self._steps:
                    cell = row[name]
                    if lookup is None and type(cell) in _NUMBERS:
                        encoded[at] = cell
                    elif cell is not None and not (type(cell) is float and cell != cell):
                        encoded[at] = (lookup or {})[cell]
                matrix.append(encoded)
            return np.array(matrix, np.float64) if self.needed else None
        except (LookupError, TypeError, OverflowError):
            return None


_plans: dict[int, _Plan] = {}


def _plan(features: Sequence[Feature], needed: Iterable[int]) -> _Plan:
    """A kept plan holds on to its tuple of features, so no other tuple can take the same id."""
    needed, plan = tuple(needed), _plans.get(id(features))
    if plan is None or (plan.needed is not needed and plan.needed != needed):
        plan = _Plan(features, needed)
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        if isinstance(features, tuple):
            _plans[id(features)] = plan
    return plan


@dataclass
class _Unseen:
    n_rows: int = 0
    is_misspelt: bool = False  # One of them is a known category in another letter case or the like.
    examples: list[object] = field(default_factory=list)


class Encoder:
    """Encodes the chunks of one table, and counts its unseen categories across them."""

    def __init__(self, features: Sequence[Feature], needed: Iterable[int]) -> None:
        self._plan = _plan(features, needed)
        self._unseen: dict[int, _Unseen] = {}
        self._n_rows = 0

    def encode(self, table: Table) -> Floats:
        plan = self._plan
        matrix = np.zeros((table.n_rows, plan.width), order="F")
        if table.n_rows or table.columns:
            for at, column in zip(plan.needed, self._columns(table), strict=True):
                kind = plan.features[at].kind
                matrix[:, at] = (
                    self._codes(at, column) if kind == "category" else column.read_as(kind)
                )
        self._n_rows += table.n_rows
        return matrix

    def report_unseen(self) -> None:
        for at, unseen in self._unseen.items():
            feature = self._plan.features[at]
            if unseen.is_misspelt or unseen.n_rows >= max(2, _MANY_UNSEEN * self._n_rows):
                warnings.warn(
                    f"In {unseen.n_rows:,} of {self._n_rows:,} rows, {feature.name!r} holds a "
                    f"category that the model has never seen, such as {listing(unseen.examples)}. "
                    f"It knows {listing(feature.categories)}.",
                    DtvizWarning,
                    stacklevel=4,
                )

    def _codes(self, at: int, column: Column) -> Floats:
        matcher, raw = self._plan.matchers[at], column.raw
        coded = raw.cells.coded
        codes = [matcher.code(cell, raw.origin) for cell in coded.distinct]
        # A source that takes bare codes does not record which of them it saw.
        if UNSEEN in codes and matcher.feature.rounding == "none":
            counts = coded.counts()
            present = np.flatnonzero((np.array(codes) == UNSEEN) & (counts > 0))
            strangers = [coded.distinct[code] for code in present.tolist()]
            misspelt = list(filter(matcher.is_near, strangers))
            unseen = self._unseen.setdefault(at, _Unseen())
            unseen.n_rows += int(counts[present].sum())
            unseen.is_misspelt |= bool(misspelt)
            unseen.examples = list(dict.fromkeys(misspelt + unseen.examples + strangers))[:3]
        return coded.spread(codes)

    def _columns(self, table: Table) -> list[Column]:
        """The table's column for each needed feature."""
        plan = self._plan
        if not table.named and not plan.has_order:
            raise DtvizError(
                "The order of this model's columns is unknown, so give rows with names: "
                f"{listing(plan.names)}."
            )
        reserved = set(map(clean, plan.names))
        found = [table.find(plan.names[at], reserved) for at in plan.needed]
        if len(table.columns) == plan.width and self._goes_by_position(table, all(found)):
            return [table.columns[at] for at in plan.needed]
        # A model that has x1 and x3 was trained on a wider array, and takes that again.
        if not table.named and plan.needed and (not all(found) or _are_made_up(plan.names)):
            raise DtvizError(
                f"Rows without names need the model's {plan.width} columns in order "
                f"({listing(plan.names)}), but these have {len(table.columns)}."
            )
        if not all(found):
            absent = [plan.names[at] for at, c in zip(plan.needed, found, strict=True) if not c]
            raise table.absence(absent, [name for name in table.names if name not in reserved])
        return list(filter(None, found))

    def _goes_by_position(self, table: Table, names_match: bool) -> bool:
        if not table.named:
            return True
        if names_match or not (self._plan.has_order and _are_made_up(self._plan.names)):
            return False
        if _are_made_up(table.names):
            return True
        if table.origin.is_records or any(map(_MADE_UP_NAME.fullmatch, table.names)):
            return False
        if not self._n_rows:
            warnings.warn(
                "The model has no column names, so it takes the table's columns in their order: "
                f"{listing(table.names)}.",
                DtvizWarning,
                stacklevel=6,
            )
        return True


def _are_made_up(names: Sequence[str]) -> bool:
    """Whether these are what libraries call the columns of a bare array: x0, x1, and so on."""
    numbers = [found and found[1] for found in map(_MADE_UP_NAME.fullmatch, names)]
    return numbers == [str(at) for at in range(len(names))]
