"""What is particular to the Python predictor: how it reads, and the values that it takes."""

import ast
import math
import sys
import textwrap
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from dtviz.limits import MAX_DEPTH
from dtviz.model import Ensemble, Feature
from dtviz.model.build import Node, tree_from_nodes
from dtviz.writers.code import write_python
from tests.code.languages import ERROR, load_python, run_python
from tests.code.models import Cells, category_model, one_split
from tests.conformance import Case, small_cases
from tests.random_models import chain_model

NULLS = [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")]


def answers(model, cells):
    return [answer for (answer,) in run_python([Cells(model, cells)], None)[0]]


def test_a_small_tree_is_plain_if_and_else():
    dose = Node([Node(label=0), Node(label=2)], 1, 0.000003, missing=1)
    root = Node([dose, Node(label=1)], 0, groups=((0,), (1, 2)), missing=1, other=1)
    features = Feature("class", "category", ("it's", "b", "c")), Feature("2nd dose")
    model = Ensemble(features, (tree_from_nodes(root, 3),), (10, 20, 40))
    tree = """
        if class_ == "it's":
            if column_2nd_dose <= 3e-06:
                return 10
            else:
                return 40
        else:
            return 20
    """
    assert textwrap.indent(textwrap.dedent(tree), "    ") in write_python(model)
    module, row = load_python(model), {"class": "it's", "2nd dose": 0.000004}
    assert repr(module["predict"](row)) == "40"
    assert module["predict_proba"](row) == {10: 0, 20: 0, 40: 1}


def test_only_the_standard_library_is_imported():
    for case in small_cases():
        for node in ast.parse(write_python(case.model)).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert getattr(node, "module", node.names[0].name) in sys.stdlib_module_names


@pytest.mark.slow
def test_the_deepest_tree_that_dtviz_takes_compiles():
    case = Case("deepest", chain_model(MAX_DEPTH, "low"))
    case.check([*map(load_python(case.model)["predict"], case.rows)])


@pytest.mark.parametrize(
    ("threshold", "cell"),
    [
        (0.1, np.float32(0.1)),  # NumPy would compare it with 0.1 in single precision.
        (0.3, Decimal("0.3")),
        (2.0**53, 2**53 + 1),
        (0.5, True),
        (0.5, np.True_),
        (4.0, np.int8(4)),
        (4.0, math.inf),
    ],
)
def test_any_number_compares_as_in_the_library(threshold, cell):
    model = one_split(Feature("x"), threshold=threshold, missing=0)
    assert answers(model, [cell]) == Cells(model, [cell]).expected


def test_every_kind_of_null_is_missing():
    for kind in ("number", "date"):
        for side in (0, 1):
            model = one_split(Feature("x", kind), threshold=1.0, missing=side)
            assert answers(model, NULLS) == [side] * len(NULLS)
    for categories in (("a", "b"), (1, 2), (False, True)):
        assert answers(category_model(categories), NULLS) == [2] * len(NULLS)


def test_dates_come_as_dates_datetimes_or_iso_text():
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC)
    model = one_split(Feature("x", "date"), threshold=noon.timestamp(), missing=0)
    early = [date(2024, 3, 1), noon, "2024-03-01", noon.astimezone(timezone(timedelta(hours=9)))]
    late = ["2024-03-01 12:00:00.000001", "2024-03-01T11:30-01:00", pd.Timestamp("2024-03-02")]
    assert answers(model, early + late) == [0] * 4 + [1] * 3
    assert answers(model, ["01/03/2024", 20240301, "2024-W09-5"]) == [ERROR] * 3


CELLS = [
    *(4, 4.0, 7, 0, 1, 2.5, -0.5, True, False, np.int64(4), np.float32(2.5), np.False_),
    *(Decimal("4"), Decimal("2.1"), Fraction(5, 2), b"4", b"male", date(2024, 3, 1), math.inf),
    *("4", "4.0", " 4", "04", "2,5", "4%", "7", "true", "FALSE", "inf", "", " ", "NA", "nULL"),
    *("unknown", "male", "MALE", "male\u200b", "ferry", "e\u0301te\u0301", np.str_("male")),
]


@pytest.mark.parametrize(
    "model",
    [
        one_split(Feature("x"), threshold=3.0, missing=1),
        category_model(("male", "été", "2024-03-01")),
        category_model(("4", "007", "true")),
        category_model(("4", "2.5")),
        category_model((4, 2.5, 2.1)),
        category_model((0, 2, 4), "toward_zero"),
        category_model((False, True)),
        category_model((4, "5more")),
    ],
    ids=lambda model: str(model.features[0].categories),
)
def test_a_cell_gets_the_librarys_answer_or_an_error(model):
    found = answers(model, CELLS)
    for cell, answer, expected in zip(CELLS, found, Cells(model, CELLS).expected, strict=True):
        assert answer in (expected, ERROR), cell
    assert found.count(ERROR) < len(CELLS)


def test_cells_as_a_csv_reader_gives_them_are_no_error():
    for model, cells in [
        (one_split(Feature("x"), threshold=3.0, missing=1), ["2", " 4.5", "", "NA"]),
        (one_split(Feature("x", "date"), threshold=1.0, missing=0), ["2024-03-01", ""]),
        (category_model(("male", "female")), ["MALE", " female", "?", ""]),
        (category_model((1, 2)), ["1", "2.0", "3", ""]),
        (category_model((False, True)), ["TRUE", "false", ""]),
    ]:
        assert answers(model, cells) == Cells(model, cells).expected


def test_a_wide_tree_reads_only_the_numbers_on_a_rows_path():
    node = Node(label=0)
    for index in reversed(range(10)):
        node = Node([Node(label=index + 1), node], index, 0.1, missing=index % 2)
    features = [Feature(name) for name in ("predict", *"abcdefghi")]
    model = Ensemble(features, (tree_from_nodes(node, 11),), range(11))
    module, ones = load_python(model), {feature.name: 1 for feature in features}
    assert module["predict"]({"predict": 0}) == 1
    for blank in [*NULLS, "", "NA"]:
        row = ones | {"predict": np.float32(0.1), "a": blank, "b": blank}
        assert module["predict"](row) == 3
        assert module["predict_proba"](pd.Series(row, dtype=object))[3] == 1
    with pytest.raises(ValueError, match="many"):
        module["predict"](ones | {"a": "many"})
    with pytest.raises(KeyError, match="a"):
        module["predict"]({"predict": 1})


def test_a_split_that_changes_only_probabilities_is_left_out_of_predict():
    alike = Node([Node(value=[0.9, 0.1]), Node(value=[0.6, 0.4])], 0, -2.0, missing=0)
    root = Node([alike, Node(value=[0.0, 1.0])], 0, 5.0, missing=0)
    model = Ensemble((Feature("x"),), (tree_from_nodes(root, 2),), ("a", "b"))
    predict, predict_proba = write_python(model).split("def predict_proba")
    assert "-2.0" not in predict and "-2.0" in predict_proba
    assert [load_python(model)["predict"]({"x": x}) for x in (-3, 0, 6)] == ["a", "a", "b"]


def test_a_new_category_is_no_error():
    assert answers(category_model(("bus", "train")), ["ferry", "unknown", "7"]) == [3, 3, 3]
    assert answers(category_model((1, 2)), [7, 1.5, np.int64(9)]) == [3, 3, 3]


def test_an_absent_column_is_an_error_even_off_the_rows_path():
    with pytest.raises(KeyError, match="y"):
        load_python(chain_model(2))["predict"]({"x": 0.0})
