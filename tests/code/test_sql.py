"""Every dialect's SQL, run in its database, answers as the model does."""

import sqlite3
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

import dtviz
from dtviz.errors import DtvizError
from dtviz.model import Ensemble, Feature
from dtviz.writers.code import write_sql
from dtviz.writers.code.sql.dialects import SQLITE
from tests.code import models
from tests.code.databases import DOUBLE, connect
from tests.conformance import big_cases, small_cases, trained_cases
from tests.random_models import bushy_model, chain_model


@pytest.fixture(
    scope="module",
    params=["sqlite", "duckdb", "postgresql", pytest.param("spark", marks=pytest.mark.slow)],
)
def database(request):
    with connect(request.param) as opened:
        yield opened


def answers(database, model, type, cells):
    database.load({"x": type}, [[cell] for cell in cells])
    return database.predict(model)


def without_variables(case):
    features = [replace(each, name=each.name.replace("${", "$ {")) for each in case.model.features]
    return replace(case, model=replace(case.model, features=features))


def test_the_expression_and_the_query_agree_with_the_model(database):
    cases = [*small_cases(), *trained_cases(), *models.name_cases()]
    if database.dialect == "spark":  # It has no way to write such a column's name.
        cases = [without_variables(case) for case in cases]
    for index, case in enumerate(cases):
        database.load_case(case)
        case.check(*database.select(case.model))
        if database.dialect != "spark" or index % 3 == 0:  # Each of its queries takes a while.
            case.check(database.predict(case.model))


@pytest.mark.slow
def test_big_models_run_and_agree(database):
    for case in (*big_cases(), *models.wide_cases()):
        database.load_case(case)
        if case.model.classes and len(case.model.trees) > 1:
            case.check(*database.select(case.model))
        else:
            case.check(database.predict(case.model))


def test_an_untidy_cell_gets_the_librarys_answer(database):
    for case in models.untidy_text():
        found = answers(database, case.model, "TEXT", case.cells)
        for cell, answer, expected in zip(case.cells, found, case.expected, strict=True):
            assert answer == expected, cell


def test_a_table_loaded_from_the_training_csv_gets_the_models_answers(tmp_path):
    columns = [
        ["1.5", "10", "", "NA", "9"],
        ["oak", " Oak", "elm", "?"],
        ["TRUE", "FALSE", ""],
        ["yes", "no"],
        ["2024-01-05", "2024-03-01", ""],
        ["a", "b", "c"],
    ]
    rng = np.random.default_rng(0)
    rows = [[str(rng.choice(cells)) for cells in columns] for _ in range(300)]
    names, path = ["size", "wood", "dry", "sawn", "day", "y"], tmp_path / "rows.csv"
    path.write_text("\n".join(map(",".join, [names, *rows])))
    model = dtviz.fit(path, target="y", max_depth=9)
    assert len(model.ensemble.used_features) == 5
    with connect("sqlite") as database:  # As the shell's .import leaves it.
        database.load(dict.fromkeys(names, "TEXT"), rows)
        assert database.predict(model.ensemble) == list(model.predict(path))
    with connect("duckdb") as database:  # It takes yes and no for booleans.
        source = f"read_csv('{path}', nullstr = ['', 'NA'])"
        database.connection.execute(f"CREATE TABLE probes AS SELECT 0 AS id, * FROM {source}")
        assert database.predict(model.ensemble) == list(model.predict(path))


def test_fractions_are_rounded_to_codes(database):
    for case in models.fractions():
        assert answers(database, case.model, DOUBLE, case.cells) == case.expected


def test_a_value_with_no_branch_gets_null(database):
    for case in models.stranded():
        assert answers(database, case.model, "TEXT", case.cells) == case.expected


def test_columns_of_other_types_compare_as_doubles(database):
    def split(kind, threshold):
        return models.one_split(Feature("x", kind), threshold=threshold, missing=0)

    single = float(np.float32(0.1))
    assert answers(database, split("number", 0.1), "REAL", [single, 0.0, None]) == [1, 0, 0]
    assert answers(database, split("number", 2.5), "INTEGER", [2, 3, None]) == [0, 1, 0]
    days = [date(2024, 3, 1), date(2024, 3, 2), None]
    assert answers(database, split("date", 1709251200.0), "DATE", days) == [0, 1, 0]


def test_sqlite_gives_null_for_words_among_numbers_and_an_error_for_an_absent_column():
    number = models.one_split(Feature("x"), threshold=5.0, missing=0)
    day = models.one_split(Feature("x", "date"), threshold=1709251200.0, missing=0)
    with connect("sqlite") as database:
        assert answers(database, number, DOUBLE, [7, "", "NA", "7,5"]) == [1, 0, 0, None]
        assert answers(database, number, "TEXT", ["10", " 4.5", "1e1", "ten"]) == [1, 0, 1, None]
        cells = ["2024-03-01T00:30+01:00", "2024-03-01 00:00:00.0001", "01/03/2024", 2024]
        assert answers(database, day, "DATE", cells) == [0, 1, None, None]
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.predict(replace(number, features=(Feature("y"),)))


def test_sqlite_reads_every_number_back_and_rounds_as_float32_does():
    rng = np.random.default_rng(0)
    numbers = rng.integers(2**63 - 2**52, size=20_000).view(float).tolist()
    numbers += [*rng.normal(size=20_000).tolist(), np.finfo(float).max.item(), 5e-324]
    sums = rng.normal(size=(20_000, 2)).astype(np.float32)  # Many land halfway.
    with connect("sqlite") as database:
        found = database.connection.execute(
            "VALUES " + ", ".join(f"({SQLITE.number(x)})" for x in numbers)
        )
        assert [x for (x,) in found] == numbers
        query = f"SELECT {SQLITE.single.format('? + ?')}"
        found = [database.connection.execute(query, pair).fetchone()[0] for pair in sums.tolist()]
        assert found == (sums[:, 0] + sums[:, 1]).tolist()


def test_the_query_keeps_the_tables_columns_and_names_the_new_ones(database):
    case = trained_cases()[3]
    database.load_case(case)
    sql = write_sql(case.model, dialect=database.dialect, table="probes", proba=True, name="kind")
    names = [name for name in database.column_names(sql) if not name.startswith("dtviz_")]
    assert database.dialect == "sqlite" or names == database.column_names(sql)
    assert names == [
        *database.column_names("SELECT * FROM probes"),
        "kind",
        *(f"probability_{label}" for label in case.model.classes),
    ]


def test_a_table_may_be_in_a_schema():
    assert write_sql(chain_model(1), dialect="postgres", table='a.b"c').endswith('"a"."b""c"\n')


def named(*names):
    model = chain_model(2)
    return replace(model, features=tuple(map(Feature, names)))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (named("x", "y"), {"dialect": "mysql"}, "dialect cannot be 'mysql'"),
        (named("x", "y"), {"proba": True}, "--table"),
        (bushy_model(2, 2), {"proba": True, "table": "t"}, "no probabilities"),
        (named("age", "Age"), {}, "cannot tell the columns 'age' and 'Age' apart"),
        (named("x" * 63, "x" * 64), {"dialect": "postgresql"}, "cannot tell the columns"),
        (named("x", "${y}"), {"dialect": "spark"}, "cannot have the name"),
        (named("x", "a\0b"), {}, "cannot hold the character"),
    ],
)
def test_what_a_database_cannot_do_is_refused(model, options, message):
    with pytest.raises(DtvizError, match=message):
        write_sql(model, **options)


def test_more_columns_than_a_database_allows_are_refused():
    small = bushy_model(2, 2)
    model = Ensemble(small.features, small.trees, range(1_000), base=(0,) * 1_000, link="softmax")
    with pytest.raises(DtvizError, match="Too many columns for SQLite"):
        write_sql(model, table="t", proba=True)
