"""The one way in which every flag takes a list or pairs.

Items have commas between them, or the flag is repeated. An item that holds a comma goes in double
quotes, as in CSV. A pair is an item of the form NAME=VALUE.
"""

import csv
import re
from collections.abc import Callable
from typing import Any

import click

_EQUALS = re.compile(r"(?<![<>])=")  # In a name such as <=50K, the sign parts nothing.


def list_flag(
    name: str, metavar: str, help: str, convert: Callable[[list[str]], Any] = list
) -> click.Option:
    """A flag whose items are handed to `convert`, which raises ValueError for a wrong form."""

    def parse(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> Any:
        try:
            return convert([item for text in texts for item in items_of(text)]) if texts else None
        except ValueError:
            raise click.BadParameter(
                f"Write it as {metavar}. An item that holds a comma goes in double quotes."
            ) from None

    return click.Option([name], multiple=True, callback=parse, metavar=metavar, help=help)


def items_of(text: str) -> list[str]:
    rows = csv.reader([text.replace("\n", " ")], skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item]


def is_pair(item: str) -> bool:
    return _EQUALS.search(item) is not None


def pair(item: str) -> tuple[str, str]:
    name, value = _EQUALS.split(item, maxsplit=1)
    return name.strip(), value.strip()


def pairs(items: list[str]) -> dict[str, str]:
    return dict(map(pair, items))


def pairs_or_list(items: list[str]) -> dict[str, str] | list[str]:
    return pairs(items) if all(map(is_pair, items)) else items
