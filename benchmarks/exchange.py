"""Reading and writing PMML, ONNX, Spark's files and printed trees."""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import skl2onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import dtviz
from benchmarks.harness import Case
from tests.exchange.engines import jpmml
from tests.spark_session import start_spark


def cases():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20_000, 10)).astype(np.float32)
    labels = np.digitize(rows[:, 0] * rows[:, 1] + rng.normal(size=len(rows)), [-1, 1])
    small = DecisionTreeClassifier(max_depth=4, random_state=0).fit(rows, labels)
    forest = RandomForestClassifier(500, max_leaf_nodes=100, max_samples=1000, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from _standards("31 nodes", small, rows, folder)
        yield from _standards("500 trees, 100,000 nodes", forest.fit(rows, labels), rows, folder)
        yield from _printed(DecisionTreeClassifier(random_state=0).fit(rows, labels), folder)
        yield from _spark(rows[:2000], labels[:2000], folder)


def _standards(size, fitted, rows, folder):
    model, pmml, onnx = dtviz.load(fitted), folder / "model.pmml", folder / "model.onnx"

    def convert():
        return skl2onnx.to_onnx(fitted, rows[:1], options={"zipmap": False}).SerializeToString()

    yield Case(
        f"write ONNX, {size}", lambda: dtviz.load(fitted).export("onnx"), {"skl2onnx": convert}
    )
    yield Case(f"write PMML, {size}", lambda: dtviz.load(fitted).export("pmml"), within_seconds=2)

    onnx.write_bytes(convert())
    model.save(pmml)
    peers = {"onnxruntime": lambda: onnxruntime.InferenceSession(onnx)}
    yield Case(f"load ONNX, {size}", lambda: dtviz.load(onnx), peers, within_seconds=0.5)
    yield Case(
        f"load PMML, {size}", lambda: dtviz.load(pmml), {"JPMML": lambda: jpmml(pmml.read_bytes())}
    )

    ours, theirs = map(onnxruntime.InferenceSession, (model.export("onnx"), onnx.read_bytes()))
    for count in (1, len(rows)):
        columns = {f"x{at}": rows[:count, [at]].astype(float) for at in range(rows.shape[1])}
        yield Case(
            f"run exported ONNX, {size}, {count:,} rows",
            lambda columns=columns: ours.run(None, columns),
            {"skl2onnx": lambda count=count: theirs.run(None, {"X": rows[:count]})},
            {"skl2onnx": 1},
        )


def _printed(fitted, folder):
    texts = {
        "export_text": export_text(fitted, max_depth=999),
        "export_graphviz": export_graphviz(fitted),
    }
    for name, text in texts.items():
        (path := folder / name).write_text(text)
        size = f"{fitted.tree_.node_count:,} nodes"
        yield Case(f"load {name}, {size}", lambda path=path: dtviz.load(path), within_seconds=0.5)


def _spark(rows, labels, folder):
    spark = start_spark()
    from pyspark.ml.classification import RandomForestClassificationModel as Fitted
    from pyspark.ml.classification import RandomForestClassifier as Forest
    from pyspark.ml.linalg import Vectors

    pairs = [(Vectors.dense(row), float(label)) for row, label in zip(rows, labels, strict=True)]
    fitted = Forest(numTrees=500, maxDepth=7, seed=0).fit(
        spark.createDataFrame(pairs, ["features", "label"])
    )
    fitted.save(path := str(folder / "forest"))
    name = f"load Spark, 500 trees, {fitted.totalNumNodes:,} nodes"
    yield Case(
        name, lambda: dtviz.load(path), {"Spark": lambda: Fitted.load(path)}, within_seconds=0.5
    )
