"""Fold preprocessing into a model's splits, so that it takes raw rows and predicts the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import LEAF, UNSEEN, Ensemble, Feature, Tree
from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.build import STATISTICS, make_tree
from dtviz.model.precision import ZERO_BAND
from dtviz.model.tree import Groups
from dtviz.readers.categories import MOST_SPELLED_OUT
from dtviz.wording.thresholds import safe_digits

Compute = Callable[[Floats], Floats]

_SPLIT_FIELDS = ("feature", "threshold", "strict", "missing", "other", "zero_missing", "digits")
_MAGNITUDE_BITS = np.int64(2**63 - 1)


@dataclass(frozen=True)
class Derived:
    """A column that a model reads, as a function of one raw feature.

    `compute` maps encoded raw values (NaN and `UNSEEN` included) to the column's encoded values,
    in the preprocessing's own arithmetic. Over a raw number it must never decrease.
    """

    source: int
    compute: Compute = np.asarray
    keeps_numbers: bool = False  # It changes no present value, so thresholds stay as they are.


def fold(
    model: Ensemble, features: Sequence[Feature], columns: Mapping[int, Derived] | Sequence[Derived]
) -> Ensemble:
    """The model over raw `features`. `columns[i]` tells of its feature `i`, where used."""
    if any(tree.surrogates for tree in model.trees):
        raise DtvizError("Preprocessing cannot be folded into surrogate splits.")
    precisions: dict[int, set[str]] = {}
    for index in model.used_features:
        kept = model.features[index].precision if columns[index].keeps_numbers else "float64"
        precisions.setdefault(columns[index].source, set()).add(kept)
    raw = [
        replace(each, precision="float32" if precisions.get(index) == {"float32"} else "float64")
        for index, each in enumerate(features)
    ]
    splits = _Splits(model)
    with np.errstate(all="ignore"):
        for index, nodes in splits.by_feature():
            column, inner = columns[index], model.features[index]
            feature = raw[column.source]
            if feature.kind == "category":
                splits.fold_categories(nodes, column, len(feature.categories))
            else:
                splits.fold_numbers(nodes, column, inner, feature)
            splits.fields["feature"][nodes] = column.source
    return replace(model, features=tuple(raw), trees=splits.trees())


class _Splits:
    """The splits of all trees end to end, so that each column is worked on once."""

    def __init__(self, model: Ensemble) -> None:
        self._trees = model.trees
        self._starts = np.cumsum([0] + [tree.n_nodes for tree in model.trees]).tolist()
        self._boundary = np.concatenate([model.boundaries(tree) for tree in model.trees])
        self.fields: dict[str, Any] = {
            name: np.concatenate([getattr(tree, name) for tree in model.trees])
            for name in _SPLIT_FIELDS
        }
        self._groups = {
            start + node: groups
            for start, tree in zip(self._starts, model.trees, strict=False)
            for node, groups in tree.groups.items()
        }

    def by_feature(self) -> list[tuple[int, Ints]]:
        order = np.argsort(self.fields["feature"], kind="stable")
        indices, starts = np.unique(self.fields["feature"][order], return_index=True)
        runs = zip(indices.tolist(), np.split(order, starts[1:]), strict=True)
        return [(index, nodes) for index, nodes in runs if index != LEAF]

    def _routes(self, nodes: Ints | int, values: Floats) -> Ints:
        """Where splits on a number send values."""
        blank = np.isnan(values) | (self.fields["zero_missing"][nodes] & (abs(values) <= ZERO_BAND))
        return np.where(blank, self.fields["missing"][nodes], values > self._boundary[nodes])

    def fold_categories(self, nodes: Ints, column: Derived, n_categories: int) -> None:
        values = column.compute(np.array([*range(n_categories), UNSEEN, np.nan]))
        missing, other = self.fields["missing"], self.fields["other"]
        for node in nodes.tolist():
            if (groups := self._groups.get(node)) is None:
                routes = self._routes(node, values)
            else:
                routes = _category_routes(groups, missing[node], other[node], values)
            other[node], missing[node] = routes[-2:]
            self._groups[node] = _groups_of(routes[:-2], len(groups) if groups else 2, other[node])

    def fold_numbers(self, nodes: Ints, column: Derived, inner: Feature, raw: Feature) -> None:
        fields = self.fields
        stays = column.keeps_numbers and inner.precision == raw.precision
        if inner.kind == "category":
            raise DtvizError(
                f"Numbers computed from {raw.name!r} are read as categories, "
                "which cannot be folded into the tree."
            )
        fill = column.compute(np.array([np.nan]))
        routes = self._routes(nodes, fill)
        zero_missing = fields["zero_missing"][nodes]
        if zero_missing.any() and not (stays and np.isnan(fill).all()):
            raise DtvizError(
                f"The model takes zero for missing after {raw.name!r} is scaled or filled in, "
                "which cannot be folded into the tree. Fit it without zero_as_missing."
            )
        fields["missing"][nodes] = routes
        if not stays:
            limits, places = np.unique(self._boundary[nodes], return_inverse=True)
            # Closer than this, two scaled values are one to a library that rounds to float32.
            blur = np.maximum(abs(limits), 0.25) * 2.0**-23
            blur[np.isinf(blur)] = 0
            near = _last_at_most(column.compute, np.stack([limits - blur, limits, limits + blur]))
            below, last, above = near[:, places]
            # Where the source asks `<`, its threshold is a value that rows really have.
            strict = fields["strict"][nodes] & np.isfinite(last)
            threshold = np.where(strict, np.nextafter(last, np.inf), last)
            fields["threshold"][nodes], fields["strict"][nodes] = threshold, strict
            fields["digits"][nodes] = safe_digits(threshold, np.minimum(last - below, above - last))

    def trees(self) -> tuple[Tree, ...]:
        owners = np.searchsorted(self._starts, list(self._groups), "right") - 1
        groups: list[dict[int, Groups]] = [{} for _ in self._trees]
        for owner, (node, of_node) in zip(owners.tolist(), self._groups.items(), strict=True):
            groups[owner][node - self._starts[owner]] = of_node
        return tuple(
            make_tree(
                tree.parent,
                groups=of_tree,
                **{name: getattr(tree, name) for name in ("value", "label", "output", *STATISTICS)},
                **{name: run[start : start + tree.n_nodes] for name, run in self.fields.items()},
            )
            for tree, start, of_tree in zip(self._trees, self._starts, groups, strict=False)
        )


def _category_routes(groups: Groups, missing: int, other: int, codes: Floats) -> Ints:
    routes = np.where(np.isnan(codes), missing, other)
    for branch, group in enumerate(groups):
        routes[np.isin(codes, group)] = branch
    return routes


def _groups_of(routes: Ints, n_branches: int, other: int) -> Groups:
    if ((routes < 0) & (routes != other)).any():
        raise DtvizError("A known category gets no branch at a split that unseen ones pass.")
    unlisted = other if len(routes) > MOST_SPELLED_OUT else None
    return tuple(
        () if branch == unlisted else tuple(np.flatnonzero(routes == branch).tolist())
        for branch in range(n_branches)
    )


def _last_at_most(compute: Compute, limits: Floats) -> Floats:
    """For each limit, the largest double that `compute` keeps at or under it; else -infinity."""
    shape, limits = limits.shape, limits.ravel()
    ends = _ranked(np.array([-np.inf, np.inf]).view(np.int64))
    low, high = np.full(len(limits), ends[0]), np.full(len(limits), ends[1] + 1)
    for _ in range(64):
        middle = (low & high) + ((low ^ high) >> 1)  # The mean, which a plain sum would overflow.
        fits = compute(_ranked(middle).view(np.float64)) <= limits
        low, high = np.where(fits, middle, low), np.where(fits, high, middle)
    return _ranked(low).view(np.float64).reshape(shape)


def _ranked(bits: Array) -> Array:
    """Turn the bits of doubles into integers that sort as the doubles do, or back again."""
    return np.asarray(bits ^ (bits >> 63 & _MAGNITUDE_BITS))
