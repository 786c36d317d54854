"""The syntax of SQL. A database's dialect overrides where it differs."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, time
from itertools import cycle

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature, Label
from dtviz.model.features import date_moment, date_seconds, time_of_day, time_seconds
from dtviz.writers.code.expressions import ExpressionEmitter, MathFunction, Test, operator_at
from dtviz.writers.code.inputs import Input, fits_a_double
from dtviz.writers.code.literals import comment_text, indented, storable

# Stands for a line break in a column's name until the query has been indented.
LINE_BREAK = "\0"

Transform = Callable[[str], str]

_DATE_RANGE = date_seconds(datetime.min), date_seconds(datetime.max.replace(microsecond=0))
_TIME_RANGE = 0.0, time_seconds(time.max)


class SqlGenerator(ExpressionEmitter):
    indent = "  "
    true, false = "TRUE", "FALSE"
    and_, or_ = "AND", "OR"
    equal, unequal = "=", "<>"
    date_words = "DATE or TIMESTAMP"
    time_words = "TIME"
    literal_kinds: Collection[str] = ("date", "time")

    quote = '"'
    char_function = "chr"
    greatest_function = "greatest"
    double_type = "DOUBLE"
    float_type: str | None = "FLOAT"  # None where the database has no float32.
    most_columns = 1_000_000
    most_nested = 100  # CASEs within each other.
    most_terms = 600  # In a chain of `+`, each of which nests.

    barrier = ""  # Keeps the planner from copying a subquery's columns into each use.
    # How a table's row passes through subqueries as one column, and is spread out again.
    packed_row = "dtviz_row"
    unpacked_row = "dtviz_row.*"

    def __init__(self, model: Ensemble) -> None:
        super().__init__(model)
        self._refuse_ambiguous_names()
        self.size = sum(tree.n_nodes for tree in model.trees)
        self.size += sum(len(column.spellings) for column in self.inputs.values())

    # Names.

    def identifier(self, name: str) -> str:
        if not storable(name, self.title):
            raise DtvizError(f"{self.title} cannot have the name {name!r}. Choose another.")
        text = name.replace(self.quote, 2 * self.quote).replace("\n", LINE_BREAK)
        return self.quote + text + self.quote

    def name_key(self, name: str) -> str | bytes:
        """Equal for names that the database cannot tell apart. Most ignore case, even in quotes."""
        return name.lower()

    def input_names(self, names: Sequence[str]) -> list[str]:
        return [self.identifier(name) for name in names]

    def _refuse_ambiguous_names(self) -> None:
        """A query could read another column of the training table in place of an input."""
        model = self.model
        inputs = {self.name_key(c.feature.name): c.feature.name for c in self.inputs.values()}
        for name in [*(feature.name for feature in model.features), model.target or ""]:
            if (twin := inputs.get(self.name_key(name), name)) != name:
                raise DtvizError(
                    f"{self.title} cannot tell the columns {name!r} and {twin!r} apart. "
                    f"Rename {twin!r} with --feature-names (feature_names=)."
                )

    # Inputs.

    def input(self, feature: Feature, name: str) -> Input:
        labels = feature.categories
        if labels and all(type(label) is int for label in labels):  # Even beyond a double's range.
            return Input(feature, name, "code", [[x] for x in labels], feature.missing_numbers)
        return super().input(feature, name)

    def value(self, column: Input) -> str:
        return column.name

    @abstractmethod
    def has_wrong_type(self, column: Input) -> Test | None:
        """A test for a value that the database would cast or compare without complaint.

        Such a row gets NULL. None means that the database itself refuses any other type.
        """

    # Literals.

    def text(self, text: str) -> str:
        """Standard strings have no escapes, so control characters are joined on by their codes."""
        pieces = re.split(r"([\x01-\x08\x0a-\x1f])", storable(text, self.title).replace("'", "''"))
        parts = [
            f"{self.char_function}({ord(piece)})" if is_control else self.string(piece)
            for is_control, piece in zip(cycle((False, True)), pieces, strict=False)
        ]
        return parts[0] if len(parts) == 1 else f"({' || '.join(parts)})"

    def string(self, text: str) -> str:
        """Put quotes around text whose own quotes are already doubled."""
        return f"'{text}'"

    def category(self, label: Label) -> str:
        return self.label(label)

    def as_double(self, value: str) -> str:
        """A literal such as 0.1 is a DECIMAL, until it meets a double."""
        return f"CAST({value} AS {self.double_type})"

    def with_comment(self, line: str, text: str) -> str:
        return f"{line}  -- {comment_text(text)}" if text else line

    # Tests.

    def is_nan(self, column: Input) -> Test | None:
        return Test(f"isnan({column.name})")

    def is_not_nan(self, column: Input) -> Test | None:
        return Test(f"NOT isnan({column.name})")

    def is_null(self, column: Input) -> Test:
        is_nan = self.is_nan(column) if column.type in ("number", "code") else None
        return self.any_of([Test(f"{column.name} IS NULL"), *filter(None, [is_nan])])

    def is_not_null(self, column: Input) -> Test:
        is_not_nan = self.is_not_nan(column) if column.type in ("number", "code") else None
        return self.all_of([Test(f"{column.name} IS NOT NULL"), *filter(None, [is_not_nan])])

    def compare(self, column: Input, value: str, operator: str, limit: float) -> Test:
        if column.type == "date":
            return self.compare_date(value, operator, limit)
        if column.type == "time":
            moment = time_of_day(min(max(limit, _TIME_RANGE[0]), _TIME_RANGE[1]))
            return self.compare_time(
                value, operator_at(time_seconds(moment), operator, limit), moment
            )
        test = super().compare(column, value, operator, limit)
        # Databases sort NaN above all numbers.
        is_not_nan = self.is_not_nan(column) if operator[0] == ">" else None
        return self.all_of([test, is_not_nan]) if is_not_nan else test

    def compare_date(self, value: str, operator: str, limit: float) -> Test:
        moment = date_moment(min(max(limit, _DATE_RANGE[0]), _DATE_RANGE[1]))
        operator = operator_at(date_seconds(moment), operator, limit)
        return Test(self.compare_timestamp(value, operator, moment.isoformat(" ")))

    def compare_timestamp(self, value: str, operator: str, moment: str) -> str:
        return f"{value} {operator} TIMESTAMP '{moment}'"

    def compare_time(self, value: str, operator: str, moment: time) -> Test:
        return Test(f"{value} {operator} TIME '{moment.isoformat()}'")

    def equals(self, column: Input, value: str, label: Label) -> Test:
        if _has_moments(column, [label]):
            return self.compare(column, value, "=", float(label))
        return super().equals(column, value, label)

    def is_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        if _has_moments(column, labels):
            return super().is_in(column, value, labels)
        return Test(f"{value} IN ({self.categories(labels)})")

    def is_not_in(self, column: Input, value: str, labels: Sequence[Label]) -> Test:
        if _has_moments(column, labels):
            return self.negate(self.is_one_of(column, value, labels))
        if len(labels) == 1:
            return Test(f"{value} <> {self.category(labels[0])}")
        return Test(f"{value} NOT IN ({self.categories(labels)})")

    def negate(self, test: Test) -> Test:
        return Test(f"NOT ({test.text})")

    # Arithmetic.

    def math(self, function: MathFunction, value: str) -> str:
        return f"ln(1 + {value})" if function == "log1p" else super().math(function, value)

    def to_float32(self, value: str) -> str:
        return self.as_double(f"CAST({value} AS {self.float_type})")

    @abstractmethod
    def fold(self, terms: Sequence[str], after_each: Transform, finish: Transform) -> str:
        """Add any number of terms from left to right, and `finish` the total.

        `after_each` rounds each partial sum. Only a database with no `float_type` needs it.
        """

    # Big models.

    def wrap_score(self, expression: str) -> str:
        """A hook around each whole expression of trees."""
        return expression

    def advice(self) -> list[str]:
        """Sentences for the header."""
        return []


def case(branches: Sequence[str], subject: str = "") -> str:
    return "\n".join([f"CASE {subject}".rstrip(), *map(indented, branches), "END"])


def one_a_line(items: Sequence[str]) -> str:
    """A list for the inside of brackets."""
    return "\n" + indented(",\n".join(items)) + "\n"


def compare_time_text(value: str, operator: str, moment: time) -> Test:
    """Compare ISO text, in which 08:30, 08:30:00 and 08:30:00.000 are one time but sort in turn.

    So `<` and `>=` take the shortest spelling of the threshold, and `<=` and `>` the longest.
    """
    longest = moment.isoformat("microseconds")
    shortest = longest.rstrip("0").removesuffix(".").removesuffix(":00")
    if operator == "=":
        return Test(f"{value} BETWEEN '{shortest}' AND '{longest}'", "and")
    return Test(f"{value} {operator} '{shortest if operator in ('<', '>=') else longest}'")


def is_compared_as_double(column: Input) -> bool:
    """Integers too big for a double are identifiers, which are compared as they are."""
    if column.type == "code":
        return all(fits_a_double(spellings[0]) for spellings in column.spellings)
    return column.type == "number"


def _has_moments(column: Input, marks: Sequence[Label]) -> bool:
    """A missing mark such as 9999-12-31 is held in seconds, but must be written as a date."""
    return column.type in ("date", "time") and not all(isinstance(mark, str) for mark in marks)
