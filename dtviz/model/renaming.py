"""Give a model's columns, classes and categories the user's own names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dtviz.errors import DtvizError, listing, suggest
from dtviz.model.ensemble import Ensemble
from dtviz.model.features import Feature, Label, label_text

Names = Mapping[Any, Any]


def rename_features(model: Ensemble, names: Sequence[str] | Names) -> Ensemble:
    """Supply every name in order, or map old names to new."""
    if isinstance(names, str):
        raise DtvizError("feature_names must be a list of names, or a dict from old to new.")
    old = [feature.name for feature in model.features]
    new = _renamed(old, names, "column") if isinstance(names, Mapping) else list(names)
    if not isinstance(names, Mapping) and any(feature.by_name for feature in model.features):
        raise DtvizError(
            f"The order of this model's columns ({listing(old)}) is unknown. Map old names to new."
        )
    if model.open_ended and len(new) > len(old):
        unused = tuple(Feature(str(name)) for name in new[len(old) :])
        named = rename_features(model, list(map(str, new[: len(old)])))
        return replace(named, features=named.features + unused, open_ended=False)
    if len(new) != len(old):
        raise DtvizError(
            f"The model has {len(old)} columns ({listing(old)}), but feature_names has {len(new)}. "
            "Give them all, or map old names to new."
        )
    features = (replace(each, name=str(n)) for each, n in zip(model.features, new, strict=True))
    return replace(model, features=tuple(features))


def rename_classes(model: Ensemble, names: Names) -> Ensemble:
    if not model.classes:
        raise DtvizError("This model predicts numbers, so it has no classes to name.")
    return replace(model, classes=tuple(_renamed(model.classes, names, "class")))


def rename_categories(model: Ensemble, names: Mapping[str, Names]) -> Ensemble:
    """For each column named, map its codes or categories to new ones."""
    features = {feature.name: feature for feature in model.features}
    for column, mapping in names.items():
        if column not in features or features[column].kind != "category":
            choices = [name for name, each in features.items() if each.kind == "category"]
            raise DtvizError(f"{column!r} is not a category column. {suggest(column, choices)}")
        feature = features[column]
        # A source lists only the codes that its splits mention, so extra names are no mistake.
        listed = set(map(label_text, feature.categories))
        used = {old: new for old, new in mapping.items() if label_text(old) in listed}
        categories = _renamed(feature.categories, used or mapping, "category")
        if feature.rounding != "none":
            categories += [new for old, new in mapping.items() if old not in used]
        features[column] = replace(feature, categories=tuple(categories), rounding="none")
    return replace(model, features=tuple(features.values()))


def _renamed(labels: Sequence[Label], names: Names, what: str) -> list[Label]:
    if not isinstance(names, Mapping):
        raise DtvizError(
            f"Name each {what} by its label, since a list can be in the wrong order: give "
            f"{{{labels[0]!r}: 'name', ...}}, or {label_text(labels[0])}=name in the shell."
        )
    # The shell gives every label as text.
    positions: dict[Label, int] = {label_text(label): i for i, label in enumerate(labels)}
    positions |= {label: i for i, label in enumerate(labels)}
    renamed = list(labels)
    for old, new in names.items():
        if old not in positions:
            raise DtvizError(f"The model has no {what} {old!r}. {suggest(old, labels)}")
        renamed[positions[old]] = new
    return renamed
