"""Pictures of one tree.

`describing` works out what a picture says. `dot` and `mermaid` spell that for other programs to
lay out. For the finished formats, `painting` lays it out and `drawing` has Graphviz draw it.
"""

from typing import TYPE_CHECKING, Unpack

from dtviz.errors import check_choice
from dtviz.model import Ensemble
from dtviz.writers.diagram import dot, mermaid
from dtviz.writers.diagram.describing import describe
from dtviz.writers.diagram.options import DrawOptions, ViewOptions

if TYPE_CHECKING:
    import graphviz

    from dtviz.writers.diagram.drawing import Drawing


def write_svg(model: Ensemble, **options: Unpack[DrawOptions]) -> str:
    return _drawing(model, options).svg()


def write_png(model: Ensemble, **options: Unpack[DrawOptions]) -> bytes:
    return _drawing(model, options).png()


def write_jpeg(model: Ensemble, **options: Unpack[DrawOptions]) -> bytes:
    return _drawing(model, options).jpeg()


def write_pdf(model: Ensemble, **options: Unpack[DrawOptions]) -> bytes:
    return _drawing(model, options).pdf()


def write_dot(model: Ensemble, **options: Unpack[DrawOptions]) -> str:
    return dot.source(describe(model, options), options)


def write_mermaid(model: Ensemble, **options: Unpack[ViewOptions]) -> str:
    return mermaid.flowchart(describe(model, options, with_bars=False))


def to_graphviz(model: Ensemble, **options: Unpack[DrawOptions]) -> "graphviz.Digraph":
    """The graph of `write_dot`. Its nodes are named by their numbers in the tree."""
    import graphviz

    for name in options:
        check_choice("An option of to_graphviz", name, DrawOptions.__annotations__)
    picture = describe(model, options)
    defaults = {f"{kind}_attr": pairs for kind, pairs in dot.defaults(picture, options).items()}
    return graphviz.Digraph("tree", body=dot.statements(picture), **defaults)


def _drawing(model: Ensemble, options: DrawOptions) -> "Drawing":
    from dtviz.writers.diagram.drawing import Drawing

    return Drawing(describe(model, options), options)
