"""Recognise the totals, subtotals and averages in a file by their arithmetic.

A label only makes a row a candidate, since Total is also a brand and Average a grade. A row of data
must never be lost, so wherever the evidence is thin the row stays.
"""

from collections.abc import Collection
from itertools import islice
from typing import Literal

import numpy as np

from dtviz.errors import DtvizError, listing
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.tables.cells import SAMPLE_SIZE, Cells
from dtviz.tables.column import Column
from dtviz.tables.table import Table
from dtviz.tables.words import MISSING_WORDS, is_number, parse_number

Summary = Literal["total", "average", "unlabelled"]

_TOTAL_WORDS = "(sub-?|grand )?totals?|sum|summe|gesamt|razem|итого|合计|总计|小计|合計|小計|합계"
_AVERAGE_WORDS = "average|avg|mean|mittelwert|平均"
_STATISTIC_WORDS = r"min(imum)?|max(imum)?|median|count|st(d|dev|andard deviation)|sd"
_LABEL = r"(?i)(^|\s)({})($|[\s:.])"
_WHOLE_LABEL = r"(?i)^\s*({})[\s:.]*$"
_BLANK = r"^\s*-*\s*$"
_LABEL_COLUMNS = 3  # A label stands in one of the first few columns.
_TELLING_CELLS = 15  # Enough to tell a column of numbers from one of text.
_MOST_STATISTICS = 10  # Rows such as Max and Min under a total.
_MOST_SUBTOTALS = 30  # That a higher subtotal is taken to span. A grand total spans them all.
# How many numbers must go into a match before it is more than chance.
_FEWEST_TERMS = {"total": 3, "average": 3, "unlabelled": 5}
_TOLERANCE = 1e-4  # Relative. The terms may have been rounded for display.
_NO_ROWS = np.empty(0, int)


def without_summaries(table: Table) -> Table:
    if table.n_rows < 3:
        return table
    found = _to_predict(table) if table.source.for_prediction else _to_fit(table)
    if not len(found):
        return table
    numbers = listing(np.asarray(table.row_numbers)[found].tolist())
    table.source.report_skipped(f"Skipped as totals or averages of other rows: row {numbers}.")
    return table.without_rows(found)


def _to_predict(table: Table) -> Ints:
    """Only the model's inputs are evidence, and a label among their categories is data."""
    inputs = table.source.inputs
    grid = _Grid(table, {table.find(feature.name) for feature in inputs})
    totals, averages = grid.labelled_rows({x for feature in inputs for x in feature.categories})
    # A row of data is often the mean of a few others, so averages count only beside totals.
    return grid.proven_labelled(totals, averages) if len(totals) else _NO_ROWS


def _to_fit(table: Table) -> Ints:
    grid = _Grid(table, set(table.columns))
    totals, averages = grid.labelled_rows(())
    found = grid.proven_labelled(totals, averages)
    bare = np.setdiff1d(grid.rows_without_text(), found)
    found = np.union1d(found, grid.proven("unlabelled", bare, np.union1d(found, bare)))
    if len(found):
        below = np.arange(found[-1] + 1, min(found[-1] + _MOST_STATISTICS, table.n_rows))
        is_statistic = grid.has_label(below, _WHOLE_LABEL.format(_STATISTIC_WORDS))
        found = np.union1d(found, below[np.logical_and.accumulate(is_statistic)])
    return np.union1d(found, _last_row_total(table, grid, found))


def _last_row_total(table: Table, grid: "_Grid", found: Ints) -> Ints:
    """The last row, if it is a total under any label or none, or one that has gone stale."""
    last = np.array([table.n_rows - 1])
    if last[0] in found:
        return _NO_ROWS
    total = _WHOLE_LABEL.format(_TOTAL_WORDS)
    is_labelled = bool(grid.has_label(last, total)[0])
    if is_labelled:  # A label that recurs is a category, as the brand Total is.
        is_labelled = not grid.has_label(np.arange(last[0]), total).any()
    has_other_text = not len(grid.blank_from(1, last))
    if has_other_text and not is_labelled:
        return _NO_ROWS
    excluded = np.union1d(found, last)
    is_sum = grid.may_end_in_sum() and len(grid.proven("unlabelled", last, excluded)) > 0
    has_gaps = any(cells.take(last).search(_BLANK)[0] for cells in grid.columns)
    if not has_other_text and sum([is_labelled, is_sum, has_gaps]) >= 2:
        return last
    if is_sum or (is_labelled and grid.ends_in_largest()):
        finding = "is the sum of" if is_sum else "looks like a total of"
        raise DtvizError(
            f"Row {table.row_numbers[-1]} {finding} the rows above it. If it is a total, "
            "remove it. If it is data, move it up."
        )
    return _NO_ROWS


class _Grid:
    """A table's cells. Only the numbers in the `evidence` columns are added up."""

    def __init__(self, table: Table, evidence: Collection[Column | None]) -> None:
        self.columns, self._n_rows = [column.raw.cells for column in table.columns], table.n_rows
        is_numeric = [_is_numeric(cells) for cells in self.columns]
        self._text_positions = [at for at, numeric in enumerate(is_numeric) if not numeric]
        self._numeric = [
            column.raw.cells
            for column, numeric in zip(table.columns, is_numeric, strict=True)
            if numeric and column in evidence
        ]

    def has_label(self, rows: Ints, pattern: str) -> Bools:
        found = [cells.take(rows).search(pattern) for cells in self.columns[:_LABEL_COLUMNS]]
        return np.asarray(np.any(found, axis=0))

    def proven_labelled(self, totals: Ints, averages: Ints) -> Ints:
        candidates = np.union1d(totals, averages)
        return np.union1d(
            self.proven("total", totals, candidates), self.proven("average", averages, candidates)
        )

    def labelled_rows(self, categories: Collection[object]) -> tuple[Ints, Ints]:
        """The candidates for totals and for averages. They leave the text after a label blank."""
        totals, averages, by_group = _NO_ROWS, _NO_ROWS, []
        for at, cells in enumerate(self.columns[:_LABEL_COLUMNS]):
            if not cells.may_have_letters():
                continue
            rows = np.flatnonzero(cells.search(_LABEL.format(f"{_TOTAL_WORDS}|{_AVERAGE_WORDS}")))
            rows = self.blank_from(at + 1, rows)
            labels, above = cells.take(rows), cells.take(np.maximum(rows - 1, 0))
            is_new = np.array([label not in categories for label in labels.to_list()], bool)
            is_total = labels.search(_LABEL.format(_TOTAL_WORDS))
            totals = np.union1d(totals, rows[is_new & is_total])
            averages = np.union1d(averages, rows[is_new & ~is_total])
            pairs = zip(rows, labels.to_list(), above.to_list(), strict=True)
            by_group += [row for row, label, group in pairs if label.startswith(f"{group} ")]
        # A middling row of data is often near the mean. So averages must also stand where they
        # belong: at the bottom, after a total, or under the group that they name.
        is_placed = np.isin(averages - 1, totals) | np.isin(averages, by_group)
        n_labelled_below = (
            len(totals) + len(averages) - np.searchsorted(np.union1d(totals, averages), averages)
        )
        is_placed |= averages + n_labelled_below >= self._n_rows
        return totals, averages if is_placed.all() else _NO_ROWS

    def rows_without_text(self) -> Ints:
        return self.blank_from(0, np.arange(self._n_rows)) if self._text_positions else _NO_ROWS

    def blank_from(self, first: int, rows: Ints) -> Ints:
        """The rows that are blank in every column of text, from the `first` position on."""
        for at in self._text_positions:
            if at >= first and len(rows):
                rows = rows[self.columns[at].take(rows).search(_BLANK)]
        return rows

    def may_end_in_sum(self) -> bool:
        """A sum is no less than that of the first rows, which spares most tables the adding up."""
        rows = np.append(np.arange(min(SAMPLE_SIZE, self._n_rows - 1)), self._n_rows - 1)
        samples = (_numbers(cells.take(rows)) for cells in self._numeric)
        return not any(not (x < 0).any() and x[-1] < 0.99 * np.nansum(x[:-1]) for x in samples)

    def ends_in_largest(self) -> bool:
        """Whether most of the last row's numbers are above all others, as a stale total's are."""
        columns = map(_numbers, self._numeric)
        n_largest = sum(bool(x[-1] > np.nan_to_num(x[:-1]).max()) for x in columns)
        return 2 * n_largest > len(self._numeric)

    @np.errstate(all="ignore")
    def proven(self, summary: Summary, rows: Ints, excluded: Ints) -> Ints:
        """All these rows if nearly all of them summarise a run of other rows, and otherwise none.

        A run reaches up or down to an end of the table or to one of the `excluded` rows, which
        themselves count for nothing. The arrays here are rows × the runs that are tried.
        """
        if not len(rows):
            return _NO_ROWS
        reach = _MOST_SUBTOTALS if summary == "total" else 2
        edges = np.concatenate(([0], excluded, [self._n_rows - 1]))
        places = np.searchsorted(excluded, rows)[:, None] + 1 + np.arange(-reach - 1, reach + 2)
        ends = edges[np.clip(places, 0, len(edges) - 1)]
        ends[:, 0], ends[:, -1] = edges[0], edges[-1]
        starts, stops = np.minimum(ends, rows[:, None]), np.maximum(ends, rows[:, None]) + 1

        def over_runs(values: Array) -> Array:
            running = np.concatenate(([0], np.cumsum(values)))
            return np.asarray(running[stops] - running[starts])

        n_stated, n_proofs, n_matches, n_terms = (np.zeros(ends.shape, int) for _ in range(4))
        for cells in self._numeric:
            values = _numbers(cells)
            stated = values[rows][:, None]
            values[excluded] = np.nan
            sums, counts = over_runs(np.nan_to_num(values)), over_runs(~np.isnan(values))
            is_sum = (np.abs(sums - stated) <= _TOLERANCE * np.abs(stated)) & (counts > 0)
            is_mean = np.abs(sums / counts - stated) <= _half_unit(stated)
            is_proof = is_mean if summary == "average" else is_sum
            n_stated += ~np.isnan(stated)
            n_proofs += is_proof
            n_matches += is_proof | is_mean  # Totals give a mean where a sum would say nothing.
            terms = over_runs(np.abs(values) > 0)
            n_terms += np.where(is_proof & (terms > 1), terms, 0)
        if summary == "unlabelled":
            holds = (n_proofs > 0) & (n_proofs == n_stated)
        else:  # A labelled row may also hold a ratio or a count.
            holds = (n_proofs > 0) & (2 * n_matches > n_stated)
        evidence = np.where(holds, n_terms, 0).max(axis=1).sum()
        is_proven = holds.any(axis=1).mean() >= 0.9 and evidence >= _FEWEST_TERMS[summary]
        return rows if is_proven else _NO_ROWS


def _is_numeric(cells: Cells) -> bool:
    filled = (x for x in cells.sample if x is not None and str(x).lower() not in MISSING_WORDS)
    present = list(islice(filled, _TELLING_CELLS))
    return 2 * sum(map(is_number, present)) > len(present)


def _numbers(cells: Cells) -> Floats:
    """NaN for whatever is no number, with the decimal mark that leaves the fewest of those."""
    plain = cells.plain_numbers(".")
    if plain is not None and not any(map(is_number, plain.leftovers)):
        return plain.values.copy()
    texts = [str(cell) for cell in cells.coded.plain]
    readings = [np.array([parse_number(x, decimal) for x in texts], np.float64) for decimal in ".,"]
    return cells.coded.spread(min(readings, key=lambda each: np.count_nonzero(np.isnan(each))))


def _half_unit(numbers: Floats) -> Floats:
    """Half of each number's last decimal place, by which a rounded average may be off."""
    places = np.arange(10)
    decimals = (np.round(numbers[..., None] * 10.0**places, 3) % 1 != 0).sum(axis=-1)
    return np.asarray(0.501 * 10.0**-decimals)
