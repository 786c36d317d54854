"""Release 0.1.0 kept the options of a fit in its report. A model now holds them itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.learn.settling import by_class
from dtviz.model import Ensemble
from dtviz.options import FitOptions, gather
from dtviz.options.fitting import recorded


def with_split_options(model: Ensemble, split_options: Mapping[str, Any]) -> Ensemble:
    options, tree = gather(FitOptions, {**split_options, "prune": "none"}), model.trees[0]
    class_weights: Any = ()
    if isinstance(options.class_weights, str):
        assert tree.counts is not None and tree.rows is not None and tree.weight is not None
        # Balancing keeps the total weight, so that shows whether the rows had weights too.
        is_known = np.isclose(tree.weight[0], tree.rows[0]) and tree.counts[0].all()
        counts = tree.counts[0] if is_known else tree.counts[0] * np.nan
        class_weights = counts.mean() / counts
    elif options.class_weights is not None:
        class_weights = by_class(options.class_weights, model.classes, "weight")
    return replace(model, fitted_with=recorded(options), class_weights=class_weights)
