"""Plots with matplotlib. Each draws on `ax`, or on a new figure, and returns the axes."""

from dtviz.plots.charts import gains, importances, sizes
from dtviz.plots.plane import regions
from dtviz.plots.ranking import calibration, cumulative_gains

__all__ = ["calibration", "cumulative_gains", "gains", "importances", "regions", "sizes"]
