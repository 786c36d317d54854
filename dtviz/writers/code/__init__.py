"""Standalone predictors and SQL.

`statements` turns a tree into two-way tests, and `expressions` spells each test. `program` puts a
source file together in the syntax of a `Generator`, of which each language is a subclass.
`sql.query` does the same with a `SqlGenerator` for each database.
"""

from dtviz.model import Ensemble
from dtviz.writers.code.languages.c import C
from dtviz.writers.code.languages.go import Go
from dtviz.writers.code.languages.java import Java
from dtviz.writers.code.languages.javascript import JavaScript
from dtviz.writers.code.languages.python import Python
from dtviz.writers.code.languages.r import R
from dtviz.writers.code.languages.rust import Rust
from dtviz.writers.code.program import write_program
from dtviz.writers.code.sql.query import write_sql as write_sql


def write_python(model: Ensemble) -> str:
    return write_program(Python(model))


def write_c(model: Ensemble, *, name: str = "model") -> str:
    """`name` starts every name in the file, as in `model_predict`."""
    return write_program(C(model, name))


def write_javascript(model: Ensemble) -> str:
    return write_program(JavaScript(model))


def write_java(model: Ensemble, *, name: str = "Model") -> str:
    """`name` is the class."""
    return write_program(Java(model, name))


def write_go(model: Ensemble, *, name: str = "model") -> str:
    """`name` is the package."""
    return write_program(Go(model, name))


def write_rust(model: Ensemble) -> str:
    return write_program(Rust(model))


def write_r(model: Ensemble) -> str:
    return write_program(R(model))
