"""Write the functions that add an ensemble's trees and turn the scores into a prediction."""

import numpy as np

from dtviz.writers.code.answers import leaf_outputs, rounded
from dtviz.writers.code.formulas import Formulas
from dtviz.writers.code.generator import Generator, Result
from dtviz.writers.code.statements import TreeCode
from dtviz.writers.code.trees import TreeWriter


class Arithmetic:
    """The steps of `Ensemble`'s docstring, as statements.

    They work on one variable: `score`, or `scores` where each class has its own.
    """

    def __init__(self, syntax: Generator) -> None:
        self.syntax, self.model, self.formulas = syntax, syntax.model, Formulas(syntax)
        self.is_vector = bool(self.model.classes) and not self.model.is_binary_margin
        self.variable = "scores" if self.is_vector else "score"
        self.type: Result = "vector" if self.is_vector else "number"
        self.each_score = syntax.item("scores", "i") if self.is_vector else "score"
        self.total = self._define_total()

    def predict_number(self) -> list[str]:
        syntax = self.syntax
        if self.model.link == "identity":
            return [syntax.final_return(self.total)]
        return [self._declare(self.total), syntax.final_return(self.formulas.linked("score"))]

    def predict_label(self) -> list[str]:
        syntax = self.syntax
        lines = [self._declare(self.total)]
        if not syntax.always_answers:
            lines += self._return_if(syntax.is_nan(self._score(0)), syntax.null("label"))
        if self.is_vector:
            return [
                *lines,
                syntax.final_return(syntax.present_label(syntax.class_at(syntax.best_index()))),
            ]
        first, second = (syntax.present_label(syntax.label(label)) for label in syntax.classes)
        lines += self._return_if(self.formulas.passes_cutoff("score"), second)
        return [*lines, syntax.final_return(first)]

    def predict_proba(self) -> list[str]:
        syntax, formulas, link = self.syntax, self.formulas, self.model.link
        lines = [self._declare(self.total, mutable=self.is_vector and link != "identity")]
        if not self.is_vector:
            lines.append(syntax.declare("p", "number", formulas.linked("score")))
            both = syntax.vector(f"{formulas.complement('p')}, p")
            return [*lines, syntax.final_return(syntax.by_class(both))]
        if link == "softmax":
            lines.append(syntax.declare("top", "number", syntax.best_score()))
            lines += self._update(formulas.exp_below(self.each_score, "top"))
        if link in ("softmax", "normalize"):
            lines.append(syntax.declare("total", "number", syntax.number(0.0), mutable=True))
            lines += self._for_each([syntax.increase("total", self.each_score)])
            lines += self._update(formulas.share(self.each_score, "total"))
        else:
            lines += self._update(formulas.linked(self.each_score))
        return [*lines, syntax.final_return(syntax.by_class("scores"))]

    def _define_total(self) -> str:
        """Define the function that gives a row's finished scores, and return the call to it."""
        syntax = self.syntax
        lines = self._sum()
        if self.is_vector and not syntax.always_answers:
            lines += self._for_each(
                self._return_if(syntax.is_nan(self.each_score), syntax.null_vector())
            )
        body = [*syntax.read_row(), *lines, *self._finish(), syntax.final_return(self.variable)]
        return syntax.define("combined", self.type, body, 2 * len(body))

    def _sum(self) -> list[str]:
        """Add the trees in order. Where they are too many, earlier functions add the first ones."""
        syntax = self.syntax
        base = [rounded(self.model, number) for number in self.model.base]
        start = syntax.constant_vector(base) if self.is_vector else syntax.number(base[0])
        additions = [self._add(f"tree{index}", tree) for index, tree in enumerate(syntax.trees)]
        size = syntax.function_size or len(additions)
        *earlier, last = (additions[i : i + size] for i in range(0, len(additions), size))
        for group in earlier:
            body = [self._declare(start, mutable=True), *group, syntax.final_return(self.variable)]
            start = syntax.define(syntax.numbered("sum"), self.type, body, 2 * size)
        return [self._declare(start, mutable=True), *last]

    def _add(self, name: str, statements: TreeCode) -> str:
        """Define a tree's function, and return the statement that adds its result."""
        syntax, tree = self.syntax, statements.tree
        values = leaf_outputs(self.model, tree)
        result: Result = "number" if values.shape[1] == 1 else "vector"
        if result == "vector":
            padding = tree.output, self.model.n_scores - tree.output - values.shape[1]
            values = np.pad(values, ((0, 0), padding))
        body = TreeWriter(syntax, statements, result, values.tolist()).body()
        columns = [syntax.inputs[index] for index in tree.used_features]
        call = syntax.define(name, result, body.lines, body.size, columns)

        if result == "vector":
            return syntax.assign("scores", syntax.add_to_scores(call))
        score = self._score(tree.output)
        if self.model.precision == "float64":
            return syntax.increase(score, call)
        return syntax.assign(score, syntax.sum_of_items(score, call))

    def _finish(self) -> list[str]:
        """Divide, scale and move each score: in a loop, where all are treated alike."""
        model, finished = self.model, self.formulas.finished
        if len(set(zip(model.divisors, model.offset, strict=True))) == 1:
            return self._update(finished(self.each_score, 0))
        return [
            self.syntax.assign(score, value)
            for index, score in enumerate(map(self._score, range(model.n_scores)))
            if (value := finished(score, index)) != score
        ]

    def _score(self, index: int) -> str:
        syntax = self.syntax
        return syntax.item("scores", str(index + syntax.first_index)) if self.is_vector else "score"

    def _declare(self, value: str, mutable: bool = False) -> str:
        return self.syntax.declare(self.variable, self.type, value, mutable)

    def _update(self, value: str) -> list[str]:
        if value == self.each_score:
            return []
        return self._for_each([self.syntax.assign(self.each_score, value)])

    def _for_each(self, body: list[str]) -> list[str]:
        return self.syntax.block(self.syntax.for_each_class(), body) if self.is_vector else body

    def _return_if(self, test: str, value: str) -> list[str]:
        return self.syntax.block(self.syntax.if_(test), [self.syntax.return_(value)])
