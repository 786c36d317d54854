from typing import Any

import click

from dtviz.cli import outputs
from dtviz.cli.common import given, load_model, print_output, with_flags
from dtviz.cli.flags import LOAD_FLAGS, TABLE_FLAGS
from dtviz.cli.flags.declared import flags_of
from dtviz.options.distilling import CompareOptions

_FLAGS = flags_of(CompareOptions)


@with_flags(_FLAGS, outputs.FLAGS, TABLE_FLAGS, LOAD_FLAGS)
@click.command("compare")
@click.argument("old")
@click.argument("new")
@click.argument("source", metavar="TABLE")
def command(old: str, new: str, source: str, **options: Any) -> None:
    """Say how two models' answers differ on a real table, and where.

    \b
    dtviz compare last_year.json this_year.json customers.csv
    dtviz compare old.yaml new.yaml customers.csv -o changes.png

    -o and --to write the small tree that shows where the changes lie. The flags that name columns,
    classes or a format apply to both models.
    """
    wanted = outputs.Outputs(options, inputs=[old, new, source])

    from dtviz.comparing import compare

    models = load_model(old, options), load_model(new, options)
    result = compare(*models, source, **given(options, [*_FLAGS, *TABLE_FLAGS]))
    if options["to"] and not options["output"]:
        click.echo(f"{result}\n", err=True)  # Standard output is for the tree alone.
    else:
        print_output(f"{result}\n")
    if options["to"] or options["output"]:
        if result.tree is None:
            click.echo("Note: There is no tree of changes, so nothing was written.", err=True)
        else:
            wanted.write(result.tree)
