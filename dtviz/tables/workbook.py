"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from dtviz.errors import DtvizError, suggest
from dtviz.tables.cells import list_cells
from dtviz.tables.header import HEAD_ROWS, filled, read_header
from dtviz.tables.layout import Block, lay_out
from dtviz.tables.source import Source
from dtviz.tables.table import Table


def read_workbook(stream: BinaryIO, source: Source) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet = _chosen_sheet(book, source)
            rows = _rows(book, sheet)
    except CalamineError as error:
        raise DtvizError(
            f"The workbook cannot be read: {error}. It may be damaged or locked, or have a stray "
            "cell far from the table. Save the table alone as .xlsx or .csv."
        ) from None
    source = replace(source, row_wording="row {}", is_untyped=True, sheet=sheet)
    header = read_header(rows[: HEAD_ROWS + (source.options.header or 0)], source)
    body = rows[header.n_above :]
    for at in filled(header.names) if body else ():
        if all(row[at] == "" for row in body):
            source.note(
                f"{header.names[at]!r} is empty. If it holds formulas, open and save the "
                "workbook, so that their values are stored."
            )
    columns = [
        list_cells([None if row[at] == "" else row[at] for row in body])
        for at in range(len(header.names))
    ]
    numbers = np.arange(len(body)) + header.n_above + 1
    return next(lay_out(header, [Block(columns, numbers, is_last=True)], source))


def _rows(book: Any, name: str) -> list[list[Any]]:
    """A cell that is merged down a column gives its value to each of its rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # OpenDocument.
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _chosen_sheet(book: Any, source: Source) -> str:
    """The sheet asked for, or else the first that holds more than a few lines of notes."""
    names, wanted = book.sheet_names, source.options.sheet
    if wanted is not None:
        by_position = {str(at): name for at, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else by_position.get(str(wanted))
        if name is None:
            raise DtvizError(f"The workbook has no sheet {wanted!r}. {suggest(wanted, names)}")
    else:
        from python_calamine import SheetVisibleEnum

        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if not shown:
            raise DtvizError("The workbook shows no sheet. Name one with --sheet (sheet=).")
        name = shown[0]
        if len(shown) > 1:
            name = next((each for each in shown if _holds_table(book, each)), name)
            source.note(f"Read the sheet {name!r}. Choose another with --sheet (sheet=).")
    return str(name)


def _holds_table(book: Any, name: str) -> bool:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    return sum(len(filled(row)) > 1 for row in rows) > 1
