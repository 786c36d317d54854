"""Every language's program, compiled and run, answers as the model does."""

import math
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature
from dtviz.model.build import Node, tree_from_nodes
from dtviz.writers import code
from tests.code import models
from tests.code.languages import ERROR, RUNNERS
from tests.conformance import big_cases, small_cases, trained_cases
from tests.random_models import chain_model
from tests.support import ROOT, need_program

each_language = pytest.mark.parametrize("language", RUNNERS)


def conforms(language, cases, folder):
    for case, answers in zip(cases, RUNNERS[language](cases, folder), strict=True):
        probabilities = [answer[1:] for answer in answers] if case.model.classes else None
        case.check([answer[0] for answer in answers], probabilities)


def predictions(language, cases, folder):
    return [[answer[0] for answer in answers] for answers in RUNNERS[language](cases, folder)]


@each_language
def test_agrees_with_the_model(language, tmp_path):
    conforms(language, [*small_cases(), *trained_cases(), *models.name_cases()], tmp_path)


@pytest.mark.slow
@each_language
def test_big_models_compile_and_agree(language, tmp_path):
    conforms(language, [*big_cases(), *models.wide_cases()], tmp_path)


@each_language
def test_untidy_cells_get_the_librarys_answer(language, tmp_path):
    cases = [*models.untidy_text(), *models.fractions()]
    for case, answers in zip(cases, predictions(language, cases, tmp_path), strict=True):
        for cell, answer, expected in zip(case.cells, answers, case.expected, strict=True):
            raised = language == "python" and answer == ERROR and isinstance(cell, str)
            assert answer == expected or raised, (cell, case.model.features)


@each_language
def test_a_value_with_no_branch_is_an_error_or_no_answer(language, tmp_path):
    cases = models.stranded()
    for case, answers in zip(cases, predictions(language, cases, tmp_path), strict=True):
        assert answers[:2] == case.expected[:2] and case.expected[2:] == [None, None]
        if language in ("c", "go", "rust"):
            assert all(map(math.isnan, answers[2:]))
        else:
            assert answers[2:] == [ERROR, ERROR]


def test_javascript_refuses_what_it_cannot_read(tmp_path):
    number = models.one_split(Feature("x"), threshold=5.0, missing=0)
    day = models.one_split(Feature("x", "date"), threshold=1709251200.0, missing=0)
    absent = models.Cells(replace(number, features=(Feature("y"),)), [1.0])
    cases = [
        models.Cells(number, [7, None, "7", "", True]),
        models.Cells(models.category_model(("4", "five")), ["4", 4]),
        models.Cells(day, ["2024-03-01", "2024-03-01T00:30+01:00", "2024-03-01 00:00:01"]),
        models.Cells(day, ["01/03/2024", "2024-02-30", 1709251200]),
        absent,
    ]
    assert predictions("javascript", cases, tmp_path) == [
        [1, 0, ERROR, ERROR, ERROR],
        [0, ERROR],
        [0, 0, 1],
        [ERROR] * 3,
        [ERROR],
    ]


def test_r_takes_factors_dates_and_lists_and_refuses_the_rest(tmp_path):
    day = models.one_split(Feature("x", "date"), threshold=1709251200.0, missing=0)
    (tmp_path / "day.R").write_text(code.write_r(day))
    (tmp_path / "tree.R").write_text(code.write_r(models.category_model(("oak", "elm"))))
    script = """
        fails <- function(data) inherits(try(predict_tree(data), silent = TRUE), "try-error")
        source("tree.R")
        stopifnot(predict_tree(data.frame(x = factor(c("elm", NA, "oak")))) == c(1, 2, 0))
        stopifnot(predict_tree(list(x = "elm")) == 1, predict_tree(list(x = NA)) == 2)
        stopifnot(identical(predict_tree(data.frame(x = character())), numeric()))
        stopifnot(fails(list(x = 4)), fails(list(xx = "oak")))
        source("day.R")
        stopifnot(predict_tree(list(x = as.Date(c("2024-03-01", "2024-03-02")))) == c(0, 1))
        stopifnot(fails(list(x = "2024-03-02")))
    """
    (tmp_path / "check.R").write_text(script)
    subprocess.run([need_program("Rscript"), "check.R"], cwd=tmp_path, check=True)


def test_a_java_file_compiles_whatever_it_is_called(tmp_path):
    stems = ["Tree", "my-tree", "yield", "Row"]
    for stem in stems:
        source = code.write_java(models.category_model(("oak", "elm")), name=stem)
        assert ("public final class" in source) == (stem == "Tree")
        (tmp_path / f"{stem}.java").write_text(source)
    subprocess.run([need_program("javac"), *tmp_path.iterdir()], check=True)
    with pytest.raises(DtvizError, match="a class String of its own"):
        code.write_java(chain_model(1), name="String")


def test_classes_of_mixed_types_become_text_where_they_must(tmp_path):
    root = Node([Node(label=0), Node(label=1)], 0, 0.5, missing=0)
    model = Ensemble((Feature("x"),), (tree_from_nodes(root, 2),), (4, "5more"))
    cases = [models.Cells(model, [0.0, 1.0])]
    assert predictions("python", cases, tmp_path) == [[4, "5more"]]
    assert predictions("c", cases, tmp_path) == [["4", "5more"]]
    with pytest.raises(DtvizError, match="spelt alike"):
        code.write_c(replace(model, classes=(4, "4")))


@pytest.mark.parametrize(
    ("write", "category"), [(code.write_c, "a\0b"), (code.write_rust, "\ud800")], ids=["C", "Rust"]
)
def test_text_that_a_language_cannot_hold_is_refused(write, category):
    with pytest.raises(DtvizError, match="cannot hold the character"):
        write(models.category_model((category, "b")))


@pytest.mark.parametrize(("write", "name"), [(code.write_c, "a b"), (code.write_go, "func")])
def test_a_name_must_be_an_identifier(write, name):
    with pytest.raises(DtvizError, match="letters, digits and underscores"):
        write(chain_model(1), name=name)


def test_output_is_the_same_in_every_process():
    script = """if True:
        from dtviz.writers import code
        from tests.random_models import random_model
        for name in "python c javascript java go rust r sql".split():
            print(ascii(getattr(code, f"write_{name}")(random_model(4, awkward=True))))
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@each_language
def test_the_header_gives_the_inputs_and_the_notes(language):
    model = replace(models.category_model(("oak", "elm")), notes=("Rounded at the source.",))
    source = getattr(code, f"write_{language}")(model)
    header = re.match(r"((#|//).*\n)+", source)[0]
    assert "'oak', 'elm'" in header and "Note: Rounded at the source." in header
    assert "predict" in header.lower()
