"""What one cell says: nothing, a number, a truth value or a label."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Real

import numpy as np

from dtviz.model.features import UNITS, Label, date_seconds, date_text

# Programs write these for a missing value, and nobody names a category so.
ERROR_WORDS = frozenset(
    ("", "NaN", "nan", "NaT", "<NA>", "\\N", "#N/A", "#NV", "#NULL!", "#DIV/0!", "#VALUE!")
) | {"#REF!", "#NAME?", "#NUM!"}
# Mostly a missing value, but NA is also Namibia. In lower case.
DOUBTFUL_WORDS = frozenset(("?", "na", "n/a", "n.a.", "null"))
# All that means "missing" among numbers or dates. In lower case.
MISSING_WORDS = frozenset(
    {word.lower() for word in ERROR_WORDS}
    | DOUBTFUL_WORDS
    | {"none", "nil", "missing", "unknown", ".", "..", "-", "--", "–", "—"}
)
TRUTH_WORDS = {"true": True, "false": False}

_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})  # Columns of single letters that stand for words.
_CURRENCIES = UNITS.replace("%", "")
ZERO_PADDED = r"^\s*0[0-9]+\s*$"
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I)
_DECORATED_NUMBER = re.compile(
    rf"(?P<before>[-+(]?) ?[{_CURRENCIES}]? ?(?P<sign>-?)"
    r"(?P<digits>[\d.,][\d.,' ]*?(?:[eE][+-]?\d+)?)"
    rf" ?(?P<unit>[%{_CURRENCIES}]?)(?P<after>\)?)"
)
_DIGITS = {
    decimal: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:,\d\d)*(?:[{groups}]\d{{3}})+)(?:[{decimal}]\d*)?(?:[eE].*)?"
    )
    for decimal, groups in ((".", ",' "), (",", ".' "))
}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST_NUMBER = 400


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().strip("\0\x1a\ufeff\u200b"))


def case_folder(texts: Collection[str]) -> Callable[[str], str]:
    """A key that is the same for male, Male and MALE, in a column that holds these texts."""
    letters = {text.casefold() for text in texts}
    return str.casefold if letters in _INITIALS else _caseless


def _caseless(text: str) -> str:
    """Case is kept where it may be the point: M, Co, mW, AaBb."""
    folded = text.casefold()
    is_word = len(text) > 2 or folded == "no"
    is_plainly_cased = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    is_genotype = folded[::2] == folded[1::2]
    return folded if is_word and is_plainly_cased and not is_genotype else text


def rough_spelling(text: str) -> str:
    """The same for texts that differ only as two typists' versions of one word do."""
    folded = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold()
    return " ".join(re.sub(r"(?<=\w)[-_](?=\w)", " ", folded).rstrip(".").split())


def plain_cell(cell: object) -> Label | datetime | None:
    """Any library's scalar as a built-in one: text cleaned, and None for every kind of null."""
    if isinstance(cell, Enum):
        cell = cell.value
    if isinstance(cell, str):
        return clean(cell)
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.char}8[us]")
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(cell, int | datetime):
        return cell
    if isinstance(cell, Real | Decimal):
        return None if math.isnan(cell) else float(cell)
    if isinstance(cell, date):
        return datetime(cell.year, cell.month, cell.day)
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return clean(cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell))


def label_of(cell: Label | datetime) -> Label:
    """A plain cell as a category: whole numbers as ints, dates and infinities as text."""
    if isinstance(cell, datetime):
        return date_text(date_seconds(cell))
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else str(cell) if math.isinf(cell) else cell
    return cell


def whole_cell(text: str) -> str:
    """A pattern for this text with any spaces around it, which suits both Arrow and `re`."""
    escaped = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
    return rf"^\s*{escaped}\s*$"


def is_zero_padded(text: str) -> bool:
    return len(text) > 1 and text[0] == "0" and text.isdigit()


def parse_number(text: str, decimal: str) -> float | None:
    """The number in clean text, as a spreadsheet may show it, with this `decimal` mark."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if (decimal == "." or "." not in text) and _PLAIN_NUMBER.fullmatch(text):
        return float(text)
    if not text.isascii():
        if any(unicodedata.category(sign) == "No" for sign in text):  # ² and ① are not digits.
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    parts = _DECORATED_NUMBER.fullmatch(text)
    if not parts or not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    signs = parts["before"] + parts["sign"] + parts["after"]
    digits = re.sub(rf"[^\deE+\-{decimal}]", "", parts["digits"]).replace(decimal, ".")
    if signs not in ("", "+", "-", "()") or not _PLAIN_NUMBER.fullmatch(digits):
        return None
    number = float(digits + "e-2" if parts["unit"] == "%" and "e" not in digits.lower() else digits)
    return -number if signs in ("-", "()") else number


def is_number(cell: object) -> bool:
    """Whether a plain cell is a number, or spells one with either decimal mark."""
    if isinstance(cell, str):
        return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def spelled_value(text: str) -> Label | None:
    """The truth value or plainly written number in clean text, with long integers kept exact."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if _PLAIN_NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else label_of(float(text))
    return TRUTH_WORDS.get(text.lower())
