"""Rust, as a module or the root of a library."""

from collections.abc import Sequence

from dtviz.model import Label
from dtviz.writers.code.expressions import MathFunction, Test
from dtviz.writers.code.generator import Generator, Result, braced, sections
from dtviz.writers.code.inputs import Input, identifiers, snake_case
from dtviz.writers.code.literals import braced_escape, quoted, storable

_KEYWORDS = """
abstract as async await become box break const continue crate do dyn else enum extern false final fn
for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct
super trait true try type typeof unsafe unsized use virtual where while yield
"""
_OPTIONAL_FIELDS = {"text": "Option<&'a str>", "boolean": "Option<bool>"}
_LABEL_TYPES = {"text": "&'static str", "boolean": "bool", "integer": "i32", "number": "f64"}

_TO_FLOAT32 = """
/// Rounds to `f32`, in which the model was trained to add.
fn to_float32(number: f64) -> f64 {
    f64::from(number as f32)
}
"""

_BEST = """
fn best(scores: &[f64]) -> usize {
    (0..scores.len()).fold(0, |best, i| if scores[i] > scores[best] { i } else { best })
}
"""


class Rust(Generator):
    title = "Rust"
    missing_words = "NAN or None"
    no_answer_words = "an f64 is NAN, and any other class is None"

    def usage(self) -> tuple[list[str], str, str]:
        lines = ["// Declare this file with `mod`.", "let row = Row { ... };", "predict(&row);"]
        proba = "predict_proba(&row);  // the probabilities, in the order of CLASSES"
        return lines, proba, "predict_leaf(&row); "

    def file(self, header: str, public: list[str]) -> str:
        columns = self.inputs.values()
        fields = [f"pub {c.name}: {_OPTIONAL_FIELDS.get(c.type, 'f64')}," for c in columns]
        row = "Row<'a>" if any(column.type == "text" for column in columns) else "Row"
        classes = f"pub const CLASSES: [{_LABEL_TYPES[self.label_type]}; {self.n_classes}]"
        return sections(
            header,
            "#![allow(dead_code)] // A caller need not use every function.",
            "#[derive(Clone, Copy, Debug)]\n" + braced(f"pub struct {row}", fields, self.indent),
            f"{classes} = [{self.class_list()}];" if self.classes else "",
            *public,
            *self.functions,
            *self.helpers,
        )

    def predict_function(self, body: list[str]) -> str:
        return self.function(f"pub {self.signature('predict', 'label', None)}", body)

    def proba_function(self, body: list[str]) -> str:
        return self.function(f"pub {self.signature('predict_proba', 'vector', None)}", body)

    def node_function(self, body: list[str]) -> str:
        return self.function(f"pub {self.signature('predict_leaf', 'node', None)}", body)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        return f"fn {name}(row: &Row) -> {self._type(result)}"

    def ignore_row(self) -> list[str]:
        return ["let _ = row;"]

    def if_(self, test: str) -> str:
        return f"if {test}"

    def for_each_class(self) -> str:
        return f"for i in 0..{self.n_classes}"

    def final_return(self, value: str) -> str:
        return value

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        if mutable:
            return f"let mut {name}: {self._type(type)} = {value};"
        return f"let {name} = {value};"

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, snake_case, _KEYWORDS.split())

    def text(self, text: str) -> str:
        return quoted(storable(text, self.title, holds_nul=True), braced_escape)

    def is_null(self, column: Input) -> Test:
        value = self.value(column)
        return Test(f"{value}.is_none()" if column.type in _OPTIONAL_FIELDS else self.is_nan(value))

    def equals(self, column: Input, value: str, label: Label) -> Test:
        if column.type in _OPTIONAL_FIELDS:
            return Test(f"{value} == Some({self.category(label)})")
        return super().equals(column, value, label)

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        array = f"[{self.categories(labels)}]"
        if column.type in _OPTIONAL_FIELDS:
            return Test(f"{value}.is_some_and(|value| {array}.contains(&value))")
        return Test(f"{array}.contains(&{value})")

    def math(self, function: MathFunction, value: str) -> str:
        return f"f64::{'ln_1p' if function == 'log1p' else function}({value})"

    def to_float32(self, value: str) -> str:
        self.require(_TO_FLOAT32)
        return f"to_float32({value})"

    def nan(self) -> str:
        return "f64::NAN"

    def is_nan(self, value: str) -> str:
        return f"{value}.is_nan()"

    def null_label(self) -> str:
        return "None"

    def present_label(self, label: str) -> str:
        return f"Some({label})" if self.has_optional_label else label

    def null_vector(self) -> str:
        return f"[f64::NAN; {self.n_classes}]"

    def leaf(self, fields: dict[str, str]) -> str:
        return f"({', '.join(fields.values())})"

    def field(self, leaf: str, name: str) -> str:
        return f"{leaf}.{list(self.leaf_fields).index(name)}"

    def add_to_scores(self, vector: str) -> str:
        type = self._type("vector")
        self.require(f"""
            fn add(scores: {type}, parts: {type}) -> {type} {{
                std::array::from_fn(|i| {self.sum_of_items("scores[i]", "parts[i]")})
            }}
        """)
        return f"add(scores, {vector})"

    def best_index(self) -> str:
        self.require(_BEST)
        return "best(&scores)"

    def _type(self, result: Result) -> str:
        if result == "leaf":
            return f"({', '.join(map(self._type, self.leaf_fields.values()))})"
        label, vector = _LABEL_TYPES[self.label_type], f"[f64; {self.n_classes}]"
        if self.has_optional_label:
            label = f"Option<{label}>"
        return {
            "number": "f64",
            "vector": vector,
            "label": label,
            "node": "i32",
            "test": "bool",
        }[result]
