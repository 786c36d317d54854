"""Write the functions that add an ensemble's trees and turn the scores into a prediction."""

from collections.abc import Sequence

import numpy as np

from dtviz.model import Tree
from dtviz.writers.code.answers import leaf_outputs, rounded
from dtviz.writers.code.forks import Forks
from dtviz.writers.code.formulas import Formulas
from dtviz.writers.code.functions import Functions
from dtviz.writers.code.language import Result


class Arithmetic:
    """The steps of `Ensemble`'s docstring, as statements."""

    def __init__(self, code: Functions, forks: Sequence[Forks]) -> None:
        self.code, self.model, self.language = code, code.model, code.language
        self.formulas = Formulas(code)
        self.always_answers = all(each.always_answers for each in forks)
        self.is_vector = bool(self.model.classes) and not self.model.is_binary_margin
        self.name = "scores" if self.is_vector else "score"
        self.result = self.language.results["vector" if self.is_vector else "number"]
        self.each = self._item("i") if self.is_vector else self.name
        trees = zip(self.model.trees, forks, strict=True)
        self.calls = [self._tree(index, *pair) for index, pair in enumerate(trees)]
        self.total = self._total()

    def number(self) -> list[str]:
        """The body of a regression's `predict`."""
        if self.model.link == "identity":
            return [self.language.last.format(self.total)]
        linked = self.formulas.linked("score")
        return [self._declare(self.name, self.total), self.language.last.format(linked)]

    def label(self, result: Result, labels: Sequence[str]) -> list[str]:
        """The body of a classifier's `predict`."""
        code, language = self.code, self.language
        lines = [self._declare(self.name, self.total)]
        if not self.always_answers:
            first = self._item(0) if self.is_vector else self.name
            lines += self._return_if(self._is_nan(first), code.fill(result.nothing))
        if self.is_vector:
            last = code.fill(language.best_class)
        else:
            passes = self.formulas.passes_cutoff("score")
            lines += self._return_if(passes, result.something.format(labels[1]))
            last = labels[0]
        return [*lines, language.last.format(result.something.format(last))]

    def probabilities(self) -> list[str]:
        """The body of `predict_proba`."""
        code, language, formulas, link = self.code, self.language, self.formulas, self.model.link
        lines = [self._declare(self.name, self.total, self.is_vector and link != "identity")]
        answer = self.name
        if not self.is_vector:
            lines.append(self._declare("p", formulas.linked("score")))
            answer = code.fill(language.vector, f"{formulas.rest('p')}, p")
        elif link in ("softmax", "normalize"):
            if link == "softmax":
                lines.append(self._declare("top", code.fill(language.largest)))
                lines += self._update(formulas.below_top(self.each, "top"))
            lines.append(self._declare("total", "0.0", changes=True))
            lines += self._for_each([language.increase.format("total", self.each)])
            lines += self._update(formulas.share(self.each, "total"))
        else:
            lines += self._update(formulas.linked(self.each))
        return [*lines, language.last.format(code.fill(language.keyed, answer))]

    def _tree(self, index: int, tree: Tree, forks: Forks) -> str:
        code, values = self.code, leaf_outputs(self.model, tree)
        if self._is_scalar(tree):
            result, numbers = self.language.results["number"], values[:, 0].tolist()
            body, size = code.tree(forks, result, lambda node: code.number(numbers[node]))
        else:
            result, width = self.result, self.model.n_scores
            margins = tree.output, width - tree.output - values.shape[1]
            rows = np.pad(values, ((0, 0), margins)).tolist()
            body, size = code.tree(forks, result, lambda node: vector(code, rows[node]), width)
        columns = {*tree.feature[tree.feature >= 0].tolist()}
        columns.update(each.feature for chain in tree.surrogates.values() for each in chain)
        return code.define(f"tree{index}", result, body, size, sorted(columns))

    def _is_scalar(self, tree: Tree) -> bool:
        return len(tree.value[0]) == 1

    def _total(self) -> str:
        """Define the function that gives a row's finished scores, and return the call."""
        code, language = self.code, self.language
        lines = language.quick_sum(code, self.calls) or self._sum()
        if self.is_vector and not self.always_answers:
            nothing = code.fill(self.result.nothing)
            lines += self._for_each(self._return_if(self._is_nan(self.each), nothing))
        body = [*code.opening, *lines, *self._finish(), language.last.format(self.name)]
        return code.define("combined", self.result, body, 2 * len(body))

    def _sum(self) -> list[str]:
        """Add the trees in order. Where they are too many, earlier functions add the first."""
        code, language = self.code, self.language
        base = [rounded(self.model, number) for number in self.model.base]
        start = code.number(base[0])
        if self.is_vector:
            start = code.fill(language.vector, code.numbers(base))
        steps = [self._add(*pair) for pair in zip(self.model.trees, self.calls, strict=True)]
        size = language.function_size or len(steps)
        *earlier, last = (steps[i : i + size] for i in range(0, len(steps), size))
        for run in earlier:
            body = [self._declare(self.name, start, changes=True), *run]
            body.append(language.last.format(self.name))
            start = code.define(code.numbered("sum"), self.result, body, 2 * size)
        return [self._declare(self.name, start, changes=True), *last]

    def _add(self, tree: Tree, call: str) -> str:
        language = self.language
        if not self._is_scalar(tree):
            return language.assign.format(self.name, self.code.fill(language.add, self.name, call))
        score = self._item(tree.output) if self.is_vector else self.name
        if self.model.precision == "float64":
            return language.increase.format(score, call)
        return language.assign.format(score, self.formulas.round(f"{score} + {call}"))

    def _finish(self) -> list[str]:
        """Divide, scale and move each score: in a loop, where all are treated alike."""
        model, finished = self.model, self.formulas.finished
        if len(set(zip(model.divisors, model.offset, strict=True))) == 1:
            return self._update(finished(self.each, 0))
        items = [self._item(index) for index in range(model.n_scores)]
        return [
            self.language.assign.format(item, value)
            for index, item in enumerate(items)
            if (value := finished(item, index)) != item
        ]

    def _is_nan(self, value: str) -> str:
        return self.code.fill(self.language.missing["number"], value)

    def _item(self, index: int | str) -> str:
        index = index + self.language.first_index if isinstance(index, int) else index
        return self.language.item.format("scores", index)

    def _declare(self, name: str, value: str, changes: bool = False) -> str:
        language = self.language
        type = self.code.fill(language.results["vector" if name == "scores" else "number"].type)
        template = language.declare_variable if changes else language.declare
        return template.format(type=type, name=name, value=value)

    def _update(self, value: str) -> list[str]:
        if value == self.each:
            return []
        return self._for_each([self.language.assign.format(self.each, value)])

    def _for_each(self, body: list[str]) -> list[str]:
        if not self.is_vector:
            return body
        return self.code.block(self.code.fill(self.language.for_each_class), body)

    def _return_if(self, test: str, value: str) -> list[str]:
        language = self.language
        return self.code.block(language.if_.format(test), [language.return_.format(value)])


def vector(code: Functions, numbers: Sequence[float]) -> str:
    language = code.language
    template = (len(numbers) > 1 and language.constant_vector) or language.vector
    return code.fill(template, code.numbers(numbers))
