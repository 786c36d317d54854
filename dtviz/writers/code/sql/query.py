"""Put a model's expressions together as one expression or one SELECT."""

from collections.abc import Iterator, Sequence

from dtviz.errors import DtvizError, check_choice
from dtviz.limits import check_limit
from dtviz.model import Ensemble, Label
from dtviz.tables.predictions import leaf_column
from dtviz.writers.code.answers import (
    blank_node_numbers,
    check_has_one_leaf_per_row,
    end_nodes,
    is_constant,
    needs_arithmetic,
    node_labels,
    node_number,
    node_values,
)
from dtviz.writers.code.header import CONSTANT_REMARK, NO_NODE_REMARK, header_lines
from dtviz.writers.code.inputs import typed_labels
from dtviz.writers.code.literals import comment_text, indented
from dtviz.writers.code.sql.cases import tree_case, type_guards
from dtviz.writers.code.sql.dialects import DIALECTS, OTHER_NAMES
from dtviz.writers.code.sql.generator import LINE_BREAK, SqlGenerator, one_a_line
from dtviz.writers.code.sql.scores import Results, Scores
from dtviz.writers.code.statements import tree_code

_TALL = 6  # A taller subtree has its deepest branch last, where it needs no CASE of its own.


def write_sql(
    model: Ensemble,
    *,
    dialect: str = "sqlite",
    table: str | None = None,
    proba: bool = False,
    leaf: bool = False,
    name: str = "prediction",
) -> str:
    """One expression or, with `table`, a SELECT of its columns and the prediction as `name`.

    With `leaf` and no `table`, it is the two named columns for a SELECT of the user's own.
    """
    key = str(dialect).lower()
    check_choice("dialect", key := OTHER_NAMES.get(key, key), DIALECTS)
    if proba and not model.classes:
        raise DtvizError("This model predicts numbers, so it has no probabilities.")
    if proba and table is None:
        raise DtvizError("Probabilities are columns of a SELECT, so give --table (table=) too.")
    if leaf:
        check_has_one_leaf_per_row(model)
    syntax = DIALECTS[key](model)
    classes = typed_labels(model.classes, "classes")[1]
    labels = [
        syntax.as_double(syntax.label(label)) if isinstance(label, float) else syntax.label(label)
        for label in classes
    ]
    names = [name, *(f"probability_{label}" for label in classes if proba)]
    if leaf:
        in_table = [*(feature.name for feature in model.features), model.target or ""]
        names.append(leaf_column([*names, *in_table]))
    names = list(_distinct(syntax, names))

    if table is None:
        body = _expression(syntax, _results(syntax, labels, proba))
        if leaf:
            number = _leaf_case(syntax, numbers_blanks=True)
            body = ",\n".join(_named(syntax, [body, number], names))
    elif (proba or leaf) and not needs_arithmetic(model):
        body = _select_leaves(syntax, labels, table, names, proba, leaf)
    else:
        body = _select(syntax, _results(syntax, labels, proba), table, names)
    header = _header(syntax, classes, table is not None, proba, names[-1] if leaf else None)
    return f"{header}\n{body}\n".replace(LINE_BREAK, "\n")


def _results(syntax: SqlGenerator, labels: Sequence[str], proba: bool) -> Results:
    model = syntax.model
    if not needs_arithmetic(model):
        return Results([], _lone_tree(syntax, labels), [])
    trees = [tree_code(model, tree, _TALL) for tree in model.trees]
    return Scores(syntax, trees).results(labels, proba)


def _lone_tree(syntax: SqlGenerator, labels: Sequence[str]) -> str:
    model = syntax.model
    chosen, numbers = node_labels(model).tolist(), node_values(model)[:, 0].tolist()
    # Only the class is wanted, so the splits that cannot change it are left out.
    tree = tree_code(model, model.trees[0], _TALL, chosen if labels else None)

    def prediction(node: int) -> str:
        return labels[chosen[node]] if labels else syntax.number(numbers[node])

    guards = type_guards(syntax)
    if is_constant(model):
        tree, guards = tree._replace(root=end_nodes(tree.tree)[0]), []
    return syntax.wrap_score(
        tree_case(syntax, tree, prediction, is_double=not labels, guards=guards)
    )


def _leaf_case(syntax: SqlGenerator, numbers_blanks: bool) -> str:
    """The number of a row's node. With `numbers_blanks`, a row with no answer has one too."""
    classes, chosen = syntax.model.classes, node_labels(syntax.model).tolist()
    return syntax.wrap_score(
        tree_case(
            syntax,
            tree_code(syntax.model, syntax.model.trees[0], _TALL),
            str,
            guards=type_guards(syntax),
            remark=lambda node: str(classes[chosen[node]]) if classes else "",
            blank=lambda end: str(node_number(end)) if numbers_blanks else "NULL",
        )
    )


def _select_leaves(
    syntax: SqlGenerator,
    labels: Sequence[str],
    table: str,
    names: Sequence[str],
    proba: bool,
    leaf: bool,
) -> str:
    """The tree finds each row's leaf, and a table of leaves gives the answers there."""
    _check_width(syntax, len(names))
    chosen, values = node_labels(syntax.model).tolist(), node_values(syntax.model).tolist()
    (tree,) = syntax.model.trees
    rows: list[list[str]] = []
    for node in end_nodes(tree):
        numbers = [syntax.number(number) for number in values[node] if proba or not labels]
        if not rows:  # The first row makes each column a double.
            numbers = [syntax.as_double(number) for number in numbers]
        rows.append([str(node), *([labels[chosen[node]]] if labels else []), *numbers])
    columns = [syntax.identifier(name) for name in (names[:-1] if leaf else names)]
    shown = [f"dtviz_leaves.{column}" for column in columns]
    if leaf:
        rows += [[str(node), *["NULL"] * len(columns)] for node in blank_node_numbers(tree)]
        shown.append(f"dtviz_leaves.dtviz_leaf AS {syntax.identifier(names[-1])}")
    listed = one_a_line([f"({', '.join(row)})" for row in rows])
    return "\n".join(
        [
            f"WITH dtviz_leaves (dtviz_leaf, {', '.join(columns)})",
            f"AS (VALUES{listed})",
            _columns(["dtviz_row.*", *shown]),
            f"FROM {_table_name(syntax, table)} AS dtviz_row",
            f"LEFT JOIN dtviz_leaves ON dtviz_leaf = {_leaf_case(syntax, numbers_blanks=leaf)}",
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
    columns = _named(syntax, [results.prediction, *results.probabilities], names)
    return f"{_columns([syntax.unpacked_row if results.stages else '*', *columns])}\nFROM {source}"


def _named(syntax: SqlGenerator, values: Sequence[str], names: Sequence[str]) -> list[str]:
    pairs = zip(values, names, strict=True)
    return [f"{value} AS {syntax.identifier(name)}" for value, name in pairs]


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


def _header(
    syntax: SqlGenerator, classes: Sequence[Label], is_query: bool, proba: bool, leaf: str | None
) -> str:
    """`leaf` is the name of the column for the node's number, if there is one."""
    usage = f"SELECT <{'these columns' if leaf else 'this expression'}> FROM your_table"
    if is_query:
        usage = "Run this query. It adds the prediction to the table's columns."
    inputs = {repr(column.feature.name): column for column in syntax.inputs.values()}
    remarks = [f"For {syntax.title}."]
    if is_constant(syntax.model):
        remarks.append(CONSTANT_REMARK)
        inputs = inputs if proba or leaf else {}
    if inputs:
        remarks.append("NULL or NaN is a missing value. Another type gets NULL or an error.")
    if not all(tree.always_answers for tree in syntax.model.trees):
        remarks.append("Where the model has no answer for a row, the result is NULL.")
        remarks += [NO_NODE_REMARK] if leaf else []
    if leaf:
        remarks.append(f"The column {leaf!r} is the number of the row's leaf.")
    lines = header_lines(syntax, classes, [usage], inputs, [*remarks, *syntax.advice()])
    return "\n".join(f"-- {comment_text(line)}".rstrip() for line in lines)
