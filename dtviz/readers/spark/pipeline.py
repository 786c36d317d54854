"""Follow a pipeline's columns from the raw table to the feature vector, and fold them in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CATEGORIES, MAX_FEATURES, check_limit
from dtviz.model import NO_ANSWER, Ensemble, Feature, Label, Tree
from dtviz.model.arrays import Floats
from dtviz.readers.preprocessing import DerivedColumn, fold_into_splits
from dtviz.readers.preprocessing.operations import Arithmetic, Impute, Lookup
from dtviz.readers.spark.saved import Stage

# One column of a Spark data frame: a slot for each entry of a vector, or one for a scalar.
Slots = list[DerivedColumn]

# Stages of an RFormula that only rename or drop columns.
_BOOKKEEPING = ("VectorAttributeRewriter", "ColumnPruner")
_UNSEEN_LABEL = "__unknown"


class Pipeline:
    def __init__(self) -> None:
        self.raw: list[Feature] = []
        self.closed: set[int] = set()  # Raw features whose unseen values Spark will not score.
        # By name: a column's slots, or the kind of stage that made it where that can't be folded.
        self.columns: dict[str, Slots | str] = {}
        self.assembled: dict[str, list[str]] = {}
        # By the name of a StringIndexer's output: the name of its input, and its labels.
        self.labels: dict[str, tuple[str, list[str]]] = {}
        self.work = 0  # Assemblers of assemblers can name exponentially many columns.

    def add(self, stage: Stage) -> None:
        inputs, outputs = stage.columns("input"), stage.columns("output")
        steps: dict[str, Callable[[Stage], list[Slots]]] = {
            "StringIndexerModel": self._string_indexer,
            "OneHotEncoderModel": self._one_hot,
            "VectorIndexerModel": self._vector_indexer,
            "ImputerModel": self._imputer,
        }
        steps |= dict.fromkeys(_SCALERS, self._scaler)
        if stage.kind == "VectorAssembler":  # Only a later stage tells the size of a raw input.
            self.assembled[outputs[0]] = inputs
        elif stage.kind in steps:
            self.columns.update(zip(outputs, steps[stage.kind](stage), strict=True))
        elif outputs:
            self.columns.update(dict.fromkeys(outputs, stage.kind))
        elif stage.kind not in _BOOKKEEPING:
            raise _unfoldable(stage.kind)

    def folded(self, model: Ensemble, stage: Stage) -> Ensemble:
        slots = self._slots(stage.settings.get("featuresCol", "features"), len(model.features))
        for slot, inner in zip(slots, model.features, strict=True):
            if inner.kind == "category":  # Spark also takes this from a column's metadata.
                self._declare_category(slot, inner.categories, False, "a split")
        for at in model.used_features:
            if model.features[at].kind == "number":
                self._check_number(slots[at])
        sources = sorted({slot.source for slot in slots})
        position = {source: at for at, source in enumerate(sources)}
        slots = [replace(slot, source=position[slot.source]) for slot in slots]
        model = fold_into_splits(model, [self.raw[source] for source in sources], slots)
        for slot in slots:
            for operation in slot.operations:
                if isinstance(operation, Impute):
                    _check_fill(model, slot.source, float(operation.fill))
        if closed := {position[source] for source in self.closed & set(sources)}:
            trees = (_without_unseen_routes(tree, model, closed) for tree in model.trees)
            model = replace(model, trees=tuple(trees))
        if model.classes and model.target in self.labels:
            target, labels = self.labels[model.target]
            classes = (*labels, _UNSEEN_LABEL)[: len(model.classes)]
            return replace(model, target=target, classes=classes)
        return model

    def _slots(self, name: str, size: int | None = None) -> Slots:
        """A column's slots. With `size`, it is a vector of that many."""
        names, pending = [], [name]
        while pending:
            if (each := pending.pop()) in self.assembled:
                pending += reversed(self.assembled[each])
            else:
                names.append(each)
            self.work += 1
            check_limit("columns in the pipeline", self.work + len(pending), 10 * MAX_FEATURES)
        slots: Slots = []
        for each in names:
            if each not in self.columns:
                is_vector = size is not None and len(names) == 1 and (size > 1 or each == name)
                new = [f"x{at}" for at in range(size or 0)] if is_vector else [each]
                self.columns[each] = [DerivedColumn(len(self.raw) + at) for at in range(len(new))]
                self.raw += map(Feature, new)
            if isinstance(column := self.columns[each], str):
                raise _unfoldable(column)
            slots += column
            check_limit("features", len(slots), MAX_FEATURES)
        if len(slots) != (1 if size is None else size):
            raise DtvizError(
                f"{name!r} has {size} slots but is made from {len(slots)} columns, so some "
                "of those are vectors of unknown size. Load the pipeline's last stage alone."
            )
        return slots

    def _check_number(self, slot: DerivedColumn) -> None:
        raw = self.raw[slot.source]
        if raw.kind == "category" and not (slot.has(Lookup) or slot.source in self.closed):
            raise DtvizError(f"The pipeline reads {raw.name!r} as a number and as a category.")

    def _declare_category(
        self, slot: DerivedColumn, values: Sequence[Label], closed: bool, step: str
    ) -> None:
        """Make the raw column behind a slot a category, unless an earlier stage has."""
        raw = self.raw[slot.source]
        if raw.kind == "category":
            if not slot.operations:
                raise DtvizError(f"The pipeline reads {raw.name!r} as a category in two ways.")
            return
        if not slot.has_only(Impute):
            raise DtvizError(
                f"The pipeline scales {raw.name!r}, and {step} reads it as categories."
            )
        self.raw[slot.source] = Feature(raw.name, "category", tuple(values))
        if closed:
            self.closed.add(slot.source)

    def _string_indexer(self, stage: Stage) -> list[Slots]:
        record, results = stage.record(), []
        all_labels = record.get("labelsArray") or [record["labels"]]
        for name, output, labels in zip(
            stage.columns("input"), stage.columns("output"), all_labels, strict=True
        ):
            (slot,) = self._slots(name)
            if slot.operations or self.raw[slot.source].kind == "category":
                raise _unfoldable(f"StringIndexer on the computed or indexed column {name!r}")
            self._declare_category(slot, labels, _rejects_unseen(stage), stage.kind)
            self.labels[output] = name, labels
            results.append([slot.then(_index_lookup(labels))])
        return results

    def _one_hot(self, stage: Stage) -> list[Slots]:
        results = []
        for name, size in zip(stage.columns("input"), stage.record()["categorySizes"], strict=True):
            check_limit("categories", size, MAX_CATEGORIES)
            (slot,) = self._slots(name)
            self._declare_category(slot, range(size), _rejects_unseen(stage), stage.kind)
            index = slot.then(_index_lookup(range(size)))
            width = size + (not _rejects_unseen(stage)) - stage.settings.get("dropLast", True)
            results.append([index.then(Arithmetic(np.equal, at)) for at in range(width)])
        return results

    def _vector_indexer(self, stage: Stage) -> list[Slots]:
        record = stage.record()
        check_limit("features", record["numFeatures"], MAX_FEATURES)
        slots = self._slots(stage.columns("input")[0], record["numFeatures"])
        for at, pairs in record["categoryMaps"]:
            values = [value for value, _ in sorted(pairs, key=lambda pair: pair[1])]
            labels = [int(x) if x.is_integer() else x for x in values if not math.isnan(x)]
            self._declare_category(slots[at], labels, _rejects_unseen(stage), stage.kind)
            slots[at] = slots[at].then(_index_lookup(values))
        return [slots]

    def _imputer(self, stage: Stage) -> list[Slots]:
        if not math.isnan(float(stage.settings.get("missingValue", "nan"))):
            raise _unfoldable("Imputer with a missingValue other than NaN")
        fills = stage.record()
        return [[self._slots(n)[0].then(Impute(fills[n]))] for n in stage.columns("input")]

    def _scaler(self, stage: Stage) -> list[Slots]:
        vectors = {name: _vector(each) for name, each in stage.record().items()}
        with np.errstate(all="ignore"):
            terms = np.broadcast_arrays(*_SCALERS[stage.kind](stage.settings, **vectors))
        slots = self._slots(stage.columns("input")[0], len(terms[0]))
        return [[_scaled(*each) for each in zip(slots, *terms, strict=True)]]


def _unfoldable(kind: str) -> DtvizError:
    return DtvizError(
        f"The pipeline's {kind} cannot be folded into the tree. Load the pipeline's last stage "
        "alone to get a model over the feature vector."
    )


def _rejects_unseen(stage: Stage) -> bool:
    return bool(stage.settings.get("handleInvalid", "error") != "keep")


def _index_lookup(known: Sequence[Label]) -> Lookup:
    """Each value's position. All unseen and missing values share the position after the last."""
    return Lookup({value: at for at, value in enumerate(known)}, len(known), len(known))


def _scaled(slot: DerivedColumn, centre: float, factor: float, shift: float) -> DerivedColumn:
    centred = slot.then(Arithmetic(np.subtract, centre))
    return centred.then(Arithmetic(np.multiply, factor), Arithmetic(np.add, shift))


def _vector(stored: dict[str, Any]) -> Floats:
    if stored["indices"] is None:
        return np.array(stored["values"], float)
    check_limit("features", stored["size"], MAX_FEATURES)
    dense = np.zeros(stored["size"])
    dense[stored["indices"]] = stored["values"]
    return dense


def _factor(top: float, spreads: Floats) -> Floats:
    """Spark scales a constant column by zero."""
    return np.where(spreads == 0, 0.0, top / spreads)


def _min_max(settings: dict[str, Any], originalMin: Floats, originalMax: Floats) -> tuple[Any, ...]:
    low, high = settings.get("min", 0.0), settings.get("max", 1.0)
    return originalMin, _factor(high - low, originalMax - originalMin), low


# Each gives the centre, factor and shift of `_scaled`, which is how Spark computes them all.
_SCALERS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "StandardScalerModel": lambda settings, std, mean: (
        mean * settings.get("withMean", False),
        _factor(1, std) if settings.get("withStd", True) else 1.0,
        0.0,
    ),
    "RobustScalerModel": lambda settings, range, median: (
        median * settings["withCentering"],
        _factor(1, range) if settings["withScaling"] else 1.0,
        0.0,
    ),
    "MaxAbsScalerModel": lambda settings, maxAbs: (0.0, _factor(1, maxAbs), 0.0),
    "MinMaxScalerModel": _min_max,
}


def _check_fill(model: Ensemble, feature: int, fill: float) -> None:
    """Spark truncates the fill of an integer column, and does not save a column's type.

    So refuse the model if the thresholds suit an integer column and truncating would cross one.
    """
    low, high = sorted((math.trunc(fill), fill))
    cuts = np.concatenate([tree.threshold[tree.feature == feature] for tree in model.trees])
    fits_integers = np.isclose(2 * cuts, np.rint(2 * cuts), rtol=0, atol=1e-9).all()
    if fits_integers and ((low <= cuts) & (cuts < high)).any():
        raise _unfoldable(
            f"Imputer, whose {fill} for {model.features[feature].name!r} Spark may truncate,"
        )


def _without_unseen_routes(tree: Tree, model: Ensemble, closed: set[int]) -> Tree:
    """Give no answer for a value on which Spark's encoder fails or drops the row."""
    groups, other, missing = dict(tree.groups), tree.other.copy(), tree.missing.copy()
    for node, (left, right) in tree.groups.items():
        if (feature := int(tree.feature[node])) in closed:
            rest = tuple(
                sorted({*range(len(model.features[feature].categories))} - {*left, *right})
            )
            groups[node] = (left, right + rest) if other[node] else (left + rest, right)
            other[node] = missing[node] = NO_ANSWER
    return replace(tree, groups=groups, other=other, missing=missing)
