"""Draw regions, the points on top of them, and the key to their colours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array

from dtviz.model import Ensemble
from dtviz.model.arrays import Floats, Ints
from dtviz.model.events import event_of
from dtviz.model.features import label_text
from dtviz.options.pictures import Colors
from dtviz.plots.partition import Partition
from dtviz.plots.style import GREY, add_legend, as_plain_text
from dtviz.plots.variables import Variable
from dtviz.writers.colors import class_colors, scale_stops
from dtviz.writers.diagram.labels import shortened

_MARKERS = "os^Dv<>ph"
_MOST_KEYS, _KEYS_PER_COLUMN = 40, 20
_MOST_LAYERS = 24
_MOST_OUTLINED = 300  # With more rectangles than this, their outlines would hide them.


class RegionPainter:
    """`truth` holds the true numbers or class positions of the points; NaN where unknown."""

    def __init__(
        self, model: Ensemble, partition: Partition, truth: Floats, colors: Colors | None
    ) -> None:
        self._classes, self._partition, self._truth = model.classes, partition, truth
        values = np.nan_to_num(partition.values)
        if model.classes:
            self._hues = class_colors(model.classes, colors, event_of(model))
            self._fills = to_rgba_array(self._hues)[values.astype(np.int64)]
            self._fills[:, 3] = 0.1 + 0.2 * partition.margins  # A near tie is paler.
        else:
            limits = Normalize()
            # Outliers are left off the scale, or all regions would get nearly the same colour.
            known = truth[~np.isnan(truth)]
            usual = np.quantile(known, [0.05, 0.95]) if len(known) else known
            limits.autoscale(np.ma.masked_invalid(np.concatenate((partition.values, usual))))
            scale = LinearSegmentedColormap.from_list("", scale_stops(colors))
            self._scale = ScalarMappable(limits, scale)
            self._fills = self._scale.to_rgba(values, alpha=0.5)
        self._fills[np.isnan(partition.values)] = 0

    def draw_regions(self, ax: Axes, across: Variable, up: Variable) -> None:
        values, _, spans, edges, _ = self._partition
        xs, ys = (
            each.placed(ends) for each, ends in zip((across, up), spans or edges, strict=True)
        )
        if spans:
            corners = np.stack((xs[:, [0, 1, 1, 0]], ys[:, [0, 0, 1, 1]]), axis=-1)
            boxes = PolyCollection(list(corners), facecolors=self._fills, edgecolors=GREY)
            boxes.set_linewidth(0.7 * (len(corners) <= _MOST_OUTLINED))
            ax.add_collection(boxes)
        else:
            ax.pcolorfast(xs, ys, self._fills.reshape(len(ys) - 1, len(xs) - 1, 4))
        if up.position is None and not self._classes:  # Against the target, predictions are steps.
            starts, ends = xs.T if spans else (xs[:-1], xs[1:])
            ax.hlines(values, starts, ends, colors=ax.xaxis.label.get_color(), zorder=3)

    def draw_points(self, ax: Axes, xs: Floats, ys: Floats, target: str) -> None:
        size = float(np.clip(6 * (200 / max(len(xs), 1)) ** 0.25, 2, 7))
        layer: dict[str, Any] = {"rasterized": len(xs) > 5000, "zorder": 2}

        def draw(rows: Ints, color: str, marker: str) -> Any:
            rim = {"markeredgecolor": "white", "markeredgewidth": size / 12, **layer}
            return ax.plot(xs[rows], ys[rows], marker, color=color, markersize=size, **rim)[0]

        known = ~np.isnan(self._truth)
        if not known.all():
            draw(np.flatnonzero(~known), GREY, "o")
        if self._classes:
            # Classes take turns, since one that was drawn last of all would hide the others.
            n_rounds = max(_MOST_LAYERS // len(self._hues), 1)
            for rows in np.array_split(np.arange(len(xs)), n_rounds):
                keys = [
                    draw(rows[self._truth[rows] == index], hue, _MARKERS[index % len(_MARKERS)])
                    for index, hue in enumerate(self._hues)
                ]
            self._add_keys(ax, keys[:_MOST_KEYS], size)
            return
        fills = self._scale.to_rgba(self._truth[known])
        layer |= {"edgecolors": GREY, "linewidths": size / 12}
        ax.scatter(xs[known], ys[known], size**2, facecolors=fills, **layer)
        places = np.asarray(self._scale.norm(self._truth[known]))
        extend = ("neither", "min", "max", "both")[any(places < 0) + 2 * any(places > 1)]
        bar = ax.figure.colorbar(self._scale, ax=ax, aspect=30, pad=0.02, extend=extend)
        bar.set_label(shortened(target, 60), **as_plain_text(target))
        bar.ax.spines[:].set_visible(False)

    def _add_keys(self, ax: Axes, keys: list[Any], size: float) -> None:
        add_legend(
            ax,
            keys,
            list(map(label_text, self._classes[: len(keys)])),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=-(-len(keys) // _KEYS_PER_COLUMN),
            markerscale=7 / size,
            handletextpad=0,
            fontsize=10 if len(keys) < 12 else 8,
        )
