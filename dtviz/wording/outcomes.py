"""What a model and each of its nodes predict, in words."""

import math
from collections.abc import Callable

import numpy as np

from dtviz.model.ensemble import Ensemble, node_classes
from dtviz.model.events import knows_rates
from dtviz.model.features import Feature, Label, label_text, readable_mark
from dtviz.model.tree import Tree
from dtviz.wording.phrases import number_text, plural, series
from dtviz.wording.quoting import category_text, name_text

_LONGEST_TARGET = 14  # A longer name of the target is not repeated on every leaf.
# Nobody would take these for a category.
_PLAINLY_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null"}


def outcome_texts(model: Ensemble, tree: Tree) -> list[str]:
    """By node: its class, its number or its signed contribution; empty where it is unknown."""
    if model.values_are_probabilities:
        names = [*map(label_text, model.classes), ""]
        return [names[index] for index in node_classes(tree).tolist()]
    spell = value_speller(model)
    if tree.value.shape[1] == 1:
        texts = list(map(spell, tree.value[:, 0].tolist()))
    else:
        texts = [" / ".join(map(spell, parts)) for parts in tree.value.tolist()]
    for node in np.flatnonzero(np.isnan(tree.value[:, 0])).tolist():
        texts[node] = ""
    return texts


def class_names(model: Ensemble) -> list[str]:
    """A bare 0 or True would say little, so such labels get the target's name."""
    names = [label_text(label) for label in model.classes]
    if not all(name.isdigit() or name in ("True", "False", "-1") for name in names):
        return names
    prefix = f"{model.target} =" if 0 < len(model.target or "") <= _LONGEST_TARGET else "class"
    return [f"{prefix} {name}" for name in names]


def value_speller(model: Ensemble) -> Callable[[float], str]:
    """A function that words a node's number.

    A contribution gets its sign. A prediction gets enough digits to tell apart values that lie
    close together, as years and latitudes do.
    """
    if not model.values_are_answers:
        return _signed
    low, high = np.nanmin(model.trees[0].value), np.nanmax(model.trees[0].value)
    half_range = high / 2 - low / 2  # The whole range could overflow.
    common_digits = math.log10(max(-low, high) / half_range / 2) if half_range > 0 else 0
    digits = min(max(4, 3 + round(common_digits)), 15)
    # The nudge makes a mean such as 0.22925 read the same in whatever order it was summed.
    nudge = 1 + 1e-13 * (digits <= 10 and max(-low, high) < 1e10)
    return lambda value: number_text(value * nudge, digits)


def value_name(model: Ensemble) -> str:
    """What to call the number that a node holds."""
    return "mean" if model.criterion == "squared_error" and model.values_are_answers else "value"


def _signed(number: float) -> str:
    return f"+{number_text(number)}" if number > 0 else number_text(number)


def remarks(model: Ensemble, shows_rates: bool = False) -> list[str]:
    """What to say above a model's trees: how they combine, class weights, costs and caveats."""
    notes = [f"Note: {note}" for note in model.notes]
    return list(
        filter(None, [combination_text(model), *reading_remarks(model, shows_rates), *notes])
    )


def reading_remarks(model: Ensemble, shows_rates: bool) -> list[str]:
    """What it takes to read the nodes rightly: class weights, costs and marks of missing values.

    Nodes that show rates have had any known class weights undone.
    """
    weights = reweighting_remark(model)
    if weights and shows_rates and knows_rates(model):
        weights = (
            "Class weights have reweighted the model's probabilities and predictions, but not "
            "the rates shown."
        )
    return list(filter(None, [weights, costs_remark(model), *missing_value_remarks(model)]))


def reweighting_remark(model: Ensemble) -> str:
    """What to say wherever probabilities are shown; empty without class weights."""
    if not model.class_weights:
        return ""
    return "Class weights have reweighted the probabilities, so they are not the rates in the data."


def costs_remark(model: Ensemble) -> str:
    """Why a node may predict a class that is not its likeliest; empty without costs."""
    if len(set(model.costs)) < 2:
        return ""
    costs = [
        f"{number_text(cost)} for {category_text(label)}"
        for label, cost in zip(model.classes, model.costs, strict=True)
        if cost != 1 or len(model.classes) == 2
    ]
    costs += ["1 for any other class"] * (len(costs) < len(model.classes))
    return f"Costs chose the predictions: a missed row costs {series(costs, 'and')}."


def missing_value_remarks(model: Ensemble) -> list[str]:
    """Sentences such as "-999 counts as missing in age and fare.", for the columns in use."""
    names_by_marks: dict[tuple[str, ...], list[str]] = {}
    for feature in (model.features[index] for index in model.used_features):
        marks = [mark for mark in feature.missing_values if _looks_like_data(feature, mark)]
        if marks:
            texts = tuple(category_text(readable_mark(feature, mark)) for mark in marks)
            names_by_marks.setdefault(texts, []).append(name_text(feature.name))
    return [
        f"{series(marks, 'and')} {'count' if len(marks) > 1 else 'counts'} as missing in "
        f"{series(names, 'and')}."
        for marks, names in names_by_marks.items()
    ]


def _looks_like_data(feature: Feature, mark: Label) -> bool:
    if not isinstance(mark, str):
        return True
    is_word = any(map(str.isalnum, mark)) and mark.strip().lower() not in _PLAINLY_MISSING
    return is_word and feature.kind == "category"


def combination_text(model: Ensemble) -> str:
    """How the trees' contributions become a prediction; empty where the nodes hold predictions."""
    if model.values_are_answers:
        return ""
    score = f"the {model.combine if model.combine != 'vote' else 'mean'} of the contributions"
    if any(model.base):
        start = " / ".join(map(number_text, model.base))
        score = (
            f"{start} plus {score}"
            if model.combine == "sum"
            else f"{score}, with {start} added first"
        )
    if model.scale != 1:
        score += f", times {number_text(model.scale)}"
    if any(model.offset):
        score += f", plus {' / '.join(map(number_text, model.offset))}"
    result = "probability" if model.classes else "prediction"
    link = "it" if model.link == "identity" else f"its {model.link.replace('_', ' ')}"
    return f"The score is {score}; {link} is the {result}."


def impurity_name(criterion: str | None) -> str:
    names = {"gini": "Gini", "gain_ratio": "entropy", "squared_error": "variance"}
    return names.get(criterion, criterion.replace("_", " ")) if criterion else "impurity"


def tree_title(model: Ensemble, index: int) -> str:
    """Which member of an ensemble a tree is, and what its values mean. Trees count from 0."""
    tree = model.trees[index]
    title = f"Tree {index} ({plural(len(model.trees), 'tree')} in all)"
    if model.values_are_answers:
        return f"{title}: the trees {'vote' if model.combine == 'vote' else 'are averaged'}"
    score = "the score"
    if model.classes and tree.value.shape[1] == 1:
        label = model.classes[1 if model.is_binary_margin else tree.output]
        score += f" of {'' if isinstance(label, str) else 'class '}{label_text(label)}"
    return f"{title}: leaves are contributions to {score}"
