"""What a column is taken to hold."""

import csv
import io
from datetime import UTC, datetime

import numpy as np
import pytest

from dtviz import limits
from dtviz.errors import DtvizError
from dtviz.tables import read_column
from tests.tables.helpers import cells, read_table


def file_column(texts, **options):
    text = io.StringIO()
    csv.writer(text).writerows([("n", "a"), *enumerate(texts)])
    text.seek(0)
    return read_table(text, **options).column("a")


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "categories",
    [
        ("2", "3", "4", "5more"),
        ("007", "008", "12"),
        ("EU", "NA", "None"),
        ("NA", "None"),
        ("+", "-", "?"),
        ("1", "2", "3", "4", "5", "6+"),
        ("1.2.3", "1.2.10"),
        ("1st", "2nd", "3rd"),
        ("9:30", "45:10"),
        ("2011-12", "2012-13"),
        ("12-34-56", "20-00-00"),
        ("36 months", "60 months"),
        ("A2", "a10", "B1"),
        ("1_000", "2_000"),
    ],
)
def test_categories_survive_in_natural_order(categories):
    texts = list(reversed(categories))
    for column in (file_column(texts), read_column(texts, "a")):
        assert (column.feature.categories, cells(column)) == (categories, texts)


def test_na_among_text_is_missing_only_where_the_table_uses_it_so():
    table = read_table(io.StringIO("mass,sex,region\n1.5,male,EU\nNA,NA,NA\n2.5,female,AS\n"))
    assert cells(table.column("sex")) == ["male", None, "female"]
    assert cells(table.column("region")) == ["EU", "NA", "AS"]
    assert any("'region', kept as a category: 'NA'" in note for note in table.notes)
    assert cells(file_column(["Asia", "NA", "?", "#N/A"])) == ["Asia", "NA", None, None]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([*range(300), "oops"], "row 302: 'oops' is not a number"),
        ([*range(30), *["refused"] * 30], "row 32: 'refused'"),
        ([64, 65, 68, 69, 70, "hot"], "row 7: 'hot'"),
        ([0.5, 1.5, "<0.1", 2.5], "row 4: '<0.1'"),
        (["1.5 kg", "2.5 kg", "3 kg", "4 kg"], "row 2: '1.5 kg' is a number with a unit"),
        ([*range(300), "05"], "row 302: '05' has a leading zero"),
        (["05", *(n / 10 for n in range(300))], "row 2: '05' has a leading zero"),
        ([*range(300), *["<1", "<2", "<5", ">999"] * 20], "row 302: '<1' is not a number"),
        (
            [*range(45_000, 45_060), *(f"2024-01-{n}" for n in range(10, 30))],
            "row 62: .* not a num",
        ),
        ([f"{n} {'kg' if n % 2 else 'lb'}" for n in range(40)], "row 2: '0 lb' is a number with"),
        ([f"CHF {n}" for n in range(40)], "row 2: 'CHF 0' is a number with a unit"),
        (["5%", "0", "0.5", "60"], "row 5: '60' has no %"),
        (["31/01/85", "31/01/55"], "row 3: '31/01/55' could be in 1955 or 2055"),
        *(
            ([form.format(n) for n in range(10, 29)], "row 2: .* is a date in an unknown form")
            for form in ("{}. März 2024", "2024-01-{} 10:00 CET", "Mon Jan {} 10:00 2024", "Jan-{}")
        ),
        (["$1", "€2"], "row 3: '€2' is not in"),
        (["01/02/2024", "03/04/2024"], "row 2: .* could be 2024-02-01 or 2024-01-02"),
        (["13/02/2024", "02/13/2024", "14/02/2024"], "row 3: '02/13/2024' is not a date"),
        (["2024-01-01", "2024-01-02", "2024-01-03", "soon"], "row 5: 'soon' is not a date"),
        (["2024-01-01", "2024-02-30"], "row 3: '2024-02-30' is not a date"),
    ],
)
def test_an_unclear_column_is_refused_only_when_used(texts, message):
    column = file_column(texts)
    with pytest.raises(DtvizError, match=f"Column 'a', {message}"):
        cells(column)
    assert cells(column.as_categories()) == list(map(str, texts))


def test_a_scale_may_hold_words():
    for scale in ([*range(2, 11), *"JQKA"] * 4, [3, 4, 5, 6, 8] * 9 + ["rotary"]):
        assert cells(file_column(scale)) == list(map(str, scale))


def test_a_rare_word_in_a_short_scale_is_a_category_and_is_reported():
    table = read_table({"grade": [9, 10, 11, 12] * 50 + ["other"]})
    assert table.column("grade").categories == ("9", "10", "11", "12", "other")
    assert "'grade', row 200 (counting from 0): 'other' is not a number" in table.notes[0]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2024-01-31", "?"], [seconds(2024, 1, 31), None]),
        (["2024-01-31T10:00:00.25+01:00"], [seconds(2024, 1, 31, 9, 0, 0, 250_000)]),
        (["2024-01-31 10:00", ""], [seconds(2024, 1, 31, 10), None]),
        (["31/01/2024", "1/2/2024"], [seconds(2024, 1, 31), seconds(2024, 2, 1)]),
        (["1/31/24 12:05 AM", "1/2/24"], [seconds(2024, 1, 31, 0, 5), seconds(2024, 1, 2)]),
        (["31.01.2024", "2024/1/31", "2024年1月31日"], [seconds(2024, 1, 31)] * 3),
        (["31 Jan 2024", "January 31st, 2024", "31-JAN-24"], [seconds(2024, 1, 31)] * 3),
        (["31/01/2055", "31/01/39"], [seconds(2055, 1, 31), seconds(2039, 1, 31)]),
        (["2024-03", "Mar 2024"], [seconds(2024, 3, 1)] * 2),
    ],
)
def test_dates(texts, expected):
    for column in (file_column(texts), read_column(texts, "a")):
        assert (column.kind, cells(column)) == ("date", expected)


def test_a_date_format_settles_the_order():
    column = file_column(["01/02/2024", "01/02/2024 10:30"], date_format="%m/%d/%Y")
    assert cells(column) == [seconds(2024, 1, 2), seconds(2024, 1, 2, 10, 30)]
    assert cells(file_column(["20240102"], date_format="%Y%m%d")) == [seconds(2024, 1, 2)]


def test_a_date_format_reads_a_form_that_is_not_known():
    column = file_column([f"Jan-{year}" for year in range(10, 29)], date_format="%b-%y")
    assert cells(column) == [seconds(year, 1, 1) for year in range(2010, 2029)]


def test_many_codes_stay_categories_and_those_mostly_numbers_are_reported():
    for codes in (
        ["02134", *map(str, range(90_000, 90_300))],
        [f"{n // 3}{'ABC'[n % 3]}" for n in range(36)],
    ):
        assert cells(file_column(codes)) == codes
    table = read_table({"ticket": [*map(str, range(90)), *(f"PC {n}" for n in range(30))]})
    assert table.column("ticket").kind == "category"
    assert "'PC 0' is not a number" in table.notes[0]


def test_numbers():
    column = file_column(["1e3", "-inf"])
    assert cells(column) == [1000, -np.inf]
    assert not column.is_integer
    assert cells(file_column(["7%", "12.5%"])) == [0.07, 0.125]
    assert cells(file_column(["+.5", "１２", "nan"])) == [0.5, 12, None]
    assert file_column(["1", "", "2.0"]).is_integer


def test_categorical_gives_plain_labels():
    for texts, expected in [
        (["10", "2.0", "NA", "2"], [10, 2, None, 2]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["9007199254740993", "0.5"], [9007199254740993, 0.5]),
    ]:
        read = cells(file_column(texts, categorical=["a"]))
        assert list(map(repr, read)) == list(map(repr, expected))
    assert repr(read_column(np.array([2.0, np.nan, 1]), "a").as_categories().categories) == "(1, 2)"
    assert read_column(["1", "0"], "a").as_categories().categories == ("0", "1")


def test_complete():
    table = read_table({"a": [1, 2], "b": [1, None], "c": ["x", "y"], "d": ["x", " "]})
    assert [column.feature.complete for column in table.columns] == [True, False, True, False]


def test_taken_rows_keep_their_type_and_lose_a_bad_cell():
    table = read_table({"doors": ["2", "5more", "3", None, "2"], "x": [0.5, "oops", 1.5, 2.5, 3.5]})
    doors, x = table.take([4, 2]).columns
    assert (doors.categories, cells(doors), doors.feature.complete) == (
        ("2", "3"),
        ["2", "3"],
        True,
    )
    assert cells(x) == [3.5, 1.5]
    with pytest.raises(DtvizError, match=r"row 1 \(counting from 0\)"):
        cells(table.take([1, 0, 2, 3]).column("x"))


def test_an_identifier_past_the_limit_fails_only_as_a_feature():
    count = limits.MAX_CATEGORIES + 1
    column = read_column([f"name {i}" for i in range(count)], "who")
    assert (column.kind, column.n_distinct) == ("category", count)
    with pytest.raises(DtvizError, match="Too many categories in 'who'"):
        _ = column.feature


def test_a_misspelt_column_gets_the_near_match():
    with pytest.raises(DtvizError, match=r"no column 'specis'\. Did you mean 'species'"):
        read_table({"species": ["a"]}).column("specis")


def test_a_word_in_several_letter_cases_is_one_category():
    assert cells(file_column(["male", "Male", "MALE", "male"])) == ["male"] * 4
    meant = ["AA", "Aa", "aa", "AABB", "aabb", "CO", "Co", "m", "M"]
    assert cells(file_column(meant)) == meant
