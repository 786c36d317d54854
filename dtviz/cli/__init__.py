"""The command line: parsing arguments and printing, nothing else."""

from dtviz.cli.main import main

__all__ = ["main"]
