"""Mermaid output, parsed and drawn by Mermaid itself in Chromium."""

import os
from pathlib import Path

import pytest

import dtviz
from dtviz.errors import DtvizWarning
from tests.explore.browser import chromium
from tests.pictures.helpers import AWKWARD, PENGUINS, fan, picture_of, stump, words
from tests.random_models import bushy_model, chain_model, random_model
from tests.support import absent

# It rejects what Mermaid cannot parse. It gives the lines of every node's and edge's label.
DRAW = """async (source) => {
  document.body.innerHTML = (await mermaid.render("drawn", source)).svg;
  const lines = (label) => {
    for (const each of label.querySelectorAll("br")) each.replaceWith("\\n");
    return label.textContent.split("\\n");
  };
  const labels = (query) => [...document.querySelectorAll(query)].map(lines);
  return [labels("span.nodeLabel"), labels("span.edgeLabel")];
}"""


@pytest.fixture(scope="module")
def draw():
    folders = os.environ.get("NODE_PATH", "").split(os.pathsep)
    scripts = [Path(folder, "mermaid", "dist", "mermaid.min.js") for folder in folders]
    script = next(filter(Path.is_file, scripts), None)
    if script is None:
        absent("Mermaid is not installed: npm install mermaid, and add node_modules to NODE_PATH")
    with chromium() as browser:
        page = browser.new_page()
        page.add_script_tag(path=script)
        yield lambda source: page.evaluate(DRAW, source)


def check(draw, model, **options):
    """Mermaid must show the very words of the picture."""
    nodes, edges = draw(model.export("mermaid", **options))
    picture = picture_of(model, **options)
    (caption,) = [lines for lines in nodes if lines[0] == picture.title]
    nodes.remove(caption)
    assert sorted(nodes) == sorted(map(words, picture.cards))
    answers = [" ".join(filter(None, (*edge.answer, edge.aside))) for edge in picture.edges]
    assert sorted(" ".join(lines) for lines in edges if lines != [""]) == sorted(answers)


def test_users_text_stays_text(draw):
    check(draw, fan(AWKWARD, name="<x> & `y`"), fold=False, title='"A" <b> & %% c')


def test_every_kind_of_card_is_drawn(draw, penguins):
    row = {"flipper_length_mm": 210, "bill_length_mm": 40, "island": "Dream"}
    check(draw, penguins, data=PENGUINS, highlight=row, gain=True, theme="dark", direction="right")
    check(draw, fan(list("abc"), [(0,), (1,)]), empty_branches=True)
    check(draw, fan([f"PC{number}" for number in range(30)]))
    check(draw, dtviz.Model(bushy_model(100)))


@pytest.mark.parametrize("seed", range(6))
def test_random_models_are_drawn(draw, seed):
    check(draw, dtviz.Model(random_model(seed, depth=3, awkward=True, trained=True)))


def test_the_warning_comes_where_mermaid_refuses(draw):
    with pytest.warns(DtvizWarning, match="Mermaid refuses over 500 edges"):
        source = dtviz.Model(chain_model(250)).export("mermaid", fold=False)
    with pytest.raises(Exception, match="Edge limit exceeded"):
        draw(source)
    with pytest.warns(DtvizWarning, match="50,000 characters"):
        source = stump(notes=("long " * 10_000,)).export("mermaid")
    assert draw(source)[0] == [["Maximum text size in diagram exceeded"]]
