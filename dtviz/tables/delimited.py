"""CSV and its kin, a block of rows at a time.

Arrow parses the big, regular blocks. Python's csv module takes small files, where importing Arrow
would take longer than the work, and any block with something irregular in it.
"""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

from dtviz.errors import DtvizError
from dtviz.limits import check_limit
from dtviz.tables.grid import HEAD_ROWS, Block, Layout, Row
from dtviz.tables.raw import Origin
from dtviz.tables.table import check_width

_BLOCK_CHARACTERS = 2**23
_TAIL_CHARACTERS = 2**16  # Footnotes must be in one block with the rows above them.
_LONGEST_LINE = 100_000_000
_MOST_LINES_IN_A_CELL = 10_000
_DELIMITERS = "\t;|,"  # Commas come last in a tie, since they also occur in numbers.
_END = "\uffff"  # A noncharacter: it ends up inside a cell if a quote is left open.


def read_delimited(text: TextIO, origin: Origin, keep_gaps: bool) -> tuple[Layout, Iterator[Block]]:
    blocks = _text_blocks(text)
    first, is_last = next(blocks)
    first = first.removeprefix("\ufeff")
    n_lines = HEAD_ROWS + (origin.options.get("header") or 0)
    lines = [line[0] for line in islice(re.finditer(r".*\n|.+", first), n_lines)]
    origin.is_text = True
    origin.delimiter = delimiter = _delimiter(lines, origin.options.get("delimiter"))

    reader = _reader(lines, delimiter)
    head: list[Row] = []
    line_counts = [0]
    for row in _until_trouble(reader):
        check_width(len(row))
        head.append([] if not head and row[:1] and row[0].startswith("sep=") else row)
        line_counts.append(reader.line_num)
    layout = Layout.of(head, origin, keep_gaps)
    if _has_row_names(layout, list(filter(None, head[layout.n_above :][:20])), lines):
        layout.header = ["", *layout.header]
    start = sum(map(len, lines[: line_counts[layout.n_above]]))
    return layout, _parse(chain([(first[start:], is_last)], blocks), layout, delimiter)


def _text_blocks(text: TextIO) -> Iterator[tuple[str, bool]]:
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


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _until_trouble(reader: Iterator[Row]) -> Iterator[Row]:
    """What stops the reader is reported later, with its row, when the body is parsed."""
    with suppress(csv.Error):
        yield from reader


def _line(text: TextIO) -> str:
    line = text.readline(_LONGEST_LINE + 1)
    check_limit("characters in a line", len(line), _LONGEST_LINE)
    return line


def _delimiter(lines: list[str], given: str | None) -> str:
    if given is not None:
        given = "\t" if given in ("tab", "\\t") else given
        if len(given) != 1 or given in '"\r\n':
            raise DtvizError(f"delimiter must be one character, or 'tab', not {given!r}.")
        return given
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint.
        return told[1]
    text = "".join(lines)
    scores = {mark: _agreement(lines, mark) for mark in _DELIMITERS if mark in text}
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best):
        return best
    # One column, whose commas are decimal marks if they are anything.
    return ";" if re.search(r"^-?\d+,\d+$", text, re.M) else ","


def _agreement(lines: list[str], delimiter: str) -> int:
    """How many rows this delimiter cuts into the same number of cells."""
    try:
        rows = [row for row in _reader(lines, delimiter) if row]
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = max(widths.items(), key=lambda item: item[::-1])
    names = next(row for row in rows if len(row) > 1)
    is_one_column = len(rows[0]) == 1 and (
        2 * widths.total() < len(rows) or (width == 2 and "".join(names).lstrip("-").isdigit())
    )
    return 0 if is_one_column else count


def _has_row_names(layout: Layout, rows: list[Row], lines: list[str]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    return (
        (layout.origin.delimiter == "\t" or lines[0].startswith('"'))
        and len(rows) > 1
        and all(len(row) == len(layout.header) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _parse(blocks: Iterator[tuple[str, bool]], layout: Layout, delimiter: str) -> Iterator[Block]:
    number = layout.n_above + 1
    for text, is_last in blocks:
        block = _parse_regular(text, number, layout, delimiter) if _worth_arrow(text) else None
        if block is None:
            rows = _parse_any(text, number, delimiter)
            yield layout.block(rows, number, is_last)
            number += len(rows)
        else:
            yield block
            number += len(block[1])


def _worth_arrow(text: str) -> bool:
    return len(text) > (2**14 if "pyarrow" in sys.modules else 2**20)


def _parse_any(text: str, first_number: int, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(_reader(chain(io.StringIO(text), [_END]), delimiter))
        if rows.pop() == [_END]:
            return rows
        cause = "opens a quote that is never closed"
    except csv.Error:
        cause = f"has a cell of over {csv.field_size_limit():,} characters, or a quote left open"
    raise DtvizError(f"Row {first_number + len(rows)} {cause}.")


def _parse_regular(text: str, first_number: int, layout: Layout, delimiter: str) -> Block | None:
    """None unless every row is plainly a row of data."""
    from dtviz.tables import arrow

    quoted = '"' in text
    if delimiter == " " or not delimiter.isascii():
        return None
    if quoted and (text.count('"') % 2 or f'{delimiter} "' in text):
        return None
    columns = arrow.parse_csv(text, len(layout.header), delimiter, quoted)
    if columns is None or arrow.has_row(columns, layout.header):
        return None
    last = [column.text[-1].as_py() or "" for column in columns]
    if arrow.has_row(columns, [""] * len(columns)) or not layout.is_ordinary(last):
        return None
    return columns, range(first_number, first_number + len(columns[0]))
