"""Recognise the totals, subtotals and averages in a file by their arithmetic."""

from collections.abc import Collection, Sequence

import numpy as np

from dtviz.errors import DtvizError, listing
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.tables.cells import Cells
from dtviz.tables.table import Table
from dtviz.tables.words import MISSING_WORDS, is_number, parse_number

_SUM_WORDS = "(sub-?|grand )?totals?|sum|summe|gesamt|razem|итого|合计|总计|小计|合計|小計|합계"
_MEAN_WORDS = "average|avg|mean|mittelwert|平均"
_LABEL = r"(?i)(^|\s)({})($|[\s:.])"
_BLANK = r"(?i)^\s*(-*|na|n/a)\s*$"
_LABEL_COLUMNS = 3  # A label stands in one of the first few columns.
_NEIGHBOURS = 30  # How many subtotals a higher one is taken to span, short of the grand total.
# The numbers that must go into a match before it is more than chance, with a label and without.
_FEWEST_TERMS, _FEWEST_UNLABELLED_TERMS = 3, 5
_TOLERANCE = 1e-4  # Relative. The terms may have been rounded for display.


def without_summaries(table: Table, categories: Collection[object] = ()) -> Table:
    """A label that is among a model's `categories` is data, as Total is among brands of fuel."""
    if table.n_rows < 3:
        return table
    grid = _Grid([column.raw.cells for column in table.columns], categories)
    sums, means = grid.labelled(_SUM_WORDS), grid.labelled(_MEAN_WORDS)
    labelled = np.union1d(sums, means)
    found = np.empty(0, int)
    for rows, by_mean in ((sums, False), (means, True)):
        if grid.summarise(rows, labelled, by_mean, _FEWEST_TERMS):
            found = np.union1d(found, rows)
    if not table.source.for_prediction:
        found = np.union1d(found, _unlabelled(table, grid, found, sums))
    if not len(found):
        return table
    numbers = listing(np.asarray(table.row_numbers)[found].tolist())
    table.source.report_skipped(f"Skipped as totals or averages of other rows: row {numbers}.")
    return table.without_rows(found)


def _unlabelled(table: Table, grid: "_Grid", found: Ints, sums: Ints) -> Ints:
    """Rows with no text at all, or else the last row, whatever its label."""
    bare = np.setdiff1d(grid.without_text(), found)
    if grid.summarise(bare, np.union1d(found, bare), False, _FEWEST_UNLABELLED_TERMS):
        return bare
    last = np.array([table.n_rows - 1])
    if last[0] in found or not grid.may_end_in_sum():
        return last[:0]
    has_gaps = any(cells.take(last).search(_BLANK)[0] for cells in grid.columns)
    if not grid.summarise(last, np.union1d(found, last), False, _FEWEST_UNLABELLED_TERMS):
        # The total of rows that were filtered out since no longer adds up.
        return last if has_gaps and sums.tolist() == [last[0]] else last[:0]
    if not has_gaps and last[0] not in sums:
        raise DtvizError(
            f"Row {table.row_numbers[-1]} is the sum of the rows above it. If it is a total, "
            "remove it. If it is data, move it up."
        )
    return last


class _Grid:
    def __init__(self, columns: Sequence[Cells], categories: Collection[object]) -> None:
        self.columns, self._categories = columns, categories
        self._numeric = [at for at, cells in enumerate(columns) if _is_numeric(cells)]
        self._textual = sorted(set(range(len(columns))) - set(self._numeric))
        self._any_label = _LABEL.format(f"{_SUM_WORDS}|{_MEAN_WORDS}")
        self._labels = [cells.search(self._any_label) for cells in columns[:_LABEL_COLUMNS]]

    def labelled(self, words: str) -> Ints:
        """The rows with such a label. A summary leaves the text columns after its label blank."""
        found = np.empty(0, int)
        for at, has_label in enumerate(self._labels):
            rows = self._blank_from(at + 1, np.flatnonzero(has_label))
            labels = self.columns[at].take(rows)
            is_new = np.array([label not in self._categories for label in labels.to_list()], bool)
            found = np.union1d(found, rows[is_new & labels.search(_LABEL.format(words))])
        return found

    def without_text(self) -> Ints:
        return self._blank_from(0, np.arange(len(self.columns[0]) if self._textual else 0))

    def may_end_in_sum(self) -> bool:
        """A quick test, which spares most tables the adding up."""
        last = np.array([len(self.columns[0]) - 1])
        if not len(self._blank_from(1, last)):
            return False
        is_larger = []
        for cells in (self.columns[at] for at in self._numeric):
            first = _numbers(cells.take(np.arange(min(len(cells.sample), last[0]))))
            if not np.isnan(total := _numbers(cells.take(last))[0]):
                is_larger.append(2 * abs(total) >= abs(np.nansum(first)))
        return 2 * sum(is_larger) > len(is_larger) or bool(self._labels[0][-1])

    @np.errstate(all="ignore")
    def summarise(self, rows: Ints, excluded: Ints, by_mean: bool, fewest_terms: int) -> bool:
        """Whether most of these rows sum up, or average, a run of rows above or below them.

        A run reaches to one of the `excluded` rows, which count for nothing, or to the table's end.
        """
        if not len(rows):
            return False
        edges = np.concatenate(([0], excluded, [len(self.columns[0]) - 1]))
        nearby = np.searchsorted(excluded, rows)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS)
        ends = edges[np.clip(nearby, 0, len(edges) - 1)]
        ends[:, 0], ends[:, -1] = edges[0], edges[-1]
        starts, stops = np.minimum(ends, rows[:, None]), np.maximum(ends, rows[:, None]) + 1

        def over_runs(values: Array) -> Array:
            running = np.concatenate(([0], np.cumsum(values)))
            return np.asarray(running[stops] - running[starts])

        n_filled, n_matches, n_terms = (np.zeros(ends.shape, int) for _ in range(3))
        for at in self._numeric:
            values = _numbers(self.columns[at])
            stated = values[rows][:, None]
            values[excluded] = np.nan
            sums, counts = over_runs(np.nan_to_num(values)), over_runs(~np.isnan(values))
            is_sum = np.abs(sums - stated) <= _TOLERANCE * np.abs(stated)
            is_mean = np.abs(sums / counts - stated) <= _half_unit(stated)
            n_filled += ~np.isnan(stated)
            # A row of totals may give an average where a sum would mean nothing.
            n_matches += is_mean | (is_sum & (not by_mean))
            terms = over_runs(np.abs(values) > 0)
            n_terms += np.where((is_mean if by_mean else is_sum) & (terms > 1), terms, 0)
        holds: Bools = (2 * n_matches > n_filled) & (stops - starts > 1)
        evidence = np.where(holds, n_terms, 0).max(axis=1).sum()
        return bool(2 * holds.any(axis=1).sum() > len(rows) and evidence >= fewest_terms)

    def _blank_from(self, first: int, rows: Ints) -> Ints:
        for at in self._textual:
            if at >= first and len(rows):
                rows = rows[self.columns[at].take(rows).search(_BLANK)]
        return rows


def _is_numeric(cells: Cells) -> bool:
    present = [x for x in cells.sample if x is not None and str(x).lower() not in MISSING_WORDS]
    return 2 * sum(map(is_number, present)) > len(present)


def _numbers(cells: Cells) -> Floats:
    """NaN for whatever is no number, with the decimal mark that leaves the fewest of those."""
    plain = cells.plain_numbers(".")
    if plain is not None and not any(map(is_number, plain.leftovers)):
        return plain.values.copy()
    readings = [
        np.array(
            [
                parse_number(x, mark) if isinstance(x, str) else x if is_number(x) else None
                for x in cells.coded.plain
            ],
            np.float64,
        )
        for mark in ".,"
    ]
    return cells.coded.spread(min(readings, key=lambda each: np.count_nonzero(np.isnan(each))))


def _half_unit(numbers: Floats) -> Floats:
    """Half of each number's last decimal place, by which a rounded average may be off."""
    places = np.arange(10)
    decimals = (np.round(numbers[..., None] * 10.0**places, 3) % 1 != 0).sum(axis=-1)
    return np.asarray(0.501 * 10.0**-decimals)
