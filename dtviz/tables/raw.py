"""An untyped column, with all that helps to read it and to say where a bad cell is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Ints
from dtviz.tables.cells import Cells
from dtviz.tables.options import ReadOptions
from dtviz.tables.words import MISSING_WORDS, clean, parse_number, spelled_value

RowNumbers = range | Ints


@dataclass(eq=False)
class Origin:
    """What the columns of one table share, across all of its chunks."""

    options: ReadOptions
    row_wording: str = "row {} (counting from 0)"
    is_text: bool = False  # A text file has no way to tell 4 from "4".
    is_records: bool = False  # Rows came as dicts, whose order of keys means nothing.
    delimiter: str | None = None
    sheet: str | None = None
    columns: Sequence[Cells] = ()  # Of the first chunk: the evidence for the table's habits.
    date_orders: dict[str, list[str]] = field(default_factory=dict)  # Still possible, by column.
    notes: list[str] = field(default_factory=list)
    share_read: float | None = None  # Of the file, where its size is known.

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @cached_property
    def missing(self) -> frozenset[Any]:
        """The user's own marks for a missing value, as text and as numbers."""
        given = self.options.get("missing")
        marks = [] if given is None else [given] if isinstance(given, str | int | float) else given
        texts = {clean(str(mark)) for mark in marks}
        return frozenset(texts | set(map(spelled_value, texts))) - {None}

    def is_missing(self, cell: object) -> bool:
        """For a plain cell among numbers or dates."""
        if isinstance(cell, str) and cell.lower() in MISSING_WORDS:
            return True
        return cell is None or cell in self.missing

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the table's unambiguous columns agree on, if any."""
        if given := self.options.get("decimal"):
            return given
        samples = [column.sample for column in self.columns]
        if self.delimiter != ";" and not any("," in "".join(sample) for sample in samples):
            return "."
        proven = {marks[0] for marks in map(self._possible_marks, samples) if len(marks) == 1}
        if not proven and self.delimiter == ",":
            return "."
        return proven.pop() if len(proven) == 1 else None

    def _possible_marks(self, sample: list[str]) -> list[str]:
        texts = [text for text in map(clean, set(sample)) if not self.is_missing(text)]
        return [mark for mark in ".," if all(parse_number(t, mark) is not None for t in texts)]


@dataclass(eq=False)
class RawColumn:
    name: str
    cells: Cells
    origin: Origin
    row_numbers: RowNumbers

    def take(self, rows: Ints) -> "RawColumn":
        numbers = self.row_numbers
        taken = rows + numbers.start if isinstance(numbers, range) else numbers[rows]
        return RawColumn(self.name, self.cells.take(rows), self.origin, taken)

    def place(self, code: int) -> str:
        """Where a distinct cell first occurs, and what it holds."""
        coded = self.cells.coded
        row = self.origin.row_wording.format(self.row_numbers[np.argmax(coded.codes == code)])
        return f"Column {self.name!r}, {row}: {str(coded.plain[code])[:60]!r}"

    def refusal(self, code: int, cause: str) -> DtvizError:
        return DtvizError(f"{self.place(code)} {cause}")
