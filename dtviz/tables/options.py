"""What a user can say about a table that does not speak for itself."""

from collections.abc import Sequence
from typing import TypedDict

from dtviz.errors import DtvizError, check_choice, suggest


class ReadOptions(TypedDict, total=False):
    """Each is worked out from the table where it is left out or None."""

    encoding: str | None  # Of a text file, such as "cp1252".
    delimiter: str | None  # One character, or "tab".
    header: int | None  # The row that holds the names, from 1; 0 where there is none.
    sheet: str | int | None  # Of a workbook: a name, or a position from 1.
    decimal: str | None  # "." or ",".
    date_format: str | None  # As for strptime, such as "%d/%m/%Y".
    missing: Sequence[str | float] | str | float | None  # Further cells that mean "missing".


def check_options(options: ReadOptions) -> None:
    known = ReadOptions.__annotations__
    for name in options.keys() - known.keys():
        raise DtvizError(f"Tables have no option {name!r}. {suggest(name, known)}")
    if options.get("decimal") is not None:
        check_choice("decimal", options["decimal"], (".", ","))
    header = options.get("header")
    if header is not None and (not isinstance(header, int) or header < 0):
        raise DtvizError(f"header is a row number from 1, or 0 for none, not {header!r}.")
