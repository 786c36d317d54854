"""DuckDB."""

from collections.abc import Sequence

from dtviz.writers.code.expressions import Test
from dtviz.writers.code.inputs import Input
from dtviz.writers.code.sql.generator import (
    SqlGenerator,
    Transform,
    is_compared_as_double,
    one_a_line,
)

_NUMBER_TYPES = ".*INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*"
_TYPES = {
    "number": _NUMBER_TYPES,
    "code": _NUMBER_TYPES,
    "text": "VARCHAR|ENUM.*",
    "boolean": "BOOLEAN",
    "date": "DATE|TIMESTAMP.*",
    "time": "TIME|TIME_NS",
}


class DuckDB(SqlGenerator):
    title = "DuckDB"
    most_terms = 30  # Planning a longer chain takes quadratic time.

    def value(self, column: Input) -> str:
        """Without the cast, it would round a threshold to the precision of a FLOAT column."""
        return f"{column.name}::DOUBLE" if is_compared_as_double(column) else column.name

    def has_wrong_type(self, column: Input) -> Test:
        name, types = column.name, _TYPES[column.type]
        return Test(f"{name} IS NOT NULL AND typeof({name}) NOT SIMILAR TO '{types}'", "and")

    def compare_timestamp(self, value: str, operator: str, moment: str) -> str:
        """Comparing epochs keeps the session's time zone out of it."""
        return f"epoch_us({value}) {operator} epoch_us(TIMESTAMP '{moment}')"

    def fold(self, terms: Sequence[str], after_each: Transform, finish: Transform) -> str:
        return finish(f"list_reduce([{one_a_line(terms)}], lambda a, b: a + b)")
