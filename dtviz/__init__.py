"""Build, draw and ship decision trees.

>>> model = dtviz.fit("penguins.csv", target="species")
>>> model.save("tree.png")
"""

import importlib
from typing import TYPE_CHECKING, Any

from dtviz.errors import DtvizError, DtvizWarning
from dtviz.version import VERSION

if TYPE_CHECKING:
    from dtviz import plots as plots
    from dtviz.api import Model, fit, load, verify
    from dtviz.comparing import compare
    from dtviz.editing import gains
    from dtviz.estimators import TreeClassifier as TreeClassifier
    from dtviz.estimators import TreeRegressor as TreeRegressor
    from dtviz.learn import cross_validate, entropy, gini, information_gain, size_curve

__version__ = VERSION

# Without the names that need an optional library, so that `import *` works everywhere.
__all__ = [
    "DtvizError",
    "DtvizWarning",
    "Model",
    "compare",
    "cross_validate",
    "entropy",
    "fit",
    "gains",
    "gini",
    "information_gain",
    "load",
    "size_curve",
    "verify",
]

# Names are imported on first use, so that `dtviz --help` need not wait for NumPy.
_HOMES = {
    **dict.fromkeys(__all__[2:], "learn"),
    **dict.fromkeys(["Model", "fit", "load", "verify"], "api"),
    **dict.fromkeys(["TreeClassifier", "TreeRegressor"], "estimators"),
    "compare": "comparing",
    "gains": "editing",
}


def __dir__() -> list[str]:
    from importlib.util import find_spec

    # help() fetches every name that is listed.
    return sorted([*(_HOMES if find_spec("sklearn") else __all__[2:]), *__all__[:2], "plots"])


if not TYPE_CHECKING:  # A type checker would take this to vouch for any name.

    def __getattr__(name: str) -> Any:
        if name == "plots":
            return importlib.import_module("dtviz.plots")
        if name not in _HOMES:
            raise AttributeError(f"module 'dtviz' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"dtviz.{_HOMES[name]}"), name)
        return globals()[name]
