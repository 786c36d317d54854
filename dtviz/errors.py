"""What dtviz raises and warns with, and the wording that its messages share."""

import difflib
import importlib
from collections.abc import Collection, Iterable
from numbers import Integral
from types import ModuleType


class DtvizError(ValueError):
    """Something the user can mend. The message says what is wrong and what to do."""


class DtvizWarning(UserWarning):
    """The result stands, but the user should know something about it."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items and count the rest."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or lists them where none is near."""
    by_spelling = {str(item).casefold(): item for item in known}
    near = difflib.get_close_matches(str(name).casefold(), by_spelling, n=1)
    if near:
        return f"Did you mean {by_spelling[near[0]]!r}?"
    return f"Choose from {listing(by_spelling.values(), most=20)}."


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):  # A tuple takes a value that cannot be hashed.
        raise DtvizError(f"{option} cannot be {value!r}. {suggest(value, choices)}")


def check_whole(option: str, value: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"{least} or more" if most is None else f"from {least} to {most:,}"
    raise DtvizError(f"{option} must be a whole number, {allowed}, not {value!r:.60}.")


def require(module: str, purpose: str, package: str | None = None) -> ModuleType:
    """Import an optional library, or say in one line which to install."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = package or module.partition(".")[0]
        raise DtvizError(f"{purpose} needs {package}: pip install {package}") from None
