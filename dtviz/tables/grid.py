"""Find the table in a grid of cells as people lay it out, with titles, gaps and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.tables.cells import Cells, ListCells
from dtviz.tables.raw import Origin, RowNumbers
from dtviz.tables.table import Table, make_table
from dtviz.tables.words import is_number, label_of, plain_cell

Row = Sequence[Any]
Block = tuple[Sequence[Cells], RowNumbers]

HEAD_ROWS = 100  # How far down the names are looked for.
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|razem|итого|合计|总计|合計|합계", re.I)


def filled(row: Row) -> list[int]:
    """The positions of the cells that hold something."""
    return [at for at, cell in enumerate(row) if not isinstance(cell, str) or cell.strip()]


def _has_number(row: Row) -> bool:
    return any(is_number(plain_cell(cell)) for cell in row)


def find_header(rows: Sequence[Row]) -> int | None:
    """The position of the row of names, or None if all rows are empty."""
    fills = [set(filled(row)) for row in rows]
    present = [at for at, fill in enumerate(fills) if fill]
    if not present:
        return None
    body = present[len(present) // 2 :]  # Surely below any title.
    counts = Counter(column for at in body for column in fills[at])
    used = sorted(column for column, count in counts.items() if 2 * count > len(body))

    def names_all(at: int) -> bool:  # A frame's index is saved with no name.
        return fills[at].issuperset(used[1:] or used)

    wide = [at for at in present if 2 * len(fills[at]) > len(used) or names_all(at)]
    for at, below in zip(wide, wide[1:], strict=False):
        set_apart = below > at + 1 or str(rows[at][0]).startswith("#")
        if names_all(at) and not set_apart:
            return at if at == wide[0] or not _has_number(rows[at]) else wide[0]
        if names_all(at) and (_has_number(rows[below]) or not _has_number(rows[wide[-1]])):
            return at
    return next(
        (at for at in wide[-1:] if not _has_number(rows[at]) and not names_all(wide[0])),
        (wide or present)[0],
    )


@dataclass
class Layout:
    """Where the table starts, and what its columns are called."""

    header: Row  # Blank where a column has no name.
    n_above: int  # Rows above the first of data.
    named: bool
    origin: Origin
    keep_gaps: bool  # Whether an empty row between others counts, with every value missing.

    @classmethod
    def of(cls, rows: Sequence[Row], origin: Origin, keep_gaps: bool) -> "Layout":
        given = origin.options.get("header")
        at = find_header(rows) if given is None else given - 1
        if at is None or at >= len(rows) or not any(map(filled, rows)):
            raise DtvizError("The table is empty." if not given else f"There is no row {given}.")
        origin.row_wording = "row {}"
        if at < 0:
            return cls([""] * len(next(filter(filled, rows))), 0, False, origin, keep_gaps)
        if given is None and any(map(filled, rows[:at])):
            origin.note(f"The names are in row {at + 1}; what stands above them is skipped.")
        elif given is None and any(re.fullmatch(r"-?\d+[.,]\d+", str(name)) for name in rows[at]):
            origin.note("The first row is read as names. If it is data, use --header 0 (header=0).")
        return cls(rows[at], at + 1, True, origin, keep_gaps)

    def block(self, rows: list[Row], first_number: int, is_last: bool) -> Block:
        """The columns of some rows, and the number of each row that was kept."""
        width = len(self.header)
        named_width = max(filled(self.header), default=width - 1) + 1
        kept, numbers = [], []
        for number, row in enumerate(rows[: self._end(rows) if is_last else None], first_number):
            if len(row) != width or not str(row[-1]).strip() or row == self.header:
                if not self._is_data(row):
                    continue
                if len(row) < named_width and filled(row) or filled(row[width:]):
                    raise DtvizError(
                        f"Row {number} has {len(row)} cells, but the table has {named_width} "
                        "columns. Look for a lost cell, a stray quote, or a separator in text "
                        "that is not quoted."
                    )
                row = [*row[:width], *[""] * (width - len(row))]
            kept.append(row)
            numbers.append(number)
        columns = zip(*kept, strict=True) if kept else [()] * width
        return [ListCells(column) for column in columns], np.array(numbers, np.int64)

    def table(self, block: Block) -> Table:
        """Columns with neither a name nor a value are left out."""
        columns, numbers = block
        names, kept = [], []
        for at, (cell, cells) in enumerate(zip(self.header, columns, strict=True)):
            name = plain_cell(cell)
            if name not in (None, "") or not self.named or _holds_anything(cells):
                names.append(label_of(name) if name not in (None, "") else f"column {at + 1}")
                kept.append(cells)
        return make_table(names if self.named else None, kept, self.origin, numbers)

    def is_footer(self, row: Row) -> bool:
        """Whether a last row might be something other than data."""
        return len(filled(row)) < 2 or self._is_total(row)

    def _is_data(self, row: Row) -> bool:
        if not filled(row):
            return self.keep_gaps and len(row) >= len(self.header) - (len(self.header) == 1)
        if len(row) < len(self.header) and str(row[0]).startswith("#"):
            return False
        return len(row) == 1 or row != self.header  # Files that were joined repeat their names.

    def _is_total(self, row: Row) -> bool:
        """A total leaves the other text columns empty."""
        first, *rest = (plain_cell(row[at]) for at in filled(row))
        return bool(rest and _TOTAL.fullmatch(str(first))) and all(map(is_number, rest))

    def _end(self, rows: list[Row]) -> int:
        """How many rows remain without the empty rows, footnotes and total at the bottom."""
        end, width = len(rows), len(self.header)
        if width == 1:  # A quoted blank is a missing value; an empty line is nothing.
            return next((at for at in range(end, 0, -1) if rows[at - 1]), 0)
        for at in range(len(rows) - 1, -1, -1):
            row, fill = rows[at], filled(rows[at])
            if not fill:
                if end == at + 1 or width > 2:
                    end = at
            elif len(fill) > 1 or _has_number(row):
                label = row[fill[0]]
                is_alone = at > 0 and not any(label in above for above in rows[:at])
                if end == at + 1 and self._is_total(row) and is_alone:
                    end = next((up for up in range(at, 0, -1) if filled(rows[up - 1])), 0)
                break
            elif len(row) == 1 and end == at + 1:
                end = at
        else:  # No row is fuller, so these are the data.
            end = next((at for at in range(len(rows), 0, -1) if filled(rows[at - 1])), 0)
        for row in filter(filled, rows[end:]):
            self.origin.note(
                f"A row below the table is skipped: {str(row[filled(row)[0]])[:60]!r}."
            )
        return end


def _holds_anything(cells: Cells) -> bool:
    return any(plain_cell(cell) not in (None, "") for cell in cells.coded.distinct)
