"""The syntax of a programming language. A language overrides where it differs from the C family."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from textwrap import dedent
from typing import Literal

from dtviz.model import Ensemble, Label
from dtviz.writers.code.answers import check_has_one_leaf_per_row, is_constant
from dtviz.writers.code.expressions import ExpressionEmitter, Test
from dtviz.writers.code.inputs import Input, typed_labels
from dtviz.writers.code.literals import comma_list, comment_text, indented
from dtviz.writers.code.statements import tree_code

# What a function returns. A "vector" has a number for each class, a "label" is what `predict`
# returns, a "node" is a node's number, and a "leaf" is a record of the generator's `leaf_fields`.
Result = Literal["number", "vector", "label", "node", "leaf", "test"]
LabelType = Literal["text", "boolean", "integer", "number"]

LONGEST_LIST = 400  # The most categories that one function lists, where its size is limited.
_TALL = 12  # Up to this height, branches stay in the order that reads best.


class Generator(ExpressionEmitter):
    """Spells the parts of one model's program, and collects the functions that they call."""

    terminator = ";"
    comment_sign = "//"
    margin = "  "  # Between code and a comment.
    first_index = 0
    keyed_by_name = False  # Callers give each input under the column's own name.
    # Big trees are cut into functions of this many constants, since compilers limit their size or
    # slow down with it. The JVM, for one, leaves a method of over 8 KB to its interpreter.
    function_size: int | None = 600

    # For the header: how to give a missing value, and what a row with no answer gets.
    missing_words: str
    no_answer_words: str
    caveats: Sequence[str] = ()

    def __init__(self, model: Ensemble, *, gives_node: bool = False) -> None:
        """With `gives_node`, the program also tells in which node a row ends."""
        if gives_node:
            check_has_one_leaf_per_row(model)
        super().__init__(model)
        self.trees = [tree_code(model, tree, _TALL) for tree in model.trees]
        self.always_answers = all(tree.always_answers for tree in model.trees)
        self.is_constant = is_constant(model)
        self.label_type, self.classes = self.typed_classes()
        self.n_classes = len(self.classes)
        self.gives_node = gives_node
        self.leaf_fields: dict[str, Result] = (
            {"label": "label", "probabilities": "vector"} if self.classes else {"value": "number"}
        )
        if gives_node:
            self.leaf_fields["node"] = "node"
        self.functions: list[str] = []  # Each comes after those that it calls.
        self.imports: set[str] = set()
        self._helpers: dict[str, None] = {}
        self._name_counts: dict[str, int] = {}

    # The file.

    @abstractmethod
    def usage(self) -> tuple[list[str], str, str]:
        """For the header: the lines that get a prediction, the probabilities and the node."""

    @abstractmethod
    def predict_function(self, body: list[str]) -> str: ...

    @abstractmethod
    def proba_function(self, body: list[str]) -> str: ...

    @abstractmethod
    def node_function(self, body: list[str]) -> str: ...

    @abstractmethod
    def file(self, header: str, public: list[str]) -> str:
        """The whole source, with the `imports`, `functions` and `helpers` collected by now."""

    def require(self, helper: str) -> None:
        """Include a piece of fixed code in the file, once."""
        self._helpers[helper] = None

    @property
    def helpers(self) -> list[str]:
        return [dedent(helper).strip("\n") for helper in self._helpers]

    def typed_classes(self) -> tuple[LabelType, Sequence[Label]]:
        """The classes as the program returns them."""
        if not self.model.classes:
            return "number", ()
        type, classes = typed_labels(self.model.classes, "classes")
        if type == "text" or type == "boolean":
            return type, classes
        if all(isinstance(label, int) and abs(label) < 2**31 for label in classes):
            return "integer", classes
        return "number", [float(label) for label in classes]

    def class_list(self) -> str:
        return comma_list(map(self.label, self.classes), self.indent)

    # Functions.

    @abstractmethod
    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        """The head of a private function. It reads `columns`, or with None the caller's row."""

    def call(self, name: str, columns: Sequence[Input] | None) -> str:
        return f"{name}(row)"

    def read_row(self) -> list[str]:
        """The statements that check a caller's row, where the compiler does not."""
        return []

    def ignore_row(self) -> list[str]:
        """The statements that keep a compiler from warning that the row is unused."""
        return []

    def function(self, head: str, body: Iterable[str]) -> str:
        return "\n".join(map(_indent_continuations, self.block(head, body)))

    def define(
        self,
        name: str,
        result: Result,
        body: Sequence[str],
        size: int,
        columns: Sequence[Input] | None = None,
    ) -> str:
        """Add a private function of `size` constants, and return the call to it."""
        self.functions.append(self.function(self.signature(name, result, columns), body))
        return self.call(name, columns)

    def numbered(self, name: str) -> str:
        """A name that no function has yet, such as part3."""
        self._name_counts[name] = self._name_counts.get(name, 0) + 1
        return f"{name}{self._name_counts[name]}"

    def is_one_of(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        if len(labels) <= LONGEST_LIST or not self.function_size:
            return super().is_one_of(column, value, labels)
        calls = []
        for start in range(0, len(labels), LONGEST_LIST):
            part = labels[start : start + LONGEST_LIST]
            body = [self.final_return(super().is_one_of(column, value, part).text)]
            calls.append(Test(self.define(self.numbered("test"), "test", body, len(part))))
        return self.any_of(calls)

    # Statements.

    def comment(self, text: str) -> str:
        return f"{self.comment_sign} {comment_text(text)}".rstrip()

    def with_comment(self, line: str, text: str) -> str:
        return line + self.margin + self.comment(text) if text else line

    def open_block(self, head: str) -> str:
        return head + " {"

    def close_block(self) -> list[str]:
        return ["}"]

    def block(self, head: str, body: Iterable[str]) -> list[str]:
        return [self.open_block(head), *(self.indent + line for line in body), *self.close_block()]

    def if_(self, test: str) -> str:
        return f"if ({test})"

    def for_each_class(self) -> str:
        """The head of a loop in which `i` indexes `scores`."""
        return f"for (int i = 0; i < {self.n_classes}; i++)"

    def return_(self, value: str) -> str:
        return f"return {value}{self.terminator}"

    def final_return(self, value: str) -> str:
        """A return that is the last statement of its function."""
        return self.return_(value)

    def raise_(self, message: str) -> str | None:
        """None in a language with no exceptions, where the row gets no answer instead."""
        return None

    @abstractmethod
    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        """A new local variable."""

    def assign(self, target: str, value: str) -> str:
        return f"{target} = {value}{self.terminator}"

    def increase(self, target: str, value: str) -> str:
        return f"{target} += {value}{self.terminator}"

    # Results.

    @abstractmethod
    def nan(self) -> str: ...

    @abstractmethod
    def is_nan(self, value: str) -> str: ...

    @abstractmethod
    def null_label(self) -> str:
        """What `predict` returns for a row with no answer, where classes are not floats."""

    @abstractmethod
    def null_vector(self) -> str: ...

    def null(self, result: Result) -> str:
        """What a function returns for a row with no answer."""
        if result == "vector":
            return self.null_vector()
        return self.null_label() if result == "label" and self.has_optional_label else self.nan()

    @property
    def has_optional_label(self) -> bool:
        """Whether the type of a label must have room for no answer. A float has NaN for that."""
        return not self.always_answers and self.label_type != "number"

    def present_label(self, label: str) -> str:
        """A class as `predict` returns it, wrapped if the language's optional type needs that."""
        return label

    def number_remark(self, number: float) -> str:
        """Comment text for a number whose literal is hard to read."""
        return ""

    @abstractmethod
    def leaf(self, fields: dict[str, str]) -> str:
        """The record that a lone tree returns, from the value of each of the `leaf_fields`."""

    def field(self, leaf: str, name: str) -> str:
        return f"{leaf}.{name}"

    def return_field(self, leaf: str, name: str) -> list[str]:
        """The body of the public function that gives one of the `leaf_fields`."""
        value = self.field(leaf, name)
        return [self.final_return(self.by_class(value) if name == "probabilities" else value)]

    # Vectors.

    def vector(self, items: str) -> str:
        return f"[{items}]"

    def constant_vector(self, numbers: Sequence[float]) -> str:
        return self.vector(comma_list(map(self.number, numbers), self.indent))

    def item(self, vector: str, index: str) -> str:
        return f"{vector}[{index}]"

    def by_class(self, probabilities: str) -> str:
        """A vector as `predict_proba` returns it."""
        return probabilities

    @abstractmethod
    def add_to_scores(self, vector: str) -> str:
        """The sum of `scores` and another vector. Each item is a `sum_of_items`."""

    def sum_of_items(self, left: str, right: str) -> str:
        total = f"{left} + {right}"
        return self.to_float32(total) if self.model.precision == "float32" else total

    @abstractmethod
    def best_index(self) -> str:
        """The index of the first of the highest `scores`."""

    def best_score(self) -> str:
        return self.item("scores", self.best_index())

    def class_at(self, index: str) -> str:
        return f"CLASSES[{index}]"


def sections(*parts: str, gap: str = "\n\n") -> str:
    """The parts of a file that are not empty, with blank lines between them."""
    return gap.join(part for part in parts if part)


def braced(head: str, lines: Iterable[str], indent: str, tail: str = "") -> str:
    """A declaration with its members in braces."""
    members = "\n".join(lines)
    return f"{head} {{\n{indented(members, indent)}\n}}{tail}" if members else f"{head} {{}}{tail}"


def _indent_continuations(line: str) -> str:
    """Indent the later lines of a statement as far as its first."""
    if "\n" not in line:
        return line
    return line.replace("\n", "\n" + line[: len(line) - len(line.lstrip())])
