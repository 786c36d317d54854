"""The structure of an SVG, and how Chromium draws it."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter

import dtviz
from tests.explore.browser import chromium
from tests.pictures.helpers import PENGUINS, SVG, fan, stump
from tests.random_models import bushy_model


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page(device_scale_factor=1.5)  # 144 dpi, as a PNG has.


def groups(svg):
    found = ElementTree.fromstring(svg).findall(SVG + "g")
    by_id = {group.get("id"): group for group in found}
    assert len(by_id) == len(found)
    return by_id


def unlike(image, other):
    """The share of pixels that plainly differ."""
    return (np.abs(image - other).max(axis=2) > 50).mean()


def test_each_node_is_a_group_with_an_id_classes_and_a_tooltip(penguins):
    row = {"flipper_length_mm": 190, "bill_length_mm": 40, "island": "Dream"}
    found = groups(penguins.export("svg", depth=1, highlight=row))
    assert {name: group.get("class") for name, group in found.items()} == {
        "header": "header",
        "legend": "legend",
        "edge-1": "edge highlighted",
        "edge-2": "edge highlighted",
        "edge-3": "edge",
        "edge-4": "edge",
        "node-0": "node split highlighted",
        "node-1": "node split highlighted",
        "node-2": "node leaf highlighted",
        "node-3": "node leaf",
        "node-4": "node collapsed",
    }
    leaf = found["node-2"]
    assert [text.text for text in leaf.iter(SVG + "text")] == ["Adelie", "96%", "146 of 152"]
    tooltip = "Node 2\nbill_length_mm: ≤ 43.35 or missing\nAdelie\n96%\n146 of 152"
    assert leaf.findtext(SVG + "title") == tooltip


def test_every_node_of_a_big_tree_has_its_group():
    found = groups(dtviz.Model(bushy_model(500)).export("svg", fold=False))
    for node in range(999):
        assert found[f"node-{node}"].findtext(SVG + "title").startswith(f"Node {node}\n")


def test_a_tooltip_has_what_the_card_cuts_short():
    name = "start" + "x" * 500 + "end"
    found = groups(stump(name=name).export("svg"))
    assert all(name in found[node].findtext(SVG + "title") for node in ("node-0", "node-1"))


def test_css_restyles_a_picture(page, penguins):
    rules = ".leaf .card { fill: red } #node-3 .heading { font-size: 20px }"
    page.set_content(f"<style>{rules}</style>{penguins.export('svg')}")
    style = "(query) => ({ ...getComputedStyle(document.querySelector(query)) })"
    assert page.evaluate(style, "#node-2 .card")["fill"] == "rgb(255, 0, 0)"
    assert page.evaluate(style, "#node-0 .card")["fill"] == "rgb(255, 255, 255)"
    assert page.evaluate(style, "#node-3 .heading")["fontSize"] == "20px"


def test_pictures_in_one_page_leave_each_other_alone(page, penguins):
    light, dark = stump().export("svg"), penguins.export("svg", theme="dark", font="DejaVu Serif")
    styles = """() => [...document.querySelectorAll("#first svg *")].map((element) => {
      const { fill, stroke, strokeWidth, font } = getComputedStyle(element);
      return [fill, stroke, strokeWidth, font, element.getBBox?.().width];
    })"""
    page.set_content(f'<div id="first">{light}</div>')
    alone = page.evaluate(styles)
    page.set_content(f'{dark}<div id="first">{light}</div>{dark}')
    assert len(alone) > 20 and page.evaluate(styles) == alone


@pytest.mark.filterwarnings("ignore::dtviz.errors.DtvizWarning")
def test_the_svg_looks_like_the_png(page, penguins):
    cases = [
        (penguins, {"data": PENGUINS, "depth": 1}),
        (penguins, {"theme": "dark", "direction": "right"}),
        (fan(["密度", "含糖率", "纹理"], [(0,), (1,)]), {"empty_branches": True}),
    ]
    for model, options in cases:
        page.set_content(f'<body style="margin: 0">{model.export("svg", **options)}')
        files = page.locator("svg").screenshot(), model.export("png", **options)
        size = Image.open(io.BytesIO(files[1])).size
        # Blurring hides how the two programs smooth edges, but not a shape that is out of place.
        svg, png = (
            Image.open(io.BytesIO(file)).convert("RGB").crop((0, 0, size[0] - 3, size[1] - 3))
            for file in files
        )
        svg, png = (np.asarray(each.filter(ImageFilter.BoxBlur(3)), int) for each in (svg, png))
        moved = np.roll(png, 4, axis=0)  # By two points, which the comparison must notice.
        assert unlike(svg, png) < 0.005 < unlike(svg, moved)
