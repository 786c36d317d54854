from typing import Any

import click

from dtviz.cli import outputs
from dtviz.cli.common import given, load_model, with_flags
from dtviz.cli.flags import LOAD_FLAGS, TABLE_FLAGS
from dtviz.cli.flags.declared import flags_of
from dtviz.options.distilling import DistillOptions

_FLAGS = flags_of(DistillOptions)


@with_flags([flag for flag in LOAD_FLAGS if flag.name != "event"])
@with_flags(_FLAGS, outputs.FLAGS, TABLE_FLAGS)
@click.command("distill")
@click.argument("model")
@click.argument("source", metavar="TABLE")
def command(model: str, source: str, **options: Any) -> None:
    """Build one small tree that mimics any model.

    \b
    dtviz distill xgboost.json customers.csv -o summary.png
    dtviz distill forest.onnx customers.csv --max-leaves 6 -o small.yaml

    TABLE holds rows like those that the model meets, and needs no target. With neither -o nor --to,
    the tree is printed as text. Its fidelity on held-out rows goes to standard error.
    """
    wanted = outputs.Outputs(options, inputs=[model, source])
    small = load_model(model, options).distill(source, **given(options, [*_FLAGS, *TABLE_FLAGS]))
    click.echo(f"{small.report}" + ("" if options["output"] else "\n"), err=True)
    wanted.write(small)
