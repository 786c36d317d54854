"""Write a table a batch of rows at a time, as CSV, Excel or Parquet. Text stays text."""

import gzip
import io
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.files import AnyPath, replacing
from dtviz.model.features import UNITS, check_distinct
from dtviz.tables.cells import ArrayCells, Cells
from dtviz.tables.column import Column
from dtviz.tables.words import is_number

Batch = list[Column]

_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_ONLY_SIGNS = re.compile(r"[+\-/]+|[=@]")
# A spreadsheet may split at any of these, depending on its locale.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_MORE_THAN_A_NUMBER = re.compile(rf"^\s*\+|[eE]\d|[{UNITS}]")
_EXCEL_ROWS, _EXCEL_DIGITS = 1_048_576, 15


def write_batches(batches: Iterable[Batch], path: AnyPath | None) -> None:
    """Write in the format that the path's ending names; with no path, CSV to standard output."""
    name = "" if path is None else Path(path).name.lower()
    endings = [ending for ending in _WRITERS if name.endswith(ending)]
    if not endings and "." in name:
        raise DtvizError(f"Cannot tell how to write {path}. End it with {', '.join(_WRITERS)}.")
    write = _WRITERS[endings[0] if endings else ".csv"]
    batches = iter(batches)
    first = next(batches)
    check_distinct([column.name for column in first], "columns to write")
    if path is None:
        write(chain([first], batches), sys.stdout.buffer)
        sys.stdout.flush()
    else:
        with replacing(path) as draft, draft.open("wb") as file:
            write(chain([first], batches), file)


def _spread(cells: Cells, convert: Callable[[Any], Any]) -> list[Any]:
    """Each row's cell, converted once for each distinct one."""
    coded = cells.coded
    converted = np.fromiter(map(convert, [*coded.distinct, None]), object)
    rows: list[Any] = converted[coded.codes].tolist()
    return rows


def _csv_field(cell: object) -> str:
    if type(cell) is float:
        return "" if math.isnan(cell) else repr(cell)
    text = "" if cell is None else str(cell)
    if _FORMULA_START.match(text) and not (is_number(text) or _ONLY_SIGNS.fullmatch(text)):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A small table of plain values, whole."""
    return "".join(",".join(map(_csv_field, row)) + "\n" for row in rows)


def _write_delimited(batches: Iterator[Batch], file: IO[bytes], delimiter: str) -> None:
    for index, batch in enumerate(batches):
        columns = [_spread(column.raw.cells, _csv_field) for column in batch]
        if len(columns) == 1:  # Readers skip an empty line.
            lines = [field or '""' for field in columns[0]]
        else:
            lines = list(map(delimiter.join, zip(*columns, strict=True)))
        if index == 0:
            lines.insert(0, delimiter.join(_csv_field(column.name) for column in batch))
        file.write("\n".join([*lines, ""]).encode(errors="backslashreplace"))


def _write_gzipped(batches: Iterator[Batch], file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed:
        _write_delimited(batches, compressed, ",")  # type: ignore[arg-type]


def _excel_column(column: Column) -> list[Any]:
    """A text file's column of numbers becomes numbers. It stays text where a number would lose
    something, as with 007, +4479, 1E5, $5, or the versions 1.1 and 1.10.
    """
    cells = _spread(column.raw.cells, excel_cell)
    with suppress(DtvizError):  # A column that is neither numbers nor categories stays as it is.
        if column.raw.source.delimiter and column.kind == "number":
            numbers = column.values
            written = {cell for cell, x in zip(cells, numbers.tolist(), strict=True) if x == x}
            is_bare = not any(_MORE_THAN_A_NUMBER.search(str(cell)) for cell in written)
            is_short = not (np.abs(numbers) >= 10**_EXCEL_DIGITS).any()
            if is_bare and is_short and len(written) == column.n_distinct:
                pairs = zip(cells, numbers.tolist(), strict=True)
                return [cell if math.isnan(number) else number for cell, number in pairs]
    return cells


def excel_cell(cell: object) -> object:
    """Text for whatever a sheet's numbers cannot hold."""
    if cell is None or cell != cell:
        return None
    if isinstance(cell, int | float):
        too_long = isinstance(cell, int) and abs(cell) >= 10**_EXCEL_DIGITS
        return str(cell) if too_long or math.isinf(cell) else cell
    return cell if isinstance(cell, date) else str(cell)


def add_sheet(book: Any, name: str | None = None) -> Any:
    """A sheet on which text stays text. XlsxWriter would turn some into formulas and links."""
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_text)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, format: Any = None) -> Any:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML. In pieces, it is escaped.
        pieces = text[0], text[1], text[2:]
        return sheet.write_rich_string(row, column, *pieces, *filter(None, [format]))
    return sheet.write_string(row, column, text, format)


def _write_excel(batches: Iterator[Batch], file: IO[bytes]) -> None:
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook

    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    content = io.BytesIO()
    with TemporaryDirectory() as folder, Workbook(content, {**options, "tmpdir": folder}) as book:
        sheet = add_sheet(book)
        n_written = 0
        for batch in batches:
            rows = [] if n_written else [tuple(column.name for column in batch)]
            rows += zip(*map(_excel_column, batch), strict=True)
            too_long = n_written + len(rows) > _EXCEL_ROWS
            if too_long or any(
                sheet.write_row(n_written + at, 0, row) for at, row in enumerate(rows)
            ):
                raise DtvizError(
                    "An Excel sheet holds at most 1,048,576 rows, 16,384 columns and 32,767 "
                    "characters in a cell. Write .csv or .parquet instead."
                )
            n_written += len(rows)
    file.write(content.getbuffer())


def _write_parquet(batches: Iterator[Batch], file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    tables = (
        pa.table({each.name: _arrow_column(each.raw.cells) for each in batch}) for batch in batches
    )
    first = next(tables)
    with ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _arrow_column(cells: Cells) -> Any:
    import pyarrow as pa

    if isinstance(cells, ArrayCells):
        return pa.array(cells.array, from_pandas=True)
    coded = cells.coded
    distinct = list(coded.distinct)
    kinds = set(map(type, distinct)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        values = pa.array(distinct)
    else:
        values = pa.array([None if cell is None else str(cell) for cell in distinct], pa.string())
    return values.take(pa.array(coded.codes, mask=coded.codes < 0))


_WRITERS: dict[str, Callable[[Iterator[Batch], IO[bytes]], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".csv.gz": _write_gzipped,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
