"""Which text stands for which category."""

from collections.abc import Sequence

from dtviz.model import Feature, Label

# Text that means "missing" in any column of text, unless it is one of the categories.
BLANK_WORDS = ["", "<NA>", "?", "N/A", "NA", "NULL", "NaN", "NaT", "nan", "null"]


def spellings(feature: Feature, categories: Sequence[Label]) -> dict[Label, Label | None]:
    """Each category, then each alias, then the text that means a missing value.

    `categories` are the feature's, in the type that the target gives them.
    """
    typed = dict(zip(feature.categories, categories, strict=True))
    found: dict[Label, Label | None] = {category: category for category in categories}
    found |= {text: typed[category] for text, category in feature.aliases}
    return found | {mark: None for mark in feature.missing_values if isinstance(mark, str)}
