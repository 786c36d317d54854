"""C99. Every name has the user's prefix, so that several models can share a program."""

from collections.abc import Sequence

from dtviz.model import Ensemble, Label
from dtviz.writers.code.expressions import MathFunction, Test
from dtviz.writers.code.generator import Generator, Result, braced, sections
from dtviz.writers.code.inputs import Input, checked_name, identifiers, snake_case
from dtviz.writers.code.literals import quoted, storable

# With those of C++ and the lower-case macros, since the file is meant to be included.
_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex
concept const constexpr continue default delete do double else enum errno explicit export extern
false float for friend goto i386 if imaginary inline int linux long math_errhandling mutable
namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected public
register requires restrict return short signed sizeof static static_assert stderr stdin stdout
struct sun switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq
"""
_INCLUDES = "#include <math.h>\n#include <stdbool.h>\n#include <string.h>"
# Each type ends as it must before a name.
_TYPES = {"text": "const char *", "boolean": "bool ", "integer": "int ", "number": "double "}


class C(Generator):
    title = "C"
    function_size = 5_000
    missing_words = "NAN or NULL"
    no_answer_words = "text is NULL and a number is NAN"
    caveats = ("Do not compile with -ffast-math, which ignores NAN.",)

    def __init__(self, model: Ensemble, prefix: str = "model", *, gives_node: bool = False) -> None:
        self.prefix = checked_name(prefix, "prefix of C names")
        super().__init__(model, gives_node=gives_node)

    def usage(self) -> tuple[list[str], str, str]:
        p = self.prefix
        lines = [
            "// #include this file, and link with -lm.",
            f"{p}_row row = {{...}};  // set every input",
            f"{p}_predict(&row);",
        ]
        proba = f"{p}_predict_proba(&row).of[i];  // the probability of {p}_classes[i]"
        return lines, proba, f"{p}_predict_leaf(&row);"

    def file(self, header: str, public: list[str]) -> str:
        fields = [
            f"{_TYPES['text' if column.type == 'text' else 'number']}{column.name};"
            for column in self.inputs.values()
        ]
        declarations = [self._struct("row", fields or ["char unused;"])]
        if self.classes:
            array = f"{_TYPES[self.label_type]}const {self.prefix}_classes[{self.n_classes}]"
            declarations.append(self._struct("vector", [f"double of[{self.n_classes}];"]))
            declarations.append(f"{array} = {{{self.class_list()}}};")
        return sections(header, _INCLUDES, *declarations, *self.helpers, *self.functions, *public)

    def predict_function(self, body: list[str]) -> str:
        return self.function(self._head("predict", "label"), body)

    def proba_function(self, body: list[str]) -> str:
        return self.function(self._head("predict_proba", "vector"), body)

    def node_function(self, body: list[str]) -> str:
        return self.function(self._head("predict_leaf", "node"), body)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        if result == "leaf":
            fields = [f"{self._type(type)}{field};" for field, type in self.leaf_fields.items()]
            self.require(self._struct("leaf", fields))
        return f"static {self._head(name, result)}"

    def call(self, name: str, columns: Sequence[Input] | None) -> str:
        return f"{self.prefix}_{name}(row)"

    def ignore_row(self) -> list[str]:
        return ["(void)row;"]

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        return f"{'' if mutable else 'const '}{self._type(type)}{name} = {value};"

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, snake_case, _KEYWORDS.split())

    def value(self, column: Input) -> str:
        return f"row->{column.name}"

    def text(self, text: str) -> str:
        literal = quoted(storable(text, self.title), _octal_escape)
        return literal.replace("?", "\\?") if "??" in literal else literal  # Not a trigraph.

    def is_null(self, column: Input) -> Test:
        value = self.value(column)
        return Test(f"{value} == NULL" if column.type == "text" else self.is_nan(value))

    def equals(self, column: Input, value: str, label: Label) -> Test:
        if column.type != "text":
            return super().equals(column, value, label)
        self.require(f"""
            static bool {self.prefix}_is(const char *value, const char *category) {{
                return value != NULL && strcmp(value, category) == 0;
            }}
        """)
        return Test(f"{self.prefix}_is({value}, {self.category(label)})")

    def math(self, function: MathFunction, value: str) -> str:
        return f"fabs({value})" if function == "abs" else super().math(function, value)

    def multiply(self, left: str, right: str) -> str:
        self.require(f"""
            // Rounded by itself, where the compiler might fuse it with an addition.
            static double {self.prefix}_times(double a, double b) {{
                volatile double product = a * b;
                return product;
            }}
        """)
        return f"{self.prefix}_times({left}, {right})"

    def to_float32(self, value: str) -> str:
        return f"(float)({value})"

    def nan(self) -> str:
        return "NAN"

    def is_nan(self, value: str) -> str:
        return f"isnan({value})"

    def null_label(self) -> str:
        return "NULL" if self.label_type == "text" else "NAN"

    def null_vector(self) -> str:
        p = self.prefix
        self.require(f"""
            static {p}_vector {p}_no_answer(void) {{
                {p}_vector scores;
                for (int i = 0; i < {self.n_classes}; i++) scores.of[i] = NAN;
                return scores;
            }}
        """)
        return f"{p}_no_answer()"

    def leaf(self, fields: dict[str, str]) -> str:
        return f"({self.prefix}_leaf){{{', '.join(fields.values())}}}"

    def vector(self, items: str) -> str:
        return f"({self.prefix}_vector){{{{{items}}}}}"

    def item(self, vector: str, index: str) -> str:
        return f"{vector}.of[{index}]"

    def add_to_scores(self, vector: str) -> str:
        p, total = self.prefix, self.sum_of_items("scores.of[i]", "parts.of[i]")
        self.require(f"""
            static {p}_vector {p}_add({p}_vector scores, {p}_vector parts) {{
                for (int i = 0; i < {self.n_classes}; i++) scores.of[i] = {total};
                return scores;
            }}
        """)
        return f"{p}_add(scores, {vector})"

    def best_index(self) -> str:
        p = self.prefix
        self.require(f"""
            static int {p}_best({p}_vector scores) {{
                int best = 0;
                for (int i = 1; i < {self.n_classes}; i++) {{
                    if (scores.of[i] > scores.of[best]) best = i;
                }}
                return best;
            }}
        """)
        return f"{p}_best(scores)"

    def class_at(self, index: str) -> str:
        return f"{self.prefix}_classes[{index}]"

    def _head(self, name: str, result: Result) -> str:
        return f"{self._type(result)}{self.prefix}_{name}(const {self.prefix}_row *row)"

    def _struct(self, name: str, fields: list[str]) -> str:
        return braced("typedef struct", fields, self.indent, f" {self.prefix}_{name};")

    def _type(self, result: Result) -> str:
        if result in ("vector", "leaf"):
            return f"{self.prefix}_{result} "
        if result == "label" and (self.always_answers or self.label_type == "text"):
            return _TYPES[self.label_type]
        return _TYPES[{"test": "boolean", "node": "integer"}.get(result, "number")]


def _octal_escape(sign: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in sign.encode())
