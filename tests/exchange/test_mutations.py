"""A damaged file gives a DtvizError or a model that works: nothing else, and soon."""

import io
import os
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import dtviz
from dtviz.errors import DtvizError
from dtviz.model import predict
from tests.random_models import random_model
from tests.support import need_module, public_file

N_MUTANTS = int(os.environ.get("DTVIZ_MUTANTS", "40"))
ODD_WORDS = [b"", b"-1", b"0", b"99999", b"4294967297", b"1e999", b"nan", b"-inf", b"0.5", b"x"]
TOKEN = re.compile(rb"[\w.]+")
PUBLIC = [
    "pmml/rpart_audit.pmml",
    "pmml/sas_iris.pmml",
    "pmml/spss_chaid_iris.pmml",
    "dot/iris_html_labels.dot",
    "dot/regression_mse.dot",
    "text/sklearn_classifier.txt",
    "text/rpart_class_stagec.txt",
    "text/weka_j48_hypothyroid.txt",
    "text/spark_debugstring_kdd.txt",
    "text/spark_saved_iris_pipeline.zip",
]


def mutant(content, rng):
    at, length = rng.randrange(len(content)), rng.choice([1, 5, 60])
    tokens, lines = list(TOKEN.finditer(content)), content.splitlines(keepends=True)
    token, line = rng.choice(tokens), rng.randrange(len(lines))
    word = rng.choice([rng.choice(ODD_WORDS), rng.choice(tokens)[0]])
    return rng.choice(
        [
            content[:at],
            content[:at] + content[at + length :],
            content[:at] + rng.randbytes(1) + content[at + 1 :],
            content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :],
            content[: token.start()] + word + content[token.end() :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join([*lines[:line], rng.choice(lines), *lines[line:]]),
        ]
    )


def load_and_use(path):
    model = dtviz.load(path)
    predict.end_nodes(model.ensemble, np.zeros((1, len(model.features))))
    return str(model)


def check_mutants(original, path, mutate=mutant):
    """The intact file must load. So must some mutants, or they test only the first check."""
    path.write_bytes(original)
    assert load_and_use(path)
    rng, n_refused = random.Random(0), 0
    for _ in range(N_MUTANTS):
        path.write_bytes(mutate(original, rng))
        try:
            load_and_use(path)
        except DtvizError:
            n_refused += 1
    assert 0 < n_refused < N_MUTANTS


@pytest.mark.parametrize("name", PUBLIC)
def test_public_files(name, tmp_path):
    check_mutants(public_file(name).read_bytes(), tmp_path / Path(name).name)


def test_pmml_with_derived_fields(tmp_path):
    original = Path(__file__).with_name("data") / "boosted.pmml"
    check_mutants(original.read_bytes(), tmp_path / "model.pmml")


@pytest.mark.parametrize("format", ["pmml", "onnx"])
@pytest.mark.parametrize("n_trees", [1, 3])
def test_our_own_files(format, n_trees, tmp_path):
    need_module("onnx")
    path = tmp_path / f"model.{format}"
    dtviz.Model(
        random_model(5, task="classification", n_trees=n_trees, depth=2, trained=True)
    ).save(path)
    check_mutants(path.read_bytes(), path)


def test_onnx_from_a_converter(tmp_path):
    rows = np.random.default_rng(0).normal(size=(30, 2)).astype(np.float32)
    steps = (
        need_module("sklearn.preprocessing").StandardScaler(),
        need_module("sklearn.tree").DecisionTreeClassifier(max_depth=2),
    )
    fitted = need_module("sklearn.pipeline").make_pipeline(*steps).fit(rows, rows.argmax(axis=1))
    graph = need_module("skl2onnx").to_onnx(fitted, rows[:1])
    check_mutants(graph.SerializeToString(), tmp_path / "model.onnx")


def test_the_files_inside_a_spark_model(tmp_path):
    def with_one_part_mutated(content, rng):
        archive = zipfile.ZipFile(io.BytesIO(content))
        chosen = rng.choice([name for name in archive.namelist() if "/part-" in name])
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                part = archive.read(name)
                copy.writestr(name, mutant(part, rng) if name == chosen else part)
        return packed.getvalue()

    original = public_file(PUBLIC[-1]).read_bytes()
    check_mutants(original, tmp_path / "model.zip", with_one_part_mutated)
