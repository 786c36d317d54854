"""Standalone predictors and SQL. Start from `program` for languages, and `sql` for databases."""

import re
from collections.abc import Collection

from dtviz.errors import DtvizError
from dtviz.limits import check_limit
from dtviz.model import Ensemble
from dtviz.writers.code.languages import c, go, java, javascript, python, r, rust
from dtviz.writers.code.program import write_program
from dtviz.writers.code.sql.query import write_sql as write_sql


def write_python(model: Ensemble) -> str:
    return write_program(model, python.PYTHON)


def write_c(model: Ensemble, *, name: str = "model") -> str:
    """`name` starts every name in the file, as in `model_predict`."""
    return write_program(model, c.C, _identifier(name, "prefix of C names"))


def write_javascript(model: Ensemble) -> str:
    return write_program(model, javascript.JAVASCRIPT)


def write_java(model: Ensemble, *, name: str = "Model") -> str:
    """`name` is the class."""
    advice = "Export to another language."
    check_limit("columns for a Java class", len(model.used_features), java.MOST_INPUTS, advice)
    return write_program(model, *java.java_class(name))


def write_go(model: Ensemble, *, name: str = "model") -> str:
    """`name` is the package."""
    return write_program(model, go.GO, _identifier(name, "name of a Go package", go.KEYWORDS))


def write_rust(model: Ensemble) -> str:
    return write_program(model, rust.RUST)


def write_r(model: Ensemble) -> str:
    return write_program(model, r.R)


def _identifier(name: str, role: str, keywords: Collection[str] = ()) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in keywords:
        raise DtvizError(
            f"{name!r} cannot be the {role}. Use letters, digits and underscores, starting with "
            "a letter, and no keyword."
        )
    return name
