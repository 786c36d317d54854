"""Preprocessing that comes before a model's trees, folded into their splits.

The readers of scikit-learn, Spark, PMML and ONNX translate each transformer into `operations`,
and describe each column that the trees read as a `DerivedColumn`. `fold_into_splits` then
rewrites the splits, so that the model takes raw rows and predicts the same.
"""

from dtviz.readers.preprocessing.derived import DerivedColumn
from dtviz.readers.preprocessing.splits import fold_into_splits

__all__ = ["DerivedColumn", "fold_into_splits"]
