"""Seeded models that between them use every part of the model."""

import random
from dataclasses import replace

import numpy as np

from dtviz.model import NO_ANSWER, STOP, Ensemble, Feature, Split
from dtviz.model.build import Node, binary_tree, tree_from_nodes

AWKWARD_NAMES = [
    "class", "2nd dose", "net income / month", 'size 5"', "it's", "back\\slash\\", "two\nlines",
    "*/ /* -- # //", "天気", "Größe", "a b", "a_b", "A-B", "a.b", "R&D <none>", "`tick`",
    "${x} %s {0}", "row", "select", "\\u0022", "'''\"\"\"", "??/", "</script>", "=1+1", "😀",
    "tab\there",
]  # fmt: skip
AWKWARD_CATEGORIES = [
    "yes", "NO", "on", "null", "~", "010", "12:30", "4E2", "1_000", "2024-01-02", "<18", "=",
    "晴れ", "żółć", "дождь", "a, b", "- dash", "key: value", "#hash", *AWKWARD_NAMES,
]  # fmt: skip
DAY = 86_400


def random_model(
    seed,
    *,
    task=None,
    n_trees=None,
    depth=4,
    awkward=False,
    exotic=True,
    blanks=False,
    trained=False,
):
    """A model in which every row gets an answer.

    `task` is "classification" or "regression". `awkward` gives names that break careless writers.
    `exotic` adds dates, surrogates, zero counted as missing, codes that are rounded, and labels
    that override probabilities. `blanks` adds NO_ANSWER routes, so some rows get None or NaN.
    `trained` adds what a fit records: aliases, values that mean missing, and a time of day.
    """
    rng = random.Random(seed)
    task = task or rng.choice(["classification", "regression"])
    n_trees = n_trees or rng.choice([1, 1, 3, 6])
    features = _features(rng, awkward, exotic)
    if trained:
        features = _as_trained(features)
    classes = _classes(rng, awkward) if task == "classification" else ()
    header, width, leaves_are_shares = _arithmetic(rng, classes, n_trees)
    n_outputs = max(len(header.get("base", ())), 1) // width or 1
    grower = _Grower(rng, features, width, leaves_are_shares, exotic, blanks)
    grower.overrides = exotic and (n_trees == 1 or header.get("combine") == "vote")
    grower.precision = header.get("precision", "float64")
    trees = [
        tree_from_nodes(grower.grow(depth), width, output=index % n_outputs)
        for index in range(n_trees if n_outputs == 1 else n_outputs * 2)
    ]
    target = rng.choice(AWKWARD_NAMES) + "!" if awkward else "outcome"
    return Ensemble(tuple(features), tuple(trees), classes, target=target, **header)


def chain_model(depth, side="high"):
    """One tree in which every split has a leaf on one side and the rest on `side`."""
    node = Node(label=0)
    for level in reversed(range(depth)):
        leaf = Node(label=1 + level % 2)
        threshold = level + 0.5 if side == "high" else depth - level + 0.5
        children = [leaf, node] if side == "high" else [node, leaf]
        node = Node(children, feature=level % 2, threshold=threshold, missing=level % 3 % 2)
    features = (Feature("x"), Feature("y"))
    return Ensemble(features, (tree_from_nodes(node, 3),), ("end", "even", "odd"), target="stop")


def bushy_model(n_leaves, n_trees=1, seed=0, n_features=8):
    """Numeric trees of any size, every leaf reachable: one classifier, or a boosted regression."""
    rng = np.random.default_rng(seed)
    trees = tuple(_bushy_tree(rng, n_leaves, n_features, n_trees == 1) for _ in range(n_trees))
    features = tuple(Feature(f"x{i}") for i in range(n_features))
    if n_trees == 1:
        return Ensemble(features, trees, ("a", "b", "c"), target="y", criterion="gini")
    return Ensemble(features, trees, target="y", base=(0.5,))


def _bushy_tree(rng, n_leaves, n_features, classifies):
    n_nodes = 2 * n_leaves - 1
    left, right = np.full(n_nodes, -1), np.full(n_nodes, -1)
    feature, threshold = rng.integers(n_features, size=n_nodes), np.zeros(n_nodes)
    boxes = np.zeros((n_nodes, 2, n_features))
    boxes[0, 1] = 100
    leaves, splits = [(0, n_leaves)], []
    while leaves:
        node, budget = leaves.pop()
        if budget > 1:
            share = rng.uniform(0.25, 0.75)
            low, high = boxes[node, :, feature[node]]
            threshold[node] = low + (high - low) * share
            left[node], right[node] = 2 * len(splits) + 1, 2 * len(splits) + 2
            boxes[[left[node], right[node]]] = boxes[node]
            boxes[left[node], 1, feature[node]] = threshold[node]
            boxes[right[node], 0, feature[node]] = threshold[node]
            low_budget = min(max(round(budget * share), 1), budget - 1)
            leaves += [(left[node], low_budget), (right[node], budget - low_budget)]
            splits.append(node)
    counts = rng.integers(0, 9, (n_nodes, 3)) + np.eye(3)[rng.integers(3, size=n_nodes)]
    for node in reversed(splits):
        counts[node] = counts[left[node]] + counts[right[node]]
    rows = counts.sum(axis=1)
    return binary_tree(
        left,
        right,
        feature=feature,
        threshold=threshold,
        missing=rng.integers(2, size=n_nodes),
        value=counts / rows[:, None] if classifies else rng.normal(size=n_nodes),
        counts=counts if classifies else None,
        rows=rows,
    )


def _features(rng, awkward, exotic):
    names = rng.sample(AWKWARD_NAMES, 8) if awkward else list("abcdefgh")
    colours = ("amber", "blue", "cyan", "green", "red")
    features = [
        Feature(names[0]),
        Feature(names[1], precision="float32"),
        Feature(names[2], complete=True),
        Feature(names[3], "category", rng.sample(AWKWARD_CATEGORIES, 7) if awkward else colours),
        Feature(names[4], "category", (False, True)),
        Feature(names[5], "category", rng.choice([(-3, 2, 4, 10), (0.5, 1.5, 2.25)])),
    ]
    if exotic:
        rounding = rng.choice(["down", "toward_zero"])
        features += [
            Feature(names[6], "date"),
            Feature(names[7], "category", (0, 1, 2, 5), rounding=rounding),
        ]
    return features


def _as_trained(features):
    number, single, complete, text, flag, code, *rest = features
    first, second = text.categories[:2]
    aliases = ((f"{first}  ", first), (f" {first}", first), (f"{second.upper()} ", second))
    return [
        replace(number, missing_values=("NA", -999, 2.5)),
        single,
        complete,
        replace(text, aliases=aliases, missing_values=("", "N/A"), tolerant=True),
        replace(flag, tolerant=True),
        replace(code, missing_values=(-1,), tolerant=True),
        Feature("start time", "time", missing_values=(86340.0,)),  # 23:59
        *(_with_last_day(each) if each.kind == "date" else each for each in rest),
    ]


def _with_last_day(feature):
    return replace(feature, missing_values=("NA", 253402214400.0))  # 9999-12-31


def _classes(rng, awkward):
    if awkward:
        return tuple(rng.sample(AWKWARD_CATEGORIES, rng.choice([2, 3])))
    return rng.choice([("no", "yes"), ("ash", "elm", "oak"), (10, 20, 40), (False, True), (0, 1)])


def _arithmetic(rng, classes, n_trees):
    """The ensemble's header, the width of a node's value, and whether values are class shares."""
    if n_trees == 1:
        return {}, len(classes) or 1, bool(classes)
    if classes and rng.random() < 0.5:
        forests = [{"combine": "mean"}, {"combine": "vote"}, {"link": "normalize"}]
        return rng.choice(forests), len(classes), True
    n_scores = len(classes) if len(classes) > 2 else 1
    header = {
        "precision": rng.choice(["float64", "float32"]),
        "combine": rng.choice(["sum", "sum", "mean"]),
        "base": tuple(float(np.float32(rng.uniform(-1, 1))) for _ in range(n_scores)),
    }
    if rng.random() < 0.3:
        header |= {"scale": rng.choice([2.0, 0.75]), "offset": (0.125,) * n_scores}
    if not classes:
        header["link"] = rng.choice(["identity", "identity", "exp", "softplus", "signed_square"])
    elif n_scores == 1:
        header |= {"link": "sigmoid", "cutoff_inclusive": rng.random() < 0.5}
        header["cutoff"] = rng.choice([0.0, 0.0, 2.0**-24])
    else:
        header["link"] = rng.choice(["softmax", "softmax", "sigmoid"])
    return header, rng.choice([1, 1, n_scores]), False


class _Grower:
    def __init__(self, rng, features, width, shares, exotic, blanks):
        self.rng, self.features, self.width, self.shares = rng, features, width, shares
        self.exotic = exotic
        self.exits = [STOP, NO_ANSWER] if blanks else [STOP]
        self.overrides = False
        self.precision = "float64"

    def grow(self, depth, is_root=True):
        rng = self.rng
        if depth == 0 or (not is_root and rng.random() < 0.2):
            return self._with_value(Node())
        index = rng.randrange(len(self.features))
        n_branches = self._branch_count(index)
        split = self._split(index, n_branches)
        node = Node(
            [self.grow(depth - 1, is_root=False) for _ in range(n_branches)],
            feature=index,
            threshold=split.threshold,
            strict=split.strict,
            groups=split.groups,
            other=split.other,
            missing=rng.choice([*range(n_branches), *range(n_branches), *self.exits]),
        )
        if self.features[index].kind == "number" and rng.random() < 0.08:
            node.threshold, node.strict, node.missing = np.inf, False, 1
        elif self.exotic and rng.random() < 0.15:
            fitting = [
                i
                for i, feature in enumerate(self.features)
                if i != index and (n_branches == 2 or feature.kind == "category")
            ]
            node.surrogates = tuple(self._split(i, n_branches) for i in rng.sample(fitting, 2))
        elif self.exotic and self.features[index].kind == "number":
            node.zero_missing = rng.random() < 0.2
        return self._with_value(node)

    def _branch_count(self, index):
        return self.rng.randint(2, min(max(len(self.features[index].categories), 2), 4))

    def _split(self, index, n_branches):
        rng, feature = self.rng, self.features[index]
        if feature.kind == "category":
            codes = list(range(len(feature.categories)))
            rng.shuffle(codes)
            if len(codes) > n_branches and rng.random() < 0.5:
                codes.pop()
            groups = [tuple(sorted(codes[way::n_branches])) for way in range(n_branches)]
            other = rng.choice([*range(n_branches), *self.exits, *self.exits])
            if other >= 0 and rng.random() < 0.5:
                groups[other] = ()
            return Split(index, groups=tuple(groups), other=other)
        if feature.kind == "date":
            threshold = float(rng.randint(19_000, 19_100) * DAY + rng.choice([0, 0, 45_296]))
        elif feature.kind == "time":
            threshold = float(rng.randint(1, 47) * 1800 + rng.choice([0, 0, 15]))
        else:
            kinds = [rng.uniform(-5, 5), round(rng.uniform(-5, 5), 1), float(rng.randint(-3, 3))]
            threshold = rng.choice([*kinds, *kinds, 3e-7, 1.5e12])
        return Split(index, threshold, rng.random() < 0.4, rng.random() < 0.5)

    def _with_value(self, node):
        rng = self.rng
        if self.shares:
            counts = np.array([rng.randint(0, 6) for _ in range(self.width)], float)
            counts[rng.randrange(self.width)] += 1
            if node.children:
                counts = sum(np.array(child.counts) for child in node.children)
            node.counts, node.rows = counts.tolist(), counts.sum()
            node.value = (counts / counts.sum()).tolist()
            if self.overrides and rng.random() < 0.1:
                node.label = rng.randrange(self.width)
        else:
            values = [rng.uniform(-1, 1) for _ in range(self.width)]
            node.value = np.array(values, self.precision).tolist()
            node.rows = sum(child.rows for child in node.children) or rng.randint(1, 30)
        return node
