"""One column, typed when first asked, so that a column nobody uses troubles nobody."""

from functools import cached_property

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CATEGORIES, check_limit
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.features import Feature, Kind, Label
from dtviz.tables.categories import read_categories
from dtviz.tables.cells import drop_unused
from dtviz.tables.dates import read_dates
from dtviz.tables.inference import are_whole, infer
from dtviz.tables.numbers import read_numbers
from dtviz.tables.raw import RawColumn


class Column:
    def __init__(self, raw: RawColumn, categorical: bool = False) -> None:
        self.name = raw.name
        self._raw = raw
        self._categorical = categorical

    def __repr__(self) -> str:
        return f"<Column {self.name!r}>"

    @property
    def raw(self) -> RawColumn:
        return self._raw

    @property
    def kind(self) -> Kind:
        return self._inferred[0]

    @property
    def values(self) -> Array:
        """Numbers and dates as float64 with NaN for missing; categories as int32 codes with -1."""
        quantities = self._inferred[1]
        return self._labelled[1] if quantities is None else quantities

    @property
    def categories(self) -> tuple[Label, ...]:
        return self._labelled[0] if self.kind == "category" else ()

    @cached_property
    def feature(self) -> Feature:
        if self.kind == "category":
            advice = "Leave the column out with --ignore (ignore=)."
            what = f"categories in {self.name!r}"
            check_limit(what, len(self.categories), MAX_CATEGORIES, advice)
        lowest = float(self.values.min()) if len(self.values) else 0.0  # NaN if any is.
        complete = lowest >= 0 if self.kind == "category" else lowest == lowest
        return Feature(
            self.name,
            self.kind,
            self.categories,
            complete=complete,
            tolerant=self.kind == "category",
        )

    @cached_property
    def whole(self) -> bool:
        """Whether this is a column of numbers that are all integers."""
        return self.kind == "number" and are_whole(self.values)

    @cached_property
    def n_distinct(self) -> int:
        """The number of different values present, found without putting categories in order."""
        if self.kind != "category":
            ordered = np.sort(self.values[~np.isnan(self.values)])
            return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (len(ordered) > 0)
        n_spellings = len(self.raw.cells.coded.distinct)
        if n_spellings > MAX_CATEGORIES:
            return n_spellings
        return int(np.count_nonzero(np.bincount(self.values + 1)[1:]))

    def as_categories(self) -> "Column":
        """The same cells as labels, as a classifier's target is read."""
        return self if self._categorical else Column(self.raw, categorical=True)

    def take(self, rows: Ints) -> "Column":
        return _Taken(self, rows)

    def read_as(self, kind: Kind) -> Floats:
        """The cells as numbers or as dates, whatever they would be taken for."""
        known = vars(self).get("_inferred")
        if known and known[0] == kind:
            return self.values
        return read_dates(self.raw) if kind == "date" else read_numbers(self.raw)

    @cached_property
    def _inferred(self) -> tuple[Kind, Floats | None]:
        return ("category", None) if self._categorical else infer(self.raw)

    @cached_property
    def _labelled(self) -> tuple[tuple[Label, ...], Ints]:
        return read_categories(self.raw, self._categorical and not self.raw.origin.is_text)


class _Taken(Column):
    """Some rows of a column, which keep its type: 2, 3, 4 without the 5more are still labels."""

    def __init__(self, source: Column, rows: Ints) -> None:
        super().__init__(source._raw, source._categorical)
        self._source, self._rows = source, rows

    @cached_property
    def raw(self) -> RawColumn:
        return self._source.raw.take(self._rows)

    def read_as(self, kind: Kind) -> Floats:
        try:
            return self._source.read_as(kind)[self._rows]
        except DtvizError:  # The bad cell may be in a row that was left out.
            return super().read_as(kind)

    @cached_property
    def _inferred(self) -> tuple[Kind, Floats | None]:
        try:
            kind, values = self._source._inferred
        except DtvizError:
            return infer(self.raw)
        return kind, None if values is None else values[self._rows]

    @cached_property
    def _labelled(self) -> tuple[tuple[Label, ...], Ints]:
        categories, codes = self._source._labelled
        if self._raw.cells.coded.declared:
            return categories, codes[self._rows]
        used, codes = drop_unused(codes[self._rows], len(categories))
        return tuple(categories[code] for code in used), codes
