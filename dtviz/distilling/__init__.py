"""Build one small tree that mimics any model, and measure how closely it does."""

from dtviz.distilling.distillation import distill

__all__ = ["distill"]
