"""Tables as plain data, to compare one reading with another."""

import math
from dataclasses import replace

from dtviz import tables
from dtviz.model.features import Notation
from dtviz.options import ReadOptions


def read_table(source, categorical=(), **options):
    return tables.read_table(source, ReadOptions(**options), categorical)


def cells(column):
    values = column.values.tolist()
    if column.kind == "category":
        return [None if code < 0 else column.categories[code] for code in values]
    return [None if math.isnan(value) else value for value in values]


def contents(source, **options):
    table = read_table(source, **options)
    return {column.name: (meaning(column.feature), cells(column)) for column in table.columns}


def meaning(feature):
    """A feature without its record of how the table was written."""
    return replace(feature, aliases=(), missing_values=(), notation=Notation())


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
