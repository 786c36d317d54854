"""The expressions for a model's prediction and probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviz.model import Label
from dtviz.writers.code.answers import leaf_outputs, needs_arithmetic, node_answers, rounded
from dtviz.writers.code.forks import Forks, deciding
from dtviz.writers.code.formulas import Formulas
from dtviz.writers.code.literals import indented
from dtviz.writers.code.sql.cases import Cases
from dtviz.writers.code.sql.dialects import Step, switch

_MOST_ARGUMENTS = 100


class Results(NamedTuple):
    # Values that are used more than once. Each stage names some, and may use the earlier names.
    stages: list[dict[str, str]]
    prediction: str
    probabilities: list[str]


def results(cases: Cases, forks: Sequence[Forks], classes: Sequence[Label], proba: bool) -> Results:
    labels = [cases.label(label) for label in classes]
    if needs_arithmetic(cases.model):
        return _Scores(cases, forks).results(labels, proba)
    rows, chosen = node_answers(cases.model)

    def column(index: int) -> str:
        numbers = [row[index] for row in rows]
        return cases.wrapped(cases.numbers_tree(forks[0], numbers, guarded=True))

    if not classes:
        return Results([], column(0), [])
    prediction = cases.tree(
        deciding(forks[0], chosen), lambda node: labels[chosen[node]], guarded=True
    )
    shares = [*map(column, range(len(classes)))] if proba else []
    return Results([], cases.wrapped(prediction), shares)


class _Scores:
    def __init__(self, cases: Cases, forks: Sequence[Forks]) -> None:
        self.cases, self.forks, self.model, self.dialect = cases, forks, cases.model, cases.dialect
        self.formulas = Formulas(cases)
        self.can_be_null = bool(cases.guards) or not all(each.always_answers for each in forks)

    def results(self, labels: Sequence[str], proba: bool) -> Results:
        model, formulas = self.model, self.formulas
        scores = {f"dtviz_score_{i}": self._score(i) for i in range(model.n_scores)}
        if labels and not model.is_binary_margin:
            return self._by_highest(scores, labels, proba)
        ((score, expression),) = scores.items()
        is_named = proba if labels else model.link != "identity"
        stages, score = ([scores], score) if is_named else ([], expression)
        if not labels:
            return Results(stages, formulas.linked(score), [])
        no, yes = self.dialect.flags
        whens = [f"WHEN {yes} THEN {labels[1]}", f"WHEN {no} THEN {labels[0]}"]
        prediction = switch(f"({formulas.passes_cutoff(score)})", whens)
        share = formulas.linked(score)
        return Results(stages, prediction, [formulas.rest(share), share] if proba else [])

    def _by_highest(self, scores: dict[str, str], labels: Sequence[str], proba: bool) -> Results:
        formulas, link = self.formulas, self.model.link
        stages, top = [scores], self._greatest([*scores])
        if self.can_be_null:  # Most databases pass over a NULL in `greatest`.
            top = switch("", [*(f"WHEN {s} IS NULL THEN NULL" for s in scores), f"ELSE {top}"])
        if proba:
            stages, top = [scores, {"dtviz_top": top}], "dtviz_top"
        whens = [f"WHEN {score} THEN {label}" for score, label in zip(scores, labels, strict=True)]
        prediction = switch(top, whens)
        if not proba:
            return Results(stages, prediction, [])
        if link in ("softmax", "normalize"):
            parts = [formulas.below_top(s, top) if link == "softmax" else s for s in scores]
            stages.append({"dtviz_total": self._sum(parts, str, is_single=False)})
            return Results(stages, prediction, [formulas.share(p, "dtviz_total") for p in parts])
        shares = [*map(formulas.linked, scores)]
        if self.can_be_null:
            shares = [f"CASE WHEN {top} IS NOT NULL THEN {share} END" for share in shares]
        return Results(stages, prediction, shares)

    def _score(self, index: int) -> str:
        model, cases = self.model, self.cases
        terms: list[str] = []
        for tree, forks in zip(model.trees, self.forks, strict=True):
            if 0 <= index - tree.output < tree.value.shape[1]:
                values = leaf_outputs(model, tree)[:, index - tree.output].tolist()
                is_first = tree is model.trees[0] and index == tree.output and not terms
                terms.append(cases.numbers_tree(forks, values, is_first))
        if model.base[index] or not terms:
            terms.insert(0, cases.number(rounded(model, model.base[index])))

        def finish(total: str) -> str:
            return self.formulas.finished(total, index)

        return cases.wrapped(self._sum(terms, finish, model.precision == "float32"))

    def _sum(self, terms: Sequence[str], finish: Step, is_single: bool) -> str:
        dialect = self.dialect
        rounding = self.formulas.round if is_single else str
        if is_single and not dialect.as_single:
            return dialect.fold(terms, rounding, finish)
        if is_single:
            terms = [*map(dialect.as_single.format, terms)]
        if len(terms) > dialect.most_terms:
            return dialect.fold(terms, str, lambda total: finish(rounding(total)))
        total = "\n+ ".join(terms)
        return finish(rounding(f"(\n{indented(total)}\n)"))

    def _greatest(self, values: Sequence[str]) -> str:
        while len(values) > 1:
            runs = [values[i : i + _MOST_ARGUMENTS] for i in range(0, len(values), _MOST_ARGUMENTS)]
            values = [f"{self.dialect.greatest}({', '.join(r)})" if r[1:] else r[0] for r in runs]
        return values[0]
