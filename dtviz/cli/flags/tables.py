"""Flags of the commands that read a table. Each is needed only where the file is ambiguous."""

import click

from dtviz.cli.flags.lists import list_flag

FLAGS = [
    click.Option(["--encoding"], metavar="NAME", help="The table's encoding, such as cp1252."),
    click.Option(
        ["--delimiter"], metavar="CHARACTER", help="What separates cells, 'tab' or 'space'."
    ),
    click.Option(
        ["--header"], type=int, metavar="ROW", help="The row of column names; 0 if there is none."
    ),
    click.Option(["--sheet"], metavar="NAME|N", help="The sheet of a workbook to read."),
    click.Option(["--decimal"], metavar=".|,", help="The decimal mark in the table's numbers."),
    click.Option(
        ["--date-format"], metavar="FORMAT", help="How dates are written, such as %d/%m/%Y."
    ),
    list_flag("--missing", "A,B", "More cells that mean a missing value, such as -999."),
]
