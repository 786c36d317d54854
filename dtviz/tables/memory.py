"""Tables that are already in memory: frames, arrays, and Python's own containers.

A library is never imported to recognise its objects: whoever holds one has imported it.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Array
from dtviz.tables.arrow import arrow_cells
from dtviz.tables.cells import ArrayCells, Cells, CodedCells, list_cells
from dtviz.tables.source import Source
from dtviz.tables.table import Table, check_width, make_table


def is_instance(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def is_cell(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Sized)


def table_in_memory(given: Any, source: Source) -> Table:
    if isinstance(given, np.ndarray):
        return _from_array(given, source)
    if is_instance(given, "pandas", "DataFrame"):
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in given.columns]
        columns = [_pandas_cells(series) for _, series in given.items()]
        return make_table(names, columns, source, range(len(given)))
    if is_instance(given, "pandas", "Series"):
        given = given.to_dict()
    if isinstance(given, Mapping):
        if all(map(is_cell, given.values())):
            return _from_records([given], source)
        columns = [cells_of([cells] if is_cell(cells) else cells) for cells in given.values()]
        return make_table(list(given), columns, source)
    if is_instance(given, "polars", "LazyFrame"):
        given = given.collect()
    if is_instance(given, "polars", "DataFrame"):
        given = given.to_arrow()
    if hasattr(given, "__arrow_c_stream__") and not hasattr(given, "dtype"):
        import pyarrow as pa

        table = pa.table(given)
        return make_table(table.column_names, list(map(cells_of, table.columns)), source)
    if hasattr(given, "toarray"):  # SciPy's sparse matrices.
        return _from_array(given.toarray(), source)
    if hasattr(given, "__array__"):
        return _from_array(np.asarray(given), source)
    if isinstance(given, Iterable) and not isinstance(given, bytes):
        return _from_rows(list(given), source)
    raise DtvizError(
        f"A table cannot be read from {type(given).__name__}. "
        "Give a path, a data frame, an array, or a list of rows or dicts."
    )


def cells_of(values: Any) -> Cells:
    """One column of any library."""
    if is_instance(values, "pandas", "Series", "Index", "Categorical"):
        return _pandas_cells(values)
    if is_instance(values, "polars", "Series"):
        values = values.to_arrow()
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return arrow_cells(values)
    if isinstance(values, Mapping):  # As in DataFrame.to_dict().
        values = values.values()
    if not hasattr(values, "__array__"):
        return list_cells(list(values))
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise DtvizError(f"A column must have one dimension, not the shape {array.shape}.")
    return _array_cells(array)


def _array_cells(array: Array) -> Cells:
    code = array.dtype.kind
    if code == "c":
        raise DtvizError("Complex data not supported: a tree compares real numbers.")
    if code == "m":
        return ArrayCells(array / np.timedelta64(1, "s"))
    if code in "biufM" and not hasattr(array, "mask"):
        return ArrayCells(array)
    return list_cells(array.tolist())


def _pandas_cells(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _array_cells(series.to_numpy())
    array = getattr(series, "array", series)
    if dtype.name == "category":
        categories, codes = dtype.categories.tolist(), array.codes.astype(np.int32)
        return CodedCells(categories, codes, "category", declared=True, ordered=bool(dtype.ordered))
    if getattr(dtype, "tz", None):
        return ArrayCells(array.tz_convert(None).to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return cells_of(array.__arrow_array__())
    if dtype.name.startswith("period"):
        return ArrayCells(array.to_timestamp().to_numpy())
    if dtype.kind in "iuf":
        return ArrayCells(array.to_numpy(np.float64, na_value=np.nan))
    return list_cells(array.to_numpy(object).tolist())


def _from_array(array: Array, source: Source) -> Table:
    if array.dtype.names:
        columns = [cells_of(np.atleast_1d(array[name])) for name in array.dtype.names]
        return make_table(array.dtype.names, columns, source)
    if array.ndim == 1 and array.dtype == object and not all(map(is_cell, array[:1])):
        return _from_rows(array.tolist(), source)
    if array.ndim != 2:
        raise DtvizError(f"A table has rows and columns, but this array's shape is {array.shape}.")
    check_width(array.shape[1])
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    return make_table(None, list(map(_array_cells, array.T)), source, range(len(array)))


def _from_rows(rows: Sequence[Any], source: Source) -> Table:
    if rows and hasattr(rows[0], "_asdict"):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
    if rows and hasattr(rows[0], "keys"):
        if not all(hasattr(row, "keys") for row in rows):
            raise DtvizError("The first row is a dict, so every row must be one.")
        return _from_records([row if isinstance(row, dict) else dict(row) for row in rows], source)
    for at, row in enumerate(rows):
        if type(row) is not list and is_cell(row):
            raise DtvizError(f"A row must be a list or a dict, but row {at} is {row!r:.60}.")
        if len(row) != len(rows[0]):
            raise DtvizError(
                f"Row {at} (counting from 0) has {len(row)} values, but row 0 has {len(rows[0])}."
            )
    return make_table(
        None, list(map(list_cells, zip(*rows, strict=True))), source, range(len(rows))
    )


def _from_records(records: Sequence[Mapping[Any, Any]], source: Source) -> Table:
    source = replace(source, is_records=True)
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [list_cells([record.get(name) for record in records]) for name in names]
    return make_table(names, columns, source, range(len(records)))
