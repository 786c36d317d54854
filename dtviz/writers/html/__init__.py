"""One offline page in which to explore a model."""

from dtviz.writers.html.page import NotebookView, notebook_view, write_html

__all__ = ["NotebookView", "notebook_view", "write_html"]
