import os
from typing import Any

import click

from dtviz.cli.common import load_model, with_flags
from dtviz.cli.flags import (
    LOAD_FLAGS,
    TABLE_FLAGS,
)
from dtviz.cli.shap import BACKGROUND_FLAG
from dtviz.errors import DtvizError
from dtviz.options import ReadOptions, gather


@with_flags([BACKGROUND_FLAG], TABLE_FLAGS, LOAD_FLAGS)
@click.command("explain")
@click.argument("model")
@click.argument("values", nargs=-1, required=True, metavar="TABLE | COLUMN=VALUE...")
@click.option("--row", type=int, metavar="N", help="The table's row, counting from 1.")
@click.option("--tree", type=int, metavar="N", help="Follow this tree of an ensemble, from 0.")
def command(
    model: str, values: tuple[str, ...], row: int | None, tree: int | None, **options: Any
) -> None:
    """Tell why one row gets its prediction.

    \b
    dtviz explain tree.yaml penguins.csv --row 4
    dtviz explain tree.yaml sex=male age= fare=7.25

    A column with nothing after its = is missing.
    """
    from dtviz.explain import explain

    is_table = len(values) == 1 and ("=" not in values[0] or os.path.exists(values[0]))
    if not is_table and (row is not None or not all("=" in value for value in values)):
        raise click.UsageError("Give a table and its --row, or values written as COLUMN=VALUE.")
    ensemble = load_model(model, options).ensemble
    source = values[0] if is_table else _typed_row(values)
    why = explain(ensemble, source, options["background"], row, gather(ReadOptions, options))
    click.echo(why.text(tree))


def _typed_row(pairs: tuple[str, ...]) -> dict[str, str | None]:
    row: dict[str, str | None] = {}
    for name, value in (pair.split("=", 1) for pair in pairs):
        if name in row:
            raise DtvizError(f"{name!r} is given twice.")
        row[name] = value or None
    return row
