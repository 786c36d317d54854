"""Flags of the commands that load a model."""

import click


def _pairs(_: click.Context, flag: click.Parameter, items: tuple[str, ...]) -> object:
    """Repeated OLD=NEW as a mapping, or one comma-separated list."""
    if not items:
        return None
    if all("=" in item for item in items):
        return dict(item.split("=", 1) for item in items)
    return [name.strip() for name in items[0].split(",")] if len(items) == 1 else list(items)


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
        ["--allow-pickle"],
        is_flag=True,
        default=None,
        help="Open a pickle or joblib file. That runs code, so trust the file first.",
    ),
]
