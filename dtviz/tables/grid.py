"""Find the table in a grid of cells as people lay it out, with titles, gaps and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.tables.cells import Cells, ListCells
from dtviz.tables.raw import Origin, RowNumbers
from dtviz.tables.table import Table, make_table
from dtviz.tables.words import MISSING_WORDS, clean, is_number, label_of, plain_cell

Row = Sequence[Any]
Block = tuple[Sequence[Cells], RowNumbers]

HEAD_ROWS = 100  # How far down the names are looked for.
_MOST_PREAMBLE_ROWS = 12
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|razem|итого|合计|总计|合計|합계", re.I)


def filled(row: Row) -> list[int]:
    """The positions of the cells that hold something."""
    return [at for at, cell in enumerate(row) if not isinstance(cell, str) or cell.strip()]


def find_header(rows: Sequence[Row]) -> int | None:
    """The position of the row of names, or None if all rows are empty.

    That is the first row as wide as the table, unless it and its like are only a preamble.
    """
    top = rows[:_MOST_PREAMBLE_ROWS]
    is_plain = top and all(map(filled, top)) and not str(top[0][0]).startswith("#")
    if is_plain and len(filled(top[0])) == max(map(len, rows)):
        return 0
    fills = {at: set(fill) for at, row in enumerate(rows) if (fill := filled(row))}
    if not fills:
        return None
    body = list(fills.values())[len(fills) // 2 :]  # Surely below any title.
    counts = Counter(chain.from_iterable(body))
    used = sorted(column for column, count in counts.items() if 2 * count > len(body))
    # A frame's index is saved with no name.
    full = {at for at, fill in fills.items() if fill.issuperset(used[1:] or used)}
    wide = [at for at, fill in fills.items() if 2 * len(fill) > len(used) or at in full]
    header, after_preamble = wide[0], True
    for above, at in pairwise(wide[: min(_MOST_PREAMBLE_ROWS, len(wide) // 2 + 1)]):
        is_aside = above not in full or str(rows[above][0]).startswith("#")
        after_preamble = (after_preamble and is_aside) or at > above + 1
        is_new = rows[at] != rows[header]
        if after_preamble and at in full and is_new and _reads_as_names(rows[at], rows[at + 1 :]):
            header = at
    return header


def _reads_as_names(row: Row, below: Sequence[Row]) -> bool:
    """Names are words that stand over numbers or repeated values, and never recur among them."""
    stands_out = False
    for at in filled(row):
        name = row[at]
        column = [other[at] for other in below if len(other) > at and other[at] != ""]
        if not isinstance(name, str) or name in column:
            return False
        if is_number(clean(name)) or clean(name).lower() in MISSING_WORDS:
            return False
        repeats = 2 * len(set(column)) <= len(column)
        stands_out = stands_out or repeats or any(is_number(plain_cell(x)) for x in column[:3])
    return stands_out


@dataclass
class Layout:
    """Where the table starts, and what its columns are called."""

    header: Row  # Blank where a column has no name.
    n_above: int  # Rows above the first of data.
    origin: Origin
    keep_gaps: bool  # Whether an empty row between others counts, with every value missing.
    _names: dict[int, object] | None = None  # By position, settled by the first block.

    @classmethod
    def of(cls, rows: Sequence[Row], origin: Origin, keep_gaps: bool) -> "Layout":
        given = origin.options.get("header")
        at = find_header(rows) if given is None else given - 1
        if at is None or not any(map(filled, rows)):
            raise DtvizError("The table is empty.")
        origin.row_wording = "row {}"
        if at < 0:
            return cls([""] * len(next(filter(filled, rows))), 0, origin, keep_gaps)
        if not any(map(filled, rows[at : at + 1])):
            raise DtvizError(f"Row {given} is empty, so it cannot hold the columns' names.")
        if given is None and any(map(filled, rows[:at])):
            origin.note(
                f"The names are in row {at + 1}, and what is above them is skipped. "
                "Choose another row with --header (header=)."
            )
        elif given is None and any(re.fullmatch(r"-?\d+[.,]\d+", str(name)) for name in rows[at]):
            origin.note("The first row is read as names. If it is data, use --header 0 (header=0).")
        is_ruled = any(map(_is_rule, rows[at + 1 : at + 2]))
        return cls(rows[at], at + 1 + is_ruled, origin, keep_gaps)

    def block(self, rows: Sequence[Row], first_number: int, is_last: bool) -> Block:
        """The columns of some rows, and the number of each row that was kept."""
        header, width = self.header, len(self.header)
        kept, numbers = [], []
        for number, row in enumerate(rows[: self._end(rows) if is_last else None], first_number):
            if len(row) != width or not str(row[0]).strip() or row == header:
                if not self._is_data(row):
                    continue
                row = self._fitted(row, number)
            kept.append(row)
            numbers.append(number)
        columns = zip(*kept, strict=True) if kept else [()] * width
        return [ListCells(column) for column in columns], np.array(numbers, np.int64)

    def table(self, block: Block) -> Table:
        """Columns with neither a name nor a value are left out."""
        columns, numbers = block
        if self.n_above == 0:
            return make_table(None, columns, self.origin, numbers)
        if self._names is None:
            self._names = {
                at: f"column {at + 1}" if name in (None, "") else _on_one_line(label_of(name))
                for at, name in enumerate(map(plain_cell, self.header))
                if name not in (None, "") or _holds_anything(columns[at])
            }
        kept = [columns[at] for at in self._names]
        return make_table(list(self._names.values()), kept, self.origin, numbers)

    def is_ordinary(self, row: Row) -> bool:
        """Whether a row would be data even at the very bottom."""
        return bool(filled(row)) and not (_is_total(row) or self._is_footnote(row))

    def _is_data(self, row: Row) -> bool:
        width = len(self.header)
        if not filled(row):  # An empty line is a row only where rows have no separators.
            return self.keep_gaps and (len(row) >= width or width == 1)
        if len(row) < width and str(row[0]).startswith("#"):
            return False
        return width == 1 or row != self.header  # Files that were joined repeat their names.

    def _fitted(self, row: Row, number: int) -> Row:
        """A short row is never padded under a name, since any of its cells may be the lost one."""
        width = len(self.header)
        if len(row) == width:
            return row
        least = max(filled(self.header), default=width - 1) + 1
        if filled(row[width:]) or (len(row) < least and filled(row)):
            raise DtvizError(
                f"Row {number} has {len(row)} cells, but the table has {least} columns. Look for "
                "a lost cell, a stray quote, or a separator in text that is not quoted."
            )
        return [*row[:width], *[""] * (width - len(row))]

    def _is_footnote(self, row: Row) -> bool:
        """A lone cell that is on a line of its own or reads like a sentence."""
        texts = [clean(str(row[at])) for at in filled(row)]
        if len(self.header) == 1 or len(texts) != 1 or any(map(is_number, texts)):
            return False
        return len(row) == 1 or " " in texts[0]

    def _end(self, rows: Sequence[Row]) -> int:
        """How many rows remain without the empty rows, footnotes and total at the bottom."""
        end = len(rows)
        if len(self.header) == 1:  # A quoted blank is a missing value; an empty line is nothing.
            return next((at for at in range(end, 0, -1) if rows[at - 1]), 0)
        for at in reversed(range(len(rows))):
            row = rows[at]
            if not filled(row):
                end = at
            elif self._is_footnote(row):
                end = at if len(row) == 1 else end  # A padded one needs an empty row above it.
            elif _is_total(row) and end == at + 1 and not _repeats_label(row, rows[:at]):
                end = at
            else:
                break
        for row in filter(filled, rows[end:]):
            self.origin.note(f"A row below the table is skipped: {str(row[filled(row)[0]])!r:.60}")
        return end


def _on_one_line(name: object) -> str:
    """People break a long name to fit its column."""
    return " ".join(line.strip() for line in str(name).split("\n"))


def _is_rule(row: Row) -> bool:
    """Dashes under the names, as database tools and rows of units have."""
    return len(filled(row)) > 1 and not "".join(map(str, row)).strip("- ")


def _is_total(row: Row) -> bool:
    """A total leaves the other text columns empty."""
    first, *rest = (plain_cell(row[at]) for at in filled(row))
    return bool(rest and _TOTAL.fullmatch(str(first))) and all(map(is_number, rest))


def _repeats_label(row: Row, above: Sequence[Row]) -> bool:
    label = row[filled(row)[0]]
    return any(label in other for other in above)


def _holds_anything(cells: Cells) -> bool:
    return any(plain_cell(cell) not in (None, "") for cell in cells.coded.distinct)
