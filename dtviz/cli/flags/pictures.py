"""Flags for pictures. Text shares --depth, --root and --tree."""

import csv

import click


def _pairs(flag: click.Parameter, items: list[str]) -> dict[str, str]:
    if not all("=" in item for item in items):
        raise click.BadParameter(f"write it as {flag.metavar}", param=flag)
    pairs = (item.split("=", 1) for item in items)
    return {name.strip(): value.strip() for name, value in pairs}


def _split(texts: tuple[str, ...]) -> list[str]:
    """Items between commas, where quotes protect a comma as they do in CSV."""
    return [item for row in csv.reader(texts, skipinitialspace=True) for item in row]


def _colors(_: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> object:
    items = _split(texts)
    return _pairs(flag, items) if any("=" in item for item in items) else items or None


def _row(_: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> object:
    return _pairs(flag, _split(texts)) or None


def _switch(name: str, help: str) -> click.Option:
    return click.Option([name], is_flag=True, default=None, help=help)


FLAGS = [
    click.Option(["--depth"], type=int, metavar="N", help="Show only N levels of splits."),
    click.Option(["--root"], type=int, metavar="NODE", help="Show the subtree of this node."),
    click.Option(
        ["--tree"], type=int, metavar="N", help="Show this tree of an ensemble, counting from 0."
    ),
    click.Option(
        ["--fold/--no-fold"],
        default=None,
        help="Fold the less travelled branches of a big picture, or draw every node.",
    ),
    click.Option(["--direction"], metavar="down|right", help="The way that the tree grows."),
    click.Option(["--dpi"], type=float, metavar="N", help="Pixels per inch, for PNG and JPEG."),
    click.Option(["--font"], metavar="FAMILY", help="The picture's font."),
    click.Option(
        ["--colors"],
        multiple=True,
        callback=_colors,
        metavar="CLASS=COLOR,...",
        help="Colours for some classes, or a list: in class order, or from low to high values.",
    ),
    click.Option(["--theme"], metavar="light|dark", help="The picture's background."),
    click.Option(["--title"], metavar="TEXT", help="The picture's heading."),
    click.Option(
        ["--data"],
        metavar="FILE",
        help="Count this table's rows in the picture, and chart each split's column.",
    ),
    click.Option(
        ["--data-target"],
        metavar="COLUMN",
        help="The column of --data that holds the true answers, if the model doesn't name it.",
    ),
    click.Option(
        ["--highlight"],
        multiple=True,
        callback=_row,
        metavar="COLUMN=VALUE,...",
        help="Light up the path of this row.",
    ),
    _switch("--impurity", "Show each node's impurity."),
    _switch("--gain", "Show each split's gain."),
    _switch("--node-ids", "Show each node's number."),
    _switch("--empty-branches", "Also draw, dashed, the categories that no training row took."),
]
