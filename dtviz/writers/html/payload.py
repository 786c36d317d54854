"""Pack a model for the page's script: a description for JSON, and one block of arrays."""

import zlib
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from dtviz.model import Ensemble, Feature, Tree
from dtviz.model.arrays import Array
from dtviz.model.binary import BinaryForest, binary_forest
from dtviz.model.events import event_of
from dtviz.model.features import label_text, readable_mark
from dtviz.model.precision import ZERO_BAND
from dtviz.options.pictures import Colors
from dtviz.wording.outcomes import reweighting_remark
from dtviz.writers.colors import class_colors
from dtviz.writers.diagram.labels import printable
from dtviz.writers.html.nodes import NamedArrays, describe_tree
from dtviz.writers.tree_view import TreeView

_ARITHMETIC = (
    *("base", "divisors", "scale", "offset", "precision", "link"),
    *("cutoff", "cutoff_inclusive"),
)


class _Packer:
    """Lays arrays end to end. Texts are stored once, and an array of them holds their positions."""

    def __init__(self) -> None:
        self.block = bytearray()
        self.texts: dict[str, int] = defaultdict(count(1).__next__, {"": 0})

    def add(self, arrays: NamedArrays) -> dict[str, tuple[str, int, int]]:
        """For each array that is not None: its JavaScript array type, start and length."""
        places = {}
        for name, array in arrays.items():
            if isinstance(array, list):
                array = np.fromiter(map(self.texts.__getitem__, array), np.int32, len(array))
            if array is not None:
                array = _narrowed(array)
                places[name] = array.dtype.name.title(), len(self.block), array.size
                padding = bytes(-array.nbytes % 8)  # A typed array must be aligned.
                self.block += array.tobytes() + padding
        return places


def _narrowed(array: Array) -> Array:
    if array.dtype.kind == "f":
        return array
    return array.astype(np.int8 if -128 <= array.min() <= array.max() < 128 else np.int32)


def _form_field(index: int, feature: Feature) -> dict[str, Any]:
    """What "Try a row" needs to read a value as the feature does."""
    codes = {category: code for code, category in enumerate(feature.categories)}
    marks = [readable_mark(feature, mark) for mark in feature.missing_values]
    return {
        "index": index,
        "name": printable(feature.name),
        "kind": feature.kind,
        "categories": [printable(label_text(category)) for category in feature.categories],
        "aliases": [(printable(text), codes[category]) for text, category in feature.aliases],
        "missingTexts": [printable(label_text(mark)) for mark in marks if mark != ""],
        "missingNumbers": feature.missing_numbers,
    }


def _forest_arrays(forest: BinaryForest) -> NamedArrays:
    # A node that ends a walk names input 0, which a model with no split lacks.
    inputs = np.resize(forest.inputs, len(forest.inputs) or 1)[forest.nodes["input"]]
    return {
        "feature": inputs["feature"],
        "zeroMissing": inputs["zero_missing"],
        "boundary": forest.nodes["boundary"],
        "children": forest.nodes["children"],
        "nodeIds": forest.node_ids,
        "leafOutputs": forest.leaf_outputs,
    }


def pack(
    model: Ensemble, view_of: Callable[[Tree], TreeView], colors: Colors | None
) -> tuple[dict[str, Any], bytes]:
    packer, forest = _Packer(), binary_forest(model)
    trees = []
    for index, (root, _, output, width) in enumerate(forest.trees.tolist()):
        about, arrays = describe_tree(view_of(model.trees[index]), index, colors)
        about |= {"root": root, "output": output, "width": width, "arrays": packer.add(arrays)}
        trees.append(about)
    description = {
        "classes": [printable(label_text(label)) for label in model.classes],
        "colors": class_colors(model.classes, colors, event_of(model)) if model.classes else [],
        "features": [_form_field(index, model.features[index]) for index in model.used_features],
        "notes": model.notes,
        "reweighting": reweighting_remark(model),
        "addsUp": not model.values_are_answers,
        "zeroBand": ZERO_BAND,
        "arithmetic": {name: getattr(model, name) for name in _ARITHMETIC},
        "forest": {"arrays": packer.add(_forest_arrays(forest))},
        "trees": trees,
        "texts": list(map(printable, packer.texts)),
    }
    return description, zlib.compress(packer.block, 1)
