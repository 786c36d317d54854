"""A short fingerprint of a model, which its file and every program written from it carry."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dtviz.model.ensemble import Ensemble, node_classes
from dtviz.model.features import Label
from dtviz.model.tree import STOP, Tree


class Checksum(NamedTuple):
    """It has parts so that the reader of an edited file can tell what was edited.

    Saved files hold it, so what goes into the first three parts belongs to the file format.
    """

    splits: str
    class_names: str
    class_order: str
    answers: str  # All else that a prediction depends on.


def checksum(model: Ensemble) -> str:
    """The same for a model and its saved copy, and different once a prediction may differ."""
    splits, classes = splits_digest(model.trees), class_digests(model.classes)
    return "-".join(Checksum(splits, *classes, _answers_digest(model)))


def class_digests(classes: Sequence[Label]) -> tuple[str, str]:
    """Of the names whatever their order, and of the names in order."""
    names = [json.dumps(label) for label in classes]
    return _digest(sorted(names))[:4], _digest(names)[:4]


def splits_digest(trees: Iterable[Tree]) -> str:
    """Changes when some row could reach another node, but not with names or predictions."""
    digest = hashlib.sha256()
    for tree in trees:
        is_category = np.isnan(tree.threshold)
        threshold = np.where(is_category, 0.0, tree.threshold) + 0.0
        other = np.where(is_category, tree.other, STOP)
        columns = (tree.parent, tree.feature, threshold, tree.strict, tree.missing, other)
        digest.update(np.array([*columns, tree.zero_missing], "<f8").tobytes())
        numbers = [
            number
            for _, groups in sorted(tree.groups.items())
            for codes in groups
            for number in (len(codes), *codes)
        ]
        digest.update(np.array(numbers, "<i8").tobytes())
    return digest.hexdigest()[:12]


def _answers_digest(model: Ensemble) -> str:
    columns = [
        (f.name, f.kind, f.categories, f.precision, f.rounding, f.aliases, f.missing_values)
        for f in (model.features[index] for index in model.used_features)
    ]
    arithmetic = model.combine, model.base, model.scale, model.offset, model.precision
    outcome = model.link, model.cutoff, model.cutoff_inclusive
    trees = [_tree_answers(tree) for tree in model.trees]
    return _digest([columns, arithmetic, outcome, trees])[:8]


def _tree_answers(tree: Tree) -> object:
    # NaN and zero each have several bit patterns, which a saved file does not keep apart.
    values = np.nan_to_num(tree.value, nan=np.inf) + 0.0
    numbers = np.column_stack((values, node_classes(tree))).astype("<f8")
    surrogates = [
        (node, each.feature, each.groups, int(each.other))
        if each.groups
        else (node, each.feature, float(each.threshold), bool(each.strict), bool(each.flipped))
        for node, chain in sorted(tree.surrogates.items())
        for each in chain
    ]
    return tree.output, hashlib.sha256(numbers.tobytes()).hexdigest(), surrogates


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=int).encode()).hexdigest()
