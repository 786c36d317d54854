"""A CSV file as people save it reads as its clean twin does, or is refused with the cause."""

import csv
import gzip
import io
import random
import subprocess
import sys

import numpy as np
import pytest

from dtviz import limits
from dtviz.errors import DtvizError
from dtviz.options import ReadOptions
from dtviz.tables import delimited, read_chunks
from tests.tables.helpers import cells, contents, read_table, saved

CLEAN = """city,price,count,member,label
Zürich,1234.5,12000,true,yes
Köln,-20.25,3,false,no
Zürich,,45,true,yes
São Paulo,0.125,1500,false,no
Köln,99.9,7,true,no
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

TWINS = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows code page": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234,5", "1.234,5").replace("000;", ".000;"),
    "thousands commas": CLEAN.replace("12000", '"12,000"').replace("1500", '"1,500"'),
    "thousands spaces": SEMICOLONS.replace("1234,5", "1\u00a0234,5"),
    "accounting": CLEAN.replace("-20.25", "($20.25)").replace("99.9", "$99.90"),
    "typographic minus": CLEAN.replace("-", "−"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title": "Members, by city\n\n" + CLEAN,
    "padded title": "Members,,,,\n,,,,\n" + CLEAN,
    "comments": "# one, two, three, four, five\n" + CLEAN + "# end\n",
    "group names": "where,money,,who,\n" + CLEAN,
    "rule": f"{HEADER}\n---,---,---,---,---\n{BODY}",
    "empty rows": CLEAN.replace("\nKöln", "\n\n,,,,\n  \nKöln") + ",,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "repeated names": CLEAN.replace("São", f"{HEADER}\nSão"),
    "footnote": CLEAN + ",,,,\nSource: our books,,,,\n",
    "total": CLEAN + "Total,1314.275,13555,,\n",
    "capital truths": CLEAN.replace("true", "TRUE").replace("false", "False"),
    **{word: CLEAN.replace(",,", f",{word},") for word in ("?", "N/A", "#N/A", "NA", "null", "-")},
}


@pytest.mark.parametrize("name", TWINS)
def test_twin(name, tmp_path):
    expected = contents(io.StringIO(CLEAN))
    assert expected["price"][1] == [1234.5, -20.25, None, 0.125, 99.9]
    assert contents(saved(tmp_path, TWINS[name])) == expected


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["色泽", "青绿", "乌黑"]),
        ("cp932", ["天気", "晴れ", "くもり"]),
        ("cp949", ["날씨", "맑음", "흐림"]),
        ("cp1251", ["город", "Москва", "Казань"]),
        ("cp1250", ["miasto", "Łódź", "Gdańsk"]),
        ("cp1252", ["año", "niño", "café"]),
    ],
)
def test_a_few_words_among_many_figures(encoding, words, tmp_path):
    rows = "".join(f"{words[1 + i % 2]},{i * 0.37:.2f},{i * 7919}\n" for i in range(300))
    table = read_table(saved(tmp_path, f"{words[0]},a,b\n{rows}".encode(encoding)))
    assert set(table.column(words[0]).categories) == set(words[1:])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 cells"),
        ("a,b\n1,x\n2,Smith, J\n3,y\n", "Row 3 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Row 3 opens a quote"),
        ("a,b,a\n1,2,3\n", "2 columns are named 'a'"),
        ("a;b\n1,234;x\n5,678;y\n", r"'a', row 2: '1,234' could be 1234 or 1.234.*--decimal"),
        ("a;b\n7;x\n12.000;y\n", "'a', row 3: '12.000' could be 12 or 12000"),
        ("a;b\n1.5;x\n2.5;x\n3,5;y\n", "'a', row 4: '3,5' has another decimal mark"),
        ("Title\n\na,b\n1.5,x\n\n2.5,x\n3.5,y\noops,y\n", "'a', row 8: 'oops' is not a number"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
    ],
)
def test_refusal(content, message, tmp_path):
    with pytest.raises(DtvizError, match=message):
        contents(saved(tmp_path, content))


def test_absent_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(DtvizError, match=f"{path.name} cannot be read"):
            read_table(path)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n1,234;x\n", {"decimal": ","}, {"a": [1.234], "b": ["x"]}),
        ("a;b\n1,234;x\n", {"decimal": "."}, {"a": [1234], "b": ["x"]}),
        ("a;b\n1.234;0,5\n", {}, {"a": [1234], "b": [0.5]}),
        ("a  b\n1  x\n", {"delimiter": " "}, {"a": [1], "b": ["x"]}),
        ("1.5,x\n2.5,y\n", {"header": 0}, {"x0": [1.5, 2.5], "x1": ["x", "y"]}),
        ("p,q\na,b\nx,y\n", {"header": 2}, {"a": ["x"], "b": ["y"]}),
        ("a,b\n-999,zz\n2,y\n", {"missing": [-999, "zz"]}, {"a": [None, 2], "b": [None, "y"]}),
        ("a\n1,5\n2,25\n", {}, {"a": [1.5, 2.25]}),
        ("a\nx;y\nz\nw\n", {}, {"a": ["x;y", "z", "w"]}),
        (",a\n0,x\n1,y\n", {}, {"column 1": [0, 1], "a": ["x", "y"]}),
        ("a\tb\nr\t1\tx\ns\t2\ty\n", {}, {"column 1": ["r", "s"], "a": [1, 2], "b": ["x", "y"]}),
        ("#,a\n1,x\n2,y\n", {}, {"#": [1, 2], "a": ["x", "y"]}),
        ("a,b\n\nx,y\nz,w\n", {}, {"a": ["x", "z"], "b": ["y", "w"]}),
        ("By,Ann\nOn,Monday\n\na,b\n1,x\n2,y\n3,x\n", {}, {"a": [1, 2, 3], "b": ["x", "y", "x"]}),
        ('a,b\n5" disk,"x\ny"\n', {}, {"a": ['5" disk'], "b": ["x\ny"]}),
        ('"mass \n(kg)",b\n1,x\n', {}, {"mass (kg)": [1], "b": ["x"]}),
        ("a,b\n", {}, {"a": [], "b": []}),
    ],
)
def test_layouts_and_options(content, options, expected, tmp_path):
    read = contents(saved(tmp_path, content), **options)
    assert {name: values for name, (_, values) in read.items()} == expected


def test_bad_options_are_named(tmp_path):
    path = saved(tmp_path, CLEAN.encode("cp1252"))
    for options, message in [
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "utf-8"}, "not utf-8 throughout"),
        ({"delimiter": "ab"}, "one character"),
        ({"header": 50}, "Row 50 is empty"),
    ]:
        with pytest.raises(DtvizError, match=message):
            read_table(path, **options)


@pytest.mark.parametrize("seed", range(4))
def test_what_the_csv_module_writes_comes_back_across_blocks(seed, tmp_path, small_blocks):
    generator = random.Random(seed)
    words = ["a,b", 'say "hi"', "two\nlines", "x;y", "plain", "晴れ"]
    numbers = [generator.gauss(0, 1) * 10.0 ** generator.randint(-300, 300) for _ in range(400)]
    rows = [(generator.choice([x, x, None]), generator.choice(words)) for x in numbers]
    with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=",;\t|"[seed]).writerows([("x", "word"), *rows])
    table = read_table(tmp_path / "t.csv")
    assert list(zip(*map(cells, table.columns), strict=True)) == rows
    chunks = list(read_chunks(tmp_path / "t.csv", ReadOptions(), (), ()))
    assert len(chunks) > 2
    joined = np.concatenate([chunk.column("x").values for chunk in chunks])
    np.testing.assert_array_equal(joined, table.column("x").values)


def test_a_late_cell_still_decides_the_type(tmp_path, small_blocks):
    rows = "".join(f"{i + 100},{i}.5,{i}\n" for i in range(1, 900))
    table = read_table(saved(tmp_path, f"code,size,n\n{rows}007,big,?\n"))
    assert cells(table.column("code"))[-2:] == ["999", "007"]
    assert cells(table.column("n"))[-2:] == [899, None]
    with pytest.raises(DtvizError, match="'size', row 901: 'big'"):
        cells(table.column("size"))


def test_an_open_file_is_left_open(tmp_path):
    with open(saved(tmp_path, CLEAN), "rb") as file:
        assert read_table(file).n_rows == 5
        assert not file.closed


def test_a_big_file_is_read_without_pandas(tmp_path):
    rows = "".join(f"{i}.5,{'?' if i % 9 else i},c{i % 3},2024-01-02\n" for i in range(50_000))
    script = (
        "import sys; from dtviz.tables import read_table;"
        "table = read_table(sys.argv[1]).take([0, 1]);"
        "print([(c.feature.kind, c.n_distinct) for c in table.columns]);"
        "print('pyarrow' in sys.modules, 'pandas' in sys.modules)"
    )
    command = [sys.executable, "-c", script, saved(tmp_path, "a,b,c,d\n" + rows)]
    assert subprocess.check_output(command, text=True).splitlines() == [
        "[('number', 2), ('number', 1), ('category', 2), ('date', 1)]",
        "True False",
    ]


def test_limits(tmp_path, monkeypatch, small_blocks):
    monkeypatch.setattr(delimited, "_LONGEST_LINE", 5000)
    with pytest.raises(DtvizError, match="Too many characters in a line"):
        read_table(saved(tmp_path, gzip.compress(b"x" * 10**6)))
    with pytest.raises(DtvizError, match="Too many columns"):
        read_table(np.empty((0, limits.MAX_FEATURES + 1)))
