"""The outside programs that run PMML and ONNX."""

import atexit
import os
import warnings
from datetime import datetime, time
from functools import cache

import numpy as np
import pandas as pd

from dtviz.errors import DtvizWarning
from dtviz.model import predict
from dtviz.model.features import date_seconds, time_seconds
from dtviz.tables import encode
from tests.support import need_module, need_program


@cache
def _jpmml_backend():
    """JPMML in a process of its own, which listens on loopback only and ends with ours."""
    need_program("java")
    jpmml = need_module("jpmml_evaluator")
    gateway = need_module("py4j.java_gateway").JavaGateway.launch_gateway(
        classpath=os.pathsep.join(jpmml._classpath([])),
        javaopts=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"],
        die_on_exit=True,
    )
    atexit.register(gateway.shutdown)
    return need_module("jpmml_evaluator.py4j").Py4JBackend(gateway)


def jpmml(pmml):
    backend = _jpmml_backend()
    content = pmml.encode() if isinstance(pmml, str) else pmml
    return need_module("jpmml_evaluator").make_evaluator(content, backend=backend)


def with_dates_as_text(rows):
    return [
        {name: x.isoformat() if isinstance(x, datetime | time) else x for name, x in row.items()}
        for row in rows
    ]


def run_jpmml(pmml, rows):
    """The target comes first, then the outputs, and `errors` if any row raised one."""
    frame = pd.DataFrame(with_dates_as_text(rows), dtype=object)
    return jpmml(pmml).evaluateAll(frame, parallelism=1)


def run_pypmml(pmml, rows):
    """The predicted value comes first, and then the other outputs."""
    need_program("java")
    engine = need_module("pypmml").Model.fromString(pmml)
    engine.setSupplementOutput(True)  # Otherwise a classifier gives only its probabilities.
    answers = pd.DataFrame([dict(engine.predict(row)) for row in rows], dtype=object)
    first = f"predicted_{engine.targetName}"
    return answers[[first, *answers.columns.drop(first)]]


def onnx_session(content):
    runtime = need_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return runtime.InferenceSession(content, options)


def _as_number(cell):
    if isinstance(cell, datetime):
        return date_seconds(cell)
    return time_seconds(cell) if isinstance(cell, time) else cell


def run_onnx(content, rows):
    """Feed raw rows to a graph with an input for each column."""
    session = onnx_session(content)
    inputs = need_module("onnx").load_model_from_string(content).graph.input
    descriptions = {each.name: each.doc_string for each in inputs}
    feed = {}
    for each in session.get_inputs():
        cells = [row[each.name] for row in rows]
        if each.type == "tensor(string)":
            null = descriptions[each.name].split('"')[1]  # As in: category; "" if missing
            column = np.array([null if x is None else x for x in cells], object)
        else:
            column = np.array([*map(_as_number, cells)], float)
        feed[each.name] = column[:, None]
    return session.run(None, feed)


def encoded(model, rows):
    with warnings.catch_warnings(action="ignore", category=DtvizWarning):  # Of unseen categories.
        return encode(pd.DataFrame(rows, dtype=object), model.features, model.used_features)


def check_model(case, model, tolerance=None):
    """Assert that a model which was read back answers a conformance case."""
    matrix = encoded(model, case.rows)
    shares = predict.probabilities(model, matrix) if model.classes else None
    assert model.classes == case.model.classes
    case.check(predict.predict(model, matrix).tolist(), shares, tolerance)
