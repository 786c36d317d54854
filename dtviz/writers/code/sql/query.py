"""Put a model's expressions together as one expression or one SELECT."""

from collections.abc import Iterator, Sequence

from dtviz.errors import DtvizError, check_choice
from dtviz.limits import check_limit
from dtviz.model import Ensemble, Label
from dtviz.writers.code.forks import make_forks
from dtviz.writers.code.header import header_lines
from dtviz.writers.code.inputs import typed_labels
from dtviz.writers.code.literals import indented
from dtviz.writers.code.sql.cases import Cases
from dtviz.writers.code.sql.dialects import DIALECTS, LINE_BREAK, Dialect
from dtviz.writers.code.sql.scores import Results, results

# Taller subtrees put their deepest branch last, where it needs no CASE of its own.
_PLAIN_HEIGHT = 6
_OTHER_NAMES = {"postgres": "postgresql", "sqlite3": "sqlite", "sparksql": "spark"}


def write_sql(
    model: Ensemble,
    *,
    dialect: str = "sqlite",
    table: str | None = None,
    proba: bool = False,
    name: str = "prediction",
) -> str:
    """One expression or, with `table`, a SELECT of its columns and the prediction as `name`."""
    key = str(dialect).lower()
    check_choice("dialect", key := _OTHER_NAMES.get(key, key), DIALECTS)
    if proba and not model.classes:
        raise DtvizError("This model predicts numbers, so it has no probabilities.")
    if proba and table is None:
        raise DtvizError("Probabilities are columns of a SELECT, so give --table (table=) too.")
    cases = Cases(model, DIALECTS[key])
    classes = typed_labels(model.classes, "classes")[1]
    forks = [make_forks(model, tree, _PLAIN_HEIGHT) for tree in model.trees]
    found = results(cases, forks, classes, proba)

    if table is None:
        usage, body = "SELECT <this expression> FROM your_table", _expression(cases.dialect, found)
    else:
        names = [name, *(f"probability_{label}" for label in classes if proba)]
        usage = "Run this query. It adds the prediction to the table's columns."
        body = _select(cases, found, table, list(_distinct(cases, names)))
    header = _header(cases, classes, usage, all(each.always_answers for each in forks))
    return f"{header}\n{body}\n".replace(LINE_BREAK, "\n")


def _expression(dialect: Dialect, found: Results) -> str:
    if not found.stages:
        return found.prediction
    (scores,) = found.stages
    inner = _columns([f"{value} AS {name}" for name, value in scores.items()])
    return f"(SELECT {found.prediction}\nFROM ({inner}{dialect.barrier}) AS dtviz_scores)"


def _select(cases: Cases, found: Results, table: str, names: Sequence[str]) -> str:
    dialect = cases.dialect
    source = ".".join(map(dialect.identifier, table.split(".")))
    shows_stages = dialect.packed_row == "*"
    if shows_stages and not found.probabilities:
        found = Results([], _expression(dialect, found), [])
    count = len(cases.inputs) + len(names) + shows_stages * sum(map(len, found.stages))
    check_limit(f"columns for {dialect.title}", count, dialect.most_columns, "Leave out --proba.")

    row = dialect.packed_row
    source += " AS dtviz_row" if found.stages and row == "dtviz_row" else ""
    for stage in found.stages:
        inner = _columns([row, *(f"{value} AS {name}" for name, value in stage.items())])
        inner += f"\nFROM {source}{dialect.barrier}"
        source, row = f"(\n{indented(inner)}\n) AS dtviz_stage", "*"
    values = zip((found.prediction, *found.probabilities), names, strict=True)
    columns = [f"{value} AS {dialect.identifier(name)}" for value, name in values]
    return f"{_columns([dialect.unpacked_row if found.stages else '*', *columns])}\nFROM {source}"


def _columns(columns: Sequence[str]) -> str:
    return "SELECT\n" + indented(",\n".join(columns))


def _distinct(cases: Cases, names: Sequence[str]) -> Iterator[str]:
    """Names for new columns, which the database can tell from each other and from the inputs."""
    key = cases.dialect.name_key
    taken = {key(column.feature.name) for column in cases.inputs.values()}
    for place, name in enumerate(names):
        distinct = name.replace("${", "$_{")
        while key(distinct) in taken:
            distinct = f"{place}_{distinct}"  # In front, since a long name loses its end.
        taken.add(key(distinct))
        yield distinct


def _header(cases: Cases, classes: Sequence[Label], usage: str, always_answers: bool) -> str:
    dialect = cases.dialect
    remarks = [f"For {dialect.title}. NULL or NaN is a missing value."]
    if cases.tidied:
        remarks.append("Cells are tidied first, so '' and 'NA' are missing too.")
    if cases.is_large and dialect.large_advice:
        remarks.append(dialect.large_advice)
    if cases.guards:
        remarks.append("A row gets NULL if it has other text in place of a number or a date.")
    if not always_answers:
        remarks.append("Where the model has no answer for a row, the result is NULL.")
    lines = header_lines(cases.model, classes, usage, cases.inputs.values(), dialect, remarks)
    return "\n".join(f"-- {line}".rstrip() for line in lines)
