import os
from typing import TYPE_CHECKING, Any

import click

from dtviz.cli.common import load_model, with_flags
from dtviz.cli.flags import (
    LOAD_FLAGS,
    TABLE_FLAGS,
)
from dtviz.cli.shap import BACKGROUND_FLAG
from dtviz.errors import DtvizError
from dtviz.options import ReadOptions, gather

if TYPE_CHECKING:
    from dtviz.api import Model
    from dtviz.explain import Explanation

ROW_VALUES = click.argument("values", nargs=-1, required=True, metavar="TABLE | COLUMN=VALUE...")
ROW_FLAG = click.Option(["--row"], type=int, metavar="N", help="The table's row, counting from 1.")


@with_flags([ROW_FLAG, BACKGROUND_FLAG], TABLE_FLAGS, LOAD_FLAGS)
@click.command("explain")
@click.argument("model")
@ROW_VALUES
@click.option("--tree", type=int, metavar="N", help="Follow this tree of an ensemble, from 0.")
def command(model: str, values: tuple[str, ...], tree: int | None, **options: Any) -> None:
    """Tell why one row gets its prediction.

    \b
    dtviz explain tree.yaml penguins.csv --row 4
    dtviz explain tree.yaml sex=male age= fare=7.25

    A column with nothing after its = is missing.
    """
    click.echo(explained_row(load_model(model, options), values, options).text(tree))


def explained_row(
    model: "Model", values: tuple[str, ...], options: dict[str, Any]
) -> "Explanation":
    """For a command that has `ROW_VALUES`, `ROW_FLAG` and `BACKGROUND_FLAG`."""
    from dtviz.explain import explain

    row = options["row"]
    is_table = len(values) == 1 and ("=" not in values[0] or os.path.exists(values[0]))
    if not is_table and (row is not None or not all("=" in value for value in values)):
        raise click.UsageError("Give a table and its --row, or values written as COLUMN=VALUE.")
    source = values[0] if is_table else _typed_row(values)
    return explain(model.ensemble, source, options["background"], row, gather(ReadOptions, options))


def _typed_row(pairs: tuple[str, ...]) -> dict[str, str | None]:
    row: dict[str, str | None] = {}
    for name, value in (pair.split("=", 1) for pair in pairs):
        if name in row:
            raise DtvizError(f"{name!r} is given twice.")
        row[name] = value or None
    return row
