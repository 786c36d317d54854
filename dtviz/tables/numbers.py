"""Read a column as numbers."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from dtviz.errors import DtvizWarning, listing
from dtviz.model.arrays import Floats
from dtviz.model.features import DECIMAL_MARKS, THOUSANDS_MARKS, UNITS, Notation
from dtviz.tables.source import MissingMarks, RawColumn, TypedValues
from dtviz.tables.words import (
    DOUBTFUL_WORDS,
    ERROR_WORDS,
    TRUTH_WORDS,
    clean,
    is_number,
    parse_number,
)

# Gives the decimal mark that a column's table suggests, "" for none, or None if it suggests both.
TableDecimal = Callable[[], str | None]

_NO_NOTATION = Notation()
_HOW_TO_MEND = "Correct it, or say that it marks a missing value with --missing (missing=)."


def read_numbers(
    raw: RawColumn,
    marks: MissingMarks,
    table_decimal: TableDecimal,
    trained: Notation = _NO_NOTATION,
) -> TypedValues:
    """One decimal mark must serve the whole column. `trained` is how training wrote it."""
    typed = read_plain_numbers(raw, marks, table_decimal, trained)
    if typed is None:
        typed = _read_each_cell(raw, marks, table_decimal, trained)
    return typed


def read_plain_numbers(
    raw: RawColumn,
    marks: MissingMarks,
    table_decimal: TableDecimal,
    trained: Notation = _NO_NOTATION,
) -> TypedValues | None:
    """All cells at once, if there are only plainly written numbers and missing values."""
    decimal = ""
    if raw.cells.kind is None:
        possible = possible_decimals(raw, marks)
        if not possible:
            return None
        decimal = (
            possible if len(possible) == 1 else _likelier_decimal(raw, ".", table_decimal, trained)
        )
    plain = raw.cells.plain_numbers(decimal)
    if plain is None or not all(marks.is_missing(clean(text)) for text in plain.leftovers):
        return None
    used = decimal if decimal == "." or (decimal and raw.cells.search(",").any()) else ""
    return _typed(raw, marks, plain.values, plain.leftovers, Notation(used))


def possible_decimals(raw: RawColumn, marks: MissingMarks) -> str:
    """The decimal marks with which the first cells are all numbers."""
    texts = {x for x in raw.cells.sample if isinstance(x, str) and not x.isdecimal()}
    return "".join(
        decimal
        for decimal in raw.source.options.decimal or DECIMAL_MARKS
        if all(parse_number(x, decimal) is not None or marks.is_missing(x) for x in texts)
    )


def suggested_decimal(columns: Iterable[tuple[RawColumn, Notation]]) -> str | None:
    """The `TableDecimal` of these columns. One that is written as in training suggests nothing."""
    proven = set()
    for raw, trained in columns:
        possible = possible_decimals(raw, MissingMarks(raw.source.options))
        if len(possible) == 1 and possible != trained.decimal:
            proven |= {possible, "."} if raw.source.delimiter == "," else {possible}
    return "".join(proven) if len(proven) < 2 else None


def _likelier_decimal(
    raw: RawColumn, sign: str, table_decimal: TableDecimal, trained: Notation
) -> str:
    """The decimal mark where `sign` could also part thousands, as in 1.234; "" if nothing tells."""
    suggested = table_decimal()
    if suggested:
        return suggested
    if sign in (trained.decimal, trained.thousands):
        return trained.decimal
    # Semicolons are the separator where the comma is the decimal mark.
    is_usual = raw.source.delimiter == "," or (sign == "." and raw.source.delimiter != ";")
    return "." if is_usual and suggested is not None else ""


def _read_each_cell(
    raw: RawColumn, marks: MissingMarks, table_decimal: TableDecimal, trained: Notation
) -> TypedValues:
    coded = raw.cells.coded
    cells = [None if marks.is_missing(cell) else cell for cell in coded.plain]
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    joined = "".join(texts)
    choices = raw.source.options.decimal or (DECIMAL_MARKS if set(joined) & {".", ","} else ".")
    by_decimal = {decimal: [_number(cell, decimal) for cell in cells] for decimal in choices}
    decimal = min(by_decimal, key=lambda each: by_decimal[each].count(None))
    if None in by_decimal[decimal]:
        code = by_decimal[decimal].index(None)
        if is_number(cells[code]):
            raise raw.refusal(code, "has another decimal mark than the rest. Correct it.")
        raise raw.refusal(code, f"is not a number. {_HOW_TO_MEND}")
    if len(by_decimal) > 1 and not any(None in numbers for numbers in by_decimal.values()):
        sign = "." if "." in joined else ","
        if not (decimal := _likelier_decimal(raw, sign, table_decimal, trained)):
            code = next(code for code, text in enumerate(texts) if sign in text)
            one, other = (numbers[code] for numbers in by_decimal.values())
            advice = "Name the decimal mark with --decimal (decimal=)."
            raise raw.refusal(code, f"could be {one:g} or {other:g}. {advice}")

    numbers = np.array(by_decimal[decimal], np.float64)
    thousands = next((sign for sign in THOUSANDS_MARKS if sign != decimal and sign in joined), "")
    unit = _unit(raw, texts, np.where(np.isin(numbers, marks.numbers), np.nan, numbers), trained)
    notation = unit._replace(
        decimal=decimal if thousands or decimal in joined else "", thousands=thousands
    )
    words = [x for x, cell in zip(coded.distinct, cells, strict=True) if cell is None]
    return _typed(raw, marks, coded.spread(numbers), words, notation)


def _number(cell: object, decimal: str) -> float | None:
    if isinstance(cell, str):
        number = parse_number(cell, decimal)
        return TRUTH_WORDS.get(cell.lower()) if number is None else number
    if isinstance(cell, int):
        return float(cell) if cell.bit_length() < 1024 else None
    return math.nan if cell is None else cell if isinstance(cell, float) else None


def _unit(raw: RawColumn, texts: Sequence[str], numbers: Floats, trained: Notation) -> Notation:
    """The one unit of a column's distinct cells."""
    joined = "".join(texts)
    units = sorted((unit for unit in UNITS if unit in joined), key=joined.index)
    expected = trained.unit or "".join(units[:1])
    for unit in units:
        if unit != expected:
            code = next(code for code, text in enumerate(texts) if unit in text)
            where = "in training" if trained.unit else "in earlier rows"
            raise raw.refusal(code, f"is not in {expected}, as {where}. Use one unit.")
    if units != ["%"]:
        return Notation(unit="".join(units))
    for code, text in enumerate(texts):
        if "%" not in text and abs(numbers[code]) > 1:
            raise raw.refusal(code, "has no %, as other rows have. Use one unit.")
    raw.source.note(f"Percentages in {raw.name!r} are read as fractions: 50% is 0.5.")
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=1)
    return Notation(unit="%", ceiling=float(10 ** np.ceil(np.log10(largest))))


def _typed(
    raw: RawColumn, marks: MissingMarks, values: Floats, blanks: Sequence[Any], notation: Notation
) -> TypedValues:
    """`blanks` are the distinct cells that were read as missing."""
    words = [cell for cell in blanks if isinstance(cell, str) and cell]
    # Nobody needs telling about NA, but a dash might have meant zero.
    notable = {text for text in map(clean, words) if text not in ERROR_WORDS and text not in marks}
    if notable := {text for text in notable if text.lower() not in DOUBTFUL_WORDS}:
        raw.source.note(f"In {raw.name!r}, read as missing: {listing(sorted(notable))}.")
    if marks.numbers:
        values = np.where(np.isin(values, marks.numbers), np.nan, values)
    if notation.decimal == "." and not notation.thousands and raw.source.delimiter != ";":
        notation = notation._replace(decimal="")  # The default is not stored.
    texts = {text for text in [*words, *marks.texts] if parse_number(clean(text), ".") is None}
    return TypedValues("number", values, (*sorted(texts), *marks.numbers), notation)


def check_percentages(raw: RawColumn, typed: TypedValues, trained: Notation) -> None:
    """Refuse 10 and 20 where training had 10% and 20%, rather than take them for 1,000%."""
    if typed.notation.unit == "%" and trained.unit != "%":
        message = (
            f"In {raw.name!r}, 50% is read as 0.5. Training had no % there, so check the scale."
        )
        warnings.warn(message, DtvizWarning, stacklevel=2)
    if trained.ceiling and not typed.notation.unit:
        too_large = np.abs(typed.values) > trained.ceiling
        if 2 * np.count_nonzero(too_large) > np.count_nonzero(np.abs(typed.values) > 0):
            row = int(too_large.argmax())
            number = typed.values[row]
            raise raw.refusal(
                raw.cells.coded.codes[row],
                f"would be {number * 100:,g}%, since training had percentages in this column. "
                f"Write {number:g}% or {number / 100:g}. If it is right, write {number * 100:g}%.",
            )
