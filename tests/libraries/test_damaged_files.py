"""Seeded mutants of each library's files give a clear error or a sound model."""

import json
import random
import re
import tracemalloc
import warnings

import numpy as np
import pytest

import dtviz
from dtviz import DtvizError
from dtviz.model import predict
from tests.libraries.samples import need_catboost, sample
from tests.support import need_module

KINDS = ["xgboost.json", "xgboost.ubj", "lightgbm.txt", "catboost.json", "catboost-nested.json"]
NUMBERS = b"0 1 -1 2 -2 7 64 0.5 999999 2147483648 4294967296 1e39 1e999 NaN -Infinity".split()
VALUES = [
    None,
    True,
    -1,
    3,
    2**40,
    1e300,
    "",
    "x",
    "-1",
    "999999999",
    [],
    [[1]],
    [-1],
    {},
    {"a": 1},
]
MOST_BYTES = 50_000_000


@pytest.fixture(scope="module", params=KINDS)
def original(request, tmp_path_factory):
    """A small file with categories, and a path for its mutants."""
    path = tmp_path_factory.mktemp("mutants") / request.param
    table, target = sample("multiclass", categories=True, blanks=False)
    if request.param.startswith("xgboost"):
        kind = need_module("xgboost").XGBClassifier
        fitted = kind(n_estimators=1, max_depth=3, enable_categorical=True, booster="dart")
        fitted.fit(table, target).save_model(path)
    elif request.param.startswith("lightgbm"):
        fitted = need_module("lightgbm").LGBMClassifier(n_estimators=1, num_leaves=6, verbose=-1)
        text = fitted.fit(table, target).booster_.model_to_string()
        path.write_text(re.sub(r"(?m)^\[(?!categorical_f).*\n", "", text))  # Nothing reads these.
    else:
        catboost = need_catboost()
        pool = catboost.Pool(table, target, cat_features=["colour", "floor"])
        policy = "Depthwise" if "nested" in request.param else "SymmetricTree"
        fitted = catboost.CatBoostClassifier(3, depth=3, grow_policy=policy, one_hot_max_size=9)
        fitted.set_params(verbose=0, allow_writing_files=False)
        fitted.fit(pool).save_model(str(path), format="json", pool=pool)
        document = json.loads(path.read_bytes())
        about = document["model_info"]
        document["model_info"] = {
            "class_params": about["class_params"],
            "params": {"loss_function": about["params"]["loss_function"]},
        }
        path.write_text(json.dumps(document))
    return path.read_bytes(), path


def mutant(content, rng):
    at, span = rng.randrange(len(content)), rng.choice([1, 1, 4, 40])
    way = rng.randrange(7)
    if way == 0:
        return content[:at] + rng.randbytes(span) + content[at + span :]
    if way == 1:
        return content[:at] + content[at + span :]
    if way == 2:
        return content[: at + span] + content[at:]
    if content.startswith(b"{L"):
        return content[:at] + bytes([rng.choice(b"\0\1\x7f\x80\xff[{SL#$")]) + content[at + 1 :]
    if way < 5 and content.startswith(b"{"):
        return json.dumps(with_one_value_changed(json.loads(content), rng)).encode()
    number = rng.choice(list(re.finditer(rb"-?\d[\d.eE+-]*", content)))
    return content[: number.start()] + rng.choice(NUMBERS) + content[number.end() :]


def with_one_value_changed(document, rng):
    places, pending = [], [document]
    while pending:
        holder = pending.pop()
        keys = list(holder) if isinstance(holder, dict) else range(min(len(holder), 3))
        places += [(holder, key) for key in keys]
        pending += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    holder, key = rng.choice(places)
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return document


def loads(path, content):
    path.write_bytes(content)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            model = dtviz.load(path)
        except DtvizError:
            return False
    rows = np.random.default_rng(0).integers(-1, 2, (4, len(model.features)))
    with np.errstate(all="ignore"):
        assert len(predict.predict(model.ensemble, np.where(rows > 0, np.nan, rows))) == 4
    return bool(model.export("text"))


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 1500), marks=pytest.mark.slow)]
)
def test_mutants_are_refused_or_sound(original, seeds):
    content, path = original
    assert loads(path, content)  # This does the imports, which are not to be measured.
    tracemalloc.start()
    try:
        outcomes = {loads(path, mutant(content, random.Random(seed))) for seed in seeds}
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert outcomes == {True, False}
    assert peak_bytes < MOST_BYTES  # A false count in a small file must not be allocated.


def test_a_file_cut_short_is_refused(original):
    content, path = original
    assert loads(path, content)
    content = content.rstrip()
    for size in [*range(1, len(content), 37), *range(len(content) - 250, len(content))]:
        # LightGBM's own command line ends its files there.
        if not content[:size].rstrip().endswith(b"end of parameters"):
            assert not loads(path, content[:size]), size


def ubjson_key(key):
    return b"L" + len(key).to_bytes(8) + key


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"learner": {}, "learner": {}}', "twice"),
        (b'{"oblivious_trees": [], "oblivious_trees": []}', "twice"),
        (b"{" + (ubjson_key(b"learner") + b"Z") * 2 + b"}", "twice"),
        (b'{"learner": {"attributes": ' + b"[" * 1_000_000, "nested"),
        (b'{"model_info": ' + b'{"left": ' * 1_000_000, "nested"),
        (b"{" + ubjson_key(b"learner") + b"[" * 1_000_000, "nested"),
        (b"{" + ubjson_key(b"learner") + b"[$d#L" + (2**60).to_bytes(8), "past the end"),
        (b"{" + ubjson_key(b"learner") + b"[#L" + (2**60).to_bytes(8) + b"ZZ", "cut short"),
    ],
    ids=range(8),
)
def test_repeated_keys_deep_nesting_and_false_lengths(content, reason, tmp_path):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(DtvizError, match=reason):
        dtviz.load(tmp_path / "model")
