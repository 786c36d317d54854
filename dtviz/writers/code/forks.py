"""A tree as the two-way tests that a program makes, ordered so that code need not nest deeply.

A split of many branches becomes a chain of forks. The conditions of a split exclude each other, so
they may be asked in any order, and the last need not be asked at all. In a tall tree the deepest
branch goes last: it then follows the others instead of nesting inside them, and nesting grows only
with the logarithm of the tree's size.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeGuard

import numpy as np

from dtviz.model import LEAF, STOP, Ensemble, Tree
from dtviz.model.conditions import Branches, Condition

# Up to this many forks on a path, a subtree is written as plain nested if and else.
PLAIN_HEIGHT = 12


class Fork(NamedTuple):
    condition: Condition
    then: "Way"
    otherwise: "Way"
    height: int  # Forks on the longest path.
    nesting: int  # How deep code nests if `otherwise` follows its fork rather than nesting.


# A fork, the node whose value is the answer, NO_ANSWER, or a call that stands for a subtree.
Way = Fork | int | str


class Forks(NamedTuple):
    root: Way
    stranded: dict[int, int]  # The nodes where a row can stop with no value, and their features.
    always_answers: bool


def fork(condition: Condition, then: Way, otherwise: Way) -> Fork:
    height, nesting = otherwise[3:] if isinstance(otherwise, Fork) else (0, 0)
    if isinstance(then, Fork):
        height, nesting = max(height, then.height), max(nesting, then.nesting + 1)
    return Fork(condition, then, otherwise, height + 1, nesting or 1)


def make_forks(model: Ensemble, tree: Tree, plain_height: int = PLAIN_HEIGHT) -> Forks:
    branches = Branches(model, tree)
    ways: list[Way] = list(range(tree.n_nodes))
    stranded: dict[int, int] = {}
    blanks = False
    for node in np.flatnonzero(tree.feature != LEAF)[::-1].tolist():
        choices: list[tuple[Condition, Way]] = []
        for child, condition in branches[node]:
            if condition.operator == "never" and not _can_hold(condition):
                continue
            if child >= 0:
                choices.append((condition, ways[child]))
            elif child == STOP:
                choices.append((condition, node))
                if np.isnan(tree.value[node, 0]):
                    stranded[node] = condition.feature
            else:
                choices.append((condition, child))
                blanks = True
        way = choices.pop(_last(choices, plain_height))[1]
        for condition, then in reversed(choices):
            way = fork(condition, then, way)
        ways[node] = way
    return Forks(ways[0], stranded, not (blanks or stranded))


def bottom_up(root: Way) -> list[Fork]:
    """Every fork, each after those below it."""
    order = [root] if isinstance(root, Fork) else []
    for _, then, otherwise, _, _ in order:
        if isinstance(then, Fork):
            order.append(then)
        if isinstance(otherwise, Fork):
            order.append(otherwise)
    return order[::-1]


def deciding(forks: Forks, classes: Sequence[int]) -> Forks:
    """Without the forks whose two ways end in the same one of the nodes' `classes`."""

    def has_class(way: Way) -> TypeGuard[int]:
        return isinstance(way, int) and way >= 0 and way not in forks.stranded

    changed: dict[int, Way] = {}
    for way in bottom_up(forks.root):
        then = changed.get(id(way.then), way.then)
        otherwise = changed.get(id(way.otherwise), way.otherwise)
        if has_class(then) and has_class(otherwise) and classes[then] == classes[otherwise]:
            changed[id(way)] = then
        elif then is not way.then or otherwise is not way.otherwise:
            changed[id(way)] = fork(way.condition, then, otherwise)
    return forks._replace(root=changed.get(id(forks.root), forks.root))


def _can_hold(condition: Condition) -> bool:
    return condition.missing or any(each.operator != "never" for each in condition.fallbacks)


def _last(choices: list[tuple[Condition, Way]], plain_height: int) -> int:
    """The branch to leave for `else`: the deepest if that matters, or the hardest to spell."""
    is_tall = False
    for _, way in choices:
        is_tall |= isinstance(way, Fork) and way.height + len(choices) > plain_height + 1
    ranks = [
        (
            way.nesting if is_tall and isinstance(way, Fork) else 0,
            condition.operator in ("not in", "always"),
            condition.missing,
            place,
        )
        for place, (condition, way) in enumerate(choices)
    ]
    return max(ranks)[-1]
