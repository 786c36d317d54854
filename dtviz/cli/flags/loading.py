"""Flags of the commands that load a model."""

import re

import click


def _pairs(_: click.Context, flag: click.Parameter, items: tuple[str, ...]) -> object:
    """Repeated OLD=NEW as a mapping, or one comma-separated list."""
    if not items:
        return None
    if all("=" in item for item in items):
        return dict(item.split("=", 1) for item in items)
    return [name.strip() for name in items[0].split(",")] if len(items) == 1 else list(items)


def _by_column(_: click.Context, flag: click.Parameter, items: tuple[str, ...]) -> object:
    names: dict[str, dict[str, str]] = {}
    for item in items:
        if not (found := re.fullmatch(r"(.+?):(.*?)=(.*)", item)):
            raise click.BadParameter("Give a column, a category and its name, as in fuel:0=diesel.")
        names.setdefault(found[1], {})[found[2]] = found[3]
    return names or None


FLAGS = [
    click.Option(
        ["--format"],
        metavar="FORMAT",
        help="The model's format, where its content doesn't tell.",
    ),
    click.Option(
        ["--feature-names"],
        multiple=True,
        callback=_pairs,
        metavar="A,B,C|OLD=NEW",
        help="Name all the model's columns in order, or rename one. Repeat to rename more.",
    ),
    click.Option(
        ["--class-names"],
        multiple=True,
        callback=_pairs,
        metavar="OLD=NEW",
        help="Rename a class, as in 0=died. Repeat for more.",
    ),
    click.Option(
        ["--category-names"],
        multiple=True,
        callback=_by_column,
        metavar="COLUMN:OLD=NEW",
        help="Name a category that the model knows by its code. Repeat for more.",
    ),
    click.Option(
        ["--allow-pickle"],
        is_flag=True,
        default=None,
        help="Open a pickle or joblib file. That runs code, so trust the file first.",
    ),
]
