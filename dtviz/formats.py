"""Every format that dtviz reads or writes, one row each. Nothing is imported until it is used."""

from typing import NamedTuple


class Format(NamedTuple):
    name: str
    description: str
    suffixes: tuple[str, ...] = ()
    reader: str | None = None  # "module:function" under dtviz.readers.
    writer: str | None = None  # Likewise under dtviz.writers.
