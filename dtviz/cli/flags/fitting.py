"""Flags of the commands that build a tree."""

import click

from dtviz.cli.flags.lists import list_flag, pairs


def _prune(_: click.Context, __: click.Parameter, text: str | None) -> str | float | None:
    try:
        return text and float(text)
    except ValueError:
        return text


def _class_weights(items: list[str]) -> str | dict[str, float]:
    if items == ["balanced"]:
        return "balanced"
    return {label: float(weight) for label, weight in pairs(items).items()}


# What decides how a split is rated.
SPLIT_FLAGS = [
    click.Option(
        ["--task"],
        type=click.Choice(["auto", "classification", "regression"]),
        help="By default text and a few whole numbers are classes.",
    ),
    click.Option(
        ["--criterion"],
        type=click.Choice(["auto", "gini", "entropy", "gain_ratio", "squared_error"]),
        help="By default gini, or squared_error for regression.",
    ),
    click.Option(
        ["--category-splits"],
        type=click.Choice(["auto", "multiway", "grouped", "binary"]),
        help="A branch per category, a branch per group of alike ones, or two sets.",
    ),
    click.Option(
        ["--discount/--no-discount"],
        default=None,
        help="Handicap columns by how many ways they can split. On with cross-validation.",
    ),
    list_flag(
        "--features", "A,B", "Learn from these columns only, even if they look like identifiers."
    ),
    list_flag("--ignore", "A,B", "Leave these columns out."),
    list_flag("--categorical", "A,B", "Treat these columns' numbers as categories."),
    click.Option(["--weights"], metavar="COLUMN", help="The column that holds each row's weight."),
    list_flag(
        "--class-weights",
        "balanced|CLASS=N,...",
        "Make some classes count for more.",
        _class_weights,
    ),
    click.Option(["--min-samples-leaf"], type=int, help="The fewest rows in a leaf."),
]
FLAGS = [
    *SPLIT_FLAGS,
    click.Option(["--max-depth"], type=int, help="The most splits on any path."),
    click.Option(["--max-leaves"], type=int, help="Make the best splits first, up to this size."),
    click.Option(["--min-gain"], type=float, help="The least gain for which a node is split."),
    click.Option(
        ["--prune"],
        callback=_prune,
        metavar="auto|none|cv|ALPHA",
        help="auto is cv, except with a size limit or under 100 rows.",
    ),
    click.Option(
        ["--merge"], is_flag=True, default=None, help="Merge splits whose leaves predict alike."
    ),
    click.Option(["--seed"], type=int, help="For dealing the rows into folds."),
    click.Option(["--threads"], type=int, help="By default, one per core."),
]
