"""`dtviz predict`, and the files that it writes."""

import csv
import gzip
import io
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import dtviz
from dtviz.cli.predict import command
from dtviz.errors import DtvizError
from dtviz.tables import parquet, read_column, writing
from tests.support import EXAMPLES, need_module
from tests.tables.helpers import saved

pd, openpyxl = need_module("pandas"), need_module("openpyxl")

PENGUINS = EXAMPLES / "penguins.csv"
DTVIZ = [sys.executable, "-c", "from dtviz.cli import main; main()"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "\t=1", "-2+3", "＝1"]
PLAIN = ["-1", "+", "-", "+/-", "-1.5e3", "A+", "<=50K", "{=1}", "http://example.org", 'a;"b"']
PLAIN += ["<r><t>&</t></r>"]  # XlsxWriter takes this for its own XML.


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tree.yaml"
    dtviz.fit(PENGUINS, "species", max_depth=3).save(path)
    return path


def run(*arguments, **options):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, **options)


def test_standard_input_to_standard_output(model_file):
    printed = subprocess.run(
        [*DTVIZ, "predict", model_file],
        input=gzip.compress(PENGUINS.read_bytes()),
        capture_output=True,
        check=True,
    )
    assert printed.stdout.decode().split() == [
        "prediction",
        *dtviz.load(model_file).predict(PENGUINS),
    ]


@pytest.mark.parametrize("ending", ["csv", "TSV", "csv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_every_output_in_chunks(source, ending, model_file, tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 400)
    frame = pd.read_csv(PENGUINS)
    frame["id"] = [None] * 100 + [f"p{i}" for i in range(len(frame) - 100)]
    table, output = tmp_path / f"in.{source}", tmp_path / f"out.{ending}"
    getattr(frame, f"to_{source}")(table, index=False)
    run(model_file, table, "--proba", "--keep", "id", "-o", output)
    if ending == "xlsx":
        written = pd.read_excel(output, engine="openpyxl")
    elif ending == "parquet":
        written = pd.read_parquet(output)
    else:
        written = pd.read_csv(output, sep="\t" if ending == "TSV" else ",")
    model = dtviz.load(model_file)
    assert list(written) == ["id", "prediction", *(f"probability_{c}" for c in model.classes)]
    assert written["id"].fillna("").tolist() == frame["id"].fillna("").tolist()
    assert written["prediction"].tolist() == model.predict(frame).tolist()
    np.testing.assert_allclose(written.iloc[:, 2:], model.predict_proba(frame), rtol=1e-13)


def test_regression_is_written_exactly(tmp_path):
    model = dtviz.fit(PENGUINS, "bill_length_mm", max_depth=3)
    model.save(tmp_path / "tree.json")
    header, *rows = csv.reader(
        io.StringIO(run(tmp_path / "tree.json", PENGUINS, "--keep-all").stdout)
    )
    assert header == [*pd.read_csv(PENGUINS), "prediction"]
    assert [float(row[-1]) for row in rows] == model.predict(PENGUINS).tolist()
    assert "does not apply" in run(tmp_path / "tree.json", PENGUINS, "--proba").stderr


def test_a_table_with_no_rows_gives_the_names_alone(model_file):
    assert run(model_file, input=PENGUINS.read_text().splitlines()[0]).stdout == "prediction\n"


def test_text_never_becomes_a_formula(tmp_path):
    batch = [read_column([*FORMULAS, *PLAIN, -3, -0.5, None], "=name")]
    writing.write_batches([batch], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        written = [cell for (cell,) in csv.reader(file)]
    assert written == ["'=name", *("'" + text for text in FORMULAS), *PLAIN, "-3", "-0.5", ""]

    writing.write_batches([batch], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in sheet] == ["=name", *FORMULAS, *PLAIN, -3, -0.5]
    assert all(cell.data_type in "sn" and cell.hyperlink is None for cell in sheet)


def test_more_than_a_sheet_holds_is_refused(tmp_path):
    with pytest.raises(DtvizError, match="Excel sheet holds at most"):
        writing.write_batches([[read_column(["x" * 40_000], "a")]], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_late_failure_leaves_the_old_file(name, model_file, tmp_path, small_blocks):
    table = saved(tmp_path, PENGUINS.read_text() + "Adelie,Dream,x,x,x,x,male,2007\n")
    output = saved(tmp_path, "old", name)
    with pytest.raises(DtvizError, match="row 346: 'x' is not a number"):
        run(model_file, table, "-o", output)
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [output, table]


def test_bad_outputs_are_refused(model_file, tmp_path):
    table = saved(tmp_path, PENGUINS.read_bytes())
    for output, message in [(table, "command's input"), (tmp_path / "a.png", "End it with .csv")]:
        with pytest.raises(DtvizError, match=message):
            run(model_file, table, "-o", output)
    with table.open("rb") as piped:
        refusal = subprocess.run(
            [*DTVIZ, "predict", model_file, "-o", table], stdin=piped, capture_output=True
        )
    assert b"command's input" in refusal.stderr
    assert table.read_bytes() == PENGUINS.read_bytes()


def many_penguins(path, copies):
    if path.suffix == ".parquet":
        frame = pd.read_csv(PENGUINS)
        frame.loc[np.tile(frame.index, copies)].to_parquet(path, index=False)
    else:
        names, rows = PENGUINS.read_text().split("\n", 1)
        path.write_text(f"{names}\n{rows * copies}")
    return path


@pytest.mark.slow
def test_progress_shows_on_a_terminal_and_a_closed_pipe_is_quiet(model_file, tmp_path):
    arguments = [*DTVIZ, "predict", model_file, many_penguins(tmp_path / "many.csv", 1500)]
    screen, terminal = os.openpty()
    need_module("termios").tcsetwinsize(terminal, (24, 80))
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b" rows/s" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_memory_does_not_grow_with_the_file(ending, model_file, tmp_path):
    script = (
        "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));"
        "from dtviz.cli import main; main()"
    )
    peaks = []
    for copies in (3_000, 15_000):
        table = many_penguins(tmp_path / f"many.{ending}", copies)
        arguments = [sys.executable, "-c", script, "predict", model_file, table, "-o", os.devnull]
        status = subprocess.check_output(arguments, text=True)
        peaks.append(int(status.split("VmHWM:")[1].split()[0]))
    assert peaks[1] < 1.3 * peaks[0]


def test_kept_numbers_are_numbers_in_a_workbook_and_codes_stay_text(model_file, tmp_path):
    frame = pd.read_csv(PENGUINS)[:2].assign(zip=["007", "123"], card=["1234567890123456789", "1"])
    texts = {"phone": ("+4479", "+1415"), "code": ("1E5", "2E3"), "version": ("1.10", "1.1")}
    frame.assign(n=["NA", "1.5"], fee=["$5", "$7"], **texts).to_csv(
        tmp_path / "in.csv", index=False
    )
    run(model_file, tmp_path / "in.csv", "--keep-all", "-o", tmp_path / "out.xlsx")
    names, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    written = dict(zip(names, zip(*rows, strict=True), strict=True))
    assert (written["bill_length_mm"], written["n"]) == ((39.1, 39.5), ("NA", 1.5))
    assert (written["zip"], written["card"]) == (("007", "123"), ("1234567890123456789", "1"))
    assert texts.items() <= written.items() and written["fee"] == ("$5", "$7")


def test_leaf_is_the_node_that_apply_gives(model_file):
    printed = pd.read_csv(io.StringIO(run(model_file, PENGUINS, "--leaf").stdout))
    assert list(printed) == ["prediction", "leaf"]
    assert printed["leaf"].tolist() == dtviz.load(model_file).apply(PENGUINS).tolist()


def test_an_ensemble_has_a_leaf_for_each_tree(tmp_path):
    rows = pd.DataFrame({"leaf": range(40), "x": np.arange(40) % 7})
    forest = need_module("sklearn.ensemble").RandomForestRegressor(2).fit(rows, rows.sum(axis=1))
    dtviz.load(forest).save(tmp_path / "forest.json")
    result = run(tmp_path / "forest.json", "--leaf", "--keep-all", input=rows.to_csv(index=False))
    printed = pd.read_csv(io.StringIO(result.stdout))
    assert list(printed) == ["leaf", "x", "prediction", "leaf_id_0", "leaf_id_1"]
    assert (printed.iloc[:, 3:].to_numpy() == forest.apply(rows)).all()


def test_reweighted_probabilities_come_with_a_note(model_file, tmp_path):
    weighted = tmp_path / "tree.yaml"
    dtviz.fit(PENGUINS, "species", max_depth=2, class_weights="balanced").save(weighted)
    assert "reweighted" in run(weighted, PENGUINS, "--proba").stderr
    assert "reweighted" not in run(weighted, PENGUINS).stderr
    assert "reweighted" not in run(model_file, PENGUINS, "--proba").stderr
