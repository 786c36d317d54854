"""JavaScript, as an ES module."""

from collections.abc import Sequence

from dtviz.model import Label
from dtviz.writers.code.expressions import MathFunction, Test
from dtviz.writers.code.generator import Generator, Result, braced, sections
from dtviz.writers.code.inputs import Input, camel_case, identifiers
from dtviz.writers.code.literals import quoted, utf16_escape

_NULLABLE_TYPES = {"text": "string", "boolean": "boolean"}

_CELL = """
function cell(row, key, type) {
  const value = row[key];
  if (value === null || Number.isNaN(value)) return null;
  if (typeof value === type) return value;
  throw new TypeError(`${key} must be a ${type} or null, not ${typeof value} ${value}.`);
}
"""

_DATE = r"""
// Seconds since 1970. Text with no time zone counts as UTC.
function dateSeconds(row, key) {
  if (row[key] instanceof Date) return row[key].getTime() / 1000;
  const text = cell(row, key, "string");
  if (text === null) return NaN;
  const form = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?)?$/;
  const [, day, time = "00:00", fraction = "0", zone = "Z"] = form.exec(text) ?? [];
  // A day past the end of its month would roll over.
  const isDay = new Date(`${day}T00:00Z`).toJSON()?.startsWith(day);
  const whole = Date.parse(`${day}T${time}${zone}`);
  if (isDay && !Number.isNaN(whole)) return (whole * 1e3 + Math.round(fraction * 1e6)) / 1e6;
  throw new TypeError(`${key} must be a Date or text such as 2024-12-31, not ${text}.`);
}
"""

_TIME = r"""
// Seconds since midnight.
function timeSeconds(row, key) {
  const text = cell(row, key, "string");
  if (text === null) return NaN;
  const parts = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?$/.exec(text);
  if (!parts) throw new TypeError(`${key} must be text such as 08:30:00, not ${text}.`);
  const [, hours, minutes, seconds = "0"] = parts;
  return (hours * 3600e6 + minutes * 60e6 + Math.round(seconds * 1e6)) / 1e6;
}
"""

_BY_CLASS = """
function byClass(probabilities) {
  return Object.fromEntries(CLASSES.map((label, i) => [label, probabilities[i]]));
}
"""


class JavaScript(Generator):
    title = "JavaScript"
    indent = "  "
    equal, unequal = "===", "!=="
    keyed_by_name = True
    date_words = "Date or ISO text"
    time_words = "time of day, as text such as 08:30:00"
    missing_words = "null or NaN"
    no_answer_words = "a class is null and a number is NaN"

    def usage(self) -> tuple[list[str], str, str]:
        lines = [
            "// Import this file as a module.",
            "predict(row)       // row is an object with each input under its name",
        ]
        proba = "predictProba(row)  // the probability of each class, as an object"
        return lines, proba, "predictLeaf(row) "

    def file(self, header: str, public: list[str]) -> str:
        classes = f"export const CLASSES = [{self.class_list()}];" if self.classes else ""
        return sections(header, classes, *public, *self.functions, *self.helpers)

    def predict_function(self, body: list[str]) -> str:
        return self.function("export function predict(row)", body)

    def proba_function(self, body: list[str]) -> str:
        return self.function("export function predictProba(row)", body)

    def node_function(self, body: list[str]) -> str:
        return self.function("export function predictLeaf(row)", body)

    def signature(self, name: str, result: Result, columns: Sequence[Input] | None) -> str:
        return f"function {name}(row)"

    def read_row(self) -> list[str]:
        if not self.inputs:
            return []
        fields = [f"{column.name}: {self._read(column)}," for column in self.inputs.values()]
        return braced("row =", fields, self.indent, ";").split("\n")

    def for_each_class(self) -> str:
        return "for (let i = 0; i < scores.length; i++)"

    def raise_(self, message: str) -> str:
        return f"throw new RangeError({self.text(message)});"

    def declare(self, name: str, type: Result, value: str, mutable: bool = False) -> str:
        return f"{'let' if mutable else 'const'} {name} = {value};"

    def input_names(self, names: Sequence[str]) -> list[str]:
        return identifiers(names, camel_case, unicode=True)

    def text(self, text: str) -> str:
        # The file may be pasted into a page's <script>.
        return quoted(text, utf16_escape).replace("</", "\\x3c/").replace("<!", "\\x3c!")

    def is_null(self, column: Input) -> Test:
        value = self.value(column)
        return Test(f"{value} === null" if column.type in _NULLABLE_TYPES else self.is_nan(value))

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        return Test(f"[{self.categories(labels)}].includes({value})")

    def math(self, function: MathFunction, value: str) -> str:
        return f"Math.{function}({value})"

    def to_float32(self, value: str) -> str:
        return f"Math.fround({value})"

    def nan(self) -> str:
        return "NaN"

    def is_nan(self, value: str) -> str:
        return f"Number.isNaN({value})"

    def null_label(self) -> str:
        return "null"

    def null_vector(self) -> str:
        return "CLASSES.map(() => NaN)"

    def leaf(self, fields: dict[str, str]) -> str:
        return "{ " + ", ".join(f"{name}: {value}" for name, value in fields.items()) + " }"

    def by_class(self, probabilities: str) -> str:
        self.require(_BY_CLASS)
        return f"byClass({probabilities})"

    def add_to_scores(self, vector: str) -> str:
        return f"{vector}.map((part, i) => {self.sum_of_items('scores[i]', 'part')})"

    def best_index(self) -> str:
        return f"scores.indexOf({self.best_score()})"

    def best_score(self) -> str:
        return "Math.max(...scores)"

    def _read(self, column: Input) -> str:
        self.require(_CELL)
        key = self.text(column.feature.name)
        if column.type == "date":
            self.require(_DATE)
            return f"dateSeconds(row, {key})"
        if column.type == "time":
            self.require(_TIME)
            return f"timeSeconds(row, {key})"
        if column.type in _NULLABLE_TYPES:
            return f'cell(row, {key}, "{_NULLABLE_TYPES[column.type]}")'
        return f'cell(row, {key}, "number") ?? NaN'
