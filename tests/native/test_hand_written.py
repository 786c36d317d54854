import csv
import random

import pytest

import dtviz
from dtviz import DtvizError
from tests.random_models import random_model
from tests.support import EXAMPLES, ROOT

STUMP = """\
dtviz: 1
classes: [low, high]
features:
- {name: dose, type: number}
tree:
  split: dose
  at_most: 3e-07
  then: {predict: low, counts: [3, 1]}
  else: {predict: high, counts: [0, 4]}
"""
BRANCHES = "dtviz: 1\ntree:\n  split: x\n  branches:\n"


@pytest.fixture
def load(tmp_path):
    def load(text, name="tree.yaml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return dtviz.load(tmp_path / name)

    return load


def test_the_example_predicts_and_exports():
    model = dtviz.load(EXAMPLES / "play_tennis.yaml")
    rows = [
        {"outlook": "sunny", "humidity": 75, "windy": True},
        {"outlook": "sunny", "humidity": None, "windy": True},
        {"outlook": "rainy", "humidity": 75, "windy": True},
        {"outlook": "foggy", "humidity": 75, "windy": True},
    ]
    assert model.predict(rows).tolist() == ["yes", "no", "no", "yes"]
    program = {}
    exec(model.export("python"), program)
    assert [program["predict"](row) for row in rows] == ["yes", "no", "no", "yes"]
    assert "overcast" in model.export("svg")


def test_words_that_yaml_would_convert_stay_text(load):
    words = ["yes", "on", "NO", "010", "12:30", "null", "4E2", "1.10", "~", "2024-13-45", "="]
    model = load(BRANCHES + "".join(f"    {word}: c{i}\n" for i, word in enumerate(words)))
    assert model.ensemble.features[0].categories == tuple(words)
    assert model.predict({"x": words}).tolist() == [f"c{i}" for i in range(len(words))]
    assert '"4E2"' in model.export("yaml")


@pytest.mark.parametrize(
    ("keys", "categories"),
    [("true false", (True, False)), ("2 4", (2, 4)), ("2 5more", ("2", "5more"))],
)
def test_booleans_and_numbers_keep_their_type_unless_among_text(load, keys, categories):
    model = load(BRANCHES + "".join(f"    {key}: c{key}\n" for key in keys.split()))
    assert repr(model.ensemble.features[0].categories) == repr(categories)


@pytest.mark.parametrize(
    ("low", "high", "task"),
    [
        ("0", "1", "classification"),
        ("100", "2.50", "regression"),
        ("010", "020", "classification"),
        (".5", "+2", "regression"),
        ("4E2", "5E1", "classification"),
    ],
)
def test_the_task_follows_from_the_answers(load, low, high, task):
    assert load(f"dtviz: 1\ntree: {{split: x, below: 1, then: {low}, else: {high}}}").task == task


def test_an_exponent_is_a_number(load):
    assert load(STUMP).predict({"dose": [3e-7, 3.1e-7]}).tolist() == ["low", "high"]


def test_a_date_is_a_date(load):
    model = load("dtviz: 1\ntree: {split: day, below: 2024-03-01, then: old, else: new}")
    assert model.predict({"day": ["2024-02-29", "2024-03-01"]}).tolist() == ["old", "new"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_files_as_editors_save_them(load, encoding):
    text = BRANCHES + "    晴天没有下雨: 我们出去打球\n    今天正在下雨: 我们留在家里\n"
    model = load(text.replace("\n", "\r\n"), encoding=encoding)
    assert model.classes == ["我们出去打球", "我们留在家里"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("at_most", "atmost", "Line 7: .*Did you mean 'at_most'"),
        ("3e-07", "1,5", "Line 7: 'at_most' must be a number"),
        ("3e-07", "nan", "Line 7: 'at_most' must be a number"),
        ("split: dose", "split: dos", "Line 6: .*Did you mean 'dose'"),
        ("predict: high", "predict: hihg", "Line 9: .*Did you mean 'high'"),
        ("[0, 4]", "[4]", "Line 9: 'counts' lists 1 numbers for 2 classes"),
        ("[0, 4]", "[-1, 4]", "Line 9: .*not negative"),
        ("counts: [0, 4]", "probabilities: [20, 80]", "Line 9: Probabilities must add up to 1"),
        ("{predict: high, counts: [0, 4]}", "", "Line 9: This branch is empty"),
        ("{predict: high, counts: [0, 4]}", "{rows: 4}", "Line 9: A leaf needs `predict`"),
        ("{predict: high, counts: [0, 4]}", "{subtree: x}", "Line 9: .*not under `subtrees`"),
        ("{predict: high, counts: [0, 4]}", "hihg", "Line 9: .*Did you mean 'high'"),
        ("{predict: high, counts: [0, 4]}", "predict:high", "Line 9: Put a space after"),
        ("predict: high", "predict: ", "Line 9: 'predict' must be .*not nothing"),
        ("classes: [low, high]", "", "Line 8: 'counts' needs a list of `classes`"),
        ("  else", "  no", "Line 9: A node has no 'no'. .*`then` and `else`"),
        ("  else", "  then", "Line 9: 'then' is given twice"),
        ("  else", "\telse", "Line 9: this is not valid YAML"),
        ("  else: {", "  else: &a {x: *a, ", "Line 9: aliases"),
        ("type: number", "type: category", "Line 6: 'dose' is a category column"),
        ("dtviz: 1", "dtviz: 3", "Line 1: .*version 3.*Upgrade dtviz"),
        ("[3, 1]", "[" * 500, "Line 8: nesting is limited"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_reported_with_its_line(load, old, new, message):
    with pytest.raises(DtvizError, match=message):
        load(STUMP.replace(old, new))


def test_a_category_cannot_have_two_branches(load):
    with pytest.raises(DtvizError, match="Line 6: 'a' has a branch already"):
        load(BRANCHES + "  - {is: [a, b], predict: p}\n  - {is: a, predict: q}\n")


@pytest.mark.parametrize("word", ["else", "predict", "or_other"])
def test_a_keyword_under_branches_is_not_taken_for_a_category(load, word):
    with pytest.raises(DtvizError, match=f"Line 6: '{word}' would be read as a category"):
        load(f"{BRANCHES}    a: p\n    {word}: q\n")
    assert load(f"{BRANCHES}  - {{is: {word}, predict: q}}\n").predict({"x": word}) == ["q"]


def test_a_leaf_cannot_hold_two_numbers(load):
    with pytest.raises(DtvizError, match=r"Line 2: .*Keep one"):
        load("dtviz: 1\ntree: {predict: 7, value: 3}")


def test_the_last_line_may_be_capitalised(load):
    saved = load(STUMP).export("yaml")
    assert load(saved.replace("end: true", "end: True")).export("yaml") == saved


def test_dashes_may_enclose_the_document(load):
    assert str(load(f"---\n{STUMP}---\n")) == str(load(STUMP))


def test_subtrees_cannot_form_a_cycle(load):
    loop = "subtrees:\n  a: {split: x, below: 1, then: p, else: {subtree: a}}"
    with pytest.raises(DtvizError, match=r"Line 4: .*used twice"):
        load(f"dtviz: 1\ntree: {{subtree: a}}\n{loop}")


def test_json_mistakes_have_lines_too(load):
    text = load(STUMP).export("json").replace('"split":"dose"', '"split":"dos"')
    with pytest.raises(DtvizError, match=r"Line 7: .*Did you mean 'dose'"):
        load(text, "tree.json")
    with pytest.raises(DtvizError, match="'task' is given twice"):
        load(text.replace('"classes"', '"task"'), "tree.json")


def test_counts_are_hidden_once_a_split_is_edited(load):
    saved = load(STUMP).export("yaml")
    assert "(3 / 1)" in str(load(saved.replace("dose", "amount")))
    edited = load(saved.replace("3.0e-07", "5"))
    for model in (edited, load(edited.export("yaml"))):
        assert "(3 / 1)" not in str(model)
        assert "edited" in str(model)
        assert model.predict_proba({"dose": [4]}).tolist() == [[0.75, 0.25]]
        assert "[3, 1]" in model.export("yaml")


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_file_cut_anywhere_is_refused(load, format):
    text = dtviz.Model(random_model(3, depth=2, n_trees=2)).export(format).rstrip()
    for length in range(0, len(text), 7):
        with pytest.raises(DtvizError):
            load(text[:length], f"tree.{format}")


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_mutant_is_a_clear_error_or_a_working_model(load, format):
    rng = random.Random(0)
    junk = ["[]", "{}", "-1", "1e999", "99999999999", '"x"', "true", "null", "[[1]]", "0", '""']
    outcomes = []
    for seed in range(400):
        words = dtviz.Model(random_model(seed % 20, depth=2)).export(format)
        words = words.replace(":", ": ").replace(",", " , ").split(" ")
        place = rng.choice([i for i, word in enumerate(words) if word])
        ending = "\n" if words[place].endswith("\n") else ""
        words[place] = rng.choice([rng.choice(junk) + ending, rng.choice(words)])
        try:
            outcomes.append(bool(str(load(" ".join(words), f"tree.{format}"))))
        except DtvizError as error:
            assert error.__context__ is None or error.__context__.__cause__ is None, error
            outcomes.append(False)
    assert 0 < sum(outcomes) < len(outcomes)


def test_format_version_1_always_loads():
    folder = ROOT / "tests" / "native" / "version_1"
    files = sorted(folder.glob("*.yaml"))
    assert files
    for file in files:
        model = dtviz.load(file)
        assert not model.ensemble.stale
        with file.with_suffix(".csv").open() as table:
            expected = [row["expected"] for row in csv.DictReader(table)]
        predictions = model.predict(file.with_suffix(".csv")).tolist()
        assert [f"{x:.6g}" if isinstance(x, float) else str(x) for x in predictions] == expected
