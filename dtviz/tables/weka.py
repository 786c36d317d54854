"""Weka's ARFF files, whose header declares each column's type and categories."""

import re
from dataclasses import replace

import numpy as np

from dtviz.errors import DtvizError
from dtviz.tables.cells import ArrayCells, Cells, CodedCells, list_cells
from dtviz.tables.source import Source
from dtviz.tables.table import Table, make_table

ARFF_START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.I)
_KEYWORD = re.compile(r"^[ \t]*(@\w+)[ \t]+", re.M)
_TYPE = re.compile(r"""^(@attribute (?:'.*?'|".*?"|\S+))\s+(integer|date)\b.*""", re.I | re.M)


def read_arff(text: str, source: Source) -> Table:
    import arff

    # The library wants a space after a keyword, truncates "integers", and knows no dates.
    text = _TYPE.sub(
        lambda found: f"{found[1]} {'string' if found[2].lower() == 'date' else 'numeric'}",
        _KEYWORD.sub(r"\1 ", text),
    )
    try:
        document = arff.loads(text, encode_nominal=True)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise DtvizError(f"The ARFF file cannot be read: {error}") from None
    attributes, rows = document["attributes"], document["data"]
    columns: list[Cells] = []
    for at, (_, kind) in enumerate(attributes):
        cells = [row[at] for row in rows]
        if isinstance(kind, list):
            codes = np.array([-1 if code is None else code for code in cells], np.int32)
            columns.append(CodedCells(kind, codes, "category", declared=True))
        else:
            columns.append(
                list_cells(cells) if kind == "STRING" else ArrayCells(np.array(cells, float))
            )
    source = replace(source, row_wording="data row {}")
    return make_table([name for name, _ in attributes], columns, source, range(1, len(rows) + 1))
