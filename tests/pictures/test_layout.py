"""Nothing overlaps, and text fits where a real browser draws it."""

import random
from itertools import pairwise

import pytest

import dtviz
from dtviz.writers.diagram.layout import centres
from tests.pictures.helpers import PENGUINS, fan
from tests.random_models import bushy_model, random_model
from tests.support import need_module, need_program

# A text belongs to the last box drawn that holds its middle.
FAULTS = """() => {
  const all = (query) => [...document.querySelectorAll(query)]
    .map((element) => [element, element.getBoundingClientRect()]);
  const apart = (a, b, slack) => Math.min(a.right, b.right) - Math.max(a.left, b.left) < 1
    || Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) < slack;
  const holds = (a, x, y) => a.left < x && x < a.right && a.top < y && y < a.bottom;
  const boxes = all('.card, .backing, .pill, .swatch');
  const texts = all('text'), [[, page]] = all('svg');
  const faults = texts.length ? [] : ['no text'];
  for (const [i, [text, a]] of texts.entries()) {
    const [, box] = boxes.findLast(([, b]) => holds(b, a.x + a.width / 2, a.y + a.height / 2))
      ?? [null, page];
    if (a.left < box.left || a.right > box.right) faults.push(`spills: ${text.textContent}`);
    for (const [other, b] of texts.slice(0, i))
      if (!apart(a, b, 5)) faults.push(`collide: ${text.textContent}, ${other.textContent}`);
  }
  for (const [i, [, a]] of boxes.entries())
    for (const [, b] of boxes.slice(0, i)) {
      const isBacking = Math.abs(a.width - b.width) < 0.1 && Math.abs(b.x - a.x - b.y + a.y) < 0.1;
      if (!isBacking && !apart(a, b, 1)) faults.push(`boxes overlap at ${a.x}, ${a.y}`);
    }
  return faults;
}"""


@pytest.mark.parametrize("seed", range(30))
def test_nodes_keep_apart_and_parents_are_centred(seed):
    rng = random.Random(seed)
    children, levels = [[]], [0]
    for node in range(1, 200):
        parent = rng.randrange(max(0, node - 2 - seed), node)
        children[parent].append(node)
        children.append([])
        levels.append(levels[parent] + 1)
    breadths = [rng.randrange(20, 300) for _ in children]
    middles = centres(children, breadths)
    assert 0 <= min(m - b / 2 for m, b in zip(middles, breadths, strict=True)) < 1
    row = [0]
    while row := [child for node in row for child in children[node]]:
        for a, b in pairwise(row):
            assert middles[b] - middles[a] - (breadths[a] + breadths[b]) / 2 >= 10
    for node, below in enumerate(children):
        assert not below or abs(2 * middles[node] - middles[below[0]] - middles[below[-1]]) <= 1


@pytest.mark.filterwarnings("ignore::dtviz.errors.DtvizWarning")
def test_text_fits_in_chromium(penguins):
    weights = dtviz.fit(PENGUINS, target="body_mass_g", max_depth=3)
    svgs = [
        penguins.export("svg", data=PENGUINS, gain=True),
        penguins.export("svg", font="DejaVu Serif", direction="right"),
        weights.export("svg", data=PENGUINS),
        fan(["W" * 90, "很长的名字" * 9, "Очень доволен этим", "매우 만족합니다"]).export("svg"),
        dtviz.Model(bushy_model(300)).export("svg", root=1),
        *(
            dtviz.Model(random_model(seed, awkward=True)).export("svg", direction=direction)
            for seed, direction in enumerate(["down", "right"] * 4)
        ),
    ]
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need_program("chromium")).new_page()
        for svg in svgs:
            page.set_content(svg)
            assert page.evaluate(FAULTS) == []
