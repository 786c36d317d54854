"""Put a model's source file together, in the language of a `Generator`."""

from dtviz.model import STOP
from dtviz.writers.code.answers import end_nodes, needs_arithmetic, node_labels, node_values
from dtviz.writers.code.arithmetic import Arithmetic
from dtviz.writers.code.generator import Generator
from dtviz.writers.code.header import CONSTANT_REMARK, header_lines
from dtviz.writers.code.trees import TreeWriter


def write_program(syntax: Generator) -> str:
    if needs_arithmetic(syntax.model):
        public = _ensemble(syntax)
    elif syntax.classes:
        public = _classification_tree(syntax)
    else:
        public = _regression_tree(syntax)
    return syntax.file(_header(syntax), public) + "\n"


def _ensemble(syntax: Generator) -> list[str]:
    arithmetic = Arithmetic(syntax)
    if not syntax.classes:
        return [syntax.predict_function(arithmetic.predict_number())]
    predict = syntax.predict_function(arithmetic.predict_label())
    return [predict, syntax.proba_function(arithmetic.predict_proba())]


def _classification_tree(syntax: Generator) -> list[str]:
    """Both public functions call one tree, whose leaves give a class and its probabilities."""
    (tree,) = syntax.trees
    classes = [syntax.present_label(syntax.label(label)) for label in syntax.classes]
    labels = [classes[index] for index in node_labels(syntax.model).tolist()]
    body = TreeWriter(syntax, tree, "leaf", node_values(syntax.model).tolist(), labels).body()
    leaf = syntax.define("tree", "leaf", [*syntax.read_row(), *body.lines], body.size)
    if syntax.is_constant:
        predict = _constant(syntax, labels[end_nodes(tree.tree)[0]])
    else:
        predict = syntax.return_label_of(leaf)
    return [
        syntax.predict_function(predict),
        syntax.proba_function(syntax.return_probabilities_of(leaf)),
    ]


def _regression_tree(syntax: Generator) -> list[str]:
    (tree,), values = syntax.trees, node_values(syntax.model).tolist()
    if syntax.is_constant:
        (number,) = values[end_nodes(tree.tree)[0]]
        return [syntax.predict_function(_constant(syntax, syntax.number(number)))]
    body = TreeWriter(syntax, tree, "number", values).body()
    return [syntax.predict_function([*syntax.read_row(), *body.lines])]


def _constant(syntax: Generator, value: str) -> list[str]:
    line = syntax.with_comment(syntax.final_return(value), "Every leaf predicts this.")
    return [*syntax.ignore_row(), line]


def _header(syntax: Generator) -> str:
    usage, probabilities = syntax.usage()
    inputs = {
        repr(column.feature.name) if syntax.keyed_by_name else column.name: column
        for column in syntax.inputs.values()
    }
    remarks = [CONSTANT_REMARK] if syntax.is_constant else []
    if inputs:
        remarks.append(f"{syntax.missing_words} is a missing value, and fails every comparison.")
        remarks += syntax.caveats
    if syntax.always_answers and any(tree.has_route(STOP).any() for tree in syntax.model.trees):
        remarks.append("A value for which a split has no branch gets that node's own prediction.")
    if not syntax.always_answers:
        remarks.append(f"Where the model has no answer for a row, {syntax.no_answer_words}.")
    if syntax.raise_("") and any(tree.stops_without_value.any() for tree in syntax.model.trees):
        remarks.append("A value for which a split has no branch is an error.")
    usage += [probabilities] if syntax.classes else []
    return "\n".join(
        map(syntax.comment, header_lines(syntax, syntax.classes, usage, inputs, remarks))
    )
