"""Parquet files, whole or a batch of rows at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from dtviz.errors import DtvizError
from dtviz.tables.arrow import arrow_cells
from dtviz.tables.source import Source
from dtviz.tables.table import Table, make_table

_BATCH_CELLS = 2**21


def read_parquet(stream: BinaryIO, source: Source) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    source, in_chunks = replace(source, row_wording="data row {}"), source.for_prediction
    try:
        # Unless told otherwise, Arrow reads ahead through whole row groups.
        file = ParquetFile(stream, buffer_size=2**20 if in_chunks else 0, pre_buffer=False)
        n_rows, done = file.metadata.num_rows, 0
        size = max(_BATCH_CELLS // max(file.metadata.num_columns, 1), 1)
        for batch in file.iter_batches(size) if in_chunks and n_rows else [file.read()]:
            # pandas saves a frame's unnamed index as such a column.
            kept = [at for at, name in enumerate(batch.column_names) if name != "__index_level_0__"]
            batch = batch.select(kept)
            numbers = range(done + 1, done + batch.num_rows + 1)
            done += batch.num_rows
            columns = list(map(arrow_cells, batch.columns))
            table = make_table(batch.column_names, columns, source, numbers)
            yield replace(table, share_read=done / max(n_rows, 1))
    except (pa.ArrowException, OSError) as error:
        raise DtvizError(f"The Parquet file is damaged or cut short: {error}") from None
