"""The one emitter: a model and the description of a language in, a source file out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import Template

from dtviz.model import Ensemble, Label
from dtviz.writers.code.answers import needs_arithmetic, node_answers
from dtviz.writers.code.arithmetic import Arithmetic, vector
from dtviz.writers.code.forks import Forks, deciding, make_forks
from dtviz.writers.code.functions import Functions
from dtviz.writers.code.header import header_lines
from dtviz.writers.code.inputs import Input, column_type, identifiers, typed_labels
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import comma_list, indented
from dtviz.writers.code.spellings import BLANK_WORDS

_MOST_READ_FIRST = 6  # Numbers that a lone tree reads before it starts; it is easier to follow so.


def write_program(model: Ensemble, language: Language, name: str = "") -> str:
    forks = [make_forks(model, tree) for tree in model.trees]
    always_answers = all(each.always_answers for each in forks)
    classes, label_type = _classes(model, language)
    result = language.results[label_type]
    inputs = make_inputs(model, language)
    on_demand = _read_on_demand(model, language, inputs, forks)
    inputs |= on_demand
    added = " + ".join(language.item.format(vector, "i") for vector in ("scores", "parts"))
    code = Functions(
        model,
        language,
        inputs,
        name=name,
        n=len(classes),
        label=result.type,
        blanks=comma_list(map(language.text, BLANK_WORDS), language.indent),
        sum=language.single.format(added) if model.precision == "float32" else added,
        borrowed=language.borrowed if any(c.type == "text" for c in inputs.values()) else "",
    )
    if not always_answers:
        result = language.optional_results.get(label_type, result)
    labels = [code.label(label) for label in classes]

    constants = [code.fill(language.classes, code.labels(classes))] if classes else []
    reader = _read_inputs(code, [c for i, c in inputs.items() if i not in on_demand], constants)
    if on_demand and language.on_demand:
        names = [column.feature.name for column in on_demand.values()]
        constants.append(language.on_demand.names.format(code.labels(names)))
    if not needs_arithmetic(model):
        predict, predict_proba = _lone_tree(code, forks[0], result, labels, bool(on_demand))
    elif classes:
        arithmetic = Arithmetic(code, forks)
        predict, predict_proba = arithmetic.label(result, labels), arithmetic.probabilities()
    else:
        predict, predict_proba = Arithmetic(code, forks).number(), []
    public = [code.source(code.fill(language.predict, type=result.type), predict)]
    if classes:
        public.append(code.source(code.fill(language.predict_proba), predict_proba))

    helpers = _needed(code, language.helpers)
    return _assemble(
        code,
        header=_header(code, classes, forks),
        fields=_fields(code) or language.no_fields,
        constants="\n".join(constants),
        public=language.gap.join(public),
        private=language.gap.join(_private(code)),
        helpers=language.gap.join([*helpers, *reader]),
        imports="\n".join(dict.fromkeys(_needed(code, language.imports))),
    )


def _classes(model: Ensemble, language: Language) -> tuple[Sequence[Label], str]:
    """The classes as the program returns them, and their key in `Language.results`."""
    if not model.classes:
        return (), "number"
    if language.mixes_types:
        return model.classes, "text"
    type, classes = typed_labels(model.classes, "classes")
    if type != "code":
        return classes, type
    if all(isinstance(label, int) and abs(label) < 2**31 for label in classes):
        return classes, "whole"
    return [float(label) for label in classes], "number"


def make_inputs(model: Ensemble, language: Language) -> dict[int, Input]:
    features = [model.features[index] for index in model.used_features]
    names = [feature.name for feature in features]
    names = identifiers(names, language.style, language.reserved, language.unicode_identifiers)
    inputs = {}
    for index, feature, name in zip(model.used_features, features, names, strict=True):
        if language.mixes_types and feature.kind == "category":
            is_text = any(isinstance(label, str) for label in feature.categories)
            type, categories = ("text", ()) if is_text else column_type(feature)
            categories = feature.categories
        else:
            type, categories = column_type(feature)
            categories = [float(x) for x in categories] if type == "code" else categories
        cell = language.access.format(name)
        inputs[index] = Input(feature, type, name, cell, cell, categories)
    return inputs


def _read_on_demand(
    model: Ensemble, language: Language, inputs: Mapping[int, Input], forks: Sequence[Forks]
) -> dict[int, Input]:
    """The inputs to read where they are tested, since one path asks about few of many."""
    numbers = {index: column for index, column in inputs.items() if column.type == "number"}
    # A stranded row raises an error of its own, which no retry would mend.
    is_worthwhile = len(numbers) > _MOST_READ_FIRST and not forks[0].stranded
    if not (language.on_demand and is_worthwhile) or needs_arithmetic(model):
        return {}
    for index, column in numbers.items():
        value = language.on_demand.value.format(language.text(column.feature.name))
        numbers[index] = column._replace(cell=value, value=value)
    return numbers


def _read_inputs(code: Functions, columns: Sequence[Input], constants: list[str]) -> list[str]:
    """Work out how a caller's row is tidied. Returns the function that does so, if there is one."""
    language, reads, copies = code.language, [], []
    for column in columns:
        rounds = column.feature.rounding != "none" and column.type == "code"
        template = language.reads.get(column.feature.rounding if rounds else column.type)
        if not template:
            copies += [language.copy.format(id=column.identifier)] if language.copy else []
            continue
        if column.type == "text":
            constants.append(code.categories(column))
        key = language.text(column.feature.name) if language.by_name else ""
        reads.append(
            code.fill(template, id=column.identifier, ID=column.identifier.upper(), key=key)
        )
    if not language.reader:
        code.opening = reads
    elif reads or language.by_name:
        code.opening = [code.fill(line) for line in language.read_row]
        return [_expand(code, language.reader, reads="\n".join(reads + copies))]
    return []


def _lone_tree(
    code: Functions, forks: Forks, result: Result, labels: Sequence[str], retries: bool
) -> tuple[list[str], list[str]]:
    """The bodies of `predict` and `predict_proba`."""
    language = code.language
    rows, classes = node_answers(code.model)

    def whole(body: list[str], function: str = "predict") -> list[str]:
        if retries and language.on_demand:
            body = [language.on_demand.attempt, *(language.indent + line for line in body)]
            body += [code.fill(line, function) for line in language.on_demand.retry]
        return [*code.opening, *body]

    if not labels:
        body, _ = code.tree(forks, result, lambda node: code.number(rows[node][0]))
        return whole(body), []
    predict, _ = code.tree(deciding(forks, classes), result, lambda node: labels[classes[node]])
    vectors = language.results["vector"]
    body, size = code.tree(forks, vectors, lambda node: vector(code, rows[node]), len(labels))
    if language.keyed == "{}":
        return whole(predict), whole(body)
    call = code.define("probabilities", vectors, whole(body, "_probabilities"), size)
    return whole(predict), [language.last.format(code.fill(language.keyed, call))]


def _header(code: Functions, classes: Sequence[Label], forks: Sequence[Forks]) -> str:
    language = code.language
    usage = "\n".join(language.usage[: 2 if classes else 1])
    columns = list(code.inputs.values())
    if language.by_name:
        columns = [column._replace(identifier=repr(column.feature.name)) for column in columns]
    remarks = [language.advice] if columns else []
    if not all(each.always_answers for each in forks):
        remarks.append(f"Where the model has no answer for a row, {language.no_answer}.")
    if language.fail and any(each.stranded for each in forks):
        remarks.append("A value for which a split has no branch is an error.")
    usage = code.expand(usage)
    lines = header_lines(code.model, classes, usage, columns, language, remarks)
    return "\n".join(language.comment(line).rstrip() for line in lines)


def _fields(code: Functions) -> str:
    columns, templates = code.inputs.values(), code.language.fields
    width = max((len(column.identifier) for column in columns), default=0)
    return "\n".join(
        code.fill(
            templates.get(column.type, templates["number"]),
            id=column.identifier,
            pad=" " * (width - len(column.identifier)),
        )
        for column in columns
        if templates
    )


def _private(code: Functions) -> Iterable[str]:
    yield from code.groups[0]
    for index, functions in enumerate(code.groups[1:], 1):
        text = code.language.gap.join(functions)
        yield _expand(code, code.language.group, group=f"Group{index}", functions=text)


def _needed(code: Functions, snippets: Mapping[str, str]) -> list[str]:
    """The snippets that the program uses. Only templates are searched, never users' text."""
    needed: dict[str, str] = {}
    fresh = "\n".join(code.used.values())
    while keys := [key for key in snippets if key not in needed and code.expand(key) in fresh]:
        needed |= {key: _expand(code, snippets[key]) for key in keys}
        fresh = "\n".join(needed[key] for key in keys)
    return [needed[key] for key in snippets if key in needed]


def _expand(code: Functions, template: str, **parts: str) -> str:
    """Fill in a block. A part that has a line to itself is indented as its placeholder is."""
    code.used[template] = text = code.expand(template)
    if parts:
        for indent, name in re.findall(r"\n([ \t]+)\$(\w+)(?=\n)", template):
            parts[name] = indented(parts[name], indent).removeprefix(indent)
        text = Template(text).safe_substitute(parts)
    return text.strip("\n")


def _assemble(code: Functions, **parts: str) -> str:
    frame = code.language.frame
    for name, part in parts.items():
        if not part:  # Take its line out, with the gap before it.
            frame = re.sub(rf"\n+[ \t]*\${name}$", "", frame, flags=re.MULTILINE)
    return _expand(code, frame, **parts) + "\n"
