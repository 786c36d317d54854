"""Turn a list of rules, of which the first true one wins, into splits.

The rules are asked about one column at a time. Each cell of that column leaves a *remainder*:
the outcome, or the rules still open. Cells with the same remainder share a branch.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import chain, groupby
from typing import NamedTuple

from dtviz.errors import DtvizError
from dtviz.model import NO_ANSWER, STOP, UNSEEN, Surrogate, Tree
from dtviz.model.build import Node, tree_from_nodes
from dtviz.readers.decisions.columns import Columns
from dtviz.readers.decisions.predicates import (
    HIGHEST,
    Cell,
    Column,
    Cut,
    Lookup,
    Predicate,
    given,
    is_settled,
    tests_in,
)

Outcome = Node | int  # A subtree, STOP or NO_ANSWER.
Rule = tuple[Predicate, Outcome]

# Rules that mix columns can need copies of subtrees, and a small file could ask for billions.
_SPARE_WORK, _WORK_PER_RULE = 300_000, 100
_SPARE_NODES, _NODES_PER_RULE = 100_000, 8


class _Open(NamedTuple):
    """Rules that are partly answered, and where the untouched ones begin."""

    rules: tuple[Rule, ...]
    start: int


_Remainder = Outcome | _Open


class _Question(NamedTuple):
    column: Column
    cells: dict[Cell, _Remainder]  # Numbers in rising order; of categories, UNSEEN is all others.
    missing: _Remainder

    @property
    def is_category(self) -> bool:
        return UNSEEN in self.cells


class Splitter:
    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._work_left = _SPARE_WORK
        self._nodes_left = _SPARE_NODES

    def split(
        self, node: Node, rules: Sequence[Rule], otherwise: Outcome, unknown: Outcome | None
    ) -> Outcome:
        """Make `node` the split that the rules describe, and return it or what takes its place.

        `otherwise` is for rows that meet no rule. `unknown` is for those that come to a rule whose
        result is unknown; None moves them on to the next rule.
        """
        self._work_left += _WORK_PER_RULE * len(rules)
        self._nodes_left += _NODES_PER_RULE * len(rules)
        return (
            _by_cuts(node, rules, otherwise, unknown)
            or _Resolver(self, node, rules, otherwise, unknown).resolve()
        )

    def tree(self, root: Outcome, width: int) -> Tree:
        if not isinstance(root, Node):
            raise DtvizError("A tree of the model answers no row at all.")
        self._nodes_left += 1
        level = [root]
        while level:
            self._nodes_left -= len(level)
            if self._nodes_left < sum(len(node.children) for node in level):
                raise _too_tangled()
            level = [child for node in level for child in node.children]
        return tree_from_nodes(root, width)

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise _too_tangled()


def _too_tangled() -> DtvizError:
    return DtvizError(
        "The model's tests join columns or share branches so often that, as a tree with one "
        "column to a split, it would be many times its size."
    )


def _by_cuts(
    top: Node, rules: Sequence[Rule], otherwise: Outcome, unknown: Outcome | None
) -> Node | None:
    """The quick way for the usual rules: `if x <= 1 ... else if y > 2 ... else ...`."""
    if len(rules) > 2 and len({outcome for _, outcome in rules}) < len(rules):
        return None  # A subtree that two rules lead to would be copied.
    rest = if_missing = otherwise
    last, outcome = rules[-1]
    if last is True:
        rules, rest, if_missing = rules[:-1], outcome, outcome
    elif len(rules) > 1 and isinstance(last, Cut) and _are_opposite(rules[-2][0], last):
        rules, rest = rules[:-1], outcome
        if_missing = _if_missing(last, outcome, otherwise, unknown)
    for at in reversed(range(len(rules))):
        cut, outcome = rules[at]
        if not (isinstance(cut, Cut) and isinstance(outcome, Node) and isinstance(rest, Node)):
            return None
        missing = _if_missing(cut, outcome, if_missing, unknown)
        if cut.low is None or cut.high is not (not cut.low) or outcome is rest:
            return None
        if isinstance(missing, Node) and missing is not outcome and missing is not rest:
            return None
        node = Node(value=top.value, label=top.label) if missing == STOP else Node()
        node = node if at else top
        node.children = [outcome, rest] if cut.low else [rest, outcome]
        node.feature, node.zero_missing = cut.column
        node.threshold, node.strict = cut.threshold, cut.strict
        node.missing = node.children.index(missing) if isinstance(missing, Node) else missing
        rest = if_missing = node
    return top if rules else None


def _are_opposite(first: Predicate, second: Cut) -> bool:
    return isinstance(first, Cut) and first[:5] == (*second[:3], second.high, second.low)


def _if_missing(cut: Cut, outcome: Outcome, onward: Outcome, unknown: Outcome | None) -> Outcome:
    if cut.missing is None and unknown is not None:
        return unknown
    return outcome if cut.missing else onward


class _Resolver:
    def __init__(
        self,
        splitter: Splitter,
        top: Node,
        rules: Sequence[Rule],
        otherwise: Outcome,
        unknown: Outcome | None,
    ) -> None:
        self.splitter, self.top, self.rules = splitter, top, rules
        self.otherwise, self.unknown = otherwise, unknown
        self.rank = {outcome: at for at, (_, outcome) in reversed(list(enumerate(rules)))}
        self.nodes: dict[_Open, Node] = {}
        self.pending: list[tuple[Node, _Open]] = []

    def resolve(self) -> Outcome:
        start = self._remainder((), 0)
        if start == STOP:
            return self.top
        if not isinstance(start, _Open):
            return start
        self.pending.append((self.top, start))
        while self.pending:
            self._fill(*self.pending.pop())
        return self.top

    def _remainder(self, rules: Iterable[Rule], start: int) -> _Remainder:
        """`rules` are asked first, and then the untouched ones from `start` on."""
        still_open: list[Rule] = []
        for predicate, outcome in rules:
            self.splitter.spend(1)
            if not is_settled(predicate):
                still_open.append((predicate, outcome))
            elif predicate or (predicate is None and self.unknown is not None):
                final = outcome if predicate or self.unknown is None else self.unknown
                return _Open((*still_open, (True, final)), len(self.rules)) if still_open else final
        if still_open:
            return _Open(tuple(still_open), start)
        while start < len(self.rules) and self.rules[start][0] is False:
            start += 1
        if start == len(self.rules):
            return self.otherwise
        if is_settled(self.rules[start][0]):
            return self._remainder(self.rules[start:], len(self.rules))
        return _Open((), start)

    def _ask(self, state: _Open) -> _Question:
        """Answer the open rules, and the following ones that begin with the same column."""
        rules, end = list(state.rules), state.start
        column = next(tests_in((rules[0] if rules else self.rules[end])[0])).column
        while end < len(self.rules):
            first = next(tests_in(self.rules[end][0]), None)
            if first is not None and first.column != column:
                break
            rules.append(self.rules[end])
            end += 1
        tests = [[test for test in tests_in(p) if test.column == column] for p, _ in rules]

        def remainder(cell: Cell | None, asked: Iterable[Rule] = rules) -> _Remainder:
            return self._remainder(((given(p, column, cell), to) for p, to in asked), end)

        if isinstance(tests[0][0], Cut):
            cuts = {(t.threshold, not t.strict) for t in chain(*tests) if isinstance(t, Cut)}
            self.splitter.spend(len(cuts) * sum(map(len, tests)) // 8)
            cells: dict[Cell, _Remainder] = {c: remainder(c) for c in sorted({*cuts, HIGHEST})}
            return _Question(column, cells, remainder(None))
        # A category need only be tried on the rules that name it, and on those that take others.
        naming = defaultdict(set)
        for at, of_rule in enumerate(tests):
            for code in chain(*(test.results for test in of_rule if isinstance(test, Lookup))):
                naming[code].add(at)
        general = {at for at, (p, _) in enumerate(rules) if given(p, column, UNSEEN) is not False}
        self.splitter.spend(-4 * len(naming))  # Each is paid for by its place in the file.
        cells = {
            code: remainder(code, (rules[at] for at in sorted(general | naming[code])))
            for code in [*sorted(naming), UNSEEN]
        }
        if (count := self.splitter.columns.closed(column)) is not None:
            self.splitter.spend(count // 16)
            others = dict.fromkeys(set(range(count)) - set(cells), cells[UNSEEN])
            if not others or cells[UNSEEN] != STOP:
                cells |= others | {UNSEEN: NO_ANSWER}
        return _Question(column, cells, remainder(None))

    def _fill(self, node: Node, state: _Open) -> None:
        question = self._ask(state)
        while isinstance(question.missing, _Open) and {*question.cells.values()} == {
            question.missing
        }:
            question = self._ask(question.missing)
        ways = set(question.cells.values())
        if ways == {question.missing} and isinstance(question.missing, Node):
            for each in fields(Node):  # The column makes no difference.
                setattr(node, each.name, getattr(question.missing, each.name))
            return
        # What a missing value leaves to ask may be surrogates: tests that choose among `ways` too.
        stand_ins: list[_Question] = []
        last = question.missing
        while isinstance(last, _Open) and last not in ways and len(stand_ins) < 100:
            stand_ins.append(asked := self._ask(last))
            last = asked.missing
            if asked.column.zero_missing or any(
                isinstance(way, _Open) and way not in ways for way in asked.cells.values()
            ):
                stand_ins, last = [], question.missing
                break
        fill = self._fill_categories if question.is_category else self._fill_numbers
        if not fill(node, question, stand_ins, last):
            fill(node, question, [], question.missing)

    def _fill_categories(
        self, node: Node, question: _Question, stand_ins: list[_Question], last: _Remainder
    ) -> bool:
        found = chain(*(each.cells.values() for each in (question, *stand_ins)), [last])
        ways = [way for way in dict.fromkeys(found) if not isinstance(way, int)]
        ways.sort(key=lambda way: self.rank.get(way, len(self.rules)))  # type: ignore[arg-type]
        routes: dict[_Remainder, int] = {STOP: STOP, NO_ANSWER: NO_ANSWER}
        branches: list[_Remainder] = [*ways]
        if not ways or (question.cells[UNSEEN] != STOP and STOP in question.cells.values()):
            branches.append(STOP)  # Only unlisted categories can stop, so these get a leaf.
        routes |= {way: at for at, way in enumerate(branches)}
        split, *surrogates = (_surrogate(q, routes, len(branches)) for q in (question, *stand_ins))
        if split is None:
            raise self._gap(question.column)
        if None in surrogates:
            return False
        node.children = [self._child(way) for way in branches]
        node.groups, node.other = split.groups, split.other
        self._finish(node, question.column, surrogates, routes[last])
        return True

    def _fill_numbers(
        self, node: Node, question: _Question, stand_ins: list[_Question], last: _Remainder
    ) -> bool:
        """A chain of two-way splits, from the lowest stretch up."""
        runs = _runs(question.cells)
        if any(way == NO_ANSWER for _, way in runs):
            raise self._gap(question.column)
        first_run = {way: at for at, (_, way) in reversed(list(enumerate(runs)))}
        if len(runs) == 1 or not (last in first_run or isinstance(last, int)):
            if stand_ins:
                return False
            # Missing values need a branch of their own.
            present = Node() if len(runs) > 1 else self._child(runs[0][1])
            if len(runs) > 1:
                self._fill_numbers(present, question, [], runs[0][1])
            node.children = [present, present if last == NO_ANSWER else self._child(last)]
            node.threshold = math.inf
            self._finish(node, question.column, [], NO_ANSWER if last == NO_ANSWER else 1)
            return True
        self.splitter.spend(len(runs) ** 2 // 8)
        levels = []
        for level in range(len(runs) - 1):
            # Rows bound for a lower stretch have left the chain before this level.
            routes = {way: int(at > level) for way, at in first_run.items() if at >= level}
            routes |= {STOP: STOP, NO_ANSWER: NO_ANSWER}
            gone = {way for way in first_run if way not in routes}
            surrogates = [_surrogate(each, routes, 2, gone) for each in stand_ins]
            if None in surrogates:
                return False
            levels.append((surrogates, routes.get(last, 0)))
        for level, (surrogates, missing) in enumerate(levels):
            (node.threshold, inclusive), way = runs[level]
            node.strict = not inclusive
            high = Node() if level < len(levels) - 1 else self._child(runs[-1][1])
            node.children = [self._child(way), high]
            # Without surrogates, no missing value is left to stop below the top.
            self._finish(node, question.column, surrogates, missing, bool(stand_ins) or not level)
            node = high
        return True

    def _finish(
        self,
        node: Node,
        column: Column,
        surrogates: Sequence[Surrogate | None],
        missing: int,
        can_stop: bool = True,
    ) -> None:
        node.feature, node.zero_missing = column
        node.surrogates = tuple(each for each in surrogates if each)
        node.missing = missing
        others = [each.other for each in node.surrogates if each.groups]
        others += [node.other] if node.groups else []
        if can_stop and STOP in (missing, *others):
            node.value, node.label = self.top.value, self.top.label

    def _child(self, way: _Remainder) -> Node:
        if isinstance(way, _Open):
            if way not in self.nodes:
                self.nodes[way] = Node()
                self.pending.append((self.nodes[way], way))
            return self.nodes[way]
        return way if isinstance(way, Node) else Node(value=self.top.value, label=self.top.label)

    def _gap(self, column: Column) -> DtvizError:
        return DtvizError(
            f"A split on {self.splitter.columns.name(column)!r} gives no answer for some ordinary "
            "values, and a split here must send each of them somewhere."
        )


def _runs(cells: Mapping[Cell, _Remainder]) -> list[tuple[tuple[float, bool], _Remainder]]:
    """Join neighbouring stretches that go the same way."""
    groups = groupby(cells.items(), key=lambda item: item[1])
    return [list(items)[-1] for _, items in groups]


def _surrogate(
    question: _Question,
    routes: dict[_Remainder, int],
    n_branches: int,
    gone: Iterable[_Remainder] = (),
) -> Surrogate | None:
    """The question as one test that picks among a split's branches, if it can be."""
    feature, gone = question.column.feature, set(gone)
    if not all(way in routes or way in gone for way in question.cells.values()):
        return None
    cells = {cell: routes[way] for cell, way in question.cells.items() if way not in gone}
    if question.is_category:
        other = cells.pop(UNSEEN, 0)
        groups: list[list[int]] = [[] for _ in range(n_branches)]
        for code, route in sorted(cells.items()):
            if route != other:
                if route < 0:
                    return None
                groups[route].append(code)
        return Surrogate(feature, groups=tuple(map(tuple, groups)), other=other)
    runs = _runs(cells)
    if n_branches != 2 or len(runs) > 2 or any(route not in (0, 1) for _, route in runs):
        return None
    threshold, inclusive = runs[0][0] if len(runs) == 2 else (math.inf, True)
    return Surrogate(feature, threshold, not inclusive, flipped=bool(runs and runs[0][1] == 1))
