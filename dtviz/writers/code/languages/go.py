"""Go."""

from collections.abc import Sequence

from dtviz.model import Ensemble, Feature, Label
from dtviz.writers.code.expressions import MathFunction, Test
from dtviz.writers.code.generator import Generator, Result, braced, sections
from dtviz.writers.code.inputs import Input, checked_name, identifiers, pascal_case
from dtviz.writers.code.literals import quoted, storable, wide_escape

_KEYWORDS = """
break case chan const continue default defer else fallthrough for func go goto if import interface
map package range return select struct switch type var
"""
_FIELD_TYPES = {"text": "string", "boolean": "*bool"}
_LABEL_TYPES = {"text": "string", "boolean": "bool", "integer": "int", "number": "float64"}
_ZERO_VALUES = {"text": '""', "boolean": "false", "integer": "0"}

_MISSING = """
// Missing is the missing value for an input in which "" is a category.
const Missing = "\\x00missing"
"""

_IS = """
func is(value *bool, wanted bool) bool {
\treturn value != nil && *value == wanted
}
"""

_IS_ONE_OF = """
func isOneOf(value string, categories ...string) bool {
\tfor _, category := range categories {
\t\tif value == category {
\t\t\treturn true
\t\t}
\t}
\treturn false
}
"""

_BEST = """
func best(scores Vector) (index int) {
\tfor i, score := range scores {
\t\tif score > scores[index] {
\t\t\tindex = i
\t\t}
\t}
\treturn index
}
"""


class Go(Generator):
    title = "Go"
    indent = "\t"
    terminator = ""
    margin = " "
    missing_words = 'NaN, nil or "" (unless that is a category)'
    no_answer_words = "a float64 is NaN, and any other class comes with false"

    def __init__(
        self, model: Ensemble, package: str = "model", *, gives_node: bool = False
    ) -> None:
        self.package = checked_name(package, "name of a Go package", _KEYWORDS.split())
        super().__init__(model, gives_node=gives_node)
        # A string cannot be nil, so "" is missing. These inputs need another value for that.
        self.with_empty_category = {
            column.name
            for column in self.inputs.values()
            if any("" in spellings for spellings in column.spellings)
        }
        if self.with_empty_category:
            self.require(_MISSING)

    def usage(self) -> tuple[list[str], str, str]:
        p = self.package
        lines = [f"row := &{p}.Row{{...}}  // set every input", f"{p}.Predict(row)"]
        proba = f"{p}.PredictProba(row)  // the probabilities, in the order of {p}.Classes"
        return lines, proba, f"{p}.PredictLeaf(row)"

    def file(self, header: str, public: list[str]) -> str:
        columns = self.inputs.values()
        width = max((len(column.name) for column in columns), default=0)
        fields = [f"{c.name:{width}} {_FIELD_TYPES.get(c.type, 'float64')}" for c in columns]
        declarations = ["// Row holds the inputs.\n" + braced("type Row struct", fields, "\t")]
        if self.classes:
            size = f"[{self.n_classes}]"
            declarations += [
                f"// Vector has a number for each of the Classes.\ntype Vector {size}float64",
                f"var Classes = {size}{_LABEL_TYPES[self.label_type]}{{{self.class_list()}}}",
            ]
        opening = f"{header}\npackage {self.package}"
        imports = "\n".join(sorted(self.imports))
        return sections(opening, imports, *declarations, *public, *self.functions, *self.helpers)

    def predict_function(self, body: list[str]) -> str:
        return self.function(self.signature("Predict", "label", None), body)

    def proba_function(self, body: list[str]) -> str:
        return self.function(self.signature("PredictProba", "vector", None), body)

    def node_function(self, body: list[str]) -> str:
        return self.function(self.signature("PredictLeaf", "node", None), body)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        types = self._types(result)
        returns = types[0] if len(types) == 1 else f"({', '.join(types)})"
        return f"func {name}(row *Row) {returns}"

    def comment(self, text: str) -> str:
        """gofmt indents the code in a comment with a tab."""
        return super().comment(text).replace("//     ", "//\t", 1)

    def if_(self, test: str) -> str:
        return f"if {test}"

    def for_each_class(self) -> str:
        return "for i := range scores"

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        return f"{name} := {value}"

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, pascal_case)

    def text(self, text: str) -> str:
        return quoted(storable(text, self.title, holds_nul=True), wide_escape)

    def is_null(self, column: Input) -> Test:
        value = self.value(column)
        if column.type == "text":
            null = "Missing" if column.name in self.with_empty_category else '""'
            return Test(f"{value} == {null}")
        return Test(f"{value} == nil" if column.type == "boolean" else self.is_nan(value))

    def input(self, feature: Feature, name: str) -> Input:
        column = super().input(feature, name)
        marks = [mark for mark in column.missing_marks if mark != ""]  # "" is the null itself.
        return column._replace(missing_marks=marks)

    def equals(self, column: Input, value: str, label: Label) -> Test:
        if column.type != "boolean":
            return super().equals(column, value, label)
        self.require(_IS)
        return Test(f"is({value}, {self.category(label)})")

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        if column.type != "text":
            return super().is_in(column, value, labels)
        self.require(_IS_ONE_OF)
        return Test(f"isOneOf({value}, {self.categories(labels)})")

    def math(self, function: MathFunction, value: str) -> str:
        return self._call_math(function.capitalize(), value)

    def multiply(self, left: str, right: str) -> str:
        return f"float64({left} * {right})"

    def to_float32(self, value: str) -> str:
        return f"float64(float32({value}))"

    def nan(self) -> str:
        return self._call_math("NaN", "")

    def is_nan(self, value: str) -> str:
        return self._call_math("IsNaN", value)

    def null_label(self) -> str:
        return f"{_ZERO_VALUES[self.label_type]}, false"

    def present_label(self, label: str) -> str:
        return f"{label}, true" if self.has_optional_label else label

    def null_vector(self) -> str:
        loop = self.block(self.for_each_class(), [f"scores[i] = {self.nan()}"])
        self.require(self.function("func noAnswer() (scores Vector)", [*loop, "return scores"]))
        return "noAnswer()"

    def leaf(self, fields: dict[str, str]) -> str:
        return ", ".join(fields.values())

    def return_field(self, leaf: str, name: str) -> list[str]:
        wanted = f"{name}, ok" if name == "label" and self.has_optional_label else name
        targets = [
            wanted if field == name else ", ".join("_" for _ in self._types(type))
            for field, type in self.leaf_fields.items()
        ]
        return [f"{', '.join(targets)} := {leaf}", f"return {wanted}"]

    def vector(self, items: str) -> str:
        return f"Vector{{{items}}}"

    def add_to_scores(self, vector: str) -> str:
        total = self.sum_of_items("scores[i]", "parts[i]")
        body = [*self.block(self.for_each_class(), [f"scores[i] = {total}"]), "return scores"]
        self.require(self.function("func add(scores, parts Vector) Vector", body))
        return f"add(scores, {vector})"

    def best_index(self) -> str:
        self.require(_BEST)
        return "best(scores)"

    def class_at(self, index: str) -> str:
        return f"Classes[{index}]"

    def _types(self, result: Result) -> list[str]:
        """A function returns several values for a leaf, and two for a label that may be absent."""
        if result == "leaf":
            return [type for field in self.leaf_fields.values() for type in self._types(field)]
        if result == "label":
            return [_LABEL_TYPES[self.label_type], *(["bool"] if self.has_optional_label else [])]
        return [{"number": "float64", "vector": "Vector", "node": "int", "test": "bool"}[result]]

    def _call_math(self, function: str, argument: str) -> str:
        self.imports.add('import "math"')
        return f"math.{function}({argument})"
