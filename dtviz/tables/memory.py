"""Tables that are already in memory: frames, arrays, and Python's own containers.

A library is never imported to recognise its objects: whoever holds one has imported it.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Array
from dtviz.tables.cells import ArrayCells, Cells, Coded, ListCells
from dtviz.tables.raw import Origin
from dtviz.tables.table import Table, check_width, make_table


def is_instance(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def is_cell(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Sized)


def table_in_memory(source: Any, origin: Origin) -> Table:
    if isinstance(source, np.ndarray):
        return _from_array(source, origin)
    if is_instance(source, "pandas", "DataFrame"):
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in source.columns]
        return make_table(names, _frame_cells(source), origin, range(len(source)))
    if is_instance(source, "pandas", "Series"):
        source = source.to_dict()
    if isinstance(source, Mapping):
        if all(map(is_cell, source.values())):
            return _from_records([source], origin)
        columns = [cells_of([cells] if is_cell(cells) else cells) for cells in source.values()]
        return make_table(list(source), columns, origin)
    if is_instance(source, "polars", "LazyFrame"):
        source = source.collect()
    if is_instance(source, "polars", "DataFrame"):
        source = source.to_arrow()
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype"):
        import pyarrow as pa

        table = pa.table(source)
        return make_table(table.column_names, list(map(cells_of, table.columns)), origin)
    if hasattr(source, "toarray"):  # SciPy's sparse matrices.
        return _from_array(source.toarray(), origin)
    if hasattr(source, "__array__"):
        return _from_array(np.asarray(source), origin)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return _from_rows(list(source), origin)
    raise DtvizError(
        f"A table cannot be read from {type(source).__name__}. "
        "Give a path, a data frame, an array, or a list of rows or dicts."
    )


def cells_of(values: Any) -> Cells:
    """One column of any library."""
    if is_instance(values, "pandas", "Series", "Index", "Categorical"):
        return _pandas_cells(values)
    if is_instance(values, "polars", "Series"):
        values = values.to_arrow()
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        from dtviz.tables.arrow import arrow_cells

        return arrow_cells(values)
    if isinstance(values, Mapping):  # As in DataFrame.to_dict().
        values = values.values()
    if not hasattr(values, "__array__"):
        return ListCells(list(values))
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
    return ListCells(array.tolist())


def _frame_cells(frame: Any) -> list[Cells]:
    # Taking out one column costs as much as looking at the whole frame as an array.
    dtypes = set(frame.dtypes.tolist())
    if len(frame) < 10_000 and dtypes == {np.dtype(np.float64)}:
        return [ArrayCells(column) for column in frame.to_numpy().T]
    return [_pandas_cells(series) for _, series in frame.items()]


def _pandas_cells(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _array_cells(series.to_numpy())
    array = getattr(series, "array", series)
    if dtype.name == "category":
        return Coded(dtype.categories.tolist(), array.codes.astype(np.int32), "category", True)
    if getattr(dtype, "tz", None):
        return ArrayCells(array.tz_convert(None).to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return cells_of(array.__arrow_array__())
    if dtype.name.startswith("period"):
        return ArrayCells(array.to_timestamp().to_numpy())
    if dtype.kind in "iuf":
        return ArrayCells(array.to_numpy(np.float64, na_value=np.nan))
    return ListCells(array.to_numpy(object).tolist())


def _from_array(array: Array, origin: Origin) -> Table:
    if array.dtype.names:
        columns = [cells_of(np.atleast_1d(array[name])) for name in array.dtype.names]
        return make_table(array.dtype.names, columns, origin)
    if array.ndim == 1 and array.dtype == object and not all(map(is_cell, array[:1])):
        return _from_rows(array.tolist(), origin)
    if array.ndim != 2:
        raise DtvizError(f"A table has rows and columns, but this array's shape is {array.shape}.")
    check_width(array.shape[1])
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    return make_table(None, list(map(_array_cells, array.T)), origin, range(len(array)))


def _from_rows(rows: Sequence[Any], origin: Origin) -> Table:
    if rows and hasattr(rows[0], "_asdict"):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]
    if rows and hasattr(rows[0], "keys"):
        if not all(hasattr(row, "keys") for row in rows):
            raise DtvizError("The first row is a dict, so every row must be one.")
        return _from_records([row if isinstance(row, dict) else dict(row) for row in rows], origin)
    for at, row in enumerate(rows):
        if type(row) is not list and is_cell(row):
            raise DtvizError(f"A row must be a list or a dict, but row {at} is {row!r:.60}.")
        if len(row) != len(rows[0]):
            raise DtvizError(
                f"Row {at} (counting from 0) has {len(row)} values, but row 0 has {len(rows[0])}."
            )
    return make_table(None, list(map(ListCells, zip(*rows, strict=True))), origin, range(len(rows)))


def _from_records(records: Sequence[Mapping[Any, Any]], origin: Origin) -> Table:
    origin.is_records = True
    names = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [ListCells([record.get(name) for record in records]) for name in names]
    return make_table(names, columns, origin, range(len(records)))
