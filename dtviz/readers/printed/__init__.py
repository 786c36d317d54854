"""Trees as their libraries print them, which is often all that is left of a model."""

from dtviz.readers.printed.j48 import read_j48
from dtviz.readers.printed.rpart import read_rpart
from dtviz.readers.printed.sklearn import read_sklearn_dot, read_sklearn_text
from dtviz.readers.printed.spark import read_spark_text

__all__ = ["read_j48", "read_rpart", "read_sklearn_dot", "read_sklearn_text", "read_spark_text"]
