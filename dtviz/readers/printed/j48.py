"""Weka's J48 tree, alone or inside a whole report."""

import re
from itertools import takewhile

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import Ensemble
from dtviz.model.build import Node, tree_from_nodes
from dtviz.readers.context import Context
from dtviz.readers.printed.outline import (
    NO_MISSING,
    NUMBER,
    ROUNDED,
    Columns,
    Edge,
    damaged,
    lines_of,
    typed_labels,
    unreadable,
)

_HEADER = re.compile(r"\s*+J48 (?:un)?pruned tree")
_FOOTER = re.compile(r"\s*+Number of Leaves\s*+:\s*+(\d++)")
_INDENT = re.compile(r"(?:\s*+\|)*+\s*+")
_COUNTS = re.compile(r" \(([\d.E]++)(?:/([\d.E]++))?\)$")
_COMPARISON = re.compile(rf"(.+) (<=|>) ({NUMBER})")
_MATCH = re.compile(r"(.+?) (!?=) (.*)")
_CONFUSION_ROW = re.compile(r"[\d\s.]++\|\s++[a-z]++ = (.*)")


def read_j48(text: str, context: Context | None = None) -> Ensemble:
    lines = lines_of(text)
    starts = [at + 2 for at, line in enumerate(lines) if _HEADER.fullmatch(line)]
    if len(starts) > 1:
        raise DtvizError("The file holds more than one J48 tree. Save each in its own file.")
    start = starts[0] if starts else 0
    body = list(takewhile(lambda line: not _FOOTER.match(line), lines[start:]))
    after = lines[start + len(body) :]
    # Only a report's confusion matrix lists every class, in the order declared.
    declared = [row[1] for line in after if (row := _CONFUSION_ROW.fullmatch(line))]

    root = Node()
    edges, leaves = _read_branches(body, root, set(declared))
    names = list(dict.fromkeys(declared + sorted(name for _, name, _ in leaves)))
    notes = _fill_leaves(leaves, names)
    columns = Columns(edge.column for edge in edges)
    columns.link(root, edges)
    for node in reversed([root, *(edge.node for edge in edges)]):
        if node.children:  # Weka prints the weight of leaves only, and they add up.
            node.rows = round(sum(child.rows for child in node.children), 2)
    if after and (footer := _FOOTER.match(after[0])):
        if int(footer[1]) != len(leaves):
            raise damaged(f"it counts {footer[1]} leaves and shows {len(leaves)}")
    elif _may_be_cut_short(root):
        raise damaged("without its `Number of Leaves` line, the last split may lack branches")
    return Ensemble(
        columns.features(),
        (tree_from_nodes(root, len(names)),),
        tuple(typed_labels(names)),
        source="Weka's J48 print-out",
        notes=(ROUNDED, NO_MISSING, *notes),
    )


def _read_branches(
    body: list[str], root: Node, declared: set[str]
) -> tuple[list[Edge], list[tuple[Node, str, float]]]:
    """The edges, and each leaf with its class and its weight of errors."""
    indents = [found[0] for found in map(_INDENT.match, body) if found]
    depths = [indent.count("|") for indent in indents]
    edges, leaves = [], []
    for at, line in enumerate(body):
        test, node = line[len(indents[at]) :], Node()
        if depths[at + 1 : at + 2] != [depths[at] + 1]:
            if not (counts := _COUNTS.search(test)):
                raise unreadable(line)
            test, name = _split_off_class(test[: counts.start()], declared)
            node = node if test or len(body) > 1 else root
            node.rows = float(counts[1])
            leaves.append((node, name, float(counts[2] or 0)))
        if (found := _COMPARISON.fullmatch(test)) and not _MATCH.fullmatch(found[1]):
            edges.append(Edge(depths[at], found[1], found[2], float(found[3]), node))
        elif found := _MATCH.fullmatch(test):
            operator = "in" if found[2] == "=" else "not in"
            edges.append(Edge(depths[at], found[1], operator, (found[3],), node))
        elif node is not root:
            raise unreadable(line)
    return edges, leaves


def _split_off_class(text: str, declared: set[str]) -> tuple[str, str]:
    """Divide "test: class". Either may hold a ": " itself, which Weka does not escape."""
    test, colon, name = text.rpartition(": ")
    if not colon:
        raise unreadable(text)
    _, equals, value = test.partition("= ")
    if ": " not in (value if equals else test):
        return test, name
    if len(fits := [name for name in declared if text.endswith(f": {name}")]) == 1:
        return text.removesuffix(f": {fits[0]}"), fits[0]
    raise DtvizError(
        f"In {text[:100]!r} it is unclear where the class begins. Save Weka's whole report, "
        "whose confusion matrix lists the classes."
    )


def _fill_leaves(leaves: list[tuple[Node, str, float]], names: list[str]) -> list[str]:
    check_limit("classes", len(names), MAX_CLASSES)
    positions = {name: position for position, name in enumerate(names)}
    for node, name, errors in leaves:
        node.label = positions[name]
        if errors > node.rows:
            raise damaged(f"a leaf of {name!r} has more errors than rows")
        if errors and len(names) > 1:
            shares = [errors / node.rows / (len(names) - 1)] * len(names)
            shares[node.label] = 1 - errors / node.rows
            node.value = shares
    if len(names) > 2 and any(errors for _, _, errors in leaves):
        return ["A leaf's errors are printed as one figure, so the other classes share it evenly."]
    return []


def _may_be_cut_short(root: Node) -> bool:
    """Whether the text could have been cut between two branches of a multiway split."""
    node = root
    while node.children and not (node.groups and node.other < 0):
        node = node.children[-1]
    return bool(node.children)
