"""Probe rows in which the value under test is written in another way."""

import math
import random
from collections.abc import Collection
from typing import TYPE_CHECKING

from dtviz.model import Ensemble, Feature, Label
from dtviz.model.features import readable_mark
from dtviz.verification.probes import NO_FEATURE, Probes, probe_frame

if TYPE_CHECKING:
    import pandas as pd

# Text that a reader of tables might take for a missing value, though a library does not.
_NEARLY_MISSING = ("", "NA")


def respelled_frame(
    model: Ensemble, probes: Probes, exact_columns: Collection[str], most_rows: int, seed: int
) -> "pd.DataFrame":
    """Each probe again for every alias or missing mark of the value that it tests.

    In `exact_columns` it is also repeated with near misses, such as "GOLD" for "Gold".
    """
    import pandas as pd

    spellings = [_spellings(each, each.name in exact_columns) for each in model.features]
    edits: list[tuple[int, int, Label]] = []
    for row, index in enumerate(probes.tested.tolist()):
        if index != NO_FEATURE:
            value = probes.matrix[row, index]
            others = spellings[index].get(None if math.isnan(value) else value, ())
            edits += [(row, index, spelling) for spelling in others]
    if len(edits) > most_rows:
        edits = random.Random(seed).sample(edits, most_rows)

    frame = probe_frame(model, probes.matrix[[row for row, _, _ in edits]])
    columns = {index: frame.iloc[:, index].tolist() for index in {index for _, index, _ in edits}}
    for position, (_, index, spelling) in enumerate(edits):
        columns[index][position] = spelling
    for index, cells in columns.items():
        frame[model.features[index].name] = pd.Series(cells, dtype=object)
    return frame


def _spellings(feature: Feature, with_near_misses: bool) -> dict[float | None, list[Label]]:
    """The other ways to write each category, by its code, and a missing value, under None."""
    codes = {category: code for code, category in enumerate(feature.categories)}
    spellings: dict[float | None, list[Label]] = {code: [] for code in codes.values()}
    spellings[None] = [readable_mark(feature, mark) for mark in feature.missing_values]
    for text, category in feature.aliases:
        spellings[codes[category]].append(text)
    texts = [category for category in codes if isinstance(category, str)]
    if with_near_misses and texts:
        spellings[None] += _NEARLY_MISSING
        for text in texts:
            spellings[codes[text]] += _near_misses(text)
    return spellings


def _near_misses(text: str) -> list[str]:
    variants = (text.upper(), text.lower(), f" {text}", f"{text} ", text.strip())
    return [variant for variant in dict.fromkeys(variants) if variant != text]
