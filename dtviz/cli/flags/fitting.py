"""Flags of the commands that build a tree."""

import click


def _names(_: click.Context, __: click.Parameter, items: tuple[str, ...]) -> list[str] | None:
    """Names with commas between them. One that holds a comma goes in double quotes, as in CSV."""
    import csv

    rows = csv.reader((item.replace("\n", " ") for item in items), skipinitialspace=True)
    return [name for row in rows for name in row if name] if items else None


def _prune(_: click.Context, __: click.Parameter, text: str | None) -> str | float | None:
    try:
        return text and float(text)
    except ValueError:
        return text


def _class_weights(_: click.Context, __: click.Parameter, items: tuple[str, ...]) -> object:
    if items in ((), ("balanced",)):
        return "balanced" if items else None
    pairs = [pair.rpartition("=") for pair in _names(_, __, items) or ()]
    try:
        return {label.strip(): float(weight) for label, _sign, weight in pairs}
    except ValueError:
        raise click.BadParameter("Give balanced, or weights such as yes=5,no=1.") from None


def _columns(flag: str, help: str) -> click.Option:
    return click.Option([flag], multiple=True, callback=_names, metavar="A,B", help=help)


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
    _columns("--features", "Learn from these columns only, even if they look like identifiers."),
    _columns("--ignore", "Leave these columns out."),
    _columns("--categorical", "Treat these columns' numbers as categories."),
    click.Option(["--weights"], metavar="COLUMN", help="The column that holds each row's weight."),
    click.Option(
        ["--class-weights"],
        multiple=True,
        callback=_class_weights,
        metavar="balanced|CLASS=N,...",
        help="Make some classes count for more.",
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
