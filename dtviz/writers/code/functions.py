"""Write functions in any language: their statements, and the trees inside them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from string import Template
from typing import TypeVar

from dtviz.model import NO_ANSWER, Ensemble, Label
from dtviz.model.conditions import Condition
from dtviz.model.features import date_text
from dtviz.writers.code.forks import PLAIN_HEIGHT, Fork, Forks, Way, bottom_up, fork
from dtviz.writers.code.inputs import Input
from dtviz.writers.code.language import Language, Result
from dtviz.writers.code.literals import comma_list
from dtviz.writers.code.spellings import spellings
from dtviz.writers.code.syntax import Speller, Test, join

_GROUP_SIZE = 12_000  # In constants. A Java class holds about 32,000 doubles.
_SET_SIZE = 400  # Categories listed in one function.
_MOST_SPELLINGS = 1_500  # In the JVM's one static initialiser.
_YEARS_1_TO_9999 = -6e10, 2.5e11

T = TypeVar("T")


class Functions(Speller):
    """Collects a program's private functions, each after those that it calls."""

    def __init__(
        self, model: Ensemble, language: Language, inputs: Mapping[int, Input], **constants: object
    ) -> None:
        super().__init__(model, language, inputs)
        self.language = language
        self.constants = constants
        self.groups: list[list[str]] = [[]]
        self.opening: list[str] = []  # The statements that read a caller's row.
        self._group_size = self._n_spellings = 0
        self._counts: dict[str, int] = {}
        self.used: dict[str, str] = {}  # The templates so far, which tell what helpers are needed.

    def expand(self, template: str) -> str:
        return Template(template).safe_substitute(self.constants) if "$" in template else template

    def fill(self, template: str, *parts: object, **named: object) -> str:
        if template not in self.used:
            self.used[template] = self.expand(template)
        return self.used[template].format(*parts, **named)

    def block(self, head: str, body: Iterable[str]) -> list[str]:
        language = self.language
        closing = [language.closes] if language.closes else []
        return [head + language.opens, *(language.indent + line for line in body), *closing]

    def source(self, head: str, body: Iterable[str]) -> str:
        return "\n".join(map(_keep_indent, self.block(head, body)))

    def define(
        self,
        name: str,
        result: Result,
        body: Sequence[str],
        size: int,
        columns: Iterable[int] | None = None,
    ) -> str:
        """Add a private function and return the call to it. With `columns`, it takes only those."""
        language, row = self.language, "row"
        if language.passes_columns and columns is not None:
            row = ", ".join(self.inputs[index].identifier for index in columns)
        self._group_size += size
        if language.group and self._group_size > _GROUP_SIZE:
            self.groups.append([])
            self._group_size = size
        head = self.fill(language.function, type=self.fill(result.type), name=name, row=row)
        self.groups[-1].append(self.source(head, body))
        group = f"Group{len(self.groups) - 1}." if len(self.groups) > 1 else ""
        return group + self.fill(language.call, name=name, row=row)

    def numbered(self, name: str) -> str:
        self._counts[name] = self._counts.get(name, 0) + 1
        return f"{name}{self._counts[name]}"

    def is_among(self, column: Input, labels: Sequence[Label]) -> Test:
        if len(labels) <= _SET_SIZE or not self.language.function_size:
            return super().is_among(column, labels)
        spell = super().is_among
        calls = self._in_parts("test", labels, lambda part: spell(column, part).text)
        return join(self.language.either, [*map(Test, calls)])

    def categories(self, column: Input) -> str:
        """Declare what a column's cells are looked up in."""
        language, names = self.language, {"id": column.identifier, "ID": column.identifier.upper()}
        known, blank = language.spelling
        pairs = [
            blank.format(self.label(text))
            if category is None
            else known.format(self.label(text), self.label(category))
            for text, category in spellings(column.feature, column.categories).items()
        ]
        self._n_spellings += len(pairs)
        if self._n_spellings <= _MOST_SPELLINGS or not language.long_categories:
            return self.fill(language.categories, comma_list(pairs, language.indent), **names)
        some, whole = language.long_categories
        calls = self._in_parts("spellings", pairs, lambda part: some.format(comma_list(part)))
        calls = [call.replace("(row)", "(null)") for call in calls]  # There is no row yet.
        return self.fill(whole, comma_list(calls), **names)

    def _in_parts(
        self, kind: str, items: Sequence[T], spell: Callable[[Sequence[T]], str]
    ) -> list[str]:
        """Define a function for each run of the items, and return the calls."""
        language, calls = self.language, []
        for start in range(0, len(items), _SET_SIZE):
            part = items[start : start + _SET_SIZE]
            body = [language.last.format(spell(part))]
            calls.append(self.define(self.numbered(kind), language.results[kind], body, len(part)))
        return calls

    def tree(
        self, forks: Forks, result: Result, value: Callable[[int], str], width: int = 1
    ) -> tuple[list[str], int]:
        """The statements that return `value(node)`, of `width` numbers, and their size."""
        language = self.language

        def end(way: int | str, template: str) -> str:
            if isinstance(way, str):
                return template.format(way)
            if way in forks.stranded and language.fail:
                name = self.model.features[forks.stranded[way]].name
                message = f"The tree has no branch for this value of {name!r}."
                return language.fail.format(language.text(message))
            if way == NO_ANSWER or way in forks.stranded:
                return template.format(self.fill(result.nothing))
            return template.format(result.something.format(value(way)))

        def cut_off(way: Way, size: int) -> str:
            return self.define(self.numbered("part"), result, self._statements(way, end), size)

        root, size = forks.root, 0
        if language.function_size:
            root, size = _cut(root, width, language.function_size, cut_off)
        return self._statements(root, end), size

    def _statements(self, root: Way, end: Callable[[int | str, str], str]) -> list[str]:
        language = self.language
        step, closes = language.indent, language.closes
        lines = [language.ignore_row] if language.ignore_row and isinstance(root, int) else []
        # A line as it stands, or a way with its indent, and the templates that test and return.
        pending: list[str | tuple[Way, str, str, str]] = [(root, "", language.if_, language.last)]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                lines.append(item)
                continue
            way, indent, if_, return_ = item
            if not isinstance(way, Fork):
                lines.append(indent + end(way, return_))
                continue
            test = if_.format(self.test(way.condition).text)
            lines.append(indent + test + language.opens + self._note(way.condition, test))
            closing = [indent + closes] if closes else []
            if way.height > PLAIN_HEIGHT:  # The first branch returns, so the rest need not nest.
                pending += [(way.otherwise, indent, if_, return_), *closing]
                return_ = language.return_
            elif isinstance(way.otherwise, Fork):
                pending.append((way.otherwise, indent, language.elif_, return_))
            else:
                pending += [*closing, (way.otherwise, indent + step, language.if_, return_)]
                pending.append(indent + language.else_ + language.opens)
            pending.append((way.then, indent + step, language.if_, return_))
        return lines

    def _note(self, condition: Condition, test: str) -> str:
        """A comment that gives a threshold as people write it, where the code does not."""
        earliest, latest = _YEARS_1_TO_9999
        threshold = condition.threshold
        if self.inputs[condition.feature].type == "date" and earliest < threshold < latest:
            return self.language.margin + self.language.comment(date_text(threshold))
        if "0x" in test and math.isfinite(threshold):
            return self.language.margin + self.language.comment(f"{threshold:.10g}")
        return ""


def _keep_indent(line: str) -> str:
    """Indent the continuations of a statement as far as its start."""
    if "\n" not in line:
        return line
    return line.replace("\n", "\n" + line[: len(line) - len(line.lstrip())])


def _size(condition: Condition) -> int:
    """Each surrogate's test repeats that the earlier columns are missing."""
    chain = enumerate((condition, *condition.fallbacks), 1)
    return sum(place + min(len(each.codes), _SET_SIZE) for place, each in chain)


def _cut(root: Way, width: int, most: int, cut_off: Callable[[Way, int], str]) -> tuple[Way, int]:
    """Replace subtrees by calls, from the bottom up, until each function is small enough."""
    done: dict[int, tuple[Way, int]] = {}
    for way in bottom_up(root):
        sides = [done.pop(id(side), (side, width)) for side in (way.then, way.otherwise)]
        size = _size(way.condition)
        for side in (0, 1) if sides[0][1] > sides[1][1] else (1, 0):
            if size + sides[0][1] + sides[1][1] > most and sides[side][1] > width:
                sides[side] = cut_off(*sides[side]), 1
        (then, then_size), (otherwise, other_size) = sides
        is_same = then is way.then and otherwise is way.otherwise
        rebuilt = way if is_same else fork(way.condition, then, otherwise)
        done[id(way)] = rebuilt, size + then_size + other_size
    return done.get(id(root), (root, width))
