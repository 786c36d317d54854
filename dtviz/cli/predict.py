import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from dtviz.cli.common import load_model, refuse_overwriting, with_flags
from dtviz.cli.flags import (
    LOAD_FLAGS,
    TABLE_FLAGS,
)
from dtviz.cli.flags.lists import list_flag
from dtviz.options import ReadOptions, gather

if TYPE_CHECKING:
    from dtviz.tables import Table


_KEEP_FLAG = list_flag("--keep", "A,B", "Copy these columns, such as an id.")


@with_flags([_KEEP_FLAG], TABLE_FLAGS, LOAD_FLAGS)
@click.command("predict")
@click.argument("model")
@click.argument("table", default="-")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option("--leaf", is_flag=True, help="Add the number of the node where each row ends.")
@click.option("--keep-all", is_flag=True, help="Copy every column of the table.")
@click.option(
    "-o", "--output", metavar="FILE", help="Write .csv, .tsv, .csv.gz, .xlsx or .parquet."
)
def command(
    model: str,
    table: str,
    proba: bool,
    leaf: bool,
    keep: list[str] | None,
    keep_all: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Predict each row of a table, in order.

    \b
    dtviz predict tree.yaml new.csv
    dtviz predict tree.yaml new.parquet --proba --keep id -o scored.parquet

    Columns are matched by name. Without TABLE, or with -, it is read from standard input. CSV and
    Parquet files may be larger than memory. Without -o, the result is printed as CSV.
    """
    from dtviz.model.statistics import STALE_NOTE
    from dtviz.tables import predict_chunks, read_chunks, write_batches
    from dtviz.wording.outcomes import reweighting_remark

    if table == "-" and sys.stdin.isatty():
        raise click.UsageError("Name a table, or send one to standard input.")
    output = None if output == "-" else output
    refuse_overwriting([model, "/dev/stdin" if table == "-" else table], [output] if output else [])
    ensemble = load_model(model, options).ensemble
    if proba and not ensemble.classes:
        raise click.UsageError("This model predicts numbers, so --proba does not apply.")
    read_options = gather(ReadOptions, options)
    chunks = read_chunks(table, read_options, ensemble.features, ensemble.used_features)
    show_progress = sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())
    answers = predict_chunks(
        ensemble, _reported(chunks, show_progress), proba, None if keep_all else keep or [], leaf
    )
    write_batches(answers, output)
    if proba and ensemble.stale:
        click.echo(f"Warning: {STALE_NOTE}", err=True)
    if proba and (remark := reweighting_remark(ensemble)):
        click.echo(f"Note: {remark}", err=True)


def _reported(chunks: Iterator["Table"], show_progress: bool) -> Iterator["Table"]:
    """Pass the chunks on, with progress where there are several, and reading's notes at the end."""
    chunk = next(chunks)
    yield chunk
    if show_progress and chunk.share_read != 1:
        from tqdm import tqdm

        with tqdm(initial=chunk.n_rows, unit=" rows", unit_scale=True, leave=False) as bar:
            for chunk in chunks:
                yield chunk
                if share := chunk.share_read:
                    bar.total = round((bar.n + chunk.n_rows) / share)
                bar.update(chunk.n_rows)
    else:
        yield from chunks
    for note in chunk.notes:
        click.echo(f"Note: {note}", err=True)
