"""What is particular to the Python predictor: how it reads, and the values that it takes."""

import ast
import math
import sys
import textwrap
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from dtviz.limits import MAX_DEPTH
from dtviz.model import Ensemble, Feature
from dtviz.model.build import Node, tree_from_nodes
from dtviz.model.features import Notation
from dtviz.writers.code import write_python
from tests.code.languages import ERROR, load_python, run_python
from tests.code.models import Cells, category_model, constant, one_split
from tests.conformance import Case, small_cases
from tests.random_models import chain_model

NULLS = [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")]


def answers(model, cells):
    return [answer for (answer,) in run_python([Cells(model, cells)], None)[0]]


def test_a_small_tree_is_plain_comparisons():
    dose = Node([Node(label=0), Node(label=2)], 1, 0.000003, missing=1)
    root = Node([dose, Node(label=1)], 0, groups=((0,), (1, 2)), missing=1, other=1)
    features = Feature("class", "category", ("it's", "b", "c")), Feature("2nd dose")
    model = Ensemble(features, (tree_from_nodes(root, 3),), (10, 20, 40))
    tree = """
        if class_ == "it's":
            if column_2nd_dose <= 3e-06:
                return 10, [1.0, 0.0, 0.0]
            return 40, [0.0, 0.0, 1.0]
        return 20, [0.0, 1.0, 0.0]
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
    for kind in ("number", "date", "time"):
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
    assert answers(model, ["01/03/2024", 20240301, time(12)]) == [ERROR] * 3


def test_times_come_as_times_or_text():
    model = one_split(Feature("x", "time"), threshold=30_600.0, missing=0)
    cells = [time(8, 30), "8:30", "08:30:00", time(8, 30, 0, 1), "16:00", "0830", 8.5, "25:00"]
    assert answers(model, cells) == [0, 0, 0, 1, 1, ERROR, ERROR, ERROR]


def trained(model, **schema):
    return replace(model, features=[replace(model.features[0], **schema)])


NUMBER = one_split(Feature("x"), threshold=3.0, missing=1)
TEXT = category_model(("4", "male"))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (NUMBER, {"2": 0, " 4.5": 1, "": 1, "NA": ERROR, "2,5": ERROR, "None": ERROR}),
        (NUMBER, {date(2024, 3, 1): ERROR, "2%": ERROR}),
        (trained(NUMBER, missing_values=("NA", -9)), {"NA": 1, "-9.0": 1, -9: 1, "na": ERROR}),
        (TEXT, {"4": 0, np.str_("male"): 1, "": 3, 4: ERROR, True: ERROR, b"male": ERROR}),
        (trained(TEXT, tolerant=True), {"": 2, " ": 3, "MALE": 3}),
        (trained(category_model(("", "a")), tolerant=True), {"": 0, None: 2}),
        (category_model((1, 2)), {"1": 0, "2.0": 1, "3": 3, "": 2, "one": ERROR}),
        (trained(category_model((1.5, 2)), aliases=[("1,5", 1.5)]), {"1,5": 0, "2,0": ERROR}),
        (category_model((False, True)), {"TRUE": 1, "false": 0, "": 2, "yes": ERROR, 2: ERROR}),
        (category_model((4, "5more")), {4: 0, "4": 0, "5more": 1, None: 2, "6": 3}),
        (category_model((4, "4")), {4: 0, "4": 1}),
        (category_model((2**60, 2**60 + 1)), {2**60 + 1: 1, str(2**60): 0, 2**60 + 2: 3}),
    ],
)
def test_text_is_read_as_the_columns_type_and_anything_else_is_an_error(model, expected):
    assert dict(zip(expected, answers(model, expected), strict=True)) == expected


@pytest.mark.parametrize(
    ("notation", "text", "number"),
    [
        (Notation(","), "-1,5", -1.5),
        (Notation(",", "."), "1.234.567,5", 1234567.5),
        (Notation(".", ","), "1,23,456.5", 123456.5),
        (Notation(".", ",", "$"), "($1,200.50)", -1200.5),
        (Notation(",", "\u00a0", "€"), "1\u00a0200,5 €", 1200.5),
        (Notation(".", "'"), "1'200", 1200.0),
        (Notation(unit="%"), "0.7 %", float("0.7e-2")),  # Dividing by 100 gives another double.
    ],
)
def test_numbers_are_read_in_the_training_tables_notation(notation, text, number):
    for strict in (False, True):
        model = one_split(
            Feature("x", notation=notation), threshold=number, strict=strict, missing=0
        )
        assert answers(model, [text, number]) == [int(strict)] * 2


def test_a_thousands_mark_out_of_place_is_an_error():
    assert answers(trained(NUMBER, notation=Notation(".", ",")), ["1,5"]) == [ERROR]


def test_dates_and_times_are_read_in_the_training_tables_format():
    day = Feature("x", "date", notation=Notation(date_format="%d/%m/%Y"))
    model = one_split(day, threshold=datetime(2024, 3, 1, tzinfo=UTC).timestamp(), missing=0)
    cells = ["01/03/2024", "2/3/2024", "2024-03-02", "12/31/2024"]
    assert answers(model, cells) == [0, 1, 1, ERROR]
    clock = Feature("x", "time", notation=Notation(date_format="%I:%M %p"))
    assert answers(one_split(clock, threshold=43_200.0, missing=0), ["9:00 AM", "1:00 PM"]) == [
        0,
        1,
    ]


def test_a_series_is_a_row():
    assert load_python(NUMBER)["predict"](pd.Series({"x": 2, "y": 3}, dtype="Int64")) == 0


def test_a_constant_tree_reads_no_inputs():
    assert [load_python(model)["predict"]({}) for model in constant()] == ["a", 2.5]


def test_a_new_category_is_no_error():
    assert answers(category_model(("bus", "train")), ["ferry", "unknown", "7"]) == [3, 3, 3]
    assert answers(category_model((1, 2)), [7, 1.5, np.int64(9)]) == [3, 3, 3]


def test_an_absent_column_is_an_error_even_off_the_rows_path():
    with pytest.raises(KeyError, match="y"):
        load_python(chain_model(2))["predict"]({"x": 0.0})
