"""Write a tree as the body of a function, in any language.

Every branch returns, so what follows an `if` needs no `else`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dtviz.model import NO_ANSWER
from dtviz.model.conditions import Condition
from dtviz.writers.code.answers import node_number
from dtviz.writers.code.generator import LONGEST_LIST, Generator, Result
from dtviz.writers.code.statements import IfElse, Statement, TreeCode, bottom_up, if_else


class Body(NamedTuple):
    lines: list[str]
    size: int  # In constants. It is counted only where the language limits it.


class TreeWriter:
    """`values` gives each node's numbers, and `labels` its class if a "leaf" has one."""

    def __init__(
        self,
        syntax: Generator,
        statements: TreeCode,
        result: Result,
        values: list[list[float]],
        labels: Sequence[str] = (),
    ) -> None:
        self.syntax, self.statements, self.result = syntax, statements, result
        self.values, self.labels = values, labels

    def body(self) -> Body:
        root, size = self.statements.root, 0
        if self.syntax.function_size:
            root, size = self._cut(self.syntax.function_size)
        return Body(self._lines(root), size)

    def _lines(self, root: Statement) -> list[str]:
        syntax = self.syntax
        lines = syntax.ignore_row() if isinstance(root, int) else []
        # A stack of finished lines, and of statements with their indent.
        pending: list[str | tuple[Statement, str]] = [(root, "")]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                lines.append(item)
                continue
            statement, indent = item
            if not isinstance(statement, IfElse):
                return_ = syntax.return_ if indent else syntax.final_return
                lines.append(indent + self._end(statement, return_))
                continue
            head = syntax.open_block(syntax.if_(syntax.test(statement.condition).text))
            lines.append(indent + syntax.with_comment(head, syntax.remark([statement.condition])))
            pending.append((statement.otherwise, indent))
            pending += [indent + line for line in syntax.close_block()]
            pending.append((statement.then, indent + syntax.indent))
        return lines

    def _end(self, end: int | str, return_: Callable[[str], str]) -> str:
        syntax = self.syntax
        if isinstance(end, str):
            return return_(end)
        if not self.statements.has_value(end):
            return self._error(end) or return_(self._value(end, self.result))
        line = return_(self._value(end, self.result))
        if self.result == "vector" or self.labels:
            return line
        return syntax.with_comment(line, syntax.number_remark(self.values[end][0]))

    def _value(self, end: int, result: Result) -> str:
        syntax = self.syntax
        if result == "leaf":
            fields = syntax.leaf_fields.items()
            return syntax.leaf({name: self._value(end, type) for name, type in fields})
        if result == "node":
            return syntax.integer_literal(node_number(end))
        if not self.statements.has_value(end):
            return syntax.null(result)
        if result == "label":
            return self.labels[end]
        numbers = self.values[end]
        return syntax.number(numbers[0]) if result == "number" else syntax.constant_vector(numbers)

    def _error(self, end: int) -> str | None:
        """The statement for a row that stops at a split with no value, if the language has one."""
        if end == NO_ANSWER:
            return None
        name = self.syntax.model.features[self.statements.tree.feature[end]].name
        return self.syntax.raise_(f"The tree has no branch for this value of {name!r}.")

    def _cut(self, most: int) -> tuple[Statement, int]:
        """Replace subtrees by calls, from the bottom up, until each function is small enough."""
        leaf_size = len(self.values[0]) + bool(self.labels) + self.syntax.gives_node
        done: dict[int, tuple[Statement, int]] = {}  # By id, since hashing would visit a subtree.
        for statement in bottom_up(self.statements.root):
            then, then_size = done.pop(id(statement.then), (statement.then, leaf_size))
            rest, rest_size = done.pop(id(statement.otherwise), (statement.otherwise, leaf_size))
            room = most - _size(statement.condition)
            while then_size + rest_size > room and max(then_size, rest_size) > leaf_size:
                if then_size > rest_size:
                    then, then_size = self._define_part(then, then_size), 1
                else:
                    rest, rest_size = self._define_part(rest, rest_size), 1
            size = most - room + then_size + rest_size
            done[id(statement)] = if_else(statement.condition, then, rest), size
        return done.get(id(self.statements.root), (self.statements.root, leaf_size))

    def _define_part(self, root: Statement, size: int) -> str:
        return self.syntax.define(
            self.syntax.numbered("part"), self.result, self._lines(root), size
        )


def _size(condition: Condition) -> int:
    """Each surrogate's test repeats that the earlier columns are missing."""
    chain = enumerate((condition, *condition.fallbacks), 1)
    return sum(place + min(len(each.codes), LONGEST_LIST) for place, each in chain)
