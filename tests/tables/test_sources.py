"""Every kind of source gives the same table."""

import collections
import random
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest

import dtviz
from dtviz.errors import DtvizError
from dtviz.tables import read_column
from tests.support import need_module, public_file
from tests.tables.helpers import cells, contents, read_table, saved

pd, pl, pa = need_module("pandas"), need_module("polars"), need_module("pyarrow")
openpyxl = need_module("openpyxl")

CSV = "x,n,colour,ok,day\n0.1,3,red,true,2024-01-31\n,4,,false,\n-2.5,,blue,,1969-07-20 20:17\n"
COLUMNS = {
    "x": [0.1, None, -2.5],
    "n": [3, 4, None],
    "colour": ["red", None, "blue"],
    "ok": [True, False, None],
    "day": [datetime(2024, 1, 31), None, datetime(1969, 7, 20, 20, 17)],
}
ROWS = list(zip(*COLUMNS.values(), strict=True))
ARFF = """% A comment
@RELATION\tthings
@attribute 'the size'\tinteger
@attribute day date "yyyy-MM-dd"
@attribute grade {low, 'very high', NA}
@data
1.5,2024-01-31,'very high'
?,?,?
"""


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def parquet(folder):
    pd.DataFrame(COLUMNS, index=[5, 3, 9]).to_parquet(folder / "table.parquet")
    return folder / "table.parquet"


SOURCES = {
    "dict": lambda _: COLUMNS,
    "dicts": lambda _: [
        {name: cell for name, cell in zip(COLUMNS, row, strict=True) if cell is not None}
        for row in ROWS
    ],
    "named tuples": lambda _: map(collections.namedtuple("Row", COLUMNS)._make, ROWS),
    "pandas": lambda _: pd.DataFrame(COLUMNS),
    "pandas objects": lambda _: pd.DataFrame(COLUMNS).astype(object),
    "pandas nullable": lambda _: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on arrow": lambda _: pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "record array": lambda _: pd.DataFrame(COLUMNS).to_records(index=False),
    "polars": lambda _: pl.DataFrame(COLUMNS),
    "lazy polars": lambda _: pl.LazyFrame(COLUMNS).cast({"colour": pl.Categorical}),
    "arrow": lambda _: pa.table(COLUMNS),
    "arrow slices": lambda _: pa.concat_tables([pa.table(COLUMNS)] * 2)[3:],
    "arrow chunks": lambda _: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
    "parquet": parquet,
    "excel": lambda folder: workbook(folder, data=[list(COLUMNS), *ROWS]),
    "untidy excel": lambda folder: workbook(
        folder,
        notes=[["About these data"]],
        data=[[None, "Title"], [], *([None, *row] for row in [list(COLUMNS), (), *ROWS])],
    ),
}


@pytest.mark.parametrize("name", SOURCES)
def test_same_table(name, tmp_path):
    assert repr(contents(SOURCES[name](tmp_path))) == repr(contents(saved(tmp_path, CSV)))


@pytest.mark.parametrize("rows", [ROWS, np.array(ROWS, object)])
def test_rows_without_names_are_numbered(rows):
    read = contents(rows)
    assert list(read) == ["x0", "x1", "x2", "x3", "x4"]
    assert [values for _, values in read.values()] == [v for _, v in contents(COLUMNS).values()]


def test_numbers_are_not_copied():
    matrix = np.random.default_rng(0).random((20_000, 3))
    for source in (matrix, pd.DataFrame(matrix, copy=False), pd.DataFrame(matrix[:9], copy=False)):
        assert all(np.shares_memory(c.values, matrix) for c in read_table(source).columns)


def test_declared_order_is_kept():
    order = ("low", "NA", "high", "unused")
    for values in (
        pd.Categorical(["high", "low", None], order),
        pl.Series(["high", "low", None], dtype=pl.Enum(order)),
    ):
        column = read_column(values, "a")
        assert (column.categories, cells(column)) == (order, ["high", "low", None])
    assert read_column(pd.Categorical([2, 1]), "a").categories == (1, 2)
    assert read_column(pd.cut([1, 9], [0, 5, 10]), "a").categories == ("(0, 5]", "(5, 10]")


def test_less_usual_columns():
    moment = pd.Series([pd.Timestamp("1970-01-01 01:00", tz="Europe/Berlin")])
    for values, expected in [
        (moment, [0]),
        (pa.array(moment), [0]),
        (pa.array([date(1970, 1, 2)]), [86_400]),
        (pd.Series(pd.to_timedelta([90, None], "s")), [90, None]),
        (pa.array(["0.1", None]).cast(pa.decimal128(9, 3)), [0.1, None]),
        (np.ma.array([1.0, 2.0], mask=[False, True]), [1, None]),
        (np.array([b"a", b"b"]), ["a", "b"]),
        (np.array([[1], [2]]), [1, 2]),
        ([2, 3.0, "5more"], ["2", "3", "5more"]),
        ([[1], (2, [3])], ["[1]", "(2, [3])"]),
    ]:
        assert cells(read_column(values, "a")) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot be read from NoneType"),
        ([], "no columns"),
        (np.zeros((2, 2, 2)), "shape"),
        ([[1, 2], [3]], "Row 1 .* has 1 values"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        (np.array([[1j]]), "Complex"),
    ],
)
def test_what_is_no_table(source, message):
    with pytest.raises(DtvizError, match=message):
        read_table(source)


def test_sheets(tmp_path):
    path = workbook(tmp_path, first=[["a", "b"], [1, 2]], second=[["c", "d"], [3, 4]])
    assert read_table(path).names == ("a", "b")
    assert read_table(path, sheet="second").names == read_table(path, sheet=2).names == ("c", "d")
    with pytest.raises(DtvizError, match="Did you mean 'second'"):
        read_table(path, sheet="secnd")
    with pytest.raises(DtvizError, match=r"The sheet 'first' has no column 'c'.*--sheet"):
        read_table(path).column("c")


def test_formulas_that_were_never_calculated_are_reported(tmp_path):
    table = read_table(workbook(tmp_path, data=[["a", "twice"], [1, "=2*A2"], [2, "=2*A3"]]))
    assert cells(table.column("twice")) == [None, None]
    assert [note[:39] for note in table.notes] == ["'twice' is empty. If it holds formulas,"]


def test_merged_cells(tmp_path):
    rows = [["Title"], ["kind", "size"], [None, "a", "b"], ["x", 1, 2], [None, 3, 4], ["y", 5, 6]]
    book = openpyxl.load_workbook(path := workbook(tmp_path, data=rows))
    for cell_range in ("A1:C1", "A2:A3", "B2:C2", "A4:A5"):
        book.active.merge_cells(cell_range)
    book.save(path)
    assert contents(path) == contents({"kind": list("xxy"), "a": [1, 3, 5], "b": [2, 4, 6]})


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    path = workbook(tmp_path, data=[["a", "b"], [1, 2]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(DtvizError, match="stray cell"):
        read_table(path)


def test_a_zip_that_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CSV)
    with pytest.raises(DtvizError, match="workbook"):
        read_table(tmp_path / "table.zip")


def test_arff(tmp_path):
    size, day, grade = read_table(saved(tmp_path, ARFF, "t.arff")).columns
    assert (size.name, cells(size), day.kind) == ("the size", [1.5, None], "date")
    assert (grade.categories, cells(grade)) == (("low", "very high", "NA"), ["very high", None])
    with pytest.raises(DtvizError, match="line 9"):
        read_table(saved(tmp_path, ARFF + "1,?,medium\n"))


@pytest.mark.parametrize("name", ["csv", "arff", "parquet", "excel"])
def test_a_damaged_file_is_read_or_refused_plainly(name, tmp_path):
    text = {"csv": CSV, "arff": ARFF}.get(name)
    whole = text.encode() if text else SOURCES[name](tmp_path).read_bytes()
    generator, n_refused = random.Random(0), 0
    for _ in range(150):
        at = generator.randrange(len(whole))
        patch = generator.choice([b"", b'"', b",", b"\n", b"%", generator.randbytes(1)])
        damaged = whole[:at] + patch + generator.choice([whole[at + 1 :]] * 4 + [b""])
        try:
            contents(saved(tmp_path, damaged, "damaged"))
        except DtvizError:
            n_refused += 1
    assert n_refused > 10


def test_every_public_table_fits_with_only_a_target():
    targets = {"titanic.csv": "Survived", "mushrooms.csv.gz": "type"}
    for path in filter(Path.is_file, public_file("data").iterdir()):
        target = targets.get(path.name) or read_table(path).names[-1]
        model = dtviz.fit(path, target)
        assert model.n_leaves > 1, path
        assert len(model.predict(path)) == read_table(path).n_rows


def test_public_tables_match_outside_readers():
    arff = need_module("scipy.io.arff")
    paths = [path for path in public_file("data").iterdir() if path.is_file()]
    assert len(paths) > 10
    for path in paths:
        if path.suffix == ".arff":
            if path.stem == "soybean":  # SciPy trips on the spaces in its rows.
                assert len(contents(path)["class"][1]) == 683
                continue
            frame = pd.DataFrame(arff.loadarff(path)[0])
            frame = frame.map(lambda x: x.decode().strip("'") if isinstance(x, bytes) else x)
        elif path.suffix == ".xlsx":
            frame = pd.read_excel(path, engine="openpyxl")
        else:
            frame = pd.read_csv(path, encoding="gbk" if "gbk" in path.name else "utf-8")
        for name, (_, values) in contents(path).items():
            expected = [x.strip() if isinstance(x, str) else x for x in frame[name]]
            assert values == [None if pd.isna(x) or x == "?" else x for x in expected], (path, name)
