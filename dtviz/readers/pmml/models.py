"""How a PMML file combines its trees: by vote, mean or sum, and through a chain of models."""

from collections import ChainMap
from collections.abc import MutableMapping
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import NO_ANSWER, Ensemble, Tree
from dtviz.model.build import Node, make_tree
from dtviz.model.ensemble import Link, node_classes
from dtviz.readers.context import Context
from dtviz.readers.pmml.document import (
    Expression,
    Reference,
    check_nesting,
    child,
    contents,
    described,
    expression,
    parse,
    refused,
    typed,
)
from dtviz.readers.pmml.fields import Scope, listed_values
from dtviz.readers.pmml.trees import Classes, TreeReader
from dtviz.readers.rule_lists.schema import Schema
from dtviz.readers.rule_lists.scores import Score, per_class, weighted
from dtviz.readers.rule_lists.splits import Outcome, Splitter

_NOT_MODELS = {"Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary"}
_LINKS: dict[str, Link] = {"none": "identity", "exp": "exp", "logit": "sigmoid"}
_CLASS_LINKS: dict[str, Link] = {"softmax": "softmax", "simplemax": "normalize"}
_PARTIAL_VOTES = (
    "Where one tree has no answer for a row, the whole model has none; "
    "some engines let the other trees decide."
)

# The fields that earlier models of a chain have computed: scores, or formulas over them.
Outputs = MutableMapping[str, Score | Expression]


def read_pmml(content: bytes, context: Context | None = None) -> Ensemble:
    root = parse(content)
    models = [each for each in contents(root) if each.tag not in _NOT_MODELS]
    if len(models) != 1:
        raise DtvizError(f"The PMML holds {len(models)} models, and dtviz reads files with one.")
    return _Reader(root, models[0]).read()


class _Reader:
    def __init__(self, root: Element, model: Element) -> None:
        self.root, self.model = root, model
        if (
            model.tag not in ("TreeModel", "MiningModel")
            or next(model.iter("TreeModel"), None) is None
        ):
            raise DtvizError(f"This PMML holds a <{model.tag}>, which is not made of trees.")
        application = root.find("Header/Application")
        about = {} if application is None else application.attrib
        producer = about.get("name", "")
        self.source = " ".join(filter(None, (producer, about.get("version"))))
        self.target, self.classes = _target(root, model)
        self.schema = Schema()
        self.trees = TreeReader(Splitter(self.schema), self.classes, "JPMML" in producer)
        self.contexts: set[str] = set()
        self.cutoff, self.cutoff_inclusive = 0.0, False
        own = root.find("Header[@description]") if producer == "dtviz" else None
        self.notes = [] if own is None else [own.attrib["description"]]

    def read(self) -> Ensemble:
        scope = Scope(self.root, self.model, self.schema)
        score = self._model(self.model, scope, ChainMap(), 0).with_base()
        if self.contexts not in ({"double"}, {"float"}):
            raise refused("trees that add up in different precisions")
        return self.schema.finish(
            score,
            classes=self.classes.labels,
            target=self.target,
            precision="float32" if self.contexts == {"float"} else "float64",
            cutoff=self.cutoff,
            cutoff_inclusive=self.cutoff_inclusive,
            source=f"PMML from {self.source}" if self.source else "PMML",
            notes=tuple(dict.fromkeys(self.notes)),
        )

    def _model(self, model: Element, scope: Scope, outputs: Outputs, depth: int) -> Score:
        check_nesting(depth)
        function = model.attrib["functionName"]
        if function not in ("classification", "regression") or model.get("isScorable") == "false":
            raise refused(f"a model for {function}, or one marked as not scorable")
        scope = scope.inside(model)
        null = self._default(model)
        if model.tag == "TreeModel":
            self.contexts.add(context := model.get("x-mathContext", "double"))
            tree = self.trees.read(model, scope, null)
            if context == "float" and function == "regression":
                with np.errstate(over="ignore"):
                    tree = replace(tree, value=tree.value.astype(np.float32).astype(float))
            score = Score((tree,))
        elif model.tag == "MiningModel":
            score = self._segmentation(model, scope, outputs, depth)
        elif model.tag == "RegressionModel":
            score = self._regression(model, outputs)
        else:
            raise refused(f"a <{model.tag}> among its trees")
        if model.tag != "TreeModel" and null != NO_ANSWER and any(map(_may_be_blank, score.trees)):
            raise refused("a default answer for the rows that its ensemble cannot score")
        return _rescaled(score, model) if function == "regression" else score

    def _default(self, model: Element) -> Outcome:
        """What a model's Target says to answer where the model itself cannot."""
        priors = [0.0] * len(self.classes.labels)
        for each in model.findall("Targets/Target/TargetValue"):
            if (text := each.get("defaultValue")) is not None:
                if not _rescaled(Score((_constant(0),)), model).is_bare:
                    raise refused("a default value on a rescaled target")
                return Node(value=[float(text)])
            if (text := each.get("priorProbability")) is not None:
                priors[self.classes.index(each.attrib["value"])] = float(text)
        return Node(value=priors) if any(priors) else NO_ANSWER

    def _segmentation(self, model: Element, scope: Scope, outputs: Outputs, depth: int) -> Score:
        segmentation = child(model, "Segmentation")
        method = segmentation.attrib["multipleModelMethod"].removeprefix("x-")
        outputs = ChainMap({}, outputs)
        scores, weights = [], []
        for segment in segmentation.findall("Segment"):
            predicate, inner, *more = contents(segment)
            if predicate.tag != "True" or more:
                raise refused("a <Segment> that is chosen or weighted row by row")
            if method != "modelChain" and inner.get("functionName") != model.get("functionName"):
                raise refused(f"{method} over models of another kind")
            scores.append(self._model(inner, scope, outputs, depth + 1))
            weights.append(float(segment.get("weight", 1)))
            if method == "modelChain":
                outputs.update(_outputs(inner, scores[-1]))
        if not scores:
            raise DtvizError("The PMML is damaged: a <Segmentation> is empty.")
        treatment = segmentation.get("missingPredictionTreatment") or segmentation.get(
            "x-missingPredictionTreatment", "continue"
        )
        if any(_may_be_blank(tree) for score in scores for tree in score.trees):
            if treatment == "skipSegment":
                raise refused("missingPredictionTreatment=skipSegment")
            if treatment == "continue" and method in ("majorityVote", "weightedMajorityVote"):
                self.notes.append(_PARTIAL_VOTES)
        if method == "modelChain":
            return scores[-1]
        return _aggregated(method, scores, weights)

    def _regression(self, model: Element, outputs: Outputs) -> Score:
        """The last model of a chain, which turns the sums of trees into the answer."""
        local = model.findall("LocalTransformations/DerivedField")
        outputs = ChainMap({e.attrib["name"]: expression(contents(e)[0]) for e in local}, outputs)
        tables = model.findall("RegressionTable")
        scores = [_table_score(table, outputs) for table in tables]
        method = model.get("normalizationMethod", "none")
        if model.attrib["functionName"] == "regression":
            if method not in _LINKS or len(scores) != 1:
                raise refused(f"normalizationMethod={method}")
            return scores[0].linked(_LINKS[method])
        indices = [self.classes.index(table.attrib["targetCategory"]) for table in tables]
        if sorted(indices) != list(range(len(self.classes.labels))):
            raise DtvizError("The PMML is damaged: its regression tables do not match its classes.")
        # dtviz writes formulas for the probabilities where no normalizationMethod gives them.
        formulas = {
            self.classes.index(each.attrib["value"]): expression(contents(each)[0])
            for each in model.findall("Output/OutputField[@feature='transformedValue'][@value]")
        }
        if method == "logit" and len(tables) == 2:
            self.cutoff_inclusive = indices[0] == 1  # A tie goes to the first table.
            sign = 1.0 if indices[0] else -1.0
            if formulas:
                self.cutoff = -sign * float(tables[0].attrib["intercept"]) + 0.0
                return _evaluated(formulas[1], outputs)
            return scores[0].times(sign).linked("sigmoid")
        if method not in _CLASS_LINKS:
            raise refused(f"normalizationMethod={method} for {len(tables)} classes")
        if formulas:
            return per_class([_evaluated(formulas[at], outputs) for at in sorted(indices)])
        in_order = [scores[indices.index(at)] for at in sorted(indices)]
        return per_class(in_order).linked(_CLASS_LINKS[method])


def _target(root: Element, model: Element) -> tuple[str | None, Classes]:
    names = [
        each.attrib["name"]
        for each in child(model, "MiningSchema").findall("MiningField")
        if each.get("usageType") in ("target", "predicted")
    ]
    if len(names) > 1:
        raise refused("several targets at once")
    declared = [each for each in child(root, "DataDictionary") if [each.get("name")] == names]
    data_type = declared[0].get("dataType", "string") if declared else "string"
    labels = []
    if model.attrib["functionName"] == "classification":
        labels = listed_values(declared[0], "valid") if declared else []
        if not labels:
            places = ("TargetValue", "value"), ("ScoreDistribution", "value")
            texts = [each.attrib[name] for tag, name in places for each in model.iter(tag)]
            texts += [t.attrib["targetCategory"] for t in model.iter("RegressionTable")]
            texts = texts or [each.attrib["score"] for each in model.iterfind(".//Node[@score]")]
            labels = list(dict.fromkeys(typed(text, data_type) for text in dict.fromkeys(texts)))
        check_limit("classes", len(labels), MAX_CLASSES)
    return names[0] if names else None, Classes(labels, data_type)


def _may_be_blank(tree: Tree) -> bool:
    return bool(tree.has_route(NO_ANSWER).any())


def _constant(number: float) -> Tree:
    return make_tree([-1], value=[number])


def _rescaled(score: Score, model: Element) -> Score:
    for target in model.findall("Targets/Target"):
        if limits := {"min", "max", "castInteger"} & set(target.attrib):
            raise refused(f"{min(limits)} on its <Target>")
        if (factor := float(target.get("rescaleFactor", 1))) != 1:
            score = score.times(factor)
        if constant := float(target.get("rescaleConstant", 0)):
            score = score.plus(constant)
    return score


def _aggregated(method: str, scores: list[Score], weights: list[float]) -> Score:
    if any(len(s.trees) > 1 or not s.is_bare for s in scores):
        raise refused(f"{method} over ensembles or rescaled trees")
    trees = tuple(score.trees[0] for score in scores)
    if method == "majorityVote":
        return Score(trees, "vote")
    if method == "weightedMajorityVote":
        width = trees[0].value.shape[1]
        votes = np.vstack((np.eye(width), np.full(width, np.nan)))
        trees = tuple(replace(tree, value=votes[node_classes(tree)]) for tree in trees)
    trees = tuple(replace(tree, label=np.full_like(tree.label, -1)) for tree in trees)
    if method in ("sum", "average"):
        return Score(trees, "sum" if method == "sum" else "mean")
    if method not in ("weightedSum", "weightedAverage", "weightedMajorityVote"):
        raise refused(f"multipleModelMethod={method}")
    total = Score(tuple(map(weighted, trees, weights)))
    if method == "weightedSum":
        return total
    return total.linked("normalize") if total.width > 1 else total.over(sum(weights))


def _outputs(model: Element, score: Score) -> Outputs:
    outputs: Outputs = {}
    for each in model.findall("Output/OutputField"):
        feature = each.get("feature", "predictedValue")
        if feature == "predictedValue" and model.get("functionName") == "regression":
            outputs[each.attrib["name"]] = score
        elif feature == "transformedValue":
            outputs[each.attrib["name"]] = expression(contents(each)[0])
    return outputs


def _table_score(table: Element, outputs: Outputs) -> Score:
    terms, intercept = contents(table), float(table.attrib["intercept"])
    if not terms:
        return Score((_constant(intercept),))
    if len(terms) > 1 or terms[0].tag != "NumericPredictor" or terms[0].get("exponent", "1") != "1":
        raise refused("a regression over more than one sum of trees")
    score = _evaluated(Reference(terms[0].attrib["name"]), outputs)
    score = score.times(float(terms[0].attrib["coefficient"]))
    return score.plus(intercept) if intercept else score


def _evaluated(formula: Score | Expression, outputs: Outputs, depth: int = 0) -> Score:
    check_nesting(depth)

    def of(inner: Score | Expression) -> Score:
        return _evaluated(inner, outputs, depth + 1)

    match formula:
        case Score():
            return formula
        case Reference(name) if name in outputs:
            return of(outputs[name])
        case Reference(name):
            raise refused(f"{name!r} outside its trees")
        case ("/", 1, ("+", 1, ("exp", ("*", x, -1) | ("*", -1, x)))):
            return of(x).linked("sigmoid")
        case ("+", ("max", x, 0), ("ln1p", ("exp", ("*", ("abs", y), -1)))) if x == y:
            return of(x).linked("softplus")
        case ("*", x, ("abs", y)) if x == y:
            return of(x).linked("signed_square")
        case ("exp", x):
            return of(x).linked("exp")
        case ("+", x, int() | float() as amount) | ("+", int() | float() as amount, x):
            return of(x).plus(amount)
        case ("*", x, int() | float() as factor) | ("*", int() | float() as factor, x):
            return of(x).times(factor)
        case ("-", x, int() | float() as amount):
            return of(x).plus(-amount)
        case ("/", x, int() | float() as divisor):
            return of(x).over(divisor)
    raise refused(f"{described(formula)} on the sum of its trees")
