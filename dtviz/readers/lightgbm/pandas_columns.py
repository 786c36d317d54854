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
    # The likeliest reading comes first: an ordered column has rows at both ends of its list, and
    # every categorical feature has a list.
    for has_both_ends, must_match in ((True, categorical), (False, categorical), (False, ())):
        fits = [_fitting_lists(described, lists, has_both_ends) for described in ranges]
        # Bit n of before[i] says that the features before i can take exactly the first n lists.
        before = [1]
        for index, fit in enumerate(fits):
            by_taking = (before[-1] & fit) << 1
            by_skipping = 0 if index in must_match else before[-1]
            before.append(by_taking | by_skipping)
        if before[-1] >> len(lists):
            break
    expect(before[-1] >> len(lists), "its pandas categories fit none of its columns")

    # Go back through the features. Bit n of `after` says that the later features can take exactly
    # the lists from n on. A feature is matched if only one list is possible for it.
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


def _fitting_lists(described: str, lists: Sequence[Sequence[Any]], has_both_ends: bool) -> int:
    """The lists whose codes a feature could hold, as the bits of an integer."""
    lowest, highest = _span_of_codes(described)
    if has_both_ends and described.startswith("["):
        fits = [(lowest, highest) == (0, len(labels) - 1) for labels in lists]
    else:
        fits = [highest < len(labels) for labels in lists]
    return sum(fit << position for position, fit in enumerate(fits))


def _span_of_codes(described: str) -> tuple[float, float]:
    """The lowest and highest value in "none", a range such as "[0:4]", or a list of codes.

    The highest is infinite if the values cannot be codes.
    """
    values = [float(value) for value in described.replace("none", "-1").strip("[]").split(":")]
    least_code = 0 if described.startswith("[") else -1
    are_codes = all(value.is_integer() and value >= least_code for value in values)
    return min(values), max(values) if are_codes else float("inf")
