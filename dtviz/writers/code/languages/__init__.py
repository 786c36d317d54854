"""One description per language. `dtviz.writers.code.language` explains the fields."""
