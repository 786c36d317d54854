"""A tree as a CASE expression, over cells that are first read as the library reads them."""

from collections.abc import Callable, Iterator, Sequence

from dtviz.errors import DtvizError
from dtviz.model import NO_ANSWER, Ensemble
from dtviz.writers.code.answers import needs_arithmetic
from dtviz.writers.code.forks import Fork, Forks, Way
from dtviz.writers.code.inputs import Input, column_type
from dtviz.writers.code.literals import comma_list, indented
from dtviz.writers.code.spellings import BLANK_WORDS, spellings
from dtviz.writers.code.sql.dialects import Dialect, switch
from dtviz.writers.code.syntax import Speller, Test, join

_TRUTHS = {"t": True, "yes": True, "f": False, "no": False}


class Cases(Speller):
    def __init__(self, model: Ensemble, dialect: Dialect) -> None:
        super().__init__(model, dialect, _inputs(model, dialect))
        self.dialect = dialect
        self.most_nested = dialect.most_nested[needs_arithmetic(model)]
        size = sum(tree.n_nodes for tree in model.trees)
        size += sum(len(column.categories) for column in self.inputs.values())
        self.is_large = size > dialect.large_nodes
        self.guards = list(self._guards())
        self.tidied = ",\n".join(self._tidied_columns())

    def wrapped(self, expression: str) -> str:
        """Give an expression of trees its tidied columns."""
        if self.tidied:
            expression = self.dialect.with_tidied.format(indented(self.tidied), expression)
        return self.dialect.large_wrapper.format(expression) if self.is_large else expression

    def tree(self, forks: Forks, value: Callable[[int], str], guarded: bool = False) -> str:
        """An expression for `value(node)`. If it is `guarded`, unreadable rows get NULL."""

        def end(way: Way) -> str:
            assert isinstance(way, int)
            return "NULL" if way == NO_ANSWER or way in forks.stranded else value(way)

        guards = [indented(f"WHEN {guard} THEN NULL") for guard in self.guards] if guarded else []
        if not isinstance(forks.root, Fork) and not guards:
            return end(forks.root)
        lines = ["CASE", *guards]
        # A line as it stands, or a way with its depth and the tests that a row has passed to get
        # there. Those are repeated in each WHEN once CASEs can nest no further.
        pending: list[str | tuple[Way, int, tuple[Test, ...]]] = ["END", (forks.root, 1, ())]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                lines.append(item)
                continue
            way, depth, passed = item
            indent = "  " * depth
            if not isinstance(way, Fork):
                when = f"WHEN {join(' AND ', passed).text} THEN" if passed else "ELSE"
                lines.append(f"{indent}{when} {end(way)}")
                continue
            pending.append((way.otherwise, depth, passed))
            test = self.test(way.condition)
            if not isinstance(way.then, Fork) or depth == self.most_nested:
                pending.append((way.then, depth, (*passed, test)))
            else:
                lines.append(f"{indent}WHEN {test.text} THEN CASE")
                pending += [f"{indent}END", (way.then, depth + 1, ())]
        return "\n".join(lines)

    def numbers_tree(self, forks: Forks, numbers: Sequence[float], guarded: bool) -> str:
        return self.tree(forks, lambda node: self.number(numbers[node]), guarded)

    def _guards(self) -> Iterator[str]:
        dialect, columns = self.dialect, self.inputs.values()
        numbers = [column.cell for column in columns if column.type not in ("text", "date")]
        if numbers and dialect.not_numbers:
            yield dialect.not_numbers.format(comma_list(map(dialect.type_of.format, numbers)))
        for column in columns:
            if column.type == "date" and dialect.not_a_date:
                yield dialect.not_a_date.format(column.cell)

    def _tidied_columns(self) -> Iterator[str]:
        dialect = self.dialect
        for column in self.inputs.values():
            name = dialect.identifier(column.feature.name)
            if column.type == "text":
                yield dialect.named.format(name=name, value=self._category(column, name))
            elif column.type in dialect.from_text:
                yield dialect.named.format(
                    name=name, value=dialect.from_text[column.type].format(name)
                )

    def _category(self, column: Input, name: str) -> str:
        """The category as the model spells it, or NULL if it is missing."""
        dialect = self.dialect
        cell = dialect.as_text.format(name)
        words = {_TRUTHS.get(str(label).lower()): label for label in column.categories}
        if dialect.from_boolean and words.keys() == {True, False}:
            cell = dialect.from_boolean.format(name, *map(self.label, (words[True], words[False])))
        trimmed, known = dialect.trimmed.format(cell), set(column.categories)
        found = spellings(column.feature, column.categories)
        blanks = [text for text in dict.fromkeys([*BLANK_WORDS, *found]) if found.get(text) is None]
        whens = [
            f"WHEN {self.label(text)} THEN {self.label(category)}"
            for text, category in found.items()
            if category is not None and text not in known
        ]
        lines = [" ".join(whens[i : i + 2]) for i in range(0, len(whens), 2)]
        spelt = switch(trimmed, [*lines, f"ELSE {trimmed}"]) if whens else trimmed
        exact = [f"WHEN {cell} IN ({self.labels(column.categories)}) THEN {cell}"] if known else []
        if blanks:
            return switch(
                "", [*exact, f"WHEN {trimmed} NOT IN ({self.labels(blanks)})\nTHEN {spelt}"]
            )
        return switch("", [*exact, f"ELSE {spelt}"])


def _inputs(model: Ensemble, dialect: Dialect) -> dict[int, Input]:
    inputs = {}
    names: dict[bytes, str] = {}
    for index in model.used_features:
        feature = model.features[index]
        cell = dialect.identifier(feature.name)
        if (twin := names.setdefault(dialect.name_key(feature.name), feature.name)) != feature.name:
            raise DtvizError(
                f"{dialect.title} cannot tell the columns {twin!r} and {feature.name!r} apart. "
                "Rename one with --feature-names (feature_names=)."
            )
        type, categories = column_type(feature)
        if all(isinstance(label, int) for label in feature.categories) and type == "text":
            type, categories = ("code", feature.categories) if categories else (type, categories)
        cell = dialect.tidied_cell.format(cell) if type == "text" else cell
        value = dialect.values.get(feature.rounding if type == "code" else type, "{}").format(cell)
        inputs[index] = Input(feature, type, repr(feature.name), cell, value, categories)
    return inputs
