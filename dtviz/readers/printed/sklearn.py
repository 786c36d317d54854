"""scikit-learn's `export_text` and `export_graphviz`."""

import math
import re
from collections.abc import Iterable

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import Ensemble, Label
from dtviz.model.build import Node, preorder, tree_from_nodes
from dtviz.model.features import Precision
from dtviz.readers.context import Context
from dtviz.readers.printed.outline import (
    NO_MISSING,
    NUMBER,
    ROUNDED,
    Columns,
    Edge,
    damaged,
    lines_of,
    name_classes,
    shares_of,
    unreadable,
)

_TEXT_LINE = re.compile(r"\s*+((?:\| *+)++)-++ (.*)")
_TEXT_SPLIT = re.compile(rf"(.*) (<=|>) ++({NUMBER})")
_TEXT_LEAF = re.compile(r"value: (\[.*\])|(?:weights: (\[[^\]]*\]) )?class: ?(.*)")

_DOT_STATEMENT = re.compile(
    r'^[ \t]*+(\d++)\s*+(?:->\s*+(\d++)|\[(?:\s*+\w++=(?:"[^"]*+"|[\w.]++),?)*?\s*+label='
    r'(?:"((?:[^"\\]|\\.)*+)"|<([^\n]*)>(?=\s*+[,\]])))',
    re.MULTILINE | re.DOTALL,
)
# With label="root" or "none", the figures come without their names.
_DOT_LABEL = re.compile(
    rf"""(?:(?:node\ )?\#\d++\n)?
    (?:(?P<column>.{{0,2000}})\ <=\ (?P<threshold>{NUMBER})\n)?
    (?:(?:(?!samples)(?P<criterion>\w++)\ =\ )?(?P<impurity>{NUMBER})\n)?
    (?:samples\ =\ )?(?:(?P<rows>\d++)|[\d.]++%)
    (?:\n(?:value\ =\ )?(?P<value>\[[^\]]*+\]|{NUMBER}))?
    (?:\n(?!value\ =|\[)(?:class\ =\ )?(?P<name>.*))?""",
    re.VERBOSE | re.DOTALL,
)
_HTML_SPELLINGS = {"<br/>": "\n", "&le;": "<=", "&#35;": "#", "<SUB>": "[", "</SUB>": "]"}
_CRITERIA = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy", "mse": "squared_error"}


def read_sklearn_text(text: str, context: Context | None = None) -> Ensemble:
    found = [match for line in lines_of(text) if (match := _TEXT_LINE.fullmatch(line))]
    depths = [match[1].count("|") - 1 for match in found]
    root = Node()
    edges: list[Edge] = []
    thresholds: list[str] = []
    named: list[tuple[Node, str]] = []
    for at, (match, depth) in enumerate(zip(found, depths, strict=True)):
        is_parent = depths[at + 1 : at + 2] == [depth + 1]
        if is_parent and (split := _TEXT_SPLIT.fullmatch(match[2])):
            edges.append(Edge(depth, split[1], split[2], _threshold(split[3]), Node()))
            thresholds.append(split[3])
            continue
        if match[2].startswith("truncated branch"):
            raise _truncated("export_text(tree, max_depth=tree.get_depth())")
        leaf = _TEXT_LEAF.fullmatch(match[2])
        if is_parent or not leaf or depth != (depths[at - 1] + 1 if at else 0):
            raise unreadable(match[0])
        node = edges[-1].node if edges else root
        if leaf[1]:
            node.value = _one_number(leaf[1])
            continue
        named.append((node, leaf[3]))
        if leaf[2]:
            weights = _numbers(leaf[2])
            node.value, node.weight = shares_of(weights), sum(weights)
    if sum(edge.depth == 0 for edge in edges) > 2:
        raise _several_trees()
    classes, notes = name_classes(named) if named else ((), [])
    columns = Columns((edge.column for edge in edges), r"feature_(\d+)")
    columns.link(root, edges)
    return Ensemble(
        columns.features(_precision(thresholds)),
        (tree_from_nodes(root, len(classes) or 1),),
        classes,
        open_ended=columns.open_ended,
        source="scikit-learn's export_text",
        notes=(ROUNDED, NO_MISSING, *notes),
    )


def read_sklearn_dot(text: str, context: Context | None = None) -> Ensemble:
    labels, children = _dot_graph(text)
    nodes = [Node() for _ in labels]
    classes, notes = _fill_figures(nodes, labels)
    names = [label["column"] and _unescaped(label["column"]) for label in labels]
    columns = Columns((name for name in names if name is not None), r"[xX]\[(\d+)\]")
    for node, label, name, below in zip(nodes, labels, names, children, strict=True):
        if len(below) != (0 if name is None else 2):
            raise damaged("a split does not have two branches")
        if below:
            threshold = _threshold(label["threshold"])
            sides = zip(("<=", ">"), below, strict=True)
            columns.split(node, [Edge(0, name, sign, threshold, nodes[i]) for sign, i in sides])
    criterion = labels[0]["criterion"]
    return Ensemble(
        columns.features(_precision(label["threshold"] or "" for label in labels)),
        (tree_from_nodes(nodes[0], len(classes) or 1),),
        classes,
        open_ended=columns.open_ended,
        criterion=_CRITERIA.get(criterion, criterion),
        source="scikit-learn's export_graphviz",
        notes=(ROUNDED, NO_MISSING, *notes),
    )


def _dot_graph(text: str) -> tuple[list[re.Match[str]], list[list[int]]]:
    """Each node's parsed label and its children, low side first. The root comes first."""
    labels: list[re.Match[str]] = []
    positions: dict[str, int] = {}
    links = []
    for statement in _DOT_STATEMENT.finditer(text := "\n".join(lines_of(text))):
        node, child, plain, html = statement.groups()
        if child:
            links.append((node, child))
            continue
        if node in positions:
            raise _several_trees()
        positions[node] = len(labels)
        labels.append(_dot_label(plain, html))
    if not labels or "}" not in text or not all(end in positions for link in links for end in link):
        raise damaged("the graph is not complete")
    children: list[list[int]] = [[] for _ in labels]
    for node, child in links:
        children[positions[node]].append(positions[child])
    if len(preorder(children)[0]) < len(labels):
        raise damaged("some nodes are not joined to the tree")
    return labels, children


def _dot_label(plain: str | None, html: str) -> re.Match[str]:
    if plain is None:
        text = html
        for spelling, meaning in _HTML_SPELLINGS.items():
            text = text.replace(spelling, meaning)
    else:
        text = plain.replace("\\n", "\n")
    if text == "(...)":
        raise _truncated("export_graphviz(tree, max_depth=None)")
    if "\n[[" in text or "value = [[" in text:
        raise _several_outputs()
    if not (label := _DOT_LABEL.fullmatch(text)):
        raise unreadable(text)
    return label


def _unescaped(name: str) -> str:
    return name.replace('\\"', '"')


def _fill_figures(
    nodes: list[Node], labels: list[re.Match[str]]
) -> tuple[tuple[Label, ...], list[str]]:
    amounts = [_numbers(label["value"] or "") for label in labels]
    width = max(map(len, amounts))
    check_limit("classes", width, MAX_CLASSES)
    has_classes = width > 1 or labels[0]["criterion"] in ("gini", "entropy", "log_loss")
    totals = [
        (sum(a), float(label["rows"] or "nan")) for a, label in zip(amounts, labels, strict=True)
    ]
    # The values are row counts unless the rows were weighted, or only proportions are shown.
    are_counts = all(abs(total - rows) < 0.01 for total, rows in totals if total)
    are_weights = not are_counts and any(total > 1.5 for total, _ in totals)
    named = []
    for node, label, values, (total, rows) in zip(nodes, labels, amounts, totals, strict=True):
        node.rows, node.impurity = rows, float(label["impurity"] or "nan")
        if values and has_classes:
            node.value = shares_of(values)
            node.counts = values if are_counts else None
            node.weight = total if are_weights else math.nan
            if label["name"] is not None and not re.fullmatch(r"y\[\d+\]", label["name"]):
                named.append((node, _unescaped(label["name"])))
        elif values:
            node.value = values
    if named:
        return name_classes(named)
    if has_classes:
        return tuple(range(width)), ["The classes are not printed, so they are numbered from 0."]
    return (), []


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.strip("[]").replace(",", " ").split()]


def _one_number(text: str) -> list[float]:
    if len(numbers := _numbers(text)) > 1:
        raise _several_outputs()
    return numbers


def _threshold(text: str) -> float:
    if (threshold := float(text)) == -math.inf:
        raise DtvizError(
            "scikit-learn prints a split on categories as `<= -inf`, without the categories. "
            "Load the fitted model instead."
        )
    return threshold


def _precision(thresholds: Iterable[str]) -> Precision:
    """Compare in float32, as scikit-learn does, only if the thresholds are printed in full.

    With rounded ones it would mislead: in float32, 0.8 lies above a printed threshold of 0.8.
    """
    in_full = any(len(text.partition(".")[2]) >= 15 for text in thresholds)
    return "float32" if in_full else "float64"


def _truncated(call: str) -> DtvizError:
    return DtvizError(
        f"The tree is truncated: its deep branches are left out. Print it with {call}."
    )


def _several_trees() -> DtvizError:
    return DtvizError("The file holds more than one printed tree. Save each in its own file.")


def _several_outputs() -> DtvizError:
    return DtvizError("The tree predicts several outputs at once, and a model here has one.")
