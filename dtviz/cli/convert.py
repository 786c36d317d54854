from typing import Any

import click

from dtviz.cli import outputs
from dtviz.cli.common import load_model, with_flags
from dtviz.cli.flags import (
    LOAD_FLAGS,
    TABLE_FLAGS,
)


@with_flags(outputs.FLAGS, LOAD_FLAGS, TABLE_FLAGS)
@click.command("convert")
@click.argument("model")
def command(model: str, **options: Any) -> None:
    """Draw or export a saved model, from dtviz or another library.

    \b
    dtviz convert tree.yaml -o tree.svg -o predictor.py
    dtviz convert xgboost.json --to sql --dialect duckdb

    With neither -o nor --to, the model is printed as text.
    """
    outputs.Outputs(options, inputs=[model]).write(load_model(model, options))
