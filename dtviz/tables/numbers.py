"""Read a column as numbers."""

import math
from collections.abc import Iterable

import numpy as np

from dtviz.errors import listing
from dtviz.model.arrays import Floats
from dtviz.tables.raw import RawColumn
from dtviz.tables.words import CURRENCIES, TRUTH_WORDS, clean, is_number, parse_number

_HOW_TO_MEND = "Correct it, or say that it marks a missing value with --missing (missing=)."


def read_numbers(raw: RawColumn) -> Floats:
    values = plain_numbers(raw)
    return spelled_numbers(raw) if values is None else values


def plain_numbers(raw: RawColumn) -> Floats | None:
    """The quick way, for a column of nothing but plainly written numbers and missing values."""
    origin = raw.origin
    mark = "." if raw.cells.kind else origin.decimal or "."
    if any(
        not (origin.is_missing(text) or is_number(text))
        for text in map(clean, raw.cells.sample[:3])
    ):
        return None
    plain = raw.cells.plain_numbers(mark)
    if plain is None or not all(origin.is_missing(clean(text)) for text in plain.leftovers):
        return None
    _note_missing_words(raw, map(clean, plain.leftovers))
    return _without_marks(raw, plain.values)


def spelled_numbers(raw: RawColumn) -> Floats:
    """The careful way. One decimal mark must serve the whole column."""
    origin, coded = raw.origin, raw.cells.coded
    cells = [None if origin.is_missing(cell) else cell for cell in coded.plain]
    marks = origin.options.get("decimal") or ".,"
    readings = {mark: [_number(cell, mark) for cell in cells] for mark in marks}
    whole = {mark: numbers for mark, numbers in readings.items() if None not in numbers}
    if not whole:
        best = min(readings.values(), key=lambda numbers: numbers.count(None))
        code = best.index(None)
        if is_number(cells[code]):
            raise raw.refusal(code, "has another decimal mark than the rest. Correct it.")
        raise raw.refusal(code, f"is not a number. {_HOW_TO_MEND}")
    if len(whole) == 2 and whole["."] != whole[","] and origin.decimal is None:
        code = next(
            at
            for at, number in enumerate(whole["."])
            if number is not math.nan and number != whole[","][at]
        )
        raise raw.refusal(
            code,
            f"could be {whole['.'][code]:g} or {whole[','][code]:g}. "
            "Name the decimal mark with --decimal (decimal=).",
        )
    _check_one_currency(raw)
    _note_missing_words(raw, (cell for cell in coded.plain if origin.is_missing(cell)))
    numbers = whole.get(origin.decimal or ".") or next(iter(whole.values()))
    return _without_marks(raw, coded.spread([math.nan if n is None else n for n in numbers]))


def _number(cell: object, mark: str) -> float | None:
    if isinstance(cell, str):
        number = parse_number(cell, mark)
        return TRUTH_WORDS.get(cell.lower()) if number is None else number
    if isinstance(cell, int):
        return float(cell) if cell.bit_length() < 1024 else None
    return math.nan if cell is None else cell if isinstance(cell, float) else None


def _without_marks(raw: RawColumn, values: Floats) -> Floats:
    marks = [mark for mark in raw.origin.missing if not isinstance(mark, str)]
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _check_one_currency(raw: RawColumn) -> None:
    texts = [cell if isinstance(cell, str) else "" for cell in raw.cells.coded.plain]
    joined = "".join(texts)
    units = sorted((unit for unit in CURRENCIES + "%" if unit in joined), key=joined.index)
    if len(units) > 1:
        code = next(code for code, text in enumerate(texts) if units[1] in text)
        raise raw.refusal(code, f"is not in {units[0]}, as earlier rows are. Use one unit.")
    if units == ["%"]:
        raw.origin.note(f"Percentages in {raw.name!r} are read as fractions: 50% is 0.5.")


def _note_missing_words(raw: RawColumn, cells: Iterable[object]) -> None:
    if words := sorted({cell for cell in cells if isinstance(cell, str) and cell}):
        raw.origin.note(f"In {raw.name!r}, read as missing: {listing(words)}.")
