"""Why a row gets its prediction: the path that it takes, and what each column adds on the way."""

from dtviz.explain.explanation import Explanation, explain, explain_row_number
from dtviz.explain.paths import Path, Step

__all__ = ["Explanation", "Path", "Step", "explain", "explain_row_number"]
