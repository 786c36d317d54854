"""Arrow columns as cells.

pyarrow imports pandas whenever it converts to or from NumPy or Python lists of values, which takes
longer than reading most files. So arrays cross over here as bare buffers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtviz.model.arrays import Array, Floats, Ints
from dtviz.tables.cells import SAMPLE_SIZE, ArrayCells, Cells, Coded, ListCells, PlainNumbers
from dtviz.tables.words import ZERO_PADDED

_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def arrow_cells(column: Any) -> Cells:
    """The cells of an Array or ChunkedArray."""
    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    kind, types = column.type, pa.types
    if types.is_string_view(kind):
        return ArrowText(column.cast(pa.large_string()))
    if types.is_string(kind) or types.is_large_string(kind):
        return ArrowText(column)
    if types.is_dictionary(kind):
        coded = _coded(column.unify_dictionaries())
        coded.kind, coded.declared = "category", kind.ordered
        return coded if kind.ordered else coded.take(np.arange(len(coded)))
    if types.is_boolean(kind):
        codes = _to_numpy(column.cast(pa.int8()), np.int8, -1)
        return Coded([False, True], codes, "category").take(np.arange(len(codes)))
    if types.is_timestamp(kind) or types.is_date(kind):
        return ArrayCells(_moments(column))
    if types.is_integer(kind) and not column.null_count:
        return ArrayCells(_to_numpy(column, kind.to_pandas_dtype(), 0))
    if types.is_integer(kind) and max(map(abs, _extremes(column))) > 2**53:
        return ListCells(column.to_pylist())  # Long identifiers, which floats would round.
    if types.is_integer(kind) or types.is_floating(kind):
        return ArrayCells(_floats(column))
    if types.is_decimal(kind):  # By way of text, since the direct cast is not correctly rounded.
        return ArrayCells(_floats(column.cast(pa.string())))
    return ListCells(column.to_pylist())


class ArrowText(Cells):
    def __init__(self, text: pa.ChunkedArray) -> None:
        self.text = text

    def __len__(self) -> int:
        return len(self.text)

    def take(self, rows: Ints) -> "ArrowText":
        buffer = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
        return ArrowText(
            self.text.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, buffer]))
        )

    def _code(self) -> Coded:
        return _coded(self.text.dictionary_encode())

    def _sample(self) -> list[str]:
        return [text for text in self.text[:SAMPLE_SIZE].to_pylist() if text]

    def plain_numbers(self, mark: str) -> PlainNumbers | None:
        text = self.text
        if mark == ",":
            if pc.any(pc.match_substring(text, ".")).as_py():
                return None
            text = pc.replace_substring(text, ",", ".")
        try:
            return PlainNumbers(_floats(text))
        except pa.ArrowInvalid:
            text = pc.ascii_trim_whitespace(text)
        plain = pc.match_substring_regex(text, _PLAIN_NUMBER)
        leftovers = self.text.filter(pc.invert(plain)).unique()
        if len(leftovers) > SAMPLE_SIZE:
            return None
        values = np.full(len(text), np.nan)
        values[_to_numpy(plain.cast(pa.int8()), np.int8, 0) == 1] = _floats(text.filter(plain))
        return PlainNumbers(values, leftovers.to_pylist())

    def plain_dates(self) -> Floats | None:
        for zone in (None, "UTC"):
            try:
                return ArrayCells(_moments(self.text.cast(pa.timestamp("us", zone)))).plain_dates()
            except pa.ArrowInvalid:
                continue
        return None

    def has_zero_padding(self) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.text, ZERO_PADDED)).as_py())


def parse_csv(text: str, width: int, delimiter: str, quoted: bool) -> list[ArrowText] | None:
    """Every column as text, with null for a blank; None if some row has another width."""
    from pyarrow import csv

    names = [str(at) for at in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(text.encode()),
            csv.ReadOptions(column_names=names, use_threads=len(text) > 2**20),
            csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(map(ArrowText, table.columns))


def has_row(columns: Sequence[ArrowText], starts: Sequence[str]) -> bool:
    """Whether the cells of some row begin with these texts, where "" stands for a blank."""
    matches = None
    for column, start in zip(columns, starts, strict=True):
        match = pc.starts_with(column.text, start) if start else column.text.is_null()
        matches = match if matches is None else pc.and_(matches, match)
        if not pc.any(matches).as_py():
            return False
    return True


def _coded(column: pa.ChunkedArray) -> Coded:
    """From chunks that share one dictionary."""
    distinct = column.chunks[-1].dictionary.to_pylist() if column.chunks else []
    indices = [chunk.indices.cast(pa.int32()) for chunk in column.chunks]
    return Coded(distinct, _to_numpy(pa.chunked_array(indices, pa.int32()), np.int32, -1))


def _extremes(column: pa.ChunkedArray) -> list[int]:
    return [extreme or 0 for extreme in pc.min_max(column).as_py().values()]


def _floats(column: pa.ChunkedArray) -> Floats:
    return _to_numpy(column.cast(pa.float64(), safe=False), np.float64, np.nan)


def _moments(column: pa.ChunkedArray) -> Array:
    moments = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False)
    return _to_numpy(moments, "M8[us]", np.datetime64("NaT", "us"))


def _to_numpy(column: pa.ChunkedArray, dtype: Any, null: Any) -> Array:
    parts = []
    for chunk in filter(len, column.chunks):
        validity, data = chunk.buffers()
        end = chunk.offset + len(chunk)
        values = np.frombuffer(data, dtype, end)[chunk.offset :]
        if chunk.null_count:
            valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
            values = np.where(valid[chunk.offset :], values, null)
        parts.append(values)
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])
