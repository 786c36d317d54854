"""Pictures of one tree.

`describing` works out what a picture says, as a `Picture`. `dot` and `mermaid` write that for other
programs to lay out. For the finished formats, `painting` lays it out and paints it on a canvas:
that of `svg`, or that of `xdot`, which `rendering` has Graphviz turn into a bitmap or a PDF.
"""

from typing import TYPE_CHECKING

from dtviz.model import Ensemble
from dtviz.options.pictures import PictureOptions
from dtviz.writers.diagram import dot, mermaid, rendering, svg
from dtviz.writers.diagram.describing import describe

if TYPE_CHECKING:
    import graphviz


def write_svg(model: Ensemble, options: PictureOptions) -> str:
    return svg.document(describe(model, options), options)


def write_png(model: Ensemble, options: PictureOptions) -> bytes:
    return rendering.png(describe(model, options), options)


def write_jpeg(model: Ensemble, options: PictureOptions) -> bytes:
    return rendering.jpeg(describe(model, options), options)


def write_pdf(model: Ensemble, options: PictureOptions) -> bytes:
    return rendering.pdf(describe(model, options), options)


def write_dot(model: Ensemble, options: PictureOptions) -> str:
    return dot.source(describe(model, options), options)


def write_mermaid(model: Ensemble, options: PictureOptions) -> str:
    return mermaid.flowchart(describe(model, options, with_bars=False))


def to_graphviz(model: Ensemble, options: PictureOptions) -> "graphviz.Digraph":
    """The graph of `write_dot`. Its nodes are named by their numbers in the tree."""
    import graphviz

    picture = describe(model, options)
    defaults = {f"{kind}_attr": pairs for kind, pairs in dot.defaults(picture, options).items()}
    return graphviz.Digraph("tree", body=dot.statements(picture), **defaults)
