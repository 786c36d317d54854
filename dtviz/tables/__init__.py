"""The one door through which every table comes: a file or a frame in, typed columns out."""

from dtviz.tables.column import Column
from dtviz.tables.encoder import Encoder, encode
from dtviz.tables.options import ReadOptions
from dtviz.tables.reading import read_chunks, read_column, read_table
from dtviz.tables.table import Table
from dtviz.tables.truth import read_truth
from dtviz.tables.words import MISSING_WORDS

__all__ = [
    "MISSING_WORDS",
    "Column",
    "Encoder",
    "ReadOptions",
    "Table",
    "encode",
    "read_chunks",
    "read_column",
    "read_table",
    "read_truth",
]
