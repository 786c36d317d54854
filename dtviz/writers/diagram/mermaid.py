"""A picture as a Mermaid flowchart, which has text and colours but no bars or charts."""

import re
import warnings

from dtviz.errors import DtvizWarning
from dtviz.writers.diagram.picture import Picture, Style

_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000  # Mermaid's own defaults.
# Mermaid reads HTML, Markdown, mathematics, icons and links in a label, so only plain signs stay.
_SPECIAL = re.compile(
    r"""[^\w ,.+\-=%≤≥…·]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore that is not inside a word.
    | [-+.](?=\ )                 # These would start a list,
    | [-=%](?=[-=%])              # and these a rule or a comment.
    """,
    re.VERBOSE,
)


def flowchart(picture: Picture) -> str:
    theme, names = picture.theme, [f"n{name}" for name in picture.names]
    lines = [f"flowchart {'TD' if picture.runs_down else 'LR'}"]
    nodes_by_style: dict[tuple[Style, bool], list[str]] = {}
    for name, card in zip(names, picture.cards, strict=True):
        heading = f"<b>{_lines(*card.heading)}</b>"
        label = "<br>".join(filter(None, (heading, _lines(*card.strong, *card.details))))
        lines.append(f'{name}("{label}")')
        dashed = card.style.dashed or card.kind == "collapsed"
        nodes_by_style.setdefault((card.style, dashed), []).append(name)
    edges_by_stroke: dict[str, list[str]] = {}
    for index, edge in enumerate(picture.edges):
        aside = f" <i>{_lines(edge.aside)}</i>" if edge.aside else ""
        parent, line = names[picture.parents[index + 1]], "-.-" if edge.style.dashed else "---"
        lines.append(f'{parent} {line}|"{_lines(*edge.answer)}{aside}"| {names[index + 1]}')
        stroke = f"stroke:{edge.style.border},stroke-width:{edge.width:g}px"
        edges_by_stroke.setdefault(stroke, []).append(str(index))
    for index, ((style, dashed), members) in enumerate(nodes_by_style.items()):
        colors = f"fill:{style.fill},stroke:{style.border},color:{style.text}"
        dashes = ",stroke-dasharray:4 3" if dashed else ""
        lines.append(f"classDef card{index} {colors},stroke-width:{style.border_width:g}px{dashes}")
        lines.append(f"class {','.join(members)} card{index}")
    for stroke, indices in edges_by_stroke.items():
        lines.append(f"linkStyle {','.join(indices)} {stroke}")
    callouts = [f"<b>{_lines(text)}</b>" for text in picture.callouts]
    if caption := list(filter(None, (_lines(picture.title), *callouts, _lines(*picture.notes)))):
        lines.append(f'caption["{"<br>".join(caption)}"] ~~~ {names[0]}')
        lines.append(f"style caption fill:{theme.background},stroke:none,color:{theme.text}")
    text = "\n    ".join(lines) + "\n"
    if len(picture.edges) >= _MOST_EDGES or len(text) > _MOST_CHARACTERS:
        warnings.warn(
            f"By default, Mermaid refuses over {_MOST_EDGES} edges or {_MOST_CHARACTERS:,} "
            "characters. Draw a part with depth or root, or save as SVG.",
            DtvizWarning,
            stacklevel=2,
        )
    return text


def _lines(*texts: str) -> str:
    return "<br>".join(_SPECIAL.sub(lambda found: f"#{ord(found[0])};", text) for text in texts)
