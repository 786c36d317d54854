"""The small charts that show a table's rows in each card."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dtviz.model import UNSEEN, Ensemble, Feature, Tree
from dtviz.model.arrays import Floats, Ints
from dtviz.model.features import date_text, label_text, time_text
from dtviz.wording.phrases import count_text, number_text
from dtviz.writers.colors import Theme, mix
from dtviz.writers.diagram.lines import shortened
from dtviz.writers.diagram.observed import Observed
from dtviz.writers.diagram.picture import BAR, CUT, TICK, Chart, Row, Strip, Tick, end_to_end

_WIDTH, _HEIGHT, _LEAF_HEIGHT = 144, 54, 28
_BINS = 24
_DOT = 3  # The side of a cell in a scatter plot.
_MISSING_BAR = 10
_MOST_ROWS = 7
_MISSING = UNSEEN - 1  # A code for the missing among categories.
_LETTER = 5.8  # The most that a digit of a tick is wide.


class _Bins(NamedTuple):
    """Equal bins with an edge on the threshold, so that no bar holds rows of both branches."""

    of_rows: Ints  # The bin after the last holds the missing values.
    size: int
    n_low: int
    low: str
    high: str


class Charts:
    def __init__(
        self, model: Ensemble, tree: Tree, observed: Observed, colors: Sequence[str], theme: Theme
    ) -> None:
        self._model, self._tree, self._observed, self._theme = model, tree, observed, theme
        everything = observed.truth(0)
        self._by_class = bool(model.classes) and everything is not None
        self._colors = colors if self._by_class else [theme.border]
        self._shades = [mix(theme.card, theme.dots, share) for share in (0.45, 0.62, 0.8, 1.0)]
        # Every chart of a numeric target shares one axis, so that nodes can be compared.
        self._range = None
        if everything is not None and len(everything) and not model.classes:
            low, high = float(everything.min()), float(everything.max())
            self._range = low, high, _short(low), _short(high)

    def of_number(self, node: int, boundary: float, threshold: str) -> Chart | None:
        """A histogram by class, or a scatter plot of the target, with the threshold marked."""
        index = int(self._tree.feature[node])
        values = self._observed.column(node, index)
        if not np.isfinite(values).any():
            return None
        n_bins = _WIDTH // _DOT if self._range else _BINS
        bins = _binned(values, self._model.features[index], boundary, n_bins)
        if self._range:
            strips, side = self._scatter(node, bins), self._range[2:]
        else:
            counts = self._class_counts(node, bins.of_rows, bins.size + 1)
            # The bar of the missing is cut off rather than dwarf the others. Its label counts.
            totals = counts.sum(axis=1, keepdims=True)
            tallest = totals[:-1].max()
            heights = counts * _HEIGHT / np.maximum(totals, tallest)
            strips = [_stacked(row, self._colors) for row in heights]
            side = "0", count_text(tallest)
        width = max(_WIDTH // bins.size, _DOT)
        columns = [(width, strip) for strip in strips[:-1]]
        full = width * bins.size + 1
        ends = (width // 2, bins.low), (full - width // 2, bins.high)
        ticks = [_tick(centre, text, full) for centre, text in ends if text != threshold]
        if math.isfinite(boundary):
            columns.insert(bins.n_low, (1, ((0, _HEIGHT + 3, self._theme.text),)))
            cut = _tick(width * bins.n_low, threshold, full)._replace(font=CUT)
            ticks = sorted([cut, *(t for t in ticks if t.end <= cut.start or t.start >= cut.end)])
        if n_missing := int(np.isnan(values).sum()):
            text = f"{n_missing:,} missing"
            gap = math.ceil(len(text) * _LETTER - _MISSING_BAR) // 2 + 3
            columns += [(gap, ()), (_MISSING_BAR, strips[-1]), (gap, ())]
            ticks.append(Tick(full, full + 2 * gap + _MISSING_BAR, text))
        return Chart(tuple(columns), _HEIGHT + 3, tuple(ticks), side)

    def of_category(self, node: int) -> tuple[Row, ...]:
        """A bar by class, or a box plot of the target, for each category or else each branch."""
        index = int(self._tree.feature[node])
        names = {_MISSING: "missing", UNSEEN: "a new category"}
        names |= enumerate(map(label_text, self._model.features[index].categories))
        values = np.nan_to_num(self._observed.column(node, index), nan=_MISSING).astype(np.int64)
        codes, places = np.unique(values, return_inverse=True)
        present = set(codes.tolist())
        groups = [[code for code in group if code in present] for group in self._tree.groups[node]]
        others = sorted(present.difference(*groups, [_MISSING]), reverse=True)
        groups = [group for group in (*groups, others, list(present & {_MISSING})) if group]
        if len(present) <= _MOST_ROWS:
            groups = [[code] for group in groups for code in group]
        elif len(groups) > _MOST_ROWS:
            groups[_MOST_ROWS - 1 :] = [list(chain(*groups[_MOST_ROWS - 1 :]))]
        labels = [
            shortened(names[first], 16) + (f" +{len(rest):,}" if rest else "")
            for first, *rest in groups
        ]
        slots = {code: slot for slot, group in enumerate(groups) for code in group}
        of_rows = np.array([slots[code] for code in codes.tolist()], np.int64)[places]
        totals, truth = np.bincount(of_rows), self._observed.truth(node)
        if self._range and truth is not None:
            bars = [self._box(truth[of_rows == slot]) for slot in range(len(labels))]
        else:
            counts = self._class_counts(node, of_rows, len(labels))
            bars = [_stacked(row * BAR / totals.max(), self._colors) for row in counts]
        return tuple(
            Row(label, bar, count_text(total))
            for label, bar, total in zip(labels, bars, totals.tolist(), strict=True)
        )

    def of_target(self, node: int, color: str) -> Chart | None:
        """How the true numbers spread in a leaf, with its prediction marked."""
        truth = self._observed.truth(node)
        if not self._range or truth is None or not len(truth):
            return None
        n_bins = BAR // 4
        counts = np.bincount(self._scaled(truth, n_bins), minlength=n_bins)
        heights = counts[:, None] * _LEAF_HEIGHT / counts.max()
        columns = [(4, _stacked(height, [color])) for height in heights]
        if self._model.values_are_answers and np.isfinite(value := self._tree.value[node]).all():
            place = (self._scaled(value, 2 * n_bins)[0] + 1) // 2
            columns.insert(place, (1, ((0, _LEAF_HEIGHT + 3, self._theme.text),)))
        ticks = _tick(0, self._range[2], BAR), _tick(BAR, self._range[3], BAR)
        apart = ticks[0].end <= ticks[1].start
        return Chart(tuple(columns), _LEAF_HEIGHT + 3, ticks if apart else (), ("", ""))

    def _class_counts(self, node: int, groups: Ints, n_groups: int) -> Ints:
        truth, width = self._observed.truth(node), len(self._colors)
        classes = truth.astype(np.int64) if self._by_class and truth is not None else 0
        return np.bincount(groups * width + classes, minlength=n_groups * width).reshape(-1, width)

    def _scaled(self, targets: Floats, steps: int) -> Ints:
        assert self._range
        low, high = self._range[:2]
        positions = np.nan_to_num((targets - low) / (high - low or 1))
        return np.clip(positions * steps, 0, steps - 1).astype(np.int64)

    def _scatter(self, node: int, bins: _Bins) -> list[Strip]:
        """Cells shaded by how many rows they hold, under a line at the mean of each side."""
        truth, n_cells = self._observed.truth(node), _HEIGHT // _DOT
        assert truth is not None
        cells = bins.of_rows * n_cells + self._scaled(truth, n_cells)
        counts = np.bincount(cells, minlength=(bins.size + 1) * n_cells).reshape(-1, n_cells)
        depth = np.log(np.maximum(counts, 1)) / math.log(max(counts.max(), 4))
        shades = np.where(counts, np.rint(depth * (len(self._shades) - 1)), -1).astype(int)
        strips: list[Strip] = []
        for start, stop in (0, bins.n_low), (bins.n_low, bins.size), (bins.size, bins.size + 1):
            side = truth[(bins.of_rows >= start) & (bins.of_rows < stop)]
            mean = int(self._scaled(side.mean(keepdims=True), _HEIGHT)[0]) if len(side) else None
            for column in shades[start:stop].tolist():
                strip = tuple(
                    (cell * _DOT, (cell + 1) * _DOT, self._shades[shade])
                    for cell, shade in enumerate(column)
                    if shade >= 0
                )
                strips.append(strip if mean is None else _marked(strip, mean, self._theme.text))
        return strips

    def _box(self, targets: Floats) -> Strip:
        """The range, the middle half and the mean."""
        figures = np.append(np.quantile(targets, [0, 0.25, 0.75, 1]), targets.mean())
        low, first, third, high, mean = self._scaled(figures, BAR).tolist()
        pale, full = mix(self._theme.card, self._theme.dots, 0.25), self._shades[2]
        runs = (low, first, pale), (first, third + 1, full), (third + 1, high + 1, pale)
        return _marked(runs, mean, self._theme.text)


def _axis(values: Floats, spell: Callable[[float], str]) -> tuple[float, float, str, str]:
    """The ends of an axis, and their labels. Far outliers are gathered at the ends."""
    finite = values[np.isfinite(values)]
    least, most = float(finite.min()), float(finite.max())
    sample = finite[:: len(finite) // 20_000 + 1]
    low, high = np.quantile(sample, [0.02, 0.98], method="nearest").tolist()
    slack = (high - low) / 2 or math.inf
    if low - least <= slack:
        low = least
    if most - high <= slack:
        high = most
    return low, high, "≤ " * (low > least) + spell(low), "≥ " * (high < most) + spell(high)


def _binned(values: Floats, feature: Feature, boundary: float, n_bins: int) -> _Bins:
    low, high, low_text, high_text = _axis(values, _AXIS_TEXTS[feature.kind])
    edge = boundary if math.isfinite(boundary) else high
    if edge > high:
        high, high_text = edge, ""
    if edge < low:
        low, low_text = edge, ""
    step = (high / n_bins - low / n_bins) or 1.0
    if np.array_equal(values, np.rint(values), equal_nan=True):  # Else some bins would be empty.
        step = math.ceil(step)
    n_low = math.floor(edge / step - low / step) + 1
    count = n_low + max(math.ceil(high / step - edge / step), math.isfinite(boundary))
    places = np.clip(np.ceil((values - edge) / step) + n_low - 1, 0, count - 1)
    of_rows = np.nan_to_num(places, nan=count).astype(np.int64)
    return _Bins(of_rows, count, n_low, low_text, high_text)


def _short(number: float) -> str:
    for size, unit in (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if max(size, 1e4) <= abs(number) < size * 999.5:
            return f"{number / size:.3g}{unit}"
    return number_text(number).replace(",", "")  # It may be a year.


# The ends of an axis only give its scale, so they are cut to the day or the minute.
_AXIS_TEXTS: dict[str, Callable[[float], str]] = {
    "number": _short,
    "date": lambda seconds: date_text(seconds)[: len("YYYY-MM-DD")],
    "time": lambda seconds: time_text(seconds)[: len("HH:MM")],
}


def _tick(centre: int, text: str, axis: int) -> Tick:
    width = min(math.ceil(len(text) * _LETTER) + 2, axis)
    start = min(max(centre - width // 2, 0), axis - width)
    return Tick(start, start + width, text, TICK)


def _stacked(lengths: Floats, colors: Sequence[str]) -> Strip:
    """Even a single row gets a point, in the colour of the commonest class."""
    if 0 < lengths.sum() < 1.5:
        return ((0, 1, colors[int(lengths.argmax())]),)
    return end_to_end(lengths.tolist(), colors, 1)


def _marked(strip: Strip, place: int, color: str) -> Strip:
    below = [(start, min(end, place), fill) for start, end, fill in strip]
    above = [(max(start, place + 1), end, fill) for start, end, fill in strip]
    return tuple(run for run in (*below, (place, place + 1, color), *above) if run[0] < run[1])
