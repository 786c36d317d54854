"""Put a model's source file together, in the language of a `Generator`."""

from dtviz.writers.code.answers import end_nodes, needs_arithmetic, node_labels, node_values
from dtviz.writers.code.arithmetic import Arithmetic
from dtviz.writers.code.generator import Generator
from dtviz.writers.code.header import CONSTANT_REMARK, header_lines
from dtviz.writers.code.trees import TreeWriter


def write_program(code: Generator) -> str:
    if needs_arithmetic(code.model):
        public = _ensemble(code)
    elif code.classes:
        public = _classification_tree(code)
    else:
        public = _regression_tree(code)
    return code.file(_header(code), public) + "\n"


def _ensemble(code: Generator) -> list[str]:
    arithmetic = Arithmetic(code)
    if not code.classes:
        return [code.predict_function(arithmetic.predict_number())]
    predict = code.predict_function(arithmetic.predict_label())
    return [predict, code.proba_function(arithmetic.predict_proba())]


def _classification_tree(code: Generator) -> list[str]:
    """Both public functions call one tree, whose leaves give a class and its probabilities."""
    (tree,) = code.trees
    classes = [code.present_label(code.label(label)) for label in code.classes]
    labels = [classes[index] for index in node_labels(code.model).tolist()]
    body = TreeWriter(code, tree, "leaf", node_values(code.model).tolist(), labels).body()
    leaf = code.define("tree", "leaf", [*code.read_row(), *body.lines], body.size)
    if code.is_constant:
        predict = _constant(code, labels[end_nodes(tree.tree)[0]])
    else:
        predict = code.return_label_of(leaf)
    return [code.predict_function(predict), code.proba_function(code.return_probabilities_of(leaf))]


def _regression_tree(code: Generator) -> list[str]:
    (tree,), values = code.trees, node_values(code.model).tolist()
    if code.is_constant:
        (number,) = values[end_nodes(tree.tree)[0]]
        return [code.predict_function(_constant(code, code.number(number)))]
    body = TreeWriter(code, tree, "number", values).body()
    return [code.predict_function([*code.read_row(), *body.lines])]


def _constant(code: Generator, value: str) -> list[str]:
    line = code.with_comment(code.final_return(value), "Every leaf predicts this.")
    return [*code.ignore_row(), line]


def _header(code: Generator) -> str:
    usage, probabilities = code.usage()
    inputs = {
        repr(column.feature.name) if code.keyed_by_name else column.name: column
        for column in code.inputs.values()
    }
    remarks = [CONSTANT_REMARK] if code.is_constant else []
    if inputs:
        remarks.append(f"{code.missing_words} is a missing value, and fails every comparison.")
        remarks += code.caveats
    if not code.always_answers:
        remarks.append(f"Where the model has no answer for a row, {code.no_answer_words}.")
    if code.raise_("") and any(tree.stops_without_value.any() for tree in code.model.trees):
        remarks.append("A value for which a split has no branch is an error.")
    usage += [probabilities] if code.classes else []
    return "\n".join(map(code.comment, header_lines(code, code.classes, usage, inputs, remarks)))
