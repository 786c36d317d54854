"""Two-way category splits, which the libraries store as sets of codes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from dtviz.model.arrays import Ints
from dtviz.model.tree import Groups


def bitset_members(words: ArrayLike) -> Ints:
    """The positions of the set bits in a run of 32-bit words."""
    packed = np.ascontiguousarray(words, "<u4").view(np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


def two_groups(listed: Iterable[int], side: int, n_categories: int, other: int) -> Groups:
    """Send the listed codes to `side`, and all other known codes to the opposite one.

    The branch that `other` names takes whatever is not listed, so its group stays empty. That
    keeps a split small when its column has thousands of categories.
    """
    members = {code for code in listed if 0 <= code < n_categories}
    if other == side:
        members, side = set(range(n_categories)) - members, 1 - side
    group = tuple(sorted(members))
    return ((), group) if side else (group, ())
