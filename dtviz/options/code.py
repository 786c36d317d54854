"""The options of generated code and SQL. Each writer checks those that it takes."""

from dataclasses import dataclass

from dtviz.options.declaration import option


@dataclass(frozen=True, kw_only=True)
class CodeOptions:
    dialect: str = option("sqlite", "SQL: sqlite, duckdb, postgresql or spark.", "NAME")
    table: str | None = option(
        None, "SQL: write a whole SELECT from this table, instead of one expression.", "NAME"
    )
    proba: bool = option(False, "SQL: add a column with each class's probability. Needs table.")
    leaf: bool = option(False, "Code and SQL: also give the number of the node where a row ends.")
    name: str | None = option(
        None, "The Java class, the Go package, the prefix of C's names, or SQL's result.", "NAME"
    )
