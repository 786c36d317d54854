"""Put a column's categories in the order that the user gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviz.errors import DtvizError, listing
from dtviz.model import Feature, Label
from dtviz.model.arrays import Ints
from dtviz.model.features import plain_labels
from dtviz.tables import category_codes


def in_order(feature: Feature, order: Sequence[Label]) -> tuple[Feature, Ints]:
    """The feature with its categories in this order, and the new code for each old one.

    The last of those is for the code -1, which stays.
    """
    order = plain_labels(order, f"ordered categories of {feature.name!r}")
    old_codes = category_codes(order, feature)
    listed = old_codes[old_codes >= 0]
    if len(set(listed.tolist())) < len(listed):
        raise DtvizError(f"ordered lists a category of {feature.name!r} twice, in two spellings.")
    new_codes = np.full(len(feature.categories) + 1, -1, np.int32)
    new_codes[listed] = np.flatnonzero(old_codes >= 0)
    if unlisted := [feature.categories[code] for code in np.flatnonzero(new_codes[:-1] < 0)]:
        raise DtvizError(
            f"{feature.name!r} also holds {listing(unlisted)}. List every category in ordered."
        )
    # A listed category that no row has keeps its place, since new rows may have it.
    pairs = zip(order, old_codes.tolist(), strict=True)
    categories = tuple(feature.categories[code] if code >= 0 else label for label, code in pairs)
    return replace(feature, categories=categories, ordered=True), new_codes
