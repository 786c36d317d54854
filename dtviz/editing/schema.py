"""Widen a model's columns and classes to take in a table, without changing where any row goes."""

from collections.abc import Mapping
from dataclasses import replace

from dtviz.learn.ordering import in_order
from dtviz.model import Ensemble, Feature, Label, Tree
from dtviz.model.arrays import Ints
from dtviz.model.features import label_text
from dtviz.model.tree import Groups
from dtviz.tables import category_codes


def with_columns(model: Ensemble, found: Mapping[int, Feature]) -> Ensemble:
    """`found` has the features that reading a table gave, by their places in the model.

    A place past the model's last is a new column. Only a column that some split uses has a meaning
    to keep.
    """
    features, tree = dict(enumerate(model.features)), model.trees[0]
    for index, new in sorted(found.items()):
        old = features.get(index, Feature(new.name, by_name=model.open_ended))
        if index not in model.used_features:
            features[index] = replace(new, name=old.name, by_name=old.by_name)
        elif old.kind != new.kind:
            continue
        elif old.kind != "category":
            features[index] = _widened(old, new)
        else:
            features[index] = _widened(_with_categories(old, new), new)
            if new.ordered and not _agrees_in_order(old, new):
                features[index], codes = in_order(features[index], new.categories)
                tree = _recoded(tree, index, codes)
    return replace(model, features=tuple(features.values()), trees=(tree,))


def _agrees_in_order(old: Feature, new: Feature) -> bool:
    codes = category_codes(new.categories, old).tolist()
    return old.ordered and -1 not in codes and codes == sorted(codes)


def _widened(old: Feature, new: Feature) -> Feature:
    """With the table's marks for missing values, and its notation."""
    marks = old.missing_values
    if old.tolerant or old.kind != "category":
        taken = {*old.categories, *dict(old.aliases), *marks}
        marks += tuple(mark for mark in new.missing_values if mark not in taken)
    return replace(
        old,
        missing_values=marks,
        notation=old.notation if any(old.notation) else new.notation,
        complete=old.complete and new.complete,
    )


def _with_categories(old: Feature, new: Feature) -> Feature:
    """With the table's other categories at the end, and its other spellings."""
    holds_text = any(isinstance(label, str) for label in old.categories)
    meanings: dict[Label, Label] = {}  # What each of the table's categories is in the model.
    for label, code in zip(new.categories, category_codes(new.categories, old), strict=True):
        if code >= 0:
            meanings[label] = old.categories[code]
        # Only a new order has a place for a new category, and categories are all of one type.
        elif (new.ordered or not old.ordered) and (holds_text or not isinstance(label, str)):
            meanings[label] = label_text(label) if holds_text else label
    taken = {*old.missing_values, *dict(old.aliases)}
    categories = dict.fromkeys([*old.categories, *(x for x in meanings.values() if x not in taken)])
    aliases = dict(old.aliases)
    for text, label in [*((x, x) for x in new.categories if isinstance(x, str)), *new.aliases]:
        is_new = text not in categories and text not in taken
        if old.tolerant and is_new and meanings.get(label) in categories:
            aliases[text] = meanings[label]
    return replace(old, categories=tuple(categories), aliases=tuple(aliases.items()))


def _recoded(tree: Tree, feature: int, new_codes: Ints) -> Tree:
    def recode(index: int, groups: Groups) -> Groups:
        if index != feature:
            return groups
        return tuple(tuple(sorted(new_codes[list(codes)].tolist())) for codes in groups)

    surrogates = {
        node: tuple(each._replace(groups=recode(each.feature, each.groups)) for each in chain)
        for node, chain in tree.surrogates.items()
    }
    groups = {node: recode(tree.feature.item(node), each) for node, each in tree.groups.items()}
    return replace(tree, groups=groups, surrogates=surrogates)
