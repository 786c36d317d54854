"""Spark ML's saved trees, forests, boosted trees and pipelines, read without Spark."""

import lzma
import tempfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtviz.errors import DtvizError, listing
from dtviz.model import Ensemble
from dtviz.readers.context import Context
from dtviz.readers.spark.pipeline import Pipeline
from dtviz.readers.spark.saved import Folder, stages, zipped_folder
from dtviz.readers.spark.trees import TREE_KIND, read_trees

# zipfile raises RuntimeError for a password and for a method of compression that it lacks.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def read_spark(path: Path, context: Context | None = None) -> Ensemble:
    if path.is_dir():
        return _read_folder(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_folder(zipped_folder(archive, path.stat().st_size))
    except _ZIP_ERRORS as error:
        raise DtvizError(f"The zip archive does not open ({error}). Make it again.") from None


def read_spark_object(fitted: Any, context: Context | None = None) -> Ensemble:
    """Spark keeps a model in the JVM, and saving it is the one quick way to get all of it out."""
    name = type(fitted).__name__
    if not (name.endswith("Model") and hasattr(fitted, "write")):
        raise DtvizError(f"This {name} is not a fitted pyspark.ml model. Give what fit returns.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        fitted.write().save(f"file:{folder.as_posix()}")
        if not any(folder.glob("metadata/part-*")):
            raise DtvizError(
                "Spark's executors do not share this machine's disk. Save the model, copy the "
                "folder here and load that."
            )
        return _read_folder(folder)


def _read_folder(folder: Folder) -> Ensemble:
    steps = list(stages(folder))
    positions = [at for at, stage in enumerate(steps) if TREE_KIND.fullmatch(stage.kind)]
    if len(positions) != 1:
        raise DtvizError(
            "dtviz reads one fitted decision tree, random forest or GBT model, and this holds "
            f"{listing(stage.kind for stage in steps)}."
        )
    pipeline, predictor = Pipeline(), steps[positions[0]]
    for stage in steps[: positions[0]]:
        pipeline.add(stage)
    model = pipeline.folded(read_trees(predictor), predictor)
    prediction = predictor.settings.get("predictionCol", "prediction")
    for stage in steps[positions[0] + 1 :]:
        if stage.kind not in ("IndexToString", "ColumnPruner"):
            raise DtvizError(
                f"The pipeline's {stage.kind} comes after the trees, where dtviz stops."
            )
        labels = stage.settings.get("labels", ())
        if stage.columns("input") == [prediction] and len(labels) >= len(model.classes) > 0:
            model = replace(model, classes=tuple(labels[: len(model.classes)]))
    return model
