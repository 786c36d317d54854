"""Put a model's expressions together as one expression or one SELECT."""

from collections.abc import Iterator, Sequence

from dtviz.errors import DtvizError, check_choice
from dtviz.limits import check_limit
from dtviz.model import Ensemble, Label
from dtviz.writers.code.answers import (
    end_nodes,
    is_constant,
    needs_arithmetic,
    node_labels,
    node_values,
)
from dtviz.writers.code.header import CONSTANT_REMARK, header_lines
from dtviz.writers.code.inputs import typed_labels
from dtviz.writers.code.literals import comment_text, indented
from dtviz.writers.code.sql.cases import tree_case, type_guards
from dtviz.writers.code.sql.dialects import DIALECTS, OTHER_NAMES
from dtviz.writers.code.sql.generator import LINE_BREAK, SqlGenerator, one_a_line
from dtviz.writers.code.sql.scores import Results, Scores
from dtviz.writers.code.statements import TreeCode, tree_code

_TALL = 6  # A taller subtree has its deepest branch last, where it needs no CASE of its own.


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
    check_choice("dialect", key := OTHER_NAMES.get(key, key), DIALECTS)
    if proba and not model.classes:
        raise DtvizError("This model predicts numbers, so it has no probabilities.")
    if proba and table is None:
        raise DtvizError("Probabilities are columns of a SELECT, so give --table (table=) too.")
    syntax = DIALECTS[key](model)
    classes = typed_labels(model.classes, "classes")[1]
    labels = [
        syntax.as_double(syntax.label(label)) if isinstance(label, float) else syntax.label(label)
        for label in classes
    ]
    # Where only a lone tree's class is wanted, the splits that cannot change it are left out.
    is_lone = not needs_arithmetic(model)
    answers = node_labels(model).tolist() if is_lone and classes and not proba else None
    trees = [tree_code(model, tree, _TALL, answers) for tree in model.trees]
    names = list(_distinct(syntax, [name, *(f"probability_{label}" for label in classes if proba)]))

    if is_lone and proba and table is not None:
        body = _select_leaves(syntax, trees[0], labels, table, names)
    else:
        if is_lone:
            results = Results([], _lone_tree(syntax, trees[0], labels), [])
        else:
            results = Scores(syntax, trees).results(labels, proba)
        body = (
            _expression(syntax, results)
            if table is None
            else _select(syntax, results, table, names)
        )
    header = _header(syntax, classes, is_query=table is not None, proba=proba)
    return f"{header}\n{body}\n".replace(LINE_BREAK, "\n")


def _lone_tree(syntax: SqlGenerator, tree: TreeCode, labels: Sequence[str]) -> str:
    model = syntax.model
    chosen, numbers = node_labels(model).tolist(), node_values(model)[:, 0].tolist()

    def prediction(node: int) -> str:
        return labels[chosen[node]] if labels else syntax.number(numbers[node])

    guards = type_guards(syntax)
    if is_constant(model):
        tree, guards = tree._replace(root=end_nodes(tree.tree)[0]), []
    return syntax.wrap_score(
        tree_case(syntax, tree, prediction, is_double=not labels, guards=guards)
    )


def _select_leaves(
    syntax: SqlGenerator, tree: TreeCode, labels: Sequence[str], table: str, names: Sequence[str]
) -> str:
    """The tree finds each row's leaf, and a table of leaves gives its class and probabilities."""
    _check_width(syntax, len(names))
    chosen, values = node_labels(syntax.model).tolist(), node_values(syntax.model).tolist()
    rows: list[str] = []
    for node in end_nodes(tree.tree):
        numbers = [syntax.number(number) for number in values[node]]
        if not rows:  # The first row makes each column a double.
            numbers = [syntax.as_double(number) for number in numbers]
        rows.append(f"({', '.join([str(node), labels[chosen[node]], *numbers])})")
    leaf = tree_case(
        syntax,
        tree,
        str,
        guards=type_guards(syntax),
        remark=lambda node: str(syntax.model.classes[chosen[node]]),
    )
    columns = [syntax.identifier(name) for name in names]
    return "\n".join(
        [
            f"WITH dtviz_leaves (dtviz_leaf, {', '.join(columns)})",
            f"AS (VALUES{one_a_line(rows)})",
            _columns(["dtviz_row.*", *(f"dtviz_leaves.{column}" for column in columns)]),
            f"FROM {_table_name(syntax, table)} AS dtviz_row",
            f"LEFT JOIN dtviz_leaves ON dtviz_leaf = {syntax.wrap_score(leaf)}",
        ]
    )


def _expression(syntax: SqlGenerator, results: Results) -> str:
    if not results.stages:
        return results.prediction
    (scores,) = results.stages
    inner = _columns([f"{value} AS {name}" for name, value in scores.items()])
    return f"(SELECT {results.prediction}\nFROM ({inner}{syntax.barrier}) AS dtviz_scores)"


def _select(syntax: SqlGenerator, results: Results, table: str, names: Sequence[str]) -> str:
    # A database that cannot pack a row passes the stages' columns on with the table's own.
    shows_stages = syntax.packed_row == "*"
    if shows_stages and not results.probabilities:
        results = Results([], _expression(syntax, results), [])
    _check_width(syntax, len(names) + (sum(map(len, results.stages)) if shows_stages else 0))

    source, row = _table_name(syntax, table), syntax.packed_row
    if results.stages:
        source += " AS dtviz_row"
    for stage in results.stages:
        inner = _columns([row, *(f"{value} AS {name}" for name, value in stage.items())])
        inner += f"\nFROM {source}{syntax.barrier}"
        source, row = f"(\n{indented(inner)}\n) AS dtviz_stage", "*"
    values = zip((results.prediction, *results.probabilities), names, strict=True)
    columns = [f"{value} AS {syntax.identifier(name)}" for value, name in values]
    return f"{_columns([syntax.unpacked_row if results.stages else '*', *columns])}\nFROM {source}"


def _check_width(syntax: SqlGenerator, n_added: int) -> None:
    count = len(syntax.inputs) + n_added
    check_limit(f"columns for {syntax.title}", count, syntax.most_columns, "Leave out --proba.")


def _table_name(syntax: SqlGenerator, table: str) -> str:
    return ".".join(map(syntax.identifier, table.split(".")))


def _columns(columns: Sequence[str]) -> str:
    return "SELECT\n" + indented(",\n".join(columns))


def _distinct(syntax: SqlGenerator, names: Sequence[str]) -> Iterator[str]:
    """Names for new columns, which the database can tell from each other and from the inputs."""
    taken = {syntax.name_key(column.feature.name) for column in syntax.inputs.values()}
    for place, name in enumerate(names):
        distinct = name.replace("${", "$_{")  # Spark would take it for a variable.
        while syntax.name_key(distinct) in taken:
            distinct = f"{place}_{distinct}"  # In front, since a long name loses its end.
        taken.add(syntax.name_key(distinct))
        yield distinct


def _header(syntax: SqlGenerator, classes: Sequence[Label], is_query: bool, proba: bool) -> str:
    usage = "SELECT <this expression> FROM your_table"
    if is_query:
        usage = "Run this query. It adds the prediction to the table's columns."
    inputs = {repr(column.feature.name): column for column in syntax.inputs.values()}
    remarks = [f"For {syntax.title}."]
    if is_constant(syntax.model):
        remarks.append(CONSTANT_REMARK)
        inputs = inputs if proba else {}
    if inputs:
        remarks.append("NULL or NaN is a missing value. Another type gets NULL or an error.")
    if not all(tree.always_answers for tree in syntax.model.trees):
        remarks.append("Where the model has no answer for a row, the result is NULL.")
    lines = header_lines(syntax, classes, [usage], inputs, [*remarks, *syntax.advice()])
    return "\n".join(f"-- {comment_text(line)}".rstrip() for line in lines)
