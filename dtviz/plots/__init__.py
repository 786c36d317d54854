"""Plots with matplotlib. Each draws on `ax`, or on a new figure, and returns the axes."""

from dtviz.plots.charts import gains, importances, sizes
from dtviz.plots.plane import regions

__all__ = ["gains", "importances", "regions", "sizes"]
