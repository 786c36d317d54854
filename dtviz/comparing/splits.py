"""Walk two single trees together, and list the splits that differ."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from dtviz.model import Ensemble
from dtviz.model.conditions import Branches, Condition
from dtviz.wording.conditions import Wording

_MOST_CATEGORIES = 6


class SplitChange(NamedTuple):
    """One place in both trees, by the node numbers that their pictures and rules show."""

    old_node: int
    new_node: int
    old: tuple[str, ...]  # The condition of each branch. A leaf has none.
    new: tuple[str, ...]

    def __str__(self) -> str:
        place = f"Node {self.old_node}"
        if self.new_node != self.old_node:
            place += f" (now node {self.new_node})"
        old, new = (" | ".join(branches) or "a leaf" for branches in (self.old, self.new))
        return f"{place}: was {old}; is {new}"


class _Side:
    """One of the two trees."""

    def __init__(self, model: Ensemble, other: Ensemble) -> None:
        # Where missing values go matters if either tree has met some.
        gappy = {
            other.features[i].name for i in other.used_features if not other.features[i].complete
        }
        features = [replace(f, complete=False) if f.name in gappy else f for f in model.features]
        self._model = replace(model, features=tuple(features))
        self._branches, self._wording = Branches(model, model.trees[0]), Wording(self._model)

    def sentences(self, node: int) -> tuple[str, ...]:
        conditions = [condition for child, condition in self._branches[node] if child >= 0]
        return tuple(self._wording.sentence(each, _MOST_CATEGORIES) for each in conditions)

    def children(self, node: int) -> dict[tuple[Hashable, Hashable], int]:
        """Each child, by the two parts of `_meaning`."""
        return {self._meaning(each): child for child, each in self._branches[node] if child >= 0}

    def _meaning(self, condition: Condition) -> tuple[Hashable, Hashable]:
        """What makes a branch the same branch in both trees, and its details, which may move."""
        feature = self._model.features[condition.feature]
        labels = frozenset(feature.categories[code] for code in condition.codes)
        side = condition.is_upper_limit if condition.is_comparison else condition.operator
        threshold = self._wording.comparison(condition) if condition.is_comparison else None
        details = threshold, condition.missing and not feature.complete, condition.zero_missing
        return (feature.name, side, labels), (*details, *map(self._meaning, condition.fallbacks))


def split_changes(old: Ensemble, new: Ensemble) -> tuple[SplitChange, ...]:
    """Nodes are paired as far as both trees have the same branches, or only a threshold moved."""
    before, after = _Side(old, new), _Side(new, old)
    changes, pending = [], [(0, 0)]
    while pending:
        old_node, new_node = pending.pop()
        old_children, new_children = before.children(old_node), after.children(new_node)
        if old_children.keys() != new_children.keys():
            sentences = before.sentences(old_node), after.sentences(new_node)
            changes.append(SplitChange(old_node, new_node, *sentences))
        partners = {branch: child for (branch, _), child in new_children.items()}
        for (branch, _), child in reversed(old_children.items()):
            if branch in partners:
                pending.append((child, partners[branch]))
    return tuple(changes)
