"""Say how two models' answers differ on a real table, and where."""

from dtviz.comparing.changes import compare
from dtviz.comparing.result import Comparison, Movement
from dtviz.comparing.splits import SplitChange

__all__ = ["Comparison", "Movement", "SplitChange", "compare"]
