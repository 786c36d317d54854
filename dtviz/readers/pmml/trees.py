"""One TreeModel."""

import math
from xml.etree.ElementTree import Element

from dtviz.errors import DtvizError
from dtviz.limits import MAX_NODES, check_limit
from dtviz.model import NO_ANSWER, STOP, Label, Tree
from dtviz.model.build import Node
from dtviz.readers.pmml.document import child, refused, typed
from dtviz.readers.pmml.fields import Scope
from dtviz.readers.rule_lists.splits import Outcome, Rule, Splitter

_MISSING_STRATEGIES = ("none", "lastPrediction", "nullPrediction", "defaultChild")
_NO_TRUE_CHILD_STRATEGIES = ("returnNullPrediction", "returnLastPrediction")
_PREDICATES = {"SimplePredicate", "CompoundPredicate", "SimpleSetPredicate", "True", "False"}


class Classes:
    """The target's values, found by their text."""

    def __init__(self, labels: list[Label], data_type: str) -> None:
        self.labels, self.data_type = tuple(labels), data_type
        self._by_label = {label: index for index, label in enumerate(labels)}
        self._by_text: dict[str, int] = {}

    def index(self, text: str) -> int:
        if text not in self._by_text:
            if (label := typed(text, self.data_type)) not in self._by_label:
                raise DtvizError(f"The PMML is damaged: {text!r} is not a value of its target.")
            self._by_text[text] = self._by_label[label]
        return self._by_text[text]


class _Strategy:
    """What a tree does with a row for which no predicate is true, or one is unknown."""

    def __init__(self, model: Element, null: Outcome, from_jpmml: bool) -> None:
        self.null = null
        self.on_missing = model.get("missingValueStrategy", "none")
        self.on_no_child = model.get("noTrueChildStrategy", "returnNullPrediction")
        if self.on_missing not in _MISSING_STRATEGIES:
            raise refused(f"missingValueStrategy={self.on_missing}, a blend of several leaves")
        if self.on_no_child not in _NO_TRUE_CHILD_STRATEGIES:
            raise refused(f"noTrueChildStrategy={self.on_no_child}")
        # JPMML's exporters leave out a split's last leaf, and write its score on the split itself.
        self.is_compact = from_jpmml and model.get("splitCharacteristic") != "binarySplit"

    def exits(
        self, node: Node, rules: list[Rule], element: Element, below: list[Element]
    ) -> tuple[Node, Outcome, Outcome | None]:
        """The `node`, `otherwise` and `unknown` of `Splitter.split`."""
        stop = self.null if node.value is None and node.label < 0 else STOP
        otherwise = stop if self.on_no_child == "returnLastPrediction" else self.null
        unknown: Outcome | None = None
        if self.on_missing == "defaultChild":
            by_id = {each.get("id"): rule[1] for each, rule in zip(below, rules, strict=True)}
            unknown = by_id.get(element.get("defaultChild", ""), NO_ANSWER)
        elif self.on_missing != "none":
            unknown = stop if self.on_missing == "lastPrediction" else self.null
        if self.is_compact and otherwise == STOP != unknown and rules[-1][0] is not True:
            return Node(), node, unknown
        return node, otherwise, unknown


class TreeReader:
    def __init__(self, splitter: Splitter, classes: Classes, from_jpmml: bool) -> None:
        self.splitter, self.classes, self.from_jpmml = splitter, classes, from_jpmml

    def read(self, model: Element, scope: Scope, null: Outcome) -> Tree:
        """`null` is the model's answer where the tree has none."""
        strategy = _Strategy(model, null, self.from_jpmml)
        classifies = model.attrib["functionName"] == "classification"
        elements = [child(model, "Node")]
        for element in elements:  # The list grows as it is read, so parents come before children.
            elements += element.findall("Node")
        check_limit("nodes", len(elements), MAX_NODES)
        read: dict[Element, Rule] = {}
        for element in reversed(elements):
            predicate, shares, below = _parts(element)
            node = Node()
            outcome = node if self._fill(node, element, shares, classifies) else null
            if below:
                rules = [read.pop(each) for each in below]
                top, otherwise, unknown = strategy.exits(node, rules, element, below)
                outcome = self.splitter.split(top, rules, otherwise, unknown)
            read[element] = scope.predicate(predicate), outcome
        if (root := read[elements[0]])[0] is not True:
            outcome = self.splitter.split(Node(), [root], null, null)
        return self.splitter.tree(outcome, len(self.classes.labels) if classifies else 1)

    def _fill(self, node: Node, element: Element, shares: list[Element], classifies: bool) -> bool:
        """Copy a node's answer and counts, and say whether it has an answer."""
        score, count = element.get("score"), element.get("recordCount")
        if count is not None:
            node.rows = float(count)
        if not classifies:
            node.value = None if score is None else [float(score)]
            return score is not None
        if score is not None:
            node.label = self.classes.index(score)
        if shares:
            counts, stated = [0.0] * len(self.classes.labels), [0.0] * len(self.classes.labels)
            for each in shares:
                index = self.classes.index(each.attrib["value"])
                counts[index] = float(each.attrib["recordCount"])
                stated[index] = float(each.get("probability", 0))
            total = sum(counts)
            if any(stated):
                node.value = stated if abs(sum(stated) - 1) < 1e-14 else _normalized(stated)
            elif total > 0:
                node.value = _normalized(counts)
            # Forests and weighted trees write shares or weights where the counts belong.
            if abs(total - node.rows) <= 1e-6 * total or (math.isnan(node.rows) and total > 1.5):
                node.counts, node.rows = counts, total if count is None else node.rows
        return score is not None or node.value is not None


def _parts(node: Element) -> tuple[Element, list[Element], list[Element]]:
    """A node's predicate, score distributions and children."""
    predicates, shares, below = [], [], []
    for part in node:
        if part.tag == "ScoreDistribution":
            shares.append(part)
        elif part.tag == "Node":
            below.append(part)
        elif part.tag in _PREDICATES:
            predicates.append(part)
        elif part.tag not in ("Extension", "Partition"):
            raise refused(f"<{part.tag}> inside a tree's node")
    if len(predicates) != 1:
        raise DtvizError("The PMML is damaged: a <Node> needs exactly one predicate.")
    return predicates[0], shares, below


def _normalized(amounts: list[float]) -> list[float]:
    total = sum(amounts)
    return [amount / total for amount in amounts]
