"""A fit records how its table was written, and a prediction goes by that record alone."""

import csv
import io
import pickle
import random
from datetime import date, time

import pytest

import dtviz
from dtviz.errors import DtvizError, DtvizWarning
from dtviz.explain import explain
from dtviz.model import UNSEEN, Feature
from dtviz.model.features import Notation
from dtviz.tables import encode
from tests.support import EXAMPLES
from tests.tables.helpers import read_table

pytestmark = pytest.mark.filterwarnings("error::dtviz.errors.DtvizWarning")


def table(cells, delimiter=",", **others):
    text = io.StringIO()
    rows = zip(cells, *others.values(), strict=True)
    csv.writer(text, delimiter=delimiter).writerows([("x", *others), *rows])
    return io.StringIO(text.getvalue())


def fitted(cells, tmp_path, delimiter=",", **options):
    """A saved and reloaded tree in which the first half of the cells is low."""
    labels = ["low"] * (len(cells) // 2) + ["high"] * (len(cells) - len(cells) // 2)
    dtviz.fit(table(cells, delimiter, y=labels), "y", **options).save(tmp_path / "tree.yaml")
    return dtviz.load(tmp_path / "tree.yaml")


def test_the_spellings_that_occurred_are_recorded_and_no_others():
    cells = ["male", "Male", "male  ", "male", "female", "NA", ""]
    source = table(cells, n=["1.5", "NA", " ? ", 2, "", 4, 5])
    sex, n = (column.feature for column in read_table(source, missing=-999).columns)
    assert sex.aliases == (("Male", "male"), ("male  ", "male"))
    assert sex.missing_values == ("", "-999", "NA")
    assert n.missing_values == (" ? ", "NA", -999)


def test_missing_marks_are_remembered(tmp_path):
    model = fitted([1, 2, 3, 8, -999, -999], tmp_path, missing="-999")
    for source in (table([-999, 1]), {"x": [-999, 1]}, [[-999.0], [1.0]], {"x": ["-999.0", "1"]}):
        assert model.predict(source).tolist() == ["high", "low"]


@pytest.mark.parametrize(
    "days",
    [
        ["9999-12-31", "2020-01-01", "2024-01-01", "2024-06-01"],
        ["31/12/9999", "13/01/2020", "13/01/2024", "13/06/2024"],
    ],
)
def test_a_date_that_means_missing_does_so_in_any_type(days, tmp_path):
    model = fitted(days, tmp_path, missing=days[0])
    assert "9999-12-31 counts as missing in x." in str(model)
    for day in ("9999-12-31", "12/31/9999", date(9999, 12, 31)):
        assert model.predict({"x": day}).tolist() == ["low"]


@pytest.mark.parametrize(
    ("cells", "options", "notation", "row"),
    [
        (["1,234", "1,5", "2,345", "2,5"], {}, Notation(","), "1,234"),
        (["1,234", "1,345", "2,345", "2,456"], {"decimal": ","}, Notation(","), "1,234"),
        (["1.234", "1.345,5", "2.345", "2.456"], {}, Notation(",", "."), "1.234"),
        (["$1,234.5", "$7", "$2,345", "$3,000"], {}, Notation(".", ",", "$"), "1,234"),
        (["10%", "20%", "60%", "170%"], {}, Notation(unit="%", ceiling=10), "0.2"),
        *(
            (days, {}, Notation(date_format=form), days[0])
            for days, form in [
                (["01/02/2024", "13/01/2024", "01/03/2024", "13/03/2024"], "%d/%m/%Y"),
                (["01/02/2024", "01/13/2024", "02/01/2024", "03/13/2024"], "%m/%d/%Y"),
            ]
        ),
    ],
)
def test_one_ambiguous_row_is_read_as_training_was(cells, options, notation, row, tmp_path):
    model = fitted(cells, tmp_path, ";", **options)
    assert model.ensemble.features[0].notation == notation
    for source in ({"x": row}, table([row], ";", other=["a"]), table([row], other=["a"])):
        assert model.predict(source).tolist() == ["low"]


def test_a_file_in_another_notation_speaks_for_itself(tmp_path):
    model = fitted(["1,2", "1,5", "2,3", "2,5"], tmp_path, ";")
    assert model.predict(table(["1.234", "2.345"])).tolist() == ["low", "high"]
    model = fitted(["01/02/2024", "13/01/2024", "01/03/2024", "13/03/2024"], tmp_path)
    assert model.predict(table(["03/01/2024", "01/13/2024"])).tolist() == ["high", "low"]
    with pytest.raises(DtvizError, match="--date-format"):
        model.predict(table(["01.02.2024"]))


def test_another_unit_is_refused(tmp_path):
    model = fitted(["10%", "20%", "60%", "70%"], tmp_path)
    assert model.predict({"x": [0.1, 0.7, 1.2]}).tolist() == ["low", "high", "high"]
    for source in (table([10, 20]), {"x": 10}, [[10.0], [20.0]]):
        with pytest.raises(DtvizError, match=r"would be 1,000%.*Write 10% or 0\.1"):
            model.predict(source)
    with pytest.raises(DtvizError, match=r"is not in \$, as in training"):
        fitted(["$1", "$2", "$8", "$9"], tmp_path).predict({"x": "€5"})


def test_times_of_day_split_at_a_threshold(tmp_path):
    model = fitted(["8:00", "9:30", "14:00", "15:10"], tmp_path)
    rows = ["16:00", "7:15", "4:30 PM", "12:05 am", time(13, 0, 30), None]
    assert model.predict({"x": rows}).tolist() == ["high", "low", "high", "low", "high", "low"]
    with pytest.raises(DtvizError, match="'noon' is not a time of day"):
        model.predict({"x": "noon"})


def test_the_report_says_which_century_it_took():
    notes = dtviz.fit(table(["13/01/35", "14/01/30"], y="ab"), "y").report.notes
    assert any("two-digit years in 'x' are read as 2030 to 2035" in note for note in notes)


def test_initials_in_either_case_are_two_classes():
    assert dtviz.fit(table([1, 2, 8, 9], y="YyNn"), "y").classes == ["N", "Y"]


@pytest.mark.parametrize(
    ("cells", "row", "answer"),
    [
        (["male", "male", "female", "female"], "FEMALE", "high"),
        (["02134", "02134", "10001", "10001", "10001"], "2134", "low"),
        (["N", "N", "Y", "Y"], "y", "high"),
        (["a", "a", "b", "b", "b"], "N/A", "high"),
    ],
)
def test_a_built_tree_reads_a_new_spelling_and_warns(cells, row, answer, tmp_path):
    with pytest.warns(DtvizWarning, match=f"'{row}' is read as .*exports will take it for a new"):
        assert fitted(cells, tmp_path).predict(table([row])).tolist() == [answer]


def test_one_row_of_a_new_category_is_a_warning(tmp_path):
    with pytest.warns(DtvizWarning, match="never seen, such as 'Yes'. It knows 'N', 'Y'"):
        fitted(list("NNYY"), tmp_path).predict({"x": "Yes"})


def test_another_librarys_categories_match_exactly():
    features = (Feature("x", "category", ("Basic", "Gold")),)
    with pytest.warns(DtvizWarning, match="'GOLD' is not the same as 'Gold'"):
        codes = encode({"x": ["GOLD", " Gold", "NA", "", "Gold"]}, features, [0])
    assert codes.ravel().tolist() == [UNSEEN] * 4 + [1]
    # A file has its own ways with spaces and gaps.
    assert str(encode(table([" Gold ", "NA", ""]), features, [0]).ravel()) == "[ 1. nan nan]"


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_column_that_the_model_does_not_use_changes_no_answer(delimiter):
    model = dtviz.fit(EXAMPLES / "penguins.csv", "species", features=["bill_length_mm"])
    generator = random.Random(0)
    junk = ["2,5", "1.234,5", "Total", "NA", "", "a note: long", "13/01/2024", "50%", '"', "x"]

    def outcome(source):
        try:
            return model.predict(source).tolist()
        except DtvizError as error:
            return str(error)

    for _ in range(60):
        cells = generator.choices(["41.234", "48.125", "39", "50.5"], k=generator.randint(1, 5))
        others = generator.choices(generator.sample(junk, 2), k=len(cells))
        first, second = (
            table(column, delimiter, bill_length_mm=cells)
            for column in (["a"] * len(cells), others)
        )
        assert outcome(first) == outcome(second)


def test_no_form_holds_the_values_of_a_column_that_no_split_uses():
    rows = range(200)
    emails = [f"person{row % 100}@example.org" for row in rows]
    model = dtviz.fit({"email": emails, "age": list(rows)}, [row > 120 for row in rows])
    forms = [model.export(format) for format in ("yaml", "json", "pmml", "onnx", "html", "python")]
    for form in [*forms, pickle.dumps(model)]:
        assert "example.org" not in str(form)


def test_missing_marks_reach_the_target(tmp_path):
    rows = {"x": [1, 2, 3, 7, 8, 9], "y": [1.5, 1.5, -999, 8.5, 8.5, 8.5]}
    for target in ("y", rows["y"]):
        with pytest.warns(DtvizWarning, match="Dropped 1 row"):
            dtviz.fit(rows, target, missing=-999, prune="none").save(tmp_path / "tree.yaml")
            model = dtviz.load(tmp_path / "tree.yaml")
            scores = model.score(rows, target)
        assert (model.features, scores.rows, scores.rmse) == (["x"], 5, 0)


def test_a_row_is_explained_as_it_is_predicted(tmp_path):
    model = fitted(["01/02/2024", "13/01/2024", "01/03/2024", "13/03/2024"], tmp_path)
    month_first = ["03/01/2024", "01/13/2024"]
    assert explain(model.ensemble, table(month_first), number=1).prediction == "high"


def test_percentages_where_training_had_none_get_a_warning(tmp_path):
    with pytest.warns(DtvizWarning, match="50% is read as 0.5"):
        fitted([10, 70], tmp_path).predict(table(["10%", "70%"]))


def test_integers_remember_their_tables_decimal_comma():
    model = dtviz.fit(table([1, 2, 800, 900], ";", z=["0,5"] * 4, y=list("aabb")), "y")
    assert model.predict(table(["1,234"], ";", z=["0,5"])).tolist() == ["a"]


def test_may_does_not_hide_that_months_are_written_in_full():
    days = ["May 5, 2024", "May 6, 2024", "June 5, 2024"]
    assert read_table(table(days)).columns[0].feature.notation.date_format == "%B %d, %Y"


def test_a_stray_word_among_times_is_reported():
    read = read_table(table(["8:00", "9:30", "closed", "15:10"]))
    assert read.columns[0].kind == "category"
    assert "'closed' is not a time of day" in read.notes[0]


def test_times_can_be_classes():
    model = dtviz.fit(table([1, 2], y=["8:00", "14:00"]), "y", task="classification")
    assert model.predict({"x": [1, 2]}).tolist() == ["8:00", "14:00"]


def test_a_report_quotes_nothing_from_an_unused_column():
    mail = ["ann@x.com", "Ann@x.com", "bob@x.com", "bob@x.com"] * 2
    model = dtviz.fit(table(range(8), mail=mail, y=list("aaaabbbb")), "y", features=["x", "mail"])
    assert b"@x.com" not in pickle.dumps(model)
