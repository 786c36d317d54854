"""CSV and its kin, a block of rows at a time.

Arrow parses every block into columns. It takes only regular text, so a block with empty lines,
comments, ragged rows or spaces between its cells is first rewritten by Python's csv module.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import check_limit
from dtviz.model.arrays import Ints
from dtviz.tables.arrow import TextCells
from dtviz.tables.header import HEAD_ROWS, Header, filled, read_header
from dtviz.tables.layout import Block, lay_out
from dtviz.tables.source import Source
from dtviz.tables.table import Table, check_width
from dtviz.tables.words import MISSING_WORDS

_BLOCK_CHARACTERS = 2**23
_TAIL_CHARACTERS = 2**16  # Footnotes must be in one block with the rows above them.
_LONGEST_LINE = 100_000_000
_MOST_LINES_IN_A_CELL = 10_000
_DELIMITERS = "\t;|,"  # Commas come last in a tie, since they also occur in numbers.
_SPACES = " "  # As a delimiter, any run of spaces and tabs.
_END = "\uffff"  # A noncharacter: it ends up inside a cell if a quote is left open.


def read_delimited(text: TextIO, source: Source) -> Iterator[Table]:
    pieces = _pieces(text)
    first, is_last = next(pieces)
    first = first.removeprefix("\ufeff")
    n_lines = HEAD_ROWS + (source.options.header or 0)
    lines = [line[0] for line in islice(re.finditer(r".*\n|.+", first), n_lines)]
    delimiter = _delimiter(lines, source)
    source = replace(source, row_wording="row {}", is_untyped=True, delimiter=delimiter)

    reader = _reader(lines, delimiter)
    head: list[list[str]] = []
    line_counts = [0]
    with suppress(csv.Error):  # It is reported with its row when the body is parsed.
        for row in reader:
            check_width(len(row))
            head.append([] if not head and row[:1] and row[0].startswith("sep=") else row)
            line_counts.append(reader.line_num)
    header = read_header(head, source)
    if _has_row_names(header, head, lines[0], delimiter):
        header = header._replace(names=["", *header.names])
    start = sum(map(len, lines[: line_counts[header.n_above]]))
    blocks = _blocks(chain([(first[start:], is_last)], pieces), header, delimiter, source)
    return lay_out(header, blocks if source.for_prediction else [_joined(list(blocks))], source)


def _pieces(text: TextIO) -> Iterator[tuple[str, bool]]:
    """Pieces that end with a whole row, and whether each is the last."""
    following = ""
    while True:
        lines = [following, text.read(_BLOCK_CHARACTERS), _line(text)]
        quotes = sum(line.count('"') for line in lines if '"' in line)
        while quotes % 2 and lines[-1] and len(lines) < _MOST_LINES_IN_A_CELL:
            lines.append(_line(text))
            quotes += lines[-1].count('"')
        following = text.read(_TAIL_CHARACTERS)
        if len(following) < _TAIL_CHARACTERS:
            yield "".join([*lines, following]), True
            return
        yield "".join(lines), False


def _line(text: TextIO) -> str:
    line = text.readline(_LONGEST_LINE + 1)
    check_limit("characters in a line", len(line), _LONGEST_LINE)
    return line


def _reader(lines: Iterable[str], delimiter: str, skip_spaces: bool = True) -> Any:
    if delimiter == _SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=skip_spaces)


def _delimiter(lines: list[str], source: Source) -> str:
    if (given := source.options.delimiter) is not None:
        given = {"tab": "\t", "\\t": "\t", "space": _SPACES}.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise DtvizError(f"delimiter must be one character, 'tab' or 'space', not {given!r}.")
        return given
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint.
        return told[1]
    text = "".join(lines)
    scores = {sign: _agreement(lines, sign) for sign in _DELIMITERS if sign in text}
    best = max(scores, key=scores.__getitem__, default=",")
    n_rows, width = scores.get(best, (0, 0))
    is_one_name = any(feature.name == text.partition("\n")[0].strip() for feature in source.inputs)
    n_spaced, spaced_width = (0, 0) if is_one_name else _agreement(lines, _SPACES)
    # Spaces also occur inside cells, so they part them only where no other sign could.
    others_are_rare = 2 * n_rows <= n_spaced or not re.search(r"[;|]|\D,|,\D", text)
    if n_spaced > n_rows and others_are_rare:
        return _SPACES
    # Where runs of spaces line the columns up, a tab among them is only more space.
    if best == "\t" and n_spaced >= n_rows and spaced_width > width and re.search(r"\S  +\S", text):
        return _SPACES
    if n_rows:
        return best
    # One column, whose commas are decimal marks if they are anything.
    return ";" if re.search(r"^-?\d+,\d+$", text, re.M) else ","


def _agreement(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter cuts into the same number of cells, and that number."""
    try:
        rows = [row for row in _reader(lines, delimiter) if row]
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    width, count = max(widths.items(), key=lambda item: item[::-1])
    names = next(row for row in rows if len(row) > 1)
    if delimiter == _SPACES:
        # One column of names with spaces in them has uneven rows. A title may be of any width.
        widths_below = {len(row) for row in rows[len(rows) // 2 : -1]}
        is_titled = len(rows[0]) > 1 or not all(line.strip() for line in lines[:3])
        is_one_column = bool(widths_below - {width}) or 2 * count <= len(rows) or not is_titled
    else:
        is_one_column = len(rows[0]) == 1 and (
            2 * widths.total() < len(rows) or (width == 2 and "".join(names).lstrip("-").isdigit())
        )
    return (0, 0) if is_one_column else (count, width)


def _has_row_names(header: Header, head: list[list[str]], first_line: str, delimiter: str) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    rows = [row for row in head[header.n_above :][:20] if row]
    return (
        (delimiter == "\t" or first_line.startswith('"'))
        and len(rows) > 1
        and all(len(row) == len(header.names) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _blocks(
    pieces: Iterator[tuple[str, bool]], header: Header, delimiter: str, source: Source
) -> Iterator[Block]:
    width, number = len(header.names), header.n_above + 1
    for text, is_last in pieces:
        columns = _parse(text, width, delimiter) if _may_be_regular(text, delimiter) else None
        if columns is None or _has_empty_lines(text, columns):
            rows = _rows(text, number, delimiter)
            text, numbers = _rewritten(rows, number, is_last, header, source)
            columns = _parse(text, width, ",", whole=True)
            assert columns is not None
            number += len(rows)
        else:
            numbers = np.arange(number, number + len(columns[0]))
            number += len(numbers)
        yield Block(columns, numbers, is_last)


def _joined(blocks: list[Block]) -> Block:
    parts: Iterable[Any] = zip(*(block.columns for block in blocks), strict=True)
    columns = [TextCells.joined(each) for each in parts]
    return Block(columns, np.concatenate([block.numbers for block in blocks]), is_last=True)


def _may_be_regular(text: str, delimiter: str) -> bool:
    if delimiter == _SPACES or not delimiter.isascii():
        return False
    return '"' not in text or not (text.count('"') % 2 or f'{delimiter} "' in text)


def _has_empty_lines(text: str, columns: list[TextCells]) -> bool:
    """Arrow reads one as a row of nulls, so text with a full column need not be searched."""
    return all(cells.text.null_count for cells in columns) and (text[0] == "\n" or "\n\n" in text)


def _parse(text: str, width: int, delimiter: str, whole: bool = False) -> list[TextCells] | None:
    """Every column as text, with null for a blank; None if some row has another width.

    Arrow's threads take a megabyte each, and fail on a longer row unless it is parsed `whole`.
    """
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    names, content = [str(at) for at in range(width)], text.encode()
    if not content:
        return [TextCells.joined([]) for _ in names]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(
                column_names=names,
                use_threads=len(content) > 2**20,
                block_size=len(content) + 1 if whole else None,
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values='"' in text, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [TextCells(column) for column in table.columns]


def _rows(text: str, first_number: int, delimiter: str) -> list[list[str]]:
    # Spaces stay in a cell, as they do for Arrow, unless they would hide a quote.
    skip_spaces = delimiter == _SPACES or f'{delimiter} "' in text
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(chain(io.StringIO(text), [_END]), delimiter, skip_spaces))
        if rows.pop() == [_END]:
            return rows
        cause = "opens a quote that is never closed"
    except csv.Error:
        cause = f"has a cell of over {csv.field_size_limit():,} characters, or a quote left open"
    raise DtvizError(f"Row {first_number + len(rows)} {cause}.")


def _start_of_footnotes(rows: list[list[str]], width: int) -> int:
    """At the bottom, lines with no delimiter are footnotes, unless the table has but one column.

    They start at an empty line or at a phrase. A lone number or word is a row that lost its cells.
    """
    start = len(rows)
    while start and len(rows[start - 1]) < min(width, 2):
        start -= 1
    for text in ("".join(row).strip() for row in rows[start:]):
        if text.lower() in MISSING_WORDS or not re.fullmatch(r"[-+]?[\w.]+", text):
            break
        start += 1
    return start


def _rewritten(
    rows: list[list[str]], first_number: int, is_last: bool, header: Header, source: Source
) -> tuple[str, Ints]:
    """Regular CSV of the lines that are rows, and their numbers."""
    width = len(header.names)
    end = _start_of_footnotes(rows, width) if is_last else len(rows)
    for number, row in enumerate(rows[end:], first_number + end):
        if filled(row):
            source.report_skipped(f"Row {number} is skipped, as a footnote: {row[0]!r:.60}")

    n_named = max(filled(header.names), default=width - 1) + 1
    text, numbers = io.StringIO(), []
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for number, row in enumerate(rows[:end], first_number):
        if len(row) != width:
            if width > max(len(row), 1) and (not filled(row) or row[0].startswith("#")):
                continue
            # A short row is never padded under a name, since any of its cells may be the lost one.
            if filled(row[width:]) or (filled(row) and len(row) < n_named):
                raise DtvizError(
                    f"Row {number} has {len(row)} cells, but the table has {n_named} columns. Look "
                    "for a lost cell, a stray quote, or a separator in text that is not quoted."
                )
            row = [*row[:width], *[""] * (width - len(row))]
        writer.writerow(row)
        numbers.append(number)
    return text.getvalue(), np.array(numbers, np.int64)
