"""Apply the options of a fit to the rows that were read: its weights, costs and constraints."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.learn.dataset import Dataset
from dtviz.learn.plan import Plan, make_plan
from dtviz.learn.target import LARGEST
from dtviz.model import Label
from dtviz.model.arrays import Array
from dtviz.model.events import rare_class
from dtviz.model.features import position_of
from dtviz.options import FitOptions
from dtviz.options.fitting import (
    COLUMN_OPTIONS,
    DIRECTIONS,
    ClassWeights,
    is_amount,
    recorded,
    with_ignored,
)
from dtviz.tables import are_whole


def settled(dataset: Dataset, options: FitOptions) -> tuple[Dataset, Plan]:
    classes = dataset.classes
    plan = make_plan(options, dataset.n_rows, len(classes))
    event = None if options.event is None else position_of(options.event, classes, "class")
    if options.monotone and classes:
        event = _monotone_class(dataset, event)
    dataset = replace(
        dataset,
        criterion=plan.criterion,
        event=event,
        costs=() if options.costs is None else _if_uneven(by_class(options.costs, classes, "cost")),
        fitted_with=_with_column_names(dataset, recorded(options)),
        directions=_directions(dataset, options.monotone or {}, event),
        steps=_steps(dataset, options.round_to or {}),
        whole=frozenset(
            index
            for index, values in dataset.columns.items()
            if plan.tuned and dataset.features[index].kind == "number" and are_whole(values)
        ),
    )
    if options.class_weights is None:
        return dataset, plan
    class_weights = _class_weights(options.class_weights, dataset)
    factors = np.array(class_weights)[dataset.targets]
    return replace(
        dataset,
        weights=factors if dataset.weights is None else dataset.weights * factors,
        class_weights=_if_uneven(class_weights),
    ), plan


def _with_column_names(dataset: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """The options with each column named as the model spells it."""

    def spelt(name: str) -> str:
        return dataset.features[dataset.feature_named(name)].name

    by_column = [name for name in COLUMN_OPTIONS if name in options]
    # Only an array's ignored columns stay among the features, where they hold their places.
    ignored = [each.name for at, each in enumerate(dataset.features) if at not in dataset.columns]
    options = with_ignored(options, ignored)
    return options | {name: {spelt(k): v for k, v in options[name].items()} for name in by_column}


def _if_uneven(amounts: tuple[float, ...]) -> tuple[float, ...]:
    return amounts if len(set(amounts)) > 1 else ()


def _class_totals(dataset: Dataset) -> Array:
    return np.bincount(dataset.targets, dataset.weights, len(dataset.classes))


def _class_weights(wanted: ClassWeights, dataset: Dataset) -> tuple[float, ...]:
    if isinstance(wanted, str) and wanted == "balanced":
        totals = _class_totals(dataset)
        even = totals.sum() / np.count_nonzero(totals)
        return tuple((even / np.where(totals > 0, totals, even)).tolist())
    if not hasattr(wanted, "items"):
        raise DtvizError(f"class_weights is 'balanced' or a weight by class, not {wanted!r}.")
    return by_class(wanted, dataset.classes, "weight")


def by_class(given: Any, classes: tuple[Label, ...], what: str) -> tuple[float, ...]:
    """A weight or a cost for every class, which is 1 where none is given."""
    if not hasattr(given, "items"):
        raise DtvizError(f"Give each {what} by its class, as in {{{classes[0]!r}: 5}}.")
    amounts = [1.0] * len(classes)
    for label, amount in given.items():
        if not is_amount(amount) or not 0 < amount <= LARGEST:
            raise DtvizError(f"The {what} of class {label!r} must be above 0, not {amount!r}.")
        amounts[position_of(label, classes, "class")] = float(amount)
    return tuple(amounts)


def _monotone_class(dataset: Dataset, event: int | None) -> int:
    """The class whose probability goes up or down. It becomes the event, so pictures show it."""
    classes = dataset.classes
    if len(classes) > 2:
        raise DtvizError(
            f"monotone needs a target of numbers or of two classes, and this has {len(classes)}."
        )
    if event is not None:
        return event
    if not any(isinstance(label, str) for label in classes):
        return classes.index(max(classes))  # Up is towards 1, or true.
    rare = rare_class(_class_totals(dataset))
    return len(classes) - 1 if rare is None else rare


def _directions(dataset: Dataset, wanted: Mapping[str, str], event: int | None) -> dict[int, int]:
    directions = {}
    for name, word in wanted.items():
        index = dataset.feature_named(name)
        feature = dataset.features[index]
        if index in dataset.columns and feature.kind == "category" and not feature.ordered:
            raise DtvizError(
                f"{name!r} holds categories, which monotone needs in order. List them in ordered."
            )
        directions[index] = DIRECTIONS[word] * (-1 if event == 0 else 1)
    return directions


def _steps(dataset: Dataset, wanted: Mapping[str, float]) -> dict[int, float]:
    steps = {dataset.feature_named(name): float(step) for name, step in wanted.items()}
    for feature in (dataset.features[index] for index in steps):
        if feature.kind != "number":
            raise DtvizError(f"round_to is for columns of numbers, which {feature.name!r} is not.")
    return steps
