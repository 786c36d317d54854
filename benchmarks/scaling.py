"""The same work at a usual size and at ten times that: time and memory should grow alike."""

import tempfile
from pathlib import Path

import dtviz
from benchmarks.commands import customers
from benchmarks.harness import DTVIZ, Case, process
from tests.random_models import bushy_model, chain_model


def cases():
    """Whole processes, so that the memory of one case cannot hide in what another freed."""
    with tempfile.TemporaryDirectory() as folder:

        def case(name, command):
            return Case(name, process(DTVIZ, *command.split(), cwd=folder))

        for n_rows in (200_000, 2_000_000):
            customers(n_rows).to_csv(Path(folder, "table.csv"), index=False)
            yield case(f"Default fit, {n_rows:,} rows", "fit table.csv -t churn -o fit.yaml")
            yield case(f"Predict, {n_rows:,} rows", "predict fit.yaml table.csv -o out.csv")
        models = {"20,000 nodes": bushy_model(10_000), "200,000 nodes": bushy_model(100_000)}
        models |= {"depth 1,000": chain_model(1000), "depth 10,000": chain_model(10_000)}
        for size, model in models.items():
            dtviz.Model(model).save(Path(folder, "tree.yaml"))
            outputs = "-o a.txt -o a.json -o a.py -o a.sql -o a.html -o a.svg"
            yield case(f"YAML to six formats, {size}", f"convert tree.yaml {outputs}")
