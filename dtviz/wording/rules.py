"""The rule that leads to a node: its path's conditions, merged column by column."""

from collections.abc import Iterator
from typing import NamedTuple

from dtviz.model.conditions import Branches, Condition
from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import Tree
from dtviz.wording.conditions import Wording

_FLIPPED = {">": "<", "≥": "≤"}


class Clause(NamedTuple):
    """All that a path asks of one column. It replaces any clause above it with the same key."""

    key: int
    text: str
    conditions: tuple[Condition, ...]  # One, or the two ends of a range.


def paths(model: Ensemble, tree: Tree) -> Iterator[tuple[int, Clause | None, dict[int, Clause]]]:
    """Each node in order, the clause that its own branch changed, and all its clauses by key."""
    branches, wording = Branches(model, tree), Wording(model, tree)
    pending: list[tuple[int, Clause | None, dict[int, Clause]]] = [(0, None, {})]
    while pending:
        yield (step := pending.pop())
        node, _, path = step
        for child, condition in reversed(branches[node]):
            if child >= 0:
                # These two kinds don't reduce to a range, so each keeps a clause of its own.
                stands_alone = condition.zero_missing or condition.fallbacks
                key = -1 - node if stands_alone else condition.feature
                merged = _merge(path[key].conditions, condition) if key in path else (condition,)
                clause = Clause(key, _text(wording, merged), merged)
                pending.append((child, clause, {**path, key: clause}))


def leaf_rules(model: Ensemble, tree: Tree) -> Iterator[tuple[int, str]]:
    for node, _, path in paths(model, tree):
        if not tree.children[node]:
            texts = [clause.text for clause in path.values()]
            if len(texts) > 1:
                texts = [f"({text})" if " or " in text else text for text in texts]
            yield node, " and ".join(texts)


def _text(wording: Wording, conditions: tuple[Condition, ...]) -> str:
    if len(conditions) == 1:
        return wording.sentence(conditions[0])
    sign, number = wording.comparison(conditions[0])
    return f"{number} {_FLIPPED[sign]} {wording.sentence(conditions[1])}"


def _merge(earlier: tuple[Condition, ...], latest: Condition) -> tuple[Condition, ...]:
    conditions = [*earlier, latest]
    missing = all(condition.missing for condition in conditions)
    limits = [condition for condition in conditions if condition.operator != "always"] or [latest]
    nothing = latest._replace(operator="never", codes=())
    if any(condition.operator == "never" for condition in limits):
        kept = [nothing]
    elif limits[0].codes:
        barred = {code for each in limits if each.operator == "not in" for code in each.codes}
        allowed = [set(each.codes) for each in limits if each.operator == "in"]
        codes = tuple(sorted(set.intersection(*allowed) - barred if allowed else barred))
        kept = [
            latest._replace(operator="in" if allowed else "not in", codes=codes)
            if codes
            else nothing
        ]
    else:
        limits.sort(key=lambda condition: condition.boundary)
        lows = [each for each in limits if each.operator[0] == ">"][-1:]
        highs = [each for each in limits if each.operator[0] == "<"][:1]
        is_empty = lows and highs and lows[0].boundary >= highs[0].boundary
        kept = [nothing] if is_empty else lows + highs or limits
    return tuple(condition._replace(missing=missing) for condition in kept)
