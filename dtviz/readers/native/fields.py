"""Take values of the right kind out of a parsed document, remembering where a wrong one stood."""

import math
from collections.abc import Collection, Mapping
from datetime import datetime, time
from difflib import get_close_matches
from typing import Any, TypeVar

from dtviz.errors import DtvizError, suggest
from dtviz.model import Label
from dtviz.model.document import float_text
from dtviz.model.features import Kind, date_seconds, time_seconds

Entry = dict[Any, Any]
Meaning = TypeVar("Meaning")

_FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Mistake(DtvizError):
    """A fault at one key of one mapping or list, from which the file's reader finds the line."""

    def __init__(self, message: str, holder: object = None, key: object = None) -> None:
        super().__init__(message)
        self.holder, self.key = holder, key


def check_keys(entry: Entry, allowed: frozenset[str], what: str, usage: str = "") -> None:
    """Where no key is spelt much like the unknown one, `usage` helps more than a list of all."""
    if not allowed.issuperset(entry):
        key = next(key for key in entry if key not in allowed)
        misspelt = get_close_matches(as_text(key).lower(), allowed, cutoff=0.7)
        advice = usage if usage and not misspelt else suggest(key, sorted(allowed))
        raise Mistake(f"{what} has no {as_text(key)!r}. {advice}", entry, key)


def required(entry: Entry, key: str, what: str) -> Any:
    if key not in entry:
        raise Mistake(f"{what} needs {key!r}.", entry)
    return entry[key]


def as_text(label: Label) -> str:
    """A label as it was spelt in the file."""
    if isinstance(label, bool):
        return str(label).lower()
    return float_text(label) if isinstance(label, float) else str(label)


def label(holder: Any, key: Any) -> Label:
    value = holder[key]
    if not isinstance(value, Label):
        raise _wrong(holder, key, "one name or number")
    return value


def text(holder: Any, key: Any) -> str:
    return as_text(label(holder, key))


def number(holder: Any, key: Any, least: float = -math.inf, infinite: bool = False) -> float:
    value = holder[key]
    try:
        parsed = float(value.replace(".inf", "inf") if type(value) is str else value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if parsed >= least and type(value) is not bool and (infinite or not math.isinf(parsed)):
        return parsed
    raise _wrong(holder, key, "a number such as 2.5" + (", not negative" if least == 0 else ""))


def whole(holder: Any, key: Any, most: int) -> int:
    value = holder[key]
    if type(value) is not int or not 0 <= value <= most:
        raise _wrong(holder, key, f"a whole number from 0 to {most:,}")
    return value


def numbers(holder: Any, key: Any, least: float = -math.inf) -> list[float]:
    """A list of numbers, or one alone."""
    values = holder[key]
    if type(values) is not list:
        return [number(holder, key, least)]
    return [number(values, index, least) for index in range(len(values))]


def threshold(holder: Any, key: Any, kind: Kind) -> float:
    """A number, or for a date or a time either ISO text or its encoding in seconds."""
    value = holder[key]
    if kind == "number" or not isinstance(value, str) or value.endswith("inf"):
        return number(holder, key, infinite=True)
    try:
        if kind == "date":
            return date_seconds(datetime.fromisoformat(value))
        return time_seconds(time.fromisoformat(value))
    except ValueError:
        example = "2024-12-31" if kind == "date" else "08:30"
        raise _wrong(holder, key, f"a {kind} such as {example}") from None


def flag(entry: Entry, key: str) -> bool:
    return key in entry and choice(entry, key, _FLAG_WORDS)


def choice(entry: Entry, key: str, meanings: Mapping[str, Meaning]) -> Meaning:
    word = text(entry, key).lower()
    if word not in meanings:
        raise Mistake(f"{key!r} cannot be {word!r}. {suggest(word, meanings)}", entry, key)
    return meanings[word]


def one_of(entry: Entry, key: str, words: Collection[str]) -> Any:
    return choice(entry, key, {word: word for word in words})


def items(holder: Any, key: Any) -> list[Any]:
    if not isinstance(found := holder[key], list):
        raise _wrong(holder, key, "a list")
    return found


def mapping(holder: Any, key: Any) -> Entry:
    if not isinstance(found := holder[key], dict):
        raise _wrong(holder, key, "a set of `key: value` lines")
    return found


def labels(holder: Any, key: Any) -> list[Label]:
    """A list of labels, or one alone."""
    values = holder[key]
    if not isinstance(values, list):
        return [label(holder, key)]
    return [label(values, index) for index in range(len(values))]


def texts(holder: Any, key: Any) -> tuple[str, ...]:
    return tuple(map(as_text, labels(holder, key)))


def _wrong(holder: Any, key: Any, wanted: str) -> Mistake:
    subject = repr(key) if isinstance(holder, dict) else "Each item here"
    value = holder[key]
    found = {dict: "a mapping", list: "a list", type(None): "nothing"}.get(type(value))
    return Mistake(f"{subject} must be {wanted}, not {found or repr(value)[:60]}.", holder, key)
