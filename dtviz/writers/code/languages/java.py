"""Java 8 and later, in ASCII, since javac may read a file in any encoding."""

import re
from collections.abc import Sequence

from dtviz.errors import DtvizError
from dtviz.limits import check_limit
from dtviz.model import Ensemble, Label
from dtviz.writers.code.expressions import MathFunction, Test
from dtviz.writers.code.generator import Generator, Result, braced, sections
from dtviz.writers.code.inputs import Input, camel_case, identifiers, pascal_case
from dtviz.writers.code.literals import quoted, utf16_escape

_MOST_INPUTS = 3_000  # Each takes bytes in Row's constructor, and a method holds 64 KB.
_CLASS_SIZE = 12_000  # In constants. A class holds about 32,000 doubles.

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native
new null package private protected public return short static strictfp super switch synchronized
this throw throws transient true try void volatile while
"""
_NOT_CLASS_NAMES = f"{_KEYWORDS} permits record sealed var yield Arrays Leaf Row"
# A file of such a name hides the class from javac, whatever the file holds.
_BUILT_IN = {"String", "Math", "Double", "Integer", "Boolean", "IllegalArgumentException"}

_TYPES = {"text": "String", "boolean": "boolean", "integer": "int", "number": "double"}
_RESULT_TYPES = {
    "number": "double",
    "vector": "double[]",
    "node": "int",
    "leaf": "Leaf",
    "test": "boolean",
}
_NULLABLE_TYPES = {"text": "String", "boolean": "Boolean", "integer": "Integer"}

_IS_ONE_OF = """
private static boolean isOneOf(String value, String... categories) {
    return Arrays.asList(categories).contains(value);
}
"""

_TRUNCATE = """
private static double truncate(double number) {
    return number < 0 ? Math.ceil(number) : Math.floor(number);
}
"""

_BEST = """
private static int best(double[] scores) {
    int best = 0;
    for (int i = 1; i < scores.length; i++) {
        if (scores[i] > scores[best]) best = i;
    }
    return best;
}
"""


class Java(Generator):
    title = "Java"
    missing_words = "An input that is unset, NaN or null"
    no_answer_words = "a class is null and a double is NaN"

    def __init__(self, model: Ensemble, name: str = "Model", *, gives_node: bool = False) -> None:
        advice = "Export to another language."
        check_limit("columns for a Java class", len(model.used_features), _MOST_INPUTS, advice)
        if name in _BUILT_IN:
            raise DtvizError(
                f"Java has a class {name} of its own. Choose another name for the file."
            )
        # A public class must be named as its file. Where it cannot be, it is not made public.
        is_identifier = re.fullmatch(r"(?!Group\d+$)[A-Za-z]\w*", name, re.ASCII)
        self.is_public = bool(is_identifier) and name not in _NOT_CLASS_NAMES.split()
        self.name = name if self.is_public else identifiers([f"{name} model"], pascal_case)[0]
        self._groups: list[list[str]] = []  # The functions that overflow into nested classes.
        self._class_size = 0
        super().__init__(model, gives_node=gives_node)

    def usage(self) -> tuple[list[str], str, str]:
        name = self.name
        lines = [
            f"{name}.Row row = new {name}.Row();  // then set its inputs",
            f"{name}.predict(row);",
        ]
        proba = f"{name}.predictProba(row);  // the probabilities, in the order of CLASSES"
        return lines, proba, f"{name}.predictLeaf(row);"

    def file(self, header: str, public: list[str]) -> str:
        classes = f"public static final {_TYPES[self.label_type]}[] CLASSES"
        groups = [
            "// A class holds only so many constants.\n"
            + braced(f"private static final class Group{number}", [sections(*group)], self.indent)
            for number, group in enumerate(self._groups, 1)
        ]
        members = sections(
            f"{classes} = {{{self.class_list()}}};" if self.classes else "",
            braced("public static final class Row", map(_field, self.inputs.values()), self.indent),
            f"private {self.name}() {{}}",
            *public,
            *self.functions,
            *groups,
            *self.helpers,
        )
        head = f"{'public ' if self.is_public else ''}final class {self.name}"
        return sections(header, *sorted(self.imports), braced(head, [members], self.indent))

    def predict_function(self, body: list[str]) -> str:
        return self.function(f"public static {self._type('label')} predict(Row row)", body)

    def proba_function(self, body: list[str]) -> str:
        return self.function("public static double[] predictProba(Row row)", body)

    def node_function(self, body: list[str]) -> str:
        return self.function("public static int predictLeaf(Row row)", body)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        if result == "leaf":
            self.require(self._leaf_class())
        return f"private static {self._type(result)} {name}(Row row)"

    def define(
        self,
        name: str,
        result: Result,
        body: Sequence[str],
        size: int,
        columns: Sequence[Input] | None = None,
    ) -> str:
        self._class_size += size
        if self._class_size > _CLASS_SIZE:
            self._groups.append([])
            self._class_size = size
        if not self._groups:
            return super().define(name, result, body, size, columns)
        self._groups[-1].append(self.function(self.signature(name, result, columns), body))
        return f"Group{len(self._groups)}.{self.call(name, columns)}"

    def comment(self, text: str) -> str:
        """javac expands \\u escapes even in comments."""
        signs = super().comment(text).replace("\\", "\\\\")
        return "".join(sign if sign.isascii() else utf16_escape(sign) for sign in signs)

    def raise_(self, message: str) -> str:
        return f"throw new IllegalArgumentException({self.text(message)});"

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        return f"{self._type(type)} {name} = {value};"

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, camel_case, _KEYWORDS.split())

    def text(self, text: str) -> str:
        return quoted(text, utf16_escape, ascii_only=True)

    def is_null(self, column: Input) -> Test:
        value = self.value(column)
        return Test(f"{value} == null" if column.type in _NULLABLE_TYPES else self.is_nan(value))

    def equals(self, column: Input, value: str, label: Label) -> Test:
        if column.type == "text":
            return Test(f"{self.category(label)}.equals({value})")
        if column.type == "boolean":
            return Test(f"Boolean.{'TRUE' if label else 'FALSE'}.equals({value})")
        return super().equals(column, value, label)

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        if column.type != "text":
            return super().is_in(column, value, labels)
        self.imports.add("import java.util.Arrays;")
        self.require(_IS_ONE_OF)
        return Test(f"isOneOf({value}, {self.categories(labels)})")

    def math(self, function: MathFunction, value: str) -> str:
        if function != "trunc":
            return f"Math.{function}({value})"
        self.require(_TRUNCATE)
        return f"truncate({value})"

    def to_float32(self, value: str) -> str:
        return f"(float) ({value})"

    def nan(self) -> str:
        return "Double.NaN"

    def is_nan(self, value: str) -> str:
        return f"Double.isNaN({value})"

    def null_label(self) -> str:
        return "null"

    def null_vector(self) -> str:
        self.imports.add("import java.util.Arrays;")
        self.require(f"""
            private static double[] noAnswer() {{
                double[] scores = new double[{self.n_classes}];
                Arrays.fill(scores, Double.NaN);
                return scores;
            }}
        """)
        return "noAnswer()"

    def leaf(self, fields: dict[str, str]) -> str:
        return f"new Leaf({', '.join(fields.values())})"

    def vector(self, items: str) -> str:
        return f"new double[] {{{items}}}"

    def add_to_scores(self, vector: str) -> str:
        total = self.sum_of_items("scores[i]", "parts[i]")
        self.require(f"""
            private static double[] add(double[] scores, double[] parts) {{
                for (int i = 0; i < scores.length; i++) scores[i] = {total};
                return scores;
            }}
        """)
        return f"add(scores, {vector})"

    def best_index(self) -> str:
        self.require(_BEST)
        return "best(scores)"

    def _leaf_class(self) -> str:
        fields = [f"{self._type(type)} {name}" for name, type in self.leaf_fields.items()]
        assignments = [f"this.{name} = {name};" for name in self.leaf_fields]
        members = sections(
            "\n".join(f"final {field};" for field in fields),
            self.function(f"Leaf({', '.join(fields)})", assignments),
        )
        return braced("private static final class Leaf", [members], self.indent)

    def _type(self, result: Result) -> str:
        if result == "label":
            return (_NULLABLE_TYPES if self.has_optional_label else _TYPES)[self.label_type]
        return _RESULT_TYPES[result]


def _field(column: Input) -> str:
    if column.type in _NULLABLE_TYPES:
        return f"public {_NULLABLE_TYPES[column.type]} {column.name};"
    return f"public double {column.name} = Double.NaN;"
