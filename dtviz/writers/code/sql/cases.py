"""A tree as a CASE expression, and the tests for rows that SQL cannot read as the model does."""

from collections.abc import Callable, Iterator, Sequence

from dtviz.errors import DtvizError
from dtviz.model import NO_ANSWER, Ensemble
from dtviz.writers.code.answers import needs_arithmetic
from dtviz.writers.code.forks import Fork, Forks, Way
from dtviz.writers.code.inputs import Input, column_type
from dtviz.writers.code.literals import comma_list, indented
from dtviz.writers.code.spellings import BLANK_WORDS, spellings
from dtviz.writers.code.sql.dialects import Dialect
from dtviz.writers.code.syntax import Speller, Test, join


class Cases(Speller):
    def __init__(self, model: Ensemble, dialect: Dialect) -> None:
        super().__init__(model, dialect, _inputs(model, dialect))
        self.dialect = dialect
        self.most_nested = dialect.most_nested[needs_arithmetic(model)]
        self.is_large = sum(tree.n_nodes for tree in model.trees) > dialect.large_nodes
        self.wrapper = dialect.large_wrapper if self.is_large else "{}"
        self.guards = list(self._guards())

    def tree(self, forks: Forks, value: Callable[[int], str], guarded: bool = False) -> str:
        """An expression for `value(node)`. If it is `guarded`, untidy rows get NULL."""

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
            elif column.type == "text":
                yield self._is_untidy(column)

    def _is_untidy(self, column: Input) -> str:
        """Whether the library would read the cell as missing, or as a category spelt otherwise."""
        cell, categories = self.dialect.as_text.format(column.cell), set(column.categories)
        test = f"{cell} <> {self.dialect.trimmed.format(cell)}"
        if padded := [text for text in column.categories if text != str(text).strip()]:
            test = f"({test} AND {cell} NOT IN ({self.labels(padded)}))"
        others = sorted({*spellings(column), *BLANK_WORDS} - categories)
        return f"{test} OR {cell} IN ({self.labels(others)})" if others else test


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
        value = dialect.values.get(feature.rounding if type == "code" else type, "{}").format(cell)
        inputs[index] = Input(feature, type, repr(feature.name), cell, value, categories)
    return inputs
