"""One TreeModel."""

import math
from xml.etree.ElementTree import Element

from dtviz.errors import DtvizError
from dtviz.limits import MAX_NODES, check_limit
from dtviz.model import NO_ANSWER, STOP, Label, Tree
from dtviz.model.build import Node
from dtviz.readers.decisions.splits import Outcome, Rule, Splitter
from dtviz.readers.pmml.document import child, refused, typed
from dtviz.readers.pmml.fields import Scope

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


class TreeReader:
    def __init__(self, splitter: Splitter, classes: Classes, from_jpmml: bool) -> None:
        self.splitter, self.classes, self.from_jpmml = splitter, classes, from_jpmml

    def read(self, model: Element, scope: Scope, null: Outcome = NO_ANSWER) -> Tree:
        """`null` is the model's answer where the tree has none."""
        on_missing = model.get("missingValueStrategy", "none")
        on_no_child = model.get("noTrueChildStrategy", "returnNullPrediction")
        if on_missing not in _MISSING_STRATEGIES:
            raise refused(f"missingValueStrategy={on_missing}, which blends several leaves")
        if on_no_child not in _NO_TRUE_CHILD_STRATEGIES:
            raise refused(f"noTrueChildStrategy={on_no_child}")
        classifies = model.attrib["functionName"] == "classification"
        # JPMML's exporters save a node by writing a split's last leaf onto the split itself.
        is_compact = self.from_jpmml and model.get("splitCharacteristic") != "binarySplit"

        root = child(model, "Node")
        elements = [root]
        for element in elements:  # The list grows as it is read, so parents come before children.
            elements += element.findall("Node")
        check_limit("nodes", len(elements), MAX_NODES)
        read: dict[Element, Rule] = {}
        for element in reversed(elements):
            node, rules, predicates, shares, default = Node(), [], [], [], None
            for part in element:
                if part.tag == "Node":
                    rules.append(read.pop(part))
                    if on_missing == "defaultChild" and part.get("id") == element.get(
                        "defaultChild", ""
                    ):
                        default = rules[-1][1]
                elif part.tag == "ScoreDistribution":
                    shares.append(part)
                elif part.tag in _PREDICATES:
                    predicates.append(part)
                elif part.tag not in ("Extension", "Partition"):
                    raise refused(f"<{part.tag}> inside a tree's node")
            if len(predicates) != 1:
                raise DtvizError("The PMML is damaged: a <Node> needs exactly one predicate.")
            has_answer = self._fill(node, element, shares, classifies)
            outcome: Outcome = node if has_answer else null
            if rules:
                stop = STOP if has_answer else null
                otherwise = stop if on_no_child == "returnLastPrediction" else null
                if otherwise == STOP and is_compact and rules[-1][0] is not True:
                    otherwise, node = node, Node()
                    if on_missing == "lastPrediction":
                        node.value, node.label = otherwise.value, otherwise.label
                if on_missing == "defaultChild":
                    unknown: Outcome | None = NO_ANSWER if default is None else default
                else:
                    unknown = (
                        None
                        if on_missing == "none"
                        else stop
                        if on_missing == "lastPrediction"
                        else null
                    )
                outcome = self.splitter.split(node, rules, otherwise, unknown)
            read[element] = scope.predicate(predicates[0]), outcome
        predicate, outcome = read[root]
        if predicate is not True:
            outcome = self.splitter.split(Node(), [read[root]], null, null)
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


def _normalized(amounts: list[float]) -> list[float]:
    total = sum(amounts)
    return [amount / total for amount in amounts]
