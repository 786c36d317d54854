"""What release 0.1.0 wrote opens whole and predicts as it did, and what we write now is safe."""

import json
import pickle
import pickletools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

import dtviz
from dtviz.errors import DtvizError
from dtviz.model.checksum import checksum
from tests.support import EXAMPLES, need_module

RELEASE = Path(__file__).parent / "version_1" / "release"
ANSWERS = json.loads((RELEASE / "answers.txt").read_text())

pytestmark = pytest.mark.filterwarnings("ignore::dtviz.errors.DtvizWarning")


def opened(path):
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else dtviz.load(path)


def rows_for(name):
    if name != "booster":
        return RELEASE / "rows.csv"
    dense = np.array([[0, 1], [2, 0], [0, 0], [3, 4], [-1, 5]] * 8, float)
    return need_module("scipy.sparse").csr_matrix(dense)


@pytest.mark.parametrize("suffix", ["yaml", "json", "pickle"])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_file_of_the_first_release(name, suffix, tmp_path):
    model, expected = opened(RELEASE / f"{name}.{suffix}"), ANSWERS[name]
    model.save(tmp_path / "again.yaml")
    copies = dtviz.load(tmp_path / "again.yaml"), pickle.loads(pickle.dumps(model))
    for each in (model, *copies):
        assert each.predict(rows_for(name)).tolist() == expected["predictions"]
        if each.classes:
            assert each.predict_proba(rows_for(name)).tolist() == expected["probabilities"]
        assert (each.importances, each.notes) == (expected["importances"], expected["notes"])
    if suffix == "pickle":
        assert str(model.report) == str(copies[1].report) == expected["report"]
    declared = json.loads((RELEASE / f"{name}.json").read_text())["features"]
    listed = [list(feature.categories) for feature in model.ensemble.features]
    assert listed == [entry.get("categories", []) for entry in declared]


def test_the_words_of_source_change_no_answer():
    document = json.loads(dtviz.load(RELEASE / "booster.json").export("json"))
    model = dtviz.load({**document, "source": "my own"})
    assert model.predict(rows_for("booster")).tolist() == ANSWERS["booster"]["predictions"]


@pytest.fixture(scope="module")
def penguins():
    return dtviz.fit(EXAMPLES / "penguins.csv", "species")


def test_a_new_pickle_holds_only_plain_data(penguins):
    content = pickle.dumps(penguins, protocol=2)
    names = [text for code, text, _ in pickletools.genops(content) if code.name == "GLOBAL"]
    assert names == ["dtviz.api _unpickle"]
    assert str(pickle.loads(content).report) == str(penguins.report)


def test_reordered_classes_are_refused_and_renamed_ones_are_not(penguins):
    text = penguins.export("yaml")
    document = yaml.safe_load(text)
    with pytest.raises(DtvizError, match="classes were reordered"):
        dtviz.load({**document, "classes": document["classes"][::-1]})
    renamed = dtviz.load(yaml.safe_load(text.replace("Adelie", "Zed")))
    assert (renamed.classes, renamed.notes) == (["Zed", "Chinstrap", "Gentoo"], [])


def test_the_checksum_changes_with_any_answer_and_not_with_a_note(penguins):
    model = penguins.ensemble
    (tree,), used = model.trees, model.used_features[0]
    marked = list(model.features)
    marked[used] = replace(marked[used], missing_values=(-1,))
    edits = [
        {"trees": (replace(tree, threshold=tree.threshold + 1),)},
        {"trees": (replace(tree, value=tree.value[:, ::-1]),)},
        {"classes": ("a", "b", "c")},
        {"features": tuple(marked)},
    ]
    assert len({checksum(replace(model, **edit)) for edit in [{}, *edits]}) == 5
    assert checksum(replace(model, notes=("Checked.",))) == checksum(model)
