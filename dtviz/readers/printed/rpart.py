"""What R prints for an rpart model."""

import re
from itertools import product
from statistics import fmean
from typing import NamedTuple

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Label
from dtviz.model.build import Node, tree_from_nodes
from dtviz.readers.context import Context
from dtviz.readers.printed.outline import (
    NO_MISSING,
    NUMBER,
    ROUNDED,
    Columns,
    Edge,
    class_positions,
    damaged,
    lines_of,
    name_classes,
    shares_of,
    unreadable,
)

_LINE = re.compile(r"\s*+(\d{1,18})\) (.*)")
_SHARES = re.compile(rf" \(((?: *+{NUMBER})++)\)$")
# Where a row count and a loss could begin. The empty group marks where the prediction then starts.
_FIGURES = re.compile(rf" (?=(\d++) ++{NUMBER} ++())")
_COMPARISON = re.compile(rf"(.+)(<|>=) *+({NUMBER})")
# The levels of `cut()`, such as (0,10], hold a comma.
_INTERVAL = rf"[(\[]{NUMBER},{NUMBER}[)\]]"
_MOST_READINGS = 20


class _Reading(NamedTuple):
    """One way to divide a line. Levels and classes may hold spaces and digits themselves."""

    split: str
    rows: int
    answer: str


def read_rpart(text: str, context: Context | None = None) -> Ensemble:
    nodes, readings, leaves = _read_lines(text)
    chosen = {1: readings[1][0]}
    for number in nodes:
        if (number > 1 and number // 2 not in nodes) or (2 * number in nodes) == (number in leaves):
            raise damaged(f"node {number} lacks its parent or its children")
        if number not in leaves:
            if number not in chosen or 2 * number + 1 not in nodes:
                raise damaged(f"node {number} is out of place or lacks a branch")
            left, right = readings[2 * number], readings[2 * number + 1]
            chosen[2 * number], chosen[2 * number + 1] = _choose_readings(
                left, right, chosen[number]
            )
    if len(chosen) < len(nodes):
        raise damaged("a leaf has a branch")

    for number, node in nodes.items():
        node.rows = chosen[number].rows
    classes, notes = _fill_answers(
        [(node, chosen[number].answer) for number, node in nodes.items()]
    )
    edges = [_edge(number, chosen[number].split, nodes[number]) for number in nodes if number > 1]
    columns = Columns(edge.column for edge in edges)
    columns.link(nodes[1], edges)
    if any(edge.operator == "in" for edge in edges):
        notes.append("A level that a split does not list gets no prediction either.")
    return Ensemble(
        columns.features(),
        (tree_from_nodes(nodes[1], len(classes) or 1),),
        classes,
        source="rpart's print-out",
        notes=(ROUNDED, NO_MISSING, *notes),
    )


def _read_lines(text: str) -> tuple[dict[int, Node], dict[int, list[_Reading]], set[int]]:
    """By node number: the nodes, the readings of their lines, and those marked as leaves."""
    nodes: dict[int, Node] = {}
    readings: dict[int, list[_Reading]] = {}
    leaves = set()
    for line in lines_of(text):
        if not (match := _LINE.fullmatch(line)) or not (nodes or match[2].startswith("root ")):
            continue
        number, rest = int(match[1]), match[2].removesuffix("*").rstrip()
        if number in nodes:
            raise DtvizError(f"Node {number} is printed twice. Save each tree in its own file.")
        nodes[number] = Node()
        if line.endswith("*"):
            leaves.add(number)
        if shares := _SHARES.search(rest):
            nodes[number].value = shares_of([float(share) for share in shares[1].split()])
            rest = rest[: shares.start()]
        cuts = list(_FIGURES.finditer(rest))
        if not 0 < len(cuts) <= _MOST_READINGS:
            raise unreadable(line)
        readings[number] = [_Reading(rest[: c.start()], int(c[1]), rest[c.end(2) :]) for c in cuts]
    if next(iter(nodes), None) != 1:
        raise damaged("it has no line for the root")
    return nodes, readings, leaves


def _choose_readings(
    left: list[_Reading], right: list[_Reading], parent: _Reading
) -> list[_Reading]:
    """The one reading of each sibling's line by which their rows add up to their parent's."""
    pairs = [[*pair] for pair in product(left, right)]
    if len(pairs) > 1:
        pairs = [pair for pair in pairs if pair[0].rows + pair[1].rows == parent.rows]
    if len(pairs) != 1:
        raise DtvizError(
            f"The line of {left[0].split!r} can be read in several ways, since its levels or "
            "classes hold numbers. Export the model as PMML instead."
        )
    return pairs[0]


def _fill_answers(answers: list[tuple[Node, str]]) -> tuple[tuple[Label, ...], list[str]]:
    widths = {len(node.value or ()) for node, _ in answers}
    if len(widths) > 1:
        raise damaged("its lines differ in their number of probabilities")
    if widths == {0}:
        for node, answer in answers:
            node.value = [float(answer)]
        return (), []
    positions = class_positions(answers)
    names = list(dict.fromkeys(name for _, name in answers))
    # Under a loss matrix the printed class need not be the likeliest.
    if not positions and widths == {2} and len(names) == 2:
        names.sort(key=lambda name: fmean(n.value[1] for n, a in answers if n.value and a == name))
        positions = {names[0]: 0, names[1]: 1}
    if not positions:
        for node, _ in answers:
            node.value = None
    return name_classes(answers, positions)


def _edge(number: int, split: str, node: Node) -> Edge:
    depth = number.bit_length() - 2
    column, equals, levels = split.partition("=")
    comparison = _COMPARISON.fullmatch(split)
    # In "age=<5" and "age=>=65", the sign belongs to a level.
    if comparison and "=" not in comparison[1]:
        return Edge(depth, comparison[1], comparison[2], float(comparison[3]), node)
    if not equals:
        raise unreadable(f"{number}) {split}")
    # rpart puts no space after its own commas, unless each level begins with one.
    level = r"[^,]+" if levels.startswith(" ") else rf"(?:{_INTERVAL}|, |[^,])++"
    return Edge(depth, column, "in", tuple(re.findall(level, levels)), node)
