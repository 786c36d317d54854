"""What differs between databases."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dtviz.errors import DtvizError
from dtviz.writers.code.inputs import Type
from dtviz.writers.code.literals import indented, quoted, reads_back_safely, storable, utf16_escape
from dtviz.writers.code.syntax import Syntax

# Stands for a line break in a column's name until the query has been indented.
LINE_BREAK = "\0"

Step = Callable[[str], str]


@dataclass(frozen=True, kw_only=True)
class Dialect(Syntax):
    flags: tuple[str, str] = ("FALSE", "TRUE")
    indent: str = "  "
    both: str = " AND "
    either: str = " OR "
    negation: str = "NOT ({})"
    has_unknown: bool = True
    equal: str = "{} = {}"
    absolute: str = "abs({})"
    date_words: str = "DATE or TIMESTAMP"

    quote: str = '"'
    ignores_case: bool = True  # In names, even quoted ones.
    never_in_names: tuple[str, ...] = ()
    longest_name: int = 1_000_000  # In bytes.
    most_columns: int = 1_000_000
    # What is compared in place of a column, by its type or its rounding.
    values: Mapping[str, str]
    trimmed: str
    as_text: str = "{}"  # Where an enum cannot be compared with other text.
    # Where a CSV reader takes yes and no for booleans: takes the column and the two words.
    from_boolean: str = ""
    from_text: Mapping[Type, str] = field(default_factory=dict)  # Where any column may hold text.
    # Names the tidied columns for an expression, which reads each as `tidied_cell`.
    with_tidied: str = "(WITH dtviz_tidy AS (SELECT\n{}\nLIMIT 1)\nSELECT {} FROM dtviz_tidy)"
    named: str = "{value} AS {name}"
    tidied_cell: str = "{}"
    # Tests for what a column that is not text should not hold, where the database lets it.
    not_numbers: str = ""  # Takes a list of `type_of`.
    type_of: str = ""
    not_a_date: str = ""

    most_nested: tuple[int, int] = (100, 100)  # CASEs, in a lone tree and in an ensemble's.
    most_terms: int = 600  # In a chain of `+`, each of which nests.
    # Adds any number of terms from left to right, with a `Step` for each sum and one for the total.
    fold: Callable[[Sequence[str], Step, Step], str]
    as_single: str = ""  # A cast to float32, if there is one.
    log1p: str = "ln(1 + {})"
    greatest: str = "greatest"

    large_nodes: int = 0  # A model of more nodes and categories than this gets the next two.
    large_wrapper: str = "{}"  # Around each score.
    large_advice: str = ""  # In the header.
    barrier: str = ""  # Keeps the planner from copying a subquery's columns into each use.
    # How a table's row passes through subqueries as one column, and is spread out again.
    packed_row: str = "dtviz_row"
    unpacked_row: str = "dtviz_row.*"

    def identifier(self, name: str) -> str:
        if not storable(name, self.title) or any(part in name for part in self.never_in_names):
            raise DtvizError(f"{self.title} cannot have the name {name!r}. Choose another.")
        text = name.replace(self.quote, 2 * self.quote).replace("\n", LINE_BREAK)
        return self.quote + text + self.quote

    def name_key(self, name: str) -> bytes:
        """Equal for names that the database cannot tell apart."""
        return (name.lower() if self.ignores_case else name).encode()[: self.longest_name]


def _text(title: str, character: str, special: str = "") -> Step:
    """Standard strings have no escapes, so control characters are joined on by their codes."""
    pattern = re.compile(f"([\x01-\x08\x0a-\x1f{special}])")

    def literal(text: str) -> str:
        pieces = pattern.split(storable(text, title).replace("'", "''"))
        parts = [f"{character}({ord(p)})" if i % 2 else f"'{p}'" for i, p in enumerate(pieces)]
        return parts[0] if len(parts) == 1 else f"({' || '.join(parts)})"

    return literal


def _listed(terms: Sequence[str]) -> str:
    return "\n" + indented(",\n".join(terms)) + "\n"


def _sqlite_number(number: float) -> str:
    """Before 3.43 SQLite rounds twice as it reads a number, and loses digits of a tiny one."""
    if 0 < abs(number) < 1e-280:
        return f"({_sqlite_number(number * 2.0**248)}{f' / {2**62}' * 4})"
    if not reads_back_safely(number):
        return f"{number:#.18g}"
    return repr(number)


def _sqlite_fold(terms: Sequence[str], rounded: Step, finish: Step) -> str:
    size = math.isqrt(len(terms)) + 1 if len(terms) > 50 else len(terms)
    steps = [f"WHEN {place} THEN {term}" for place, term in enumerate(terms)]
    term = switch("dtviz_step", steps)
    if size < len(steps):  # A CASE tries its branches in turn, so find the step in two moves.
        blocks = [switch("dtviz_step", steps[i : i + size]) for i in range(0, len(steps), size)]
        term = switch(f"dtviz_step / {size}", [f"WHEN {i} THEN {b}" for i, b in enumerate(blocks)])
    total = rounded("dtviz_sum")
    return (
        "(WITH RECURSIVE dtviz_sums(dtviz_step, dtviz_sum) AS (\n"
        "  SELECT 0, 0.0\n"
        "  UNION ALL\n"
        f"{indented(f'SELECT dtviz_step + 1, {total} + {term}')}\n"
        f"  FROM dtviz_sums WHERE dtviz_step < {len(terms)}\n"
        f") SELECT {finish(total)}\n"
        f"FROM dtviz_sums WHERE dtviz_step = {len(terms)})"
    )


def switch(subject: str, branches: Sequence[str]) -> str:
    return "\n".join(
        [f"CASE {subject}".rstrip(), *(indented(branch) for branch in branches), "END"]
    )


_LISTS: dict[Type, str] = {"text": "{} IN ({})", "code": "{} IN ({})"}
_NULLS: dict[Type, str] = dict.fromkeys(("text", "flag", "date"), "{} IS NULL")
_ROUNDINGS = {"down": "floor({})", "toward_zero": "trunc({})"}
# Text that is neither a value nor a blank stays text, for `not_numbers` or `not_a_date` to find.
_UNLESS_BLANK = "WHEN lower(trim({0})) NOT IN ('', '?', 'na', 'n/a', 'nan', 'null') THEN {0}"
_NUMBER_TEXT = "WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL)"
_FLAG_TEXT = "WHEN lower(trim({0})) IN ('true', 'false') THEN lower(trim({0})) = 'true'"

SQLITE = Dialect(
    title="SQLite",
    text=_text("SQLite", "char"),
    number=_sqlite_number,
    flags=("0", "1"),
    missing={"number": "{} IS NULL"},  # It stores NaN as NULL.
    one_of=_LISTS,
    quote="`",  # In double quotes, the name of a column that is not there would be read as text.
    most_columns=2_000,
    date_words="ISO text",
    values={
        **_ROUNDINGS,
        # Its own functions round to milliseconds, so the fraction of a second is read apart.
        "date": (
            "(strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789'))"
            " + ('0' || substr({0}, 20)))"
        ),
    },
    trimmed="trim({}, char(9, 10, 13, 32, 160))",
    from_text={
        "number": f"CASE {_NUMBER_TEXT}\n  {_UNLESS_BLANK}\nEND",
        "code": f"CASE {_NUMBER_TEXT}\n  {_UNLESS_BLANK}\nEND",
        "flag": f"CASE {_NUMBER_TEXT}\n  {_FLAG_TEXT}\n  {_UNLESS_BLANK}\nEND",
        "date": f"CASE {_UNLESS_BLANK}\nEND",
    },
    not_numbers="'text' IN ({})",
    type_of="typeof({})",
    not_a_date="{0} IS NOT NULL AND ({0} NOT LIKE '____-__-__%' OR julianday({0}) IS NULL)",
    most_nested=(10, 4),  # Before 3.46 its parser has room for 18, and the caller needs some.
    most_terms=200,  # Of the 1,000 levels it allows, each enclosing subquery counts them again.
    fold=_sqlite_fold,
    # Veltkamp's splitting by 2^29 + 1 keeps the upper 24 bits, rounding ties to even.
    single="(SELECT x * 536870913 - (x * 536870913 - x) FROM (SELECT {} AS x))",
    greatest="max",
    barrier=" LIMIT -1 OFFSET 0",
    packed_row="*",
    unpacked_row="*",
)

DUCKDB = Dialect(
    title="DuckDB",
    text=_text("DuckDB", "chr"),
    number=lambda number: text if "e" in (text := repr(number)) else f"{text}e0",  # Not a DECIMAL.
    high="{0} {1} {2} AND NOT isnan({0})",  # It sorts NaN above all numbers, as the next two do.
    missing={**_NULLS, "number": "{0} IS NULL OR isnan({0})"},
    one_of=_LISTS,
    values={**_ROUNDINGS, "date": "(epoch_us({}) / 1e6)"},
    trimmed=r"trim({}, chr(9) || chr(10) || chr(13) || ' ' || chr(160))",
    from_boolean="if(typeof({0}) = 'BOOLEAN', if({0}::BOOLEAN, {1}, {2}), {0}::TEXT)",
    with_tidied="list_transform([struct_pack(\n{}\n)], lambda dtviz_tidy: {})[1]",
    named="{name} := {value}",
    tidied_cell="dtviz_tidy.{}",
    most_terms=30,  # Planning a longer chain takes quadratic time.
    fold=lambda terms, _, finish: finish(f"list_reduce([{_listed(terms)}], lambda a, b: a + b)"),
    as_single="CAST({} AS FLOAT)",
    single="CAST(CAST({} AS FLOAT) AS DOUBLE)",
)

_POSTGRESQL_SUM = (
    "(SELECT CASE WHEN count(term) = count(*) THEN sum(term ORDER BY place) END\n"
    "FROM unnest(ARRAY[{}]) WITH ORDINALITY AS terms(term, place))"
)

POSTGRESQL = Dialect(
    title="PostgreSQL",
    text=_text("PostgreSQL", "chr", special=r"\\"),  # A setting decides what a backslash means.
    number="{!r}::float8".format,
    high="{0} {1} {2} AND {0} <> 'NaN'::float8",
    missing={**_NULLS, "number": "{0} IS NULL OR {0} = 'NaN'::float8"},
    one_of=_LISTS,
    ignores_case=False,
    longest_name=63,
    most_columns=1_664,
    values={**_ROUNDINGS, "date": "extract(epoch FROM {})::float8"},
    trimmed=r"btrim({}, E' \t\n\r')",
    as_text="{}::text",
    fold=lambda terms, _, finish: finish(_POSTGRESQL_SUM.format(_listed(terms))),
    as_single="CAST({} AS real)",
    single="CAST({} AS real)::float8",
    # It raises an error where others overflow or underflow.
    exp="CASE WHEN {0} < -700 THEN 0 WHEN {0} > 709.78 THEN 'Infinity' ELSE exp({0}) END",
    large_nodes=500,
    large_advice="First SET jit = off, since compiling this takes longer than running it.",
    barrier=" OFFSET 0",
    unpacked_row="(dtviz_row).*",
)


def _spark_text(text: str) -> str:
    literal = quoted(storable(text, "Spark SQL", holds_nul=True), utf16_escape)[1:-1]
    # Spark substitutes ${variables} before it parses.
    return "'" + literal.replace("'", "\\'").replace("${", "\\u0024{") + "'"


def _spark_fold(terms: Sequence[str], _: Step, finish: Step) -> str:
    return finish(f"aggregate(array({_listed(terms[1:])}), {terms[0]}, (a, b) -> a + b)")


SPARK = Dialect(
    title="Spark SQL",
    text=_spark_text,
    number="{!r}D".format,
    high="{0} {1} {2} AND NOT isnan({0})",
    missing={**_NULLS, "number": "{0} IS NULL OR isnan({0})"},
    one_of=_LISTS,
    quote="`",
    never_in_names=("${",),
    date_words="DATE or TIMESTAMP, by the clock of the session's time zone",
    values={
        "down": "({0} - {0} % 1 - if({0} % 1 < 0, 1, 0))",  # Its floor overflows, and loses NaN.
        "toward_zero": "({0} - {0} % 1)",
        "date": (
            "(timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({} AS TIMESTAMP_NTZ))"
            " / 1e6D)"
        ),
    },
    trimmed=r"btrim({}, ' \t\n\r\u00a0')",
    with_tidied="transform(array(struct(\n{}\n)), dtviz_tidy -> {})[0]",
    tidied_cell="dtviz_tidy.{}",
    most_terms=100,
    fold=_spark_fold,
    as_single="CAST({} AS FLOAT)",
    single="CAST(CAST({} AS FLOAT) AS DOUBLE)",
    large_nodes=150,
    # Spark's code generator runs out of memory on a big CASE, and it leaves zip_with alone.
    large_wrapper="zip_with(array(0), array(0), (dtviz_a, dtviz_b) -> {})[0]",
    packed_row="struct(*) AS dtviz_row",
)

DIALECTS = {"sqlite": SQLITE, "duckdb": DUCKDB, "postgresql": POSTGRESQL, "spark": SPARK}
