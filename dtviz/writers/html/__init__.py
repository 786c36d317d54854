"""One offline page in which to explore a model."""

from dtviz.writers.html.page import NotebookView, write_html

__all__ = ["NotebookView", "write_html"]
