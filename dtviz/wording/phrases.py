"""Numbers, counts and users' text as people read them."""

import math
from collections.abc import Sequence

from dtviz.model.features import exact_text

_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), 127, 0x85, 0x2028, 0x2029)}


def one_line(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def number_text(value: float, digits: int = 4) -> str:
    """A predicted value or a statistic, to so many digits, keeping every whole digit."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,}".removesuffix(".0") if abs(rounded) >= 1000 else exact_text(rounded)


def count_text(count: float) -> str:
    return f"{int(count):,}" if count % 1 == 0 else number_text(count)


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{count_text(count)} {noun if count == 1 else nouns or noun + 's'}"


def series(items: Sequence[str], conjunction: str) -> str:
    """For example "a, b or c"."""
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]


def percent_text(share: float) -> str:
    """A whole percentage that never rounds to all or nothing."""
    if 0.995 <= share < 1:
        return ">99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def rate_text(share: float) -> str:
    """A percentage that suits a rare event: 0.42%, 5.2%, 17%. It never rounds to all or nothing."""
    percent = 100 * share
    if 0 < percent < 0.995:
        return "<0.0001%" if percent < 1e-4 else f"{percent:.2g}%"
    if 99.5 <= percent < 100:
        return ">99.9%" if percent > 99.9 else f"{percent:.1f}%"
    return f"{percent:.1f}%" if 0 < percent < 9.95 else f"{percent:.0f}%"


def known(number: float | None) -> bool:
    return number is not None and not math.isnan(number)
