"""Steer a single tree: force a split, prune, grow further, count again, and rate the choices."""

from dtviz.editing.edits import grow, prune, refit, split
from dtviz.editing.gains import gains

__all__ = ["gains", "grow", "prune", "refit", "split"]
