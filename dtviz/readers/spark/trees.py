"""Spark's decision trees, forests and boosted trees, over the slots of their feature vector."""

import re
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_FEATURES, MAX_NODES, check_limit
from dtviz.model import STOP, Ensemble, Feature, Tree
from dtviz.model.arrays import Array, Floats
from dtviz.model.build import binary_tree
from dtviz.readers.categories import two_groups
from dtviz.readers.spark.saved import Stage

TREE_KIND = re.compile(r"(DecisionTree|RandomForest|GBT)(Classification|Regression)Model")
_CRITERIA = {"gini": "gini", "entropy": "entropy", "variance": "squared_error"}


def read_trees(stage: Stage) -> Ensemble:
    family, task = TREE_KIND.findall(stage.kind)[0]
    if len(set(stage.settings.get("thresholds") or ())) > 1:
        raise DtvizError("The model has `thresholds` for its classes, which dtviz cannot apply.")
    n_features = stage.metadata["numFeatures"]
    n_classes = stage.metadata.get("numClasses", 2) if task == "Classification" else 0
    check_limit("features", n_features, MAX_FEATURES)
    check_limit("classes", n_classes, MAX_CLASSES)
    is_boosted = family == "GBT"
    nodes = _Nodes(stage.table(), 0 if is_boosted else n_classes)
    weights = {0: 1.0}
    if family != "DecisionTree":
        listed = stage.table("treesMetadata").columns
        weights = dict(zip(listed[0].to_pylist(), listed[2].to_pylist(), strict=True))
    if set(weights) != set(nodes.spans) or len(weights) != stage.metadata.get(
        "numTrees", len(weights)
    ):
        raise DtvizError("Some of the model's trees are absent. Copy the whole model.")
    trees = [nodes.tree(at, weights[at] if is_boosted else 1.0) for at in sorted(weights)]
    arithmetic: dict[str, Any] = {}
    if family == "RandomForest":
        arithmetic = {"link": "normalize"} if n_classes else {"combine": "mean"}
    elif is_boosted and n_classes:
        arithmetic = {"link": "sigmoid", "scale": 2.0}
    return Ensemble(
        nodes.features(n_features),
        tuple(trees),
        tuple(range(n_classes)),
        target=stage.settings.get("labelCol"),
        criterion=_CRITERIA.get(stage.settings.get("impurity", "")),
        source=f"Spark {stage.metadata['sparkVersion']} {stage.kind}",
        **arithmetic,
    )


class _Nodes:
    """The nodes of all trees, sorted by tree and then by id."""

    def __init__(self, table: Any, n_classes: int) -> None:
        check_limit("nodes", len(table), MAX_NODES)
        table = table.flatten().flatten()
        table = table.rename_columns([name.rpartition(".")[2] for name in table.column_names])
        table = table.sort_by(
            [(key, "ascending") for key in ("treeID", "id") if key in table.column_names]
        )
        self._table, self._n_classes = table, n_classes
        self._columns: dict[str, Array] = {}
        has_trees = "treeID" in table.column_names
        tree_ids, starts = np.unique(self["treeID"] if has_trees else [0], return_index=True)
        ends = [*starts[1:], len(table)]
        self.spans = dict(zip(tree_ids.tolist(), map(slice, starts, ends), strict=True))
        self._statistics = self._list_values("impurityStats").reshape(len(table), -1)
        # A node's operands are its threshold, or the categories that go left.
        self._operands = np.append(self._list_values("leftCategoriesOrThreshold"), np.nan)
        lengths = table["leftCategoriesOrThreshold"].combine_chunks().value_lengths().to_numpy()
        self._operand_starts = np.concatenate(([0], np.cumsum(lengths)))
        check_limit("categories", self["numCategories"].max(), MAX_CATEGORIES)

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = self._table[name].to_numpy()
        return self._columns[name]

    def _list_values(self, name: str) -> Floats:
        return np.asarray(self._table[name].combine_chunks().flatten(), np.float64)

    def features(self, count: int) -> tuple[Feature, ...]:
        by_category = self["numCategories"] > 0
        slots, sizes = self["featureIndex"][by_category], self["numCategories"][by_category]
        arities = dict(zip(slots.tolist(), sizes.tolist(), strict=True))
        return tuple(
            Feature(f"x{at}", "category", tuple(range(arities[at])))
            if at in arities
            else Feature(f"x{at}")
            for at in range(count)
        )

    def tree(self, tree_id: int, weight: float) -> Tree:
        span = self.spans[tree_id]
        if (self["id"][span] != np.arange(span.stop - span.start)).any():
            raise DtvizError("Some of a tree's nodes are absent or repeated. Copy the whole model.")
        starts = self._operand_starts[span.start : span.stop + 1]
        arities = self["numCategories"][span]
        # Spark looks a value up in the shorter of the two lists of categories, so an unseen or
        # missing one takes the other branch.
        route = np.where(arities > 0, np.diff(starts) <= arities // 2, 1)
        groups = {
            node: two_groups(
                self._operands[starts[node] : starts[node + 1]].astype(int).tolist(),
                0,
                arities[node],
                route[node],
            )
            for node in np.flatnonzero(arities > 0).tolist()
        }
        statistics = self._statistics[span]
        totals = statistics.sum(axis=1) if self._n_classes else statistics[:, 0]
        rows = self["rawCount"][span] if "rawCount" in self._table.column_names else totals
        figures: dict[str, Any] = {"counts": statistics} if self._n_classes else {}
        if (rows != totals).any():
            figures = {"weight": totals}
        if self._n_classes:
            value = statistics / np.where(totals == 0, 1, totals)[:, None]
        else:
            value = self["prediction"][span] * weight
        return binary_tree(
            self["leftChild"][span],
            self["rightChild"][span],
            feature=self["featureIndex"][span],
            threshold=self._operands[starts[:-1]],
            groups=groups,
            missing=route,
            other=np.where(arities > 0, route, STOP),
            value=value,
            rows=rows,
            impurity=np.where(self["impurity"][span] < 0, np.nan, self["impurity"][span]),
            **figures,
        )
