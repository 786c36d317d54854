"""Pack a model for the page's script: a description for JSON, and one block of arrays."""

import zlib
from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from dtviz.model import Ensemble, Feature
from dtviz.model.arrays import Array
from dtviz.model.binary import binary_forest
from dtviz.model.features import label_text
from dtviz.model.precision import ZERO_BAND
from dtviz.wording.outcomes import combination_text, impurity_name
from dtviz.writers.colors import Colors, class_colors
from dtviz.writers.diagram.lines import printable
from dtviz.writers.html.nodes import describe_tree

_ARITHMETIC = (
    *("base", "divisors", "scale", "offset", "precision", "link"),
    *("cutoff", "cutoff_inclusive"),
)


class _Packer:
    """Lays arrays end to end. A column of words becomes positions in one list of texts."""

    def __init__(self) -> None:
        self.block = bytearray()
        self.texts: dict[str, int] = defaultdict(count(1).__next__, {"": 0})

    def add(self, columns: dict[str, Any]) -> dict[str, tuple[str, int, int]]:
        """For each column that is not None: its JavaScript array type, start and length."""
        places = {}
        for name, column in columns.items():
            if isinstance(column, list):
                column = np.fromiter(map(self.texts.__getitem__, column), np.int32, len(column))
            if column is not None:
                array = _narrowed(column)
                places[name] = array.dtype.name.title(), len(self.block), array.size
                self.block += array.tobytes() + bytes(-array.nbytes % 8)
        return places


def _narrowed(array: Array) -> Array:
    if array.dtype.kind == "f":
        return array
    return array.astype(np.int8 if -128 <= array.min() <= array.max() < 128 else np.int32)


def _form_field(index: int, feature: Feature) -> dict[str, Any]:
    """What "Try a row" needs to read a value as the feature does."""
    codes = {category: code for code, category in enumerate(feature.categories)}
    return {
        "index": index,
        "name": printable(feature.name),
        "kind": feature.kind,
        "categories": [printable(label_text(category)) for category in feature.categories],
        "aliases": [(printable(text), codes[category]) for text, category in feature.aliases],
        "missingTexts": [
            printable(label_text(mark)) for mark in feature.missing_values if mark != ""
        ],
        "missingNumbers": feature.missing_numbers if feature.kind == "number" else (),
    }


def pack(model: Ensemble, colors: Colors | None) -> tuple[dict[str, Any], bytes]:
    packer, steps = _Packer(), binary_forest(model)
    # A step that ends a walk names input 0, which a model with no split lacks.
    inputs = np.resize(steps.inputs, len(steps.inputs) or 1)[steps.nodes["input"]]
    step_columns = {
        "feature": inputs["feature"],
        "blanksZero": inputs["zero_missing"],
        "boundary": steps.nodes["boundary"],
        "exits": steps.nodes["children"],
        "node": steps.node_ids,
        "leafOutputs": steps.leaf_outputs,
    }
    trees = []
    for index, (root, _, output, width) in enumerate(steps.trees.tolist()):
        about, columns = describe_tree(model, index, colors)
        trees.append(about | {"root": root, "output": output, "width": width})
        trees[-1]["arrays"] = packer.add(columns)
    description = {
        "classes": [printable(label_text(label)) for label in model.classes],
        "colors": class_colors(model.classes, colors) if model.classes else [],
        "features": [_form_field(index, model.features[index]) for index in model.used_features],
        "notes": list(filter(None, [combination_text(model), *model.notes])),
        "addsUp": not model.values_are_answers,
        "impurityName": impurity_name(model.criterion),
        "zeroBand": ZERO_BAND,
        "arithmetic": {name: getattr(model, name) for name in _ARITHMETIC},
        "steps": {"arrays": packer.add(step_columns)},
        "trees": trees,
        "texts": list(map(printable, packer.texts)),
    }
    return description, zlib.compress(packer.block, 1)
