"""Base R. Columns are read whole, and then the trees are walked row by row."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from dtviz.model import Label
from dtviz.model.conditions import Condition
from dtviz.writers.code.expressions import Test
from dtviz.writers.code.generator import Generator, Result, sections
from dtviz.writers.code.inputs import Input, identifiers, snake_case
from dtviz.writers.code.literals import (
    comma_list,
    quoted,
    reads_back_safely,
    storable,
    wide_escape,
)

_KEYWORDS = ("if", "else", "repeat", "while", "function", "for", "in", "next", "break")
_MODES = {"text": "character", "boolean": "logical", "integer": "integer", "number": "numeric"}
_NULLS = {"text": "NA_character_", "boolean": "NA", "integer": "NA_integer_"}

_EACH_ROW = """
.each_row <- function(data, columns, answer, type) {
  jit <- compiler::enableJIT(0)  # Compiling a big tree takes longer than running it.
  on.exit(compiler::enableJIT(jit))
  rows <- seq_len(if (is.data.frame(data)) nrow(data) else max(lengths(columns), 1))
  vapply(rows, function(i) answer(lapply(columns, `[[`, i)), type)
}
"""

_COLUMN = """
.column <- function(data, name, fits, type) {
  if (!name %in% names(data)) stop("There is no column ", name, ".", call. = FALSE)
  values <- data[[match(name, names(data))]]
  if (is.factor(values)) values <- as.character(values)
  if (!fits(values) && !all(is.na(values))) stop(name, " must be ", type, ".", call. = FALSE)
  values
}
"""

_NUMBERS = """
.numbers <- function(data, name) {
  as.numeric(.column(data, name, is.numeric, "numeric"))
}
"""

_TEXTS = """
.texts <- function(data, name) {
  enc2utf8(as.character(.column(data, name, is.character, "text")))
}
"""

_BOOLEANS = """
.booleans <- function(data, name) {
  as.logical(.column(data, name, is.logical, "logical"))
}
"""

_DATES = """
# Seconds since 1970.
.dates <- function(data, name) {
  dates <- .column(data, name, function(x) inherits(x, c("Date", "POSIXt")), "Date or POSIXct")
  as.numeric(dates) * if (inherits(dates, "Date")) 86400 else 1
}
"""

_TIMES = """
# Seconds since midnight. Rounding to microseconds undoes the error of converting from hours.
.times <- function(data, name) {
  times <- .column(data, name, function(x) inherits(x, "difftime"), "difftime or hms")
  round(as.numeric(times, units = "secs") * 1e6) / 1e6
}
"""

_READERS = {
    "number": (".numbers", _NUMBERS),
    "code": (".numbers", _NUMBERS),
    "text": (".texts", _TEXTS),
    "boolean": (".booleans", _BOOLEANS),
    "date": (".dates", _DATES),
    "time": (".times", _TIMES),
}

_TO_FLOAT32 = """
# Rounds to float32, in which the model was trained to add.
.to_float32 <- function(numbers) {
  readBin(writeBin(numbers, raw(), size = 4), "double", length(numbers), size = 4)
}
"""


class R(Generator):
    title = "R"
    indent = "  "
    true, false = "TRUE", "FALSE"
    terminator = ""
    comment_sign = "#"
    first_index = 1
    keyed_by_name = True
    date_words = "Date or POSIXct"
    time_words = "time of day, as difftime or hms"
    missing_words = "NA"
    no_answer_words = "the result is NA"

    def usage(self) -> tuple[list[str], str, str]:
        lines = [
            "# source() this file.",
            "predict_tree(data)        # a data frame, or a list with each input under its name",
        ]
        proba = "predict_tree_proba(data)  # a matrix with a column for each class"
        return lines, proba, "predict_tree_leaf(data) "

    def file(self, header: str, public: list[str]) -> str:
        classes = f".classes <- c({self.class_list()})" if self.classes else ""
        return sections(header, classes, *public, *self.functions, *self.helpers)

    def predict_function(self, body: list[str]) -> str:
        columns = "data" if self.is_constant else self._read_columns()
        lines = [
            *self.block("answer <- function(row)", body),
            self._each_row(columns, f"{_MODES[self.label_type]}(1)"),
        ]
        return self.function("predict_tree <- function(data)", lines)

    def proba_function(self, body: list[str]) -> str:
        n = self.n_classes
        rows = self._each_row(self._read_columns(), f"numeric({n})")
        lines = [
            *self.block("answer <- function(row)", body),
            f"values <- {rows}",
            f"matrix(values, ncol = {n}, byrow = TRUE, dimnames = list(NULL, .classes))",
        ]
        return self.function("predict_tree_proba <- function(data)", lines)

    def node_function(self, body: list[str]) -> str:
        lines = [
            *self.block("answer <- function(row)", body),
            self._each_row(self._read_columns(), "integer(1)"),
        ]
        return self.function("predict_tree_leaf <- function(data)", lines)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        return f".{name} <- function(row)"

    def call(self, name: str, columns: Sequence[Input] | None) -> str:
        return f".{name}(row)"

    def for_each_class(self) -> str:
        return "for (i in seq_along(scores))"

    def return_(self, value: str) -> str:
        return f"return({value})"

    def final_return(self, value: str) -> str:
        return value

    def raise_(self, message: str) -> str:
        return f"stop({self.text(message)}, call. = FALSE)"

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        return self.assign(name, value)

    def assign(self, target: str, value: str) -> str:
        return f"{target} <- {value}"

    def increase(self, target: str, value: str) -> str:
        return self.assign(target, f"{target} + {value}")

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, snake_case, _KEYWORDS)

    def value(self, column: Input) -> str:
        return f"row${column.name}"

    def text(self, text: str) -> str:
        # Escapes give UTF-8 in any locale.
        return quoted(storable(text, self.title), wide_escape, ascii_only=True)

    def float_literal(self, number: float) -> str:
        """R reads long decimals imprecisely, and hexadecimal exactly."""
        if _is_short(number):
            return repr(number).removesuffix(".0")
        if abs(number) < 2.0**-900:  # R's own scaling of so small a number underflows.
            return f"({(number * 2.0**900).hex()} / 2^900)"
        return number.hex()

    def integer_literal(self, number: int) -> str:
        return f"{number}L"

    def number_remark(self, number: float) -> str:
        return "" if _is_short(number) else repr(number)

    def readable_comparison(self, condition: Condition) -> str | None:
        readable = super().readable_comparison(condition)
        if readable is None and (threshold := self.number_remark(condition.threshold)):
            return f"{condition.operator} {threshold}"
        return readable

    def is_null(self, column: Input) -> Test:
        return Test(self.is_nan(self.value(column)))

    def compare(self, column: Input, value: str, operator: str, limit: float) -> Test:
        return Test(f"isTRUE({super().compare(column, value, operator, limit).text})")

    def equals(self, column: Input, value: str, label: Label) -> Test:
        return Test(f"{value} %in% {self.category(label)}")  # Unlike ==, it never gives NA.

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        return Test(f"{value} %in% c({self.categories(labels)})")

    def is_not_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        return self.negate(self.is_one_of(column, value, labels))

    def to_float32(self, value: str) -> str:
        self.require(_TO_FLOAT32)
        return f".to_float32({value})"

    def nan(self) -> str:
        return "NA_real_"

    def is_nan(self, value: str) -> str:
        return f"is.na({value})"

    def null_label(self) -> str:
        return _NULLS[self.label_type]

    def null_vector(self) -> str:
        return f"rep(NA_real_, {self.n_classes})"

    def leaf(self, fields: dict[str, str]) -> str:
        return "list(" + ", ".join(f"{name} = {value}" for name, value in fields.items()) + ")"

    def field(self, leaf: str, name: str) -> str:
        return f"{leaf}${name}"

    def vector(self, items: str) -> str:
        return f"c({items})"

    def constant_vector(self, numbers: Sequence[float]) -> str:
        items = (_fraction(number) or self.number(number) for number in numbers)
        return self.vector(comma_list(items, self.indent))

    def add_to_scores(self, vector: str) -> str:
        return self.sum_of_items("scores", vector)

    def best_index(self) -> str:
        return "which.max(scores)"

    def best_score(self) -> str:
        return "max(scores)"

    def class_at(self, index: str) -> str:
        return f".classes[{index}]"

    def _each_row(self, columns: str, type: str) -> str:
        self.require(_EACH_ROW)
        return f".each_row(data, {columns}, answer, {type})"

    def _read_columns(self) -> str:
        """Define the function that checks the inputs, and return the call to it."""
        lines = ["columns <- list()"]
        for column in self.inputs.values():
            reader, source = _READERS[column.type]
            self.require(_COLUMN)
            self.require(source)
            lines.append(
                f"columns${column.name} <- {reader}(data, {self.text(column.feature.name)})"
            )
        self.require(self.function(".read <- function(data)", [*lines, "columns"]))
        return ".read(data)"


def _is_short(number: float) -> bool:
    text = repr(number)
    return not math.isfinite(number) or (
        len(text) <= 15 and "e" not in text and reads_back_safely(number)
    )


@lru_cache(maxsize=4096)
def _fraction(number: float) -> str | None:
    """A probability such as 2 / 7, which is exact and easier to read than hexadecimal."""
    if _is_short(number) or float(fraction := Fraction(number).limit_denominator()) != number:
        return None
    return f"{fraction.numerator} / {fraction.denominator}"
