"""Follow a pipeline's columns from the raw table to the feature vector, and fold them in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.limits import MAX_CATEGORIES, MAX_FEATURES, check_limit
from dtviz.model import NO_ANSWER, Ensemble, Feature, Label, Tree
from dtviz.model.arrays import Array, Floats
from dtviz.readers.folding import Compute, Derived, fold
from dtviz.readers.spark.saved import Stage

# Stages of an RFormula that only rename or drop columns.
_BOOKKEEPING = ("VectorAttributeRewriter", "ColumnPruner")
_UNSEEN_LABEL = "__unknown"


class Pipeline:
    def __init__(self) -> None:
        self.raw: list[Feature] = []
        self.closed: set[int] = set()  # Raw features whose unseen values Spark will not score.
        # By name: a column's slots, or the kind of stage that made it where that can't be folded.
        self.columns: dict[str, list[Derived] | str] = {}
        self.assembled: dict[str, list[str]] = {}
        self.labels: dict[
            str, tuple[str, list[str]]
        ] = {}  # By index column: its source and labels.
        self.fills: dict[int, float] = {}
        self.work = 0  # Assemblers of assemblers can name exponentially many columns.

    def add(self, stage: Stage) -> None:
        inputs, outputs = stage.columns("input"), stage.columns("output")
        steps: dict[str, Callable[[Stage], list[list[Derived]]]] = {
            "StringIndexerModel": self._string_indexer,
            "OneHotEncoderModel": self._one_hot,
            "VectorIndexerModel": self._vector_indexer,
            "ImputerModel": self._imputer,
        }
        steps |= dict.fromkeys(_SCALERS, self._scaler)
        if stage.kind == "VectorAssembler":  # Whether a raw input is a vector shows only later.
            self.assembled[outputs[0]] = inputs
        elif stage.kind in steps:
            self.columns.update(zip(outputs, steps[stage.kind](stage), strict=True))
        elif outputs:
            self.columns.update(dict.fromkeys(outputs, stage.kind))
        elif stage.kind not in _BOOKKEEPING:
            raise _unfoldable(stage.kind)

    def folded(self, model: Ensemble, stage: Stage) -> Ensemble:
        slots = self._slots(stage.settings.get("featuresCol", "features"), len(model.features))
        for at, (slot, inner) in enumerate(zip(slots, model.features, strict=True)):
            if inner.kind == "category":  # The data frame's metadata may have said so.
                slots[at] = self._as_category(slot, inner.categories, False, "a split")
        sources = sorted({slot.source for slot in slots})
        position = {source: at for at, source in enumerate(sources)}
        slots = [replace(slot, source=position[slot.source]) for slot in slots]
        model = fold(model, [self.raw[source] for source in sources], slots)
        for source in set(self.fills) & set(sources):
            _check_fill(model, position[source], self.fills[source])
        closed = {position[source] for source in self.closed & set(sources)}
        model = (
            replace(model, trees=tuple(_closed(t, model, closed) for t in model.trees))
            if closed
            else model
        )
        if model.classes and model.target in self.labels:
            target, labels = self.labels[model.target]
            classes = (*labels, _UNSEEN_LABEL)[: len(model.classes)]
            return replace(model, target=target, classes=classes)
        return model

    def _slots(self, name: str, size: int | None = None) -> list[Derived]:
        """A column's slots. With `size`, it is a vector of that many."""
        names, pending = [], [name]
        while pending:
            if (each := pending.pop()) in self.assembled:
                pending += reversed(self.assembled[each])
            else:
                names.append(each)
            self.work += 1
            check_limit("columns in the pipeline", self.work + len(pending), 10 * MAX_FEATURES)
        slots: list[Derived] = []
        for each in names:
            if each not in self.columns:
                is_vector = size is not None and len(names) == 1 and (size > 1 or each == name)
                new = [f"x{at}" for at in range(size or 0)] if is_vector else [each]
                self.columns[each] = [
                    Derived(len(self.raw) + at, keeps_numbers=True) for at in range(len(new))
                ]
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

    def _as_category(
        self, slot: Derived, values: Sequence[Label], closed: bool, step: str
    ) -> Derived:
        """Make the raw column behind a slot a category, and have the slot give its value."""
        raw = self.raw[slot.source]
        if raw.kind == "category":
            if slot.compute is np.asarray:
                raise DtvizError(f"The pipeline reads {raw.name!r} as a category in two ways.")
            return slot
        if not slot.keeps_numbers:
            raise DtvizError(
                f"The pipeline scales {raw.name!r}, and {step} reads it as categories."
            )
        self.raw[slot.source] = Feature(raw.name, "category", tuple(values))
        self.closed.update([slot.source] * closed)
        decoded = Derived(slot.source, partial(_decoded, np.array(values, float)))
        return _then(decoded, slot.compute)

    def _string_indexer(self, stage: Stage) -> list[list[Derived]]:
        record, results = stage.record(), []
        all_labels = record.get("labelsArray") or [record["labels"]]
        for name, output, labels in zip(
            stage.columns("input"), stage.columns("output"), all_labels, strict=True
        ):
            (slot,) = self._slots(name)
            raw = self.raw[slot.source]
            if slot.compute is not np.asarray or raw.kind == "category":
                raise _unfoldable(f"StringIndexer on the computed or indexed column {name!r}")
            self.raw[slot.source] = Feature(raw.name, "category", tuple(labels))
            self.closed.update([slot.source] * _is_strict(stage))
            self.labels[output] = name, labels
            results.append([_then(slot, partial(_index, np.arange(len(labels))))])
        return results

    def _one_hot(self, stage: Stage) -> list[list[Derived]]:
        results = []
        for name, size in zip(stage.columns("input"), stage.record()["categorySizes"], strict=True):
            check_limit("categories", size, MAX_CATEGORIES)
            slot = self._as_category(
                self._slots(name)[0], range(size), _is_strict(stage), stage.kind
            )
            index = _then(slot, partial(_index, np.arange(size)))
            width = size + (not _is_strict(stage)) - stage.settings.get("dropLast", True)
            results.append([_then(index, partial(_is, at)) for at in range(width)])
        return results

    def _vector_indexer(self, stage: Stage) -> list[list[Derived]]:
        record = stage.record()
        check_limit("features", record["numFeatures"], MAX_FEATURES)
        slots = self._slots(stage.columns("input")[0], record["numFeatures"])
        for at, pairs in record["categoryMaps"]:
            values = [value for value, _ in sorted(pairs, key=lambda pair: pair[1])]
            labels = [int(x) if x.is_integer() else x for x in values if not math.isnan(x)]
            slot = self._as_category(slots[at], labels, _is_strict(stage), stage.kind)
            slots[at] = _then(slot, partial(_index, np.array(values)))
        return [slots]

    def _imputer(self, stage: Stage) -> list[list[Derived]]:
        if not math.isnan(float(stage.settings.get("missingValue", "nan"))):
            raise _unfoldable("Imputer with a missingValue other than NaN")
        record, results = stage.record(), []
        for name in stage.columns("input"):
            (slot,) = self._slots(name)
            fill = self.fills[slot.source] = record[name]
            filled = _then(slot, partial(_filled, fill))
            results.append([replace(filled, keeps_numbers=slot.keeps_numbers)])
        return results

    def _scaler(self, stage: Stage) -> list[list[Derived]]:
        vectors = {name: _vector(each) for name, each in stage.record().items()}
        with np.errstate(all="ignore"):
            terms = np.broadcast_arrays(*_SCALERS[stage.kind](stage.settings, **vectors))
        slots = self._slots(stage.columns("input")[0], len(terms[0]))
        return [[_then(s, partial(_scaled, *t)) for s, *t in zip(slots, *terms, strict=True)]]


def _unfoldable(kind: str) -> DtvizError:
    return DtvizError(
        f"The pipeline's {kind} cannot be folded into the tree. Load the pipeline's last stage "
        "alone to get a model over the feature vector."
    )


def _is_strict(stage: Stage) -> bool:
    return bool(stage.settings.get("handleInvalid", "error") != "keep")


def _then(slot: Derived, step: Compute) -> Derived:
    return Derived(slot.source, lambda values: step(slot.compute(values)))


def _decoded(values: Floats, codes: Floats) -> Floats:
    """The numbers that codes stand for. An unseen one is equal to none of them."""
    known = np.append(values, -np.inf)[np.nan_to_num(codes).astype(int)]
    return np.where(np.isnan(codes), np.nan, known)


def _index(known: Array, values: Floats) -> Floats:
    """Each value's position, with one more position for all unknown values."""
    positions = {value: at for at, value in enumerate(known.tolist())}
    return np.array([positions.get(value, len(known)) for value in values.tolist()], float)


def _is(position: int, values: Floats) -> Floats:
    return np.where(values == position, 1.0, 0.0)


def _filled(fill: float, values: Floats) -> Floats:
    return np.where(np.isnan(values), fill, values)


def _scaled(centre: float, factor: float, shift: float, values: Floats) -> Floats:
    return (values - centre) * factor + shift


def _vector(stored: dict[str, Any]) -> Floats:
    if stored["indices"] is None:
        return np.array(stored["values"], float)
    check_limit("features", stored["size"], MAX_FEATURES)
    dense = np.zeros(stored["size"])
    dense[stored["indices"]] = stored["values"]
    return dense


def _over(top: float, spreads: Floats) -> Floats:
    return np.where(spreads == 0, 0.0, top / spreads)


def _min_max(settings: dict[str, Any], originalMin: Floats, originalMax: Floats) -> tuple[Any, ...]:
    low, high = settings.get("min", 0.0), settings.get("max", 1.0)
    return originalMin, _over(high - low, originalMax - originalMin), low


# Each gives the centre, factor and shift of `_scaled`, which is how Spark computes them all.
_SCALERS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "StandardScalerModel": lambda settings, std, mean: (
        mean * settings.get("withMean", False),
        _over(1, std) if settings.get("withStd", True) else 1.0,
        0.0,
    ),
    "RobustScalerModel": lambda settings, range, median: (
        median * settings["withCentering"],
        _over(1, range) if settings["withScaling"] else 1.0,
        0.0,
    ),
    "MaxAbsScalerModel": lambda settings, maxAbs: (0.0, _over(1, maxAbs), 0.0),
    "MinMaxScalerModel": _min_max,
}


def _check_fill(model: Ensemble, feature: int, fill: float) -> None:
    """Spark truncates the fill of an integer column, and does not save a column's type."""
    low, high = sorted((math.trunc(fill), fill))
    cuts = np.concatenate([tree.threshold[tree.feature == feature] for tree in model.trees])
    fits_integers = np.isclose(2 * cuts, np.rint(2 * cuts), rtol=0, atol=1e-9).all()
    if fits_integers and ((low <= cuts) & (cuts < high)).any():
        raise _unfoldable(
            f"Imputer, whose {fill} for {model.features[feature].name!r} Spark may truncate,"
        )


def _closed(tree: Tree, model: Ensemble, closed: set[int]) -> Tree:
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
