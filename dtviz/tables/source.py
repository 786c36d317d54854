"""Where a table came from, and a column of it that has no type yet."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.model.arrays import Array, Ints
from dtviz.model.features import Feature, Kind, Label, Notation
from dtviz.options.reading import DEFAULT_READ_OPTIONS, ReadOptions
from dtviz.tables.cells import Cells
from dtviz.tables.words import MISSING_WORDS, clean, spelled_value

RowNumbers = range | Ints


@dataclass(frozen=True)
class Source:
    options: ReadOptions = DEFAULT_READ_OPTIONS
    # The table is read in chunks, and its answers must line up with its rows.
    for_prediction: bool = False
    inputs: tuple[Feature, ...] = ()  # To predict: the features that the model's splits use.
    row_wording: str = "row {} (counting from 0)"
    is_untyped: bool = False  # Text files and sheets show 4 and "4" alike, and have no null.
    is_records: bool = False  # Rows came as dicts, whose order of keys means nothing.
    delimiter: str | None = None
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)  # What reading decided, for the user.
    # For each note that quotes categories, their column. A model must not keep an unused one's.
    quoted_columns: dict[str, str] = field(default_factory=dict)

    def note(self, text: str, quoting: str | None = None) -> None:
        if text not in self.notes:
            self.notes.append(text)
        if quoting is not None:
            self.quoted_columns[text] = quoting

    def report_skipped(self, text: str) -> None:
        """A fit has a report for its notes. A prediction has none, and its caller counts rows."""
        if self.for_prediction:
            warnings.warn(text, DtvizWarning, stacklevel=2)
        else:
            self.note(text)


class MissingMarks:
    """The values that the user or a model has declared to mean missing.

    `in` tests for just those. `is_missing` also accepts the usual words, such as NA.
    """

    def __init__(self, options: ReadOptions, stored: Iterable[Label] = ()) -> None:
        texts = [clean(mark) for mark in options.missing_marks]
        # The shell gives -999 as text, and a frame may hold it as text, so a mark is both.
        values = [value for value in map(spelled_value, texts) if value is not None]
        self._marks = dict.fromkeys([*texts, *values, *stored])
        self.texts = [mark for mark in self._marks if isinstance(mark, str)]
        self.numbers = [mark for mark in self._marks if not isinstance(mark, str | bool)]

    def __contains__(self, cell: object) -> bool:
        return (str(cell) if isinstance(cell, bool) else cell) in self._marks

    def is_missing(self, cell: object) -> bool:
        """For a plain cell among numbers or dates, where no usual word for it can be a value."""
        return (
            cell is None
            or cell in self
            or (isinstance(cell, str) and cell.lower() in MISSING_WORDS)
        )


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    cells: Cells
    source: Source
    row_numbers: RowNumbers

    def take(self, rows: Ints) -> "RawColumn":
        numbers = self.row_numbers
        taken = rows + numbers.start if isinstance(numbers, range) else numbers[rows]
        return replace(self, cells=self.cells.take(rows), row_numbers=taken)

    def place(self, code: int) -> str:
        """Where a distinct cell first occurs, and what it holds."""
        coded = self.cells.coded
        row = self.source.row_wording.format(self.row_numbers[np.argmax(coded.codes == code)])
        return f"Column {self.name!r}, {row}: {str(coded.plain[code])[:60]!r}"

    def refusal(self, code: int, cause: str) -> DtvizError:
        return DtvizError(f"{self.place(code)} {cause}")


class TypedValues(NamedTuple):
    """A typed column: its values, and what a model records of it (see `Feature`)."""

    kind: Kind
    values: Array  # Floats with NaN for missing or, for categories, codes with -1.
    missing_values: tuple[Label, ...] = ()
    notation: Notation = Notation()
    categories: tuple[Label, ...] = ()
    aliases: tuple[tuple[str, Label], ...] = ()
