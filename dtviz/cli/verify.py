from pathlib import Path
from typing import Any

import click

from dtviz.cli.common import given, load_model, print_output, with_flags
from dtviz.cli.flags import loading

_FLAGS = [
    click.Option(["--max-rows"], type=int, help="Probe with a sample of at most this many rows."),
    click.Option(["--tolerance"], type=float, help="The relative difference allowed in numbers."),
    click.Option(["--seed"], type=int, help="Another seed gives other probe rows."),
]


@with_flags(_FLAGS, loading.FLAGS)
@click.command("verify")
@click.argument("model")
@click.argument("other")
def command(model: str, other: str, **options: Any) -> None:
    """Check that two models predict the same, on rows that probe every split.

    \b
    dtviz verify tree.yaml predictor.py
    dtviz verify tree.yaml xgboost.json

    OTHER is a model file, a pickled model or an exported Python predictor; the last two are run.
    The exit status is 1 where they disagree.
    The flags that name columns, classes or a format apply to MODEL.
    """
    from dtviz import formats
    from dtviz.loading import read_file, unpickle
    from dtviz.verification import verify

    ours = load_model(model, options).ensemble
    path = Path(other).expanduser()
    suffix, allowed = path.suffix.lower(), bool(options["allow_pickle"])
    theirs: Any = path
    if suffix in formats.named("pickle", formats.readable()).suffixes.split():
        theirs = unpickle(path, allowed)
        theirs = getattr(theirs, "ensemble", theirs)  # One of our own needs no library to ask.
    elif suffix != ".py":
        theirs = read_file(path, allow_pickle=allowed)
    result = verify(ours, theirs, **given(options, _FLAGS))
    print_output(f"{result}\n")
    if not result:
        raise SystemExit(1)
