"""An Excel workbook. Each module of this package adds one sheet to it."""

import io
from datetime import datetime
from typing import Any

from dtviz.model import Ensemble
from dtviz.writers.excel.segments import add_segments_sheet
from dtviz.writers.segments import segment_tables


def write_excel(
    model: Ensemble, *, tree: int | None = None, data: Any = None, data_target: Any = None
) -> bytes:
    from xlsxwriter import Workbook

    tables = segment_tables(model, tree, data, data_target)
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        # With a fixed date, the same model gives the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        add_segments_sheet(book, model, tables)
    return content.getvalue()
