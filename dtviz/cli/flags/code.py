"""Flags for generated code and SQL."""

import click

FLAGS = [
    click.Option(
        ["--dialect"],
        metavar="NAME",
        help="SQL: sqlite, duckdb, postgresql or spark.",
    ),
    click.Option(
        ["--table"],
        metavar="NAME",
        help="SQL: write a whole SELECT from this table, instead of one expression.",
    ),
    click.Option(
        ["--proba"],
        is_flag=True,
        default=None,
        help="SQL: add a column with each class's probability. Needs --table.",
    ),
    click.Option(
        ["--name"],
        metavar="NAME",
        help="The Java class, the Go package, the prefix of C's names, or SQL's result column.",
    ),
]
