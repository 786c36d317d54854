"""The interactive page, explanations and plots, each beside the usual way to get one."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import xgboost
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import validation_curve
from sklearn.tree import DecisionTreeClassifier
from supertree import SuperTree
from treeinterpreter import treeinterpreter

import dtviz
from benchmarks.harness import Case
from benchmarks.pictures import CLASSES, table
from dtviz import plots
from dtviz.plots.style import FIGURE
from tests.explore.browser import QUIET
from tests.random_models import bushy_model


def cases():
    with tempfile.TemporaryDirectory() as folder:
        yield from page_cases(Path(folder))
    yield from explain_cases()
    yield from plot_cases()


def page_cases(folder):
    for n_nodes in (15, 127, 50_000):
        columns, labels, _ = table(max(1000, 3 * n_nodes))
        tree = DecisionTreeClassifier(max_leaf_nodes=(n_nodes + 1) // 2, random_state=0)
        model = dtviz.load(tree.fit(columns, labels))

        def supertree(tree=tree, columns=columns, labels=labels):
            with contextlib.redirect_stdout(io.StringIO()):
                viewer = SuperTree(tree, columns, labels, list(columns), CLASSES)
                viewer.save_html(str(folder / "theirs.html"))

        def ours(model=model):
            model.save(folder / "ours.html")

        peers = {"supertree": supertree} if n_nodes < 1000 else {}  # It takes minutes on 2,000.
        yield Case(f"HTML, {n_nodes:,} nodes", ours, peers)

    ours()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page()

        def open_page():
            tab.goto((folder / "ours.html").as_uri())
            tab.wait_for_selector(".card")

        yield Case("Open 50,000 nodes in Chromium", open_page, within_seconds=1)
        browser.close()


def explain_cases():
    columns, labels, number = table(5_000)
    rows = columns.to_numpy()
    # A process's first few walks are interpreted. These figures are for the later, compiled ones.
    dtviz.Model(bushy_model(100)).predict(np.zeros((500_000, 8)))

    def beside_treeinterpreter(name, source):
        model = dtviz.load(source.fit(rows, labels))
        peer = {"treeinterpreter": lambda: treeinterpreter.predict(source, rows[:1])}
        return Case(f"Explain a row, {name}", lambda: model.explain(rows[0]).contributions, peer)

    yield beside_treeinterpreter("one tree", DecisionTreeClassifier(max_depth=5, random_state=0))
    yield beside_treeinterpreter("forest of 100", RandomForestClassifier(random_state=0))

    booster = xgboost.train({"max_depth": 6}, xgboost.DMatrix(rows, number), 500)
    model = dtviz.load(booster)

    def theirs():
        return booster.predict(xgboost.DMatrix(rows[:1]), pred_contribs=True, approx_contribs=True)

    name = "Explain a row, 500 boosted trees"
    yield Case(name, lambda: model.explain(rows[0]).contributions, {"XGBoost": theirs})


def as_png(draw):
    def run():
        figure = Figure(**FIGURE)
        draw(figure.add_subplot())
        figure.savefig(io.BytesIO())

    return run


def plot_cases():
    for n_rows in (300, 100_000):
        yield from plots_of(n_rows)


def plots_of(n_rows):
    columns, labels, _ = table(n_rows)
    plane = columns.iloc[:, :2]
    tree = DecisionTreeClassifier(max_depth=8, random_state=0).fit(plane, labels)
    model = dtviz.load(tree)

    def their_regions(ax):
        # About a point for each pixel, which is what it takes to look exact.
        DecisionBoundaryDisplay.from_estimator(
            tree, plane, grid_resolution=600, response_method="predict", ax=ax
        )
        ax.scatter(*plane.to_numpy().T, c=labels)

    def their_sizes(ax):
        depths = range(1, 11)
        scores = validation_curve(
            DecisionTreeClassifier(), plane, labels, param_name="max_depth", param_range=depths
        )
        ax.plot(depths, np.mean(scores, axis=2).T)

    yield Case(
        f"Plot regions, {n_rows:,} rows",
        as_png(lambda ax: plots.regions(model, plane, target=labels, ax=ax)),
        {"scikit-learn": as_png(their_regions)},
    )
    yield Case(
        f"Plot sizes, {n_rows:,} rows",
        as_png(lambda ax: plots.sizes(plane, labels, ax=ax)),
        {"scikit-learn": as_png(their_sizes)},
    )
    yield Case(f"Plot gains, {n_rows:,} rows", as_png(lambda ax: plots.gains(plane, labels, ax=ax)))
    yield Case(
        f"Plot importances, {n_rows:,} rows", as_png(lambda ax: plots.importances(model, ax=ax))
    )
