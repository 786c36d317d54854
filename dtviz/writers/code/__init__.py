"""Standalone predictors and SQL. Start from `program` for languages, and `sql` for databases."""

from dtviz.model import Ensemble
from dtviz.writers.code.languages.python import PYTHON
from dtviz.writers.code.program import write_program


def write_python(model: Ensemble) -> str:
    return write_program(model, PYTHON)
