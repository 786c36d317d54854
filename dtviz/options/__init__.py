"""The options that users give, each declared once with its type, default, help and check.

The shell's flags and the public functions' docstrings are made from these declarations. This
package imports no NumPy, so that `dtviz --help` is quick.
"""

from dtviz.options.code import CodeOptions
from dtviz.options.declaration import changed, check_names, documents, gather
from dtviz.options.fitting import FitOptions, fit_options
from dtviz.options.pictures import PictureOptions
from dtviz.options.reading import ReadOptions

__all__ = [
    "CodeOptions",
    "FitOptions",
    "PictureOptions",
    "ReadOptions",
    "changed",
    "check_names",
    "documents",
    "fit_options",
    "gather",
]
