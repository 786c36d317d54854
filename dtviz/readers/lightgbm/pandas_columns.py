"""Which columns the lists in `pandas_categorical` belong to, since LightGBM does not say.

The lists are in the columns' order. An unordered category column is a categorical feature, but an
ordered one is a number that holds codes, and a categorical feature may have been plain integers.
"""

from collections.abc import Collection, Sequence
from typing import Any

from dtviz.errors import DtvizError
from dtviz.readers.boosters import expect

_MOST_PAIRS = 4_000_000


def match_lists(
    lists: Sequence[Sequence[Any]],
    names: Sequence[str],
    ranges: Sequence[str],
    categorical: Collection[int],
    used: Collection[int],
) -> dict[int, Sequence[Any]]:
    """By feature, the labels of its codes. `ranges` is the header's `feature_infos`."""
    if not lists:
        return {}
    expect(len(lists) * len(names) <= _MOST_PAIRS, "it has too many category columns")
    spans = [_span_of_codes(described) for described in ranges]
    # The likeliest reading comes first: an ordered column has rows at both ends of its list, and
    # every categorical feature has a list.
    for has_both_ends, must_match in ((True, categorical), (False, categorical), (False, ())):
        # Sets, as the bits of integers: which lists a feature fits, and how many may precede it.
        fits, before = [], [1]
        for index, (lowest, highest) in enumerate(spans):
            is_exact = has_both_ends and ranges[index].startswith("[")
            fit = sum(
                1 << at
                for at, labels in enumerate(lists)
                if (
                    (lowest, highest) == (0, len(labels) - 1) if is_exact else highest < len(labels)
                )
            )
            fits.append(fit)
            before.append((before[-1] & fit) << 1 | (0 if index in must_match else before[-1]))
        if before[-1] >> len(lists):
            break
    expect(before[-1] >> len(lists), "its pandas categories fit none of its columns")

    matched = {}
    after = 1 << len(lists)
    for index in reversed(range(len(names))):
        taken = before[index] & fits[index] & after >> 1
        skipped = 0 if index in must_match else before[index] & after
        if taken.bit_count() == 1 and not skipped:
            matched[index] = lists[taken.bit_length() - 1]
        elif taken and index in used:
            raise DtvizError(
                f"LightGBM does not record whether {names[index]!r} held numbers or which of the "
                "pandas categories. Make every category column unordered, or give its codes as "
                "integers, and fit again."
            )
        after = taken | skipped
    return matched


def _span_of_codes(described: str) -> tuple[float, float]:
    """From "none", a range such as "[0:4]" or a list of codes; endless if these aren't codes."""
    values = [float(value) for value in described.replace("none", "-1").strip("[]").split(":")]
    blank = 0 if described.startswith("[") else -1
    are_codes = all(value.is_integer() and value >= blank for value in values)
    return min(values), max(values) if are_codes else float("inf")
