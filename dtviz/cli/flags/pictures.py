"""Flags for pictures. Text shares --depth, --root and --tree."""

import click

from dtviz.cli.flags.lists import list_flag, pairs, pairs_or_list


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
    list_flag(
        "--colors",
        "CLASS=COLOR,...",
        "Colours for some classes, or a list: in class order, or from low to high values.",
        pairs_or_list,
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
    list_flag("--highlight", "COLUMN=VALUE,...", "Light up the path of this row.", pairs),
    _switch("--impurity", "Show each node's impurity."),
    _switch("--gain", "Show each split's gain."),
    _switch("--node-ids", "Show each node's number."),
    _switch("--empty-branches", "Also draw, dashed, the categories that no training row took."),
]
