"""One named input for each column, and the matrix of doubles that the trees read."""

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import UNSEEN, Ensemble, Feature
from dtviz.model.precision import ZERO_BAND
from dtviz.writers.onnx.graph import Graph, label_array


class Inputs:
    """Column `position[2 * feature + zero_missing]` of `matrix` holds a feature, with a category
    as its entry in `codes[feature]`."""

    def __init__(self, graph: Graph, model: Ensemble) -> None:
        self._graph = graph
        self.codes: dict[int, list[float]] = {}
        # Even a lone leaf needs an input, to know how many rows there are.
        features = model.features or (Feature("x0"),)
        keys = {2 * index for index in model.used_features or [0]}
        for tree in model.trees:
            keys.update((2 * tree.feature[tree.zero_missing] + 1).tolist())
        columns = []
        for index, feature in enumerate(features):
            is_text = self._declare(index, feature)
            if 2 * index in keys:
                columns.append(self._encoded(feature) if is_text else self._rounded(feature))
            if 2 * index + 1 in keys:
                is_nonzero = graph.apply(
                    "Greater", graph.apply("Abs", feature.name), graph.constant(ZERO_BAND)
                )
                columns.append(
                    graph.apply("Where", is_nonzero, columns[-1], graph.constant(np.nan))
                )
        self.matrix = graph.apply("Concat", *columns, axis=1)
        self.position = np.zeros(2 * len(features), np.int64)
        self.position[sorted(keys)] = np.arange(len(keys))

    def _declare(self, index: int, feature: Feature) -> bool:
        """Add the input, and say whether it is text."""
        if not feature.name:
            raise DtvizError("An ONNX input needs a name. Name the column that has none.")
        if feature.kind == "category":
            labels = label_array(feature.categories, f"categories of {feature.name!r}")
            if labels.dtype == object and feature.rounding == "none":
                self.codes[index] = list(range(len(labels)))
                self._graph.input(feature.name, object, 'category; "" if missing')
                return True
            self.codes[index] = labels.astype(float).tolist()
        about = "seconds since 1970 (UTC)" if feature.kind == "date" else feature.kind
        self._graph.input(feature.name, np.float64, f"{about}; NaN if missing")
        return False

    def _encoded(self, feature: Feature) -> str:
        codes = {str(category): float(code) for code, category in enumerate(feature.categories)}
        codes.setdefault("", np.nan)  # A tensor of text has no null.
        encoded = self._graph.apply(
            "LabelEncoder",
            feature.name,
            keys_strings=list(codes),
            values_floats=list(codes.values()),
            default_float=float(UNSEEN),
        )
        return self._graph.cast(encoded, np.float64)

    def _rounded(self, feature: Feature) -> str:
        graph, name = self._graph, feature.name
        if feature.kind != "category":
            is_single = feature.precision == "float32"
            return graph.cast(graph.cast(name, np.float32), np.float64) if is_single else name
        if feature.rounding == "toward_zero":
            whole = graph.apply("Floor", graph.apply("Abs", name))
            return graph.apply("Mul", graph.apply("Sign", name), whole)
        return graph.apply("Floor", name) if feature.rounding == "down" else name
