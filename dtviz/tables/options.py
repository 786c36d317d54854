"""What a user can say about a table that does not speak for itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from dtviz.errors import DtvizError, check_choice, suggest


class ReadOptions(TypedDict, total=False):
    encoding: str | None
    delimiter: str | None
    header: int | None
    sheet: str | int | None
    decimal: str | None
    date_format: str | None
    missing: Sequence[str | float] | str | float | None


@dataclass(frozen=True)
class TableOptions:
    """Each is worked out from the table where it is None."""

    encoding: str | None = None
    delimiter: str | None = None
    header: int | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Sequence[str | float] | str | float | None = None

    @property
    def missing_marks(self) -> tuple[str, ...]:
        """`missing` as text, however it was given."""
        given = self.missing
        if given is None or isinstance(given, str) or not isinstance(given, Iterable):
            given = [] if given is None else [given]
        return tuple(dict.fromkeys(str(mark).strip() for mark in given))

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal or ".", (".", ","))
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise DtvizError(f"header is a row number from 1, or 0 for none, not {self.header!r}.")


def table_options(given: Mapping[str, Any]) -> TableOptions:
    known = [field.name for field in fields(TableOptions)]
    for name in given.keys() - known:
        raise DtvizError(f"Tables have no option {name!r}. {suggest(name, known)}")
    return TableOptions(**given)
