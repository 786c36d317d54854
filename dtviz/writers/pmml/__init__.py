"""PMML 4.4: a TreeModel, an average of them, or a chain that sums scores and then links them."""

from collections.abc import Iterable
from itertools import chain

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Label
from dtviz.model.build import make_tree
from dtviz.model.checksum import checksum
from dtviz.version import VERSION
from dtviz.writers.description import description
from dtviz.writers.pmml.fields import Fields
from dtviz.writers.pmml.markup import Expression, Lines, element, expression
from dtviz.writers.pmml.trees import tree_model

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_NORMALIZATIONS = {"softmax": "softmax", "normalize": "simplemax"}


def write_pmml(model: Ensemble) -> str:
    fields = Fields(model)
    if model.is_plain_tree and _holds_shares(model):
        tree = model.trees[0]
        values = tree.value.astype(model.precision).astype(float)
        body = tree_model(fields, tree, values, classifies=bool(model.classes), is_whole=True)
    elif model.classes and _is_average_of_shares(model):
        body = _forest(fields)
    else:
        body = _Chain(fields).lines()
    about = element("Extension", name="checksum", value=checksum(model))
    about += element("Application", name="dtviz", version=VERSION)
    header = element("Header", about, description=description(model) or None)
    document = element(
        "PMML", header + fields.dictionaries() + body, xmlns=_NAMESPACE, version="4.4"
    )
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *document, ""])


def _holds_shares(model: Ensemble) -> bool:
    """Whether a classifier's nodes hold probabilities that an engine will leave as they are."""
    slack = 1e-14 if model.precision == "float64" else 2e-7
    return not model.classes or not any(
        (values < 0).any() or (abs(values.sum(axis=1) - 1) > slack).any()
        for values in map(model.leaf_outputs, model.trees)
    )


def _is_average_of_shares(model: Ensemble) -> bool:
    return model.values_are_answers and model.precision == "float64" and _holds_shares(model)


def _segmentation(method: str, models: Iterable[Lines]) -> Lines:
    segments: Lines = []
    for number, lines in enumerate(models, 1):
        segments += [f'<Segment id="{number}">', " <True/>", *lines, "</Segment>"]
    return element(
        "Segmentation",
        segments,
        multipleModelMethod=method,
        missingPredictionTreatment="returnMissing",
    )


def _forest(fields: Fields) -> Lines:
    """A vote is written as an average of zeros and ones, since engines break ties differently."""
    model = fields.model
    trees = (tree_model(fields, t, model.leaf_outputs(t), classifies=True) for t in model.trees)
    return element(
        "MiningModel",
        fields.schema(range(len(model.features)), with_target=True)
        + fields.probabilities()
        + _segmentation("average" if len(model.classes) > 1 else "majorityVote", trees),
        functionName="classification",
    )


class _Chain:
    """A sum of regression trees for each score, then a RegressionModel that gives the answer."""

    def __init__(self, fields: Fields) -> None:
        self.fields, self.model = fields, fields.model
        is_single = self.model.precision == "float32"
        self.context = "float" if is_single else None
        self.data_type = "float" if is_single else "double"
        self.number = {"optype": "continuous", "dataType": self.data_type}
        if len(self.model.trees) == 1 and self.model.trees[0].label.max() >= 0:
            raise DtvizError(
                "PMML cannot hold a tree whose leaves override their class while its "
                "probabilities are scaled or do not add up to 1."
            )

    def lines(self) -> Lines:
        model = self.model
        parts, sums = zip(*map(self._sum, range(model.n_scores)), strict=True)
        return element(
            "MiningModel",
            self.fields.schema(range(len(model.features)), with_target=True)
            + _segmentation("modelChain", [*parts, self._answer(sums)]),
            functionName="classification" if model.classes else "regression",
            x_mathContext=self.context,
        )

    def _sum(self, index: int) -> tuple[Lines, str]:
        """The model that adds up a score's trees, and the name under which later ones find it."""
        model, fields = self.model, self.fields
        leaf_outputs = [
            (tree, model.leaf_outputs(tree)[:, [index - tree.output]])
            for tree in model.trees
            if 0 <= index - tree.output < tree.value.shape[1]
        ]
        if model.base[index] or not leaf_outputs:  # As the first tree, it is added first.
            base = make_tree([-1], value=[model.base[index]])
            leaf_outputs.insert(0, (base, base.value))
        trees = (
            tree_model(fields, tree, values, classifies=False, context=self.context)
            for tree, values in leaf_outputs
        )
        suffix = f"({model.classes[index]})" if model.n_scores > 1 else ""
        name = fields.new_name(f"sum{suffix}")
        output = element("OutputField", name=name, isFinalResult=False, **self.number)
        lines = element(
            "MiningModel",
            fields.schema(model.used_features, with_target=False)
            + element("Output", output)
            + _segmentation("sum", trees),
            functionName="regression",
            x_mathContext=self.context,
        )
        return lines, name

    def _score(self, index: int, total: str) -> tuple[Lines, str]:
        """The field that turns a sum into a score, where they differ, and the score's name."""
        model = self.model
        formula: Expression = total
        steps = (
            ("/", model.divisors[index], 1),
            ("*", model.scale, 1),
            ("+", model.offset[index], 0),
        )
        for operator, operand, neutral in steps:
            if operand != neutral:
                formula = (operator, formula, float(operand))
        if not model.classes:
            formula = self._linked(formula)
        if formula == total:
            return [], total
        name = self.fields.new_name(total.replace("sum", "score", 1))
        body = expression(formula, self.data_type)
        return element("DerivedField", body, name=name, **self.number), name

    def _linked(self, score: Expression) -> Expression:
        softplus = ("+", ("max", score, 0.0), ("ln1p", ("exp", ("*", ("abs", score), -1.0))))
        formulas: dict[str, Expression] = {
            "identity": score,
            "sigmoid": ("/", 1.0, ("+", 1.0, ("exp", ("*", score, -1.0)))),
            "exp": ("exp", score),
            "softplus": softplus,
            "signed_square": ("*", score, ("abs", score)),
        }
        if self.model.link not in formulas:
            raise DtvizError(f"PMML cannot apply {self.model.link} to a single score.")
        return formulas[self.model.link]

    def _answer(self, sums: tuple[str, ...]) -> Lines:
        """The RegressionModel that turns the sums into the prediction.

        PMML takes the class from the probabilities. If it lacks the model's link or cutoff, we use
        a link that picks the same class, and write formulas for the true probabilities.
        """
        model, classes = self.model, self.fields.classes
        derived, scores = zip(*(self._score(*each) for each in enumerate(sums)), strict=True)
        transformations = list(chain.from_iterable(derived))
        formulas: list[Expression] = []
        if not classes:
            method, tables = "none", _table(scores[0])
        elif model.is_binary_margin:
            method = "logit"
            winner = int(model.cutoff_inclusive)  # A tie goes to the first table.
            sign = 1.0 if winner else -1.0
            tables = _table(scores[0], classes[winner], sign, -sign * model.cutoff + 0.0)
            tables += element("RegressionTable", intercept=0, targetCategory=classes[1 - winner])
            if model.link != "sigmoid" or model.cutoff:
                second = self._linked(scores[0])
                formulas = [("-", 1.0, second), second]
        else:
            method = _NORMALIZATIONS.get(model.link, "softmax")
            tables = [line for pair in zip(scores, classes, strict=True) for line in _table(*pair)]
            if model.link not in _NORMALIZATIONS:
                formulas = [self._linked(score) for score in scores]
        return element(
            "RegressionModel",
            self.fields.schema((), with_target=True, scores=sums)
            + self.fields.probabilities(formulas, self.data_type)
            + (element("LocalTransformations", transformations) if transformations else [])
            + tables,
            functionName="classification" if classes else "regression",
            normalizationMethod=method,
            x_mathContext=self.context,
        )


def _table(score: str, label: Label | None = None, factor: float = 1, shift: float = 0) -> Lines:
    predictor = element("NumericPredictor", name=score, coefficient=factor)
    return element("RegressionTable", predictor, intercept=shift, targetCategory=label)
