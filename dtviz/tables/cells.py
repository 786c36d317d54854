"""A column's cells as their source holds them, before anything is decided about their type.

Slow, careful reading happens once per distinct cell, on `Cells.coded`. The other methods are
shortcuts for the clean cases, and may decline.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtviz.jit import map_in_threads
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.features import Kind
from dtviz.tables.words import ZERO_PADDED, plain_cell

SAMPLE_SIZE = 100


class PlainNumbers(NamedTuple):
    values: Floats  # NaN for a blank cell, and for any that is not a plainly written number.
    leftovers: Sequence[str] = ()  # The distinct cells of the second sort.


class Cells(ABC):
    kind: Kind | None = None  # Where the source's own type settles it.

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Ints) -> "Cells": ...

    @abstractmethod
    def _code(self) -> "Coded": ...

    @cached_property
    def coded(self) -> "Coded":
        return self._code()

    @cached_property
    def sample(self) -> list[str]:
        """The text among the first cells."""
        return self._sample()

    def _sample(self) -> list[str]:
        return []

    def plain_numbers(self, mark: str) -> PlainNumbers | None:
        return None

    def plain_dates(self) -> Floats | None:
        return None

    def has_zero_padding(self) -> bool:
        """Whether some cell is a code such as 007."""
        return False


@dataclass(eq=False)
class Coded(Cells):
    distinct: Sequence[Any]
    codes: Ints  # Positions in `distinct`, or -1 for a null.
    kind: Kind | None = None
    declared: bool = False  # `distinct` is the source's list of categories, used or not.

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Coded":
        if self.declared:
            return Coded(self.distinct, self.codes[rows], self.kind, declared=True)
        used, codes = drop_unused(self.codes[rows], len(self.distinct))
        return Coded([self.distinct[code] for code in used], codes, self.kind)

    def _code(self) -> "Coded":
        return replace(self)  # To keep itself would be a cycle, which frees its memory late.

    def _sample(self) -> list[str]:
        return _texts(self.distinct[:SAMPLE_SIZE])

    @cached_property
    def plain(self) -> list[Any]:
        """`distinct` as built-in values."""
        return [plain_cell(cell) for cell in self.distinct]

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    def spread(self, by_distinct: Sequence[float | None]) -> Floats:
        """One number per distinct cell, laid out by row."""
        return np.array([*by_distinct, math.nan], np.float64)[self.codes]


def drop_unused(codes: Ints, n_distinct: int) -> tuple[list[int], Ints]:
    """The codes that occur, and the column renumbered by them."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=n_distinct + 1)[1:])
    renumbered = np.full(n_distinct + 1, -1, np.int32)
    renumbered[used] = np.arange(len(used))
    return used.tolist(), renumbered[codes]


def _texts(cells: Sequence[Any]) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str) and cell]


class ArrayCells(Cells):
    """NumPy's numbers, booleans or dates."""

    def __init__(self, array: Array) -> None:
        self.array = array
        code = array.dtype.kind
        self.kind = "date" if code == "M" else "category" if code == "b" else "number"

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Ints) -> "ArrayCells":
        return ArrayCells(self.array[rows])

    def _code(self) -> Coded:
        array = self.array
        if self.kind == "date":
            array = array.astype("M8[us]")
        elif len(array) and array.min() >= 0 and (top := float(array.max())) < 2**16:
            small = array.astype(np.int32)
            if array.dtype.kind != "f" or (small == array).all():  # Small codes need no sort.
                used, codes = drop_unused(small, int(top) + 1)
                return Coded(np.array(used, array.dtype).tolist(), codes)
        distinct, codes = np.unique(array, return_inverse=True)
        return Coded(distinct.tolist(), codes)

    def plain_numbers(self, mark: str) -> PlainNumbers | None:
        return None if self.kind == "date" else PlainNumbers(np.asarray(self.array, np.float64))

    def plain_dates(self) -> Floats | None:
        if self.kind != "date":
            return None
        seconds: Floats = (self.array - np.datetime64(0, "s")).astype("m8[us]") / _SECOND
        return seconds


_SECOND = np.timedelta64(1, "s")


class ListCells(Cells):
    """Python objects of any types."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Ints) -> "ListCells":
        return ListCells([self.items[row] for row in rows.tolist()])

    def _code(self) -> Coded:
        items = self.items
        try:
            distinct = list(dict.fromkeys(items))
        except TypeError:  # Lists and dicts in cells are read as their text.
            items = list(map(plain_cell, items))
            distinct = list(dict.fromkeys(items))
        positions = {cell: code for code, cell in enumerate(distinct)}
        return Coded(distinct, np.fromiter(map(positions.__getitem__, items), np.int32, len(items)))

    def _sample(self) -> list[str]:
        return _texts(self.items[:SAMPLE_SIZE])

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self.items))

    def plain_numbers(self, mark: str) -> PlainNumbers | None:
        try:
            if self._types <= {float, int, type(None), np.float64, np.float32, np.int64}:
                return PlainNumbers(np.array(self.items, np.float64))
            # float() would also take 1_000.
            if mark == "." and self._types == {str} and "_" not in "".join(self.items):
                return PlainNumbers(np.array([float(text or "nan") for text in self.items]))
        except (ValueError, OverflowError):
            pass
        return None

    def has_zero_padding(self) -> bool:
        if str not in self._types:
            return False
        return any(re.match(ZERO_PADDED, text) for text in _texts(list(set(self.items))))


class JoinedCells(Cells):
    """The blocks of a long file, end to end."""

    def __init__(self, parts: Sequence[Cells]) -> None:
        self.parts = parts
        self.kind = parts[0].kind

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def take(self, rows: Ints) -> Cells:
        return self.coded.take(rows)

    def _code(self) -> Coded:
        positions: dict[Any, int] = {}
        codes = []
        for part in self.parts:
            moved = [positions.setdefault(cell, len(positions)) for cell in part.coded.distinct]
            codes.append(np.array([*moved, -1], np.int32)[part.coded.codes])
        return Coded(list(positions), np.concatenate(codes), self.kind)

    def _sample(self) -> list[str]:
        return self.parts[0].sample

    def plain_numbers(self, mark: str) -> PlainNumbers | None:
        parts = map_in_threads(lambda part: part.plain_numbers(mark), self.parts)
        read = [part for part in parts if part is not None]
        if len(read) < len(parts):
            return None
        leftovers = [text for part in read for text in part.leftovers]
        return PlainNumbers(np.concatenate([part.values for part in read]), leftovers)

    def plain_dates(self) -> Floats | None:
        read = [dates for part in self.parts if (dates := part.plain_dates()) is not None]
        return np.concatenate(read) if len(read) == len(self.parts) else None

    def has_zero_padding(self) -> bool:
        return any(part.has_zero_padding() for part in self.parts)
