"""A picture as a Mermaid flowchart, which has text and colours but no bars or charts."""

import re
import warnings

from dtviz.errors import DtvizWarning
from dtviz.writers.diagram.picture import Look, Picture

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
    lines = [f"flowchart {'TD' if picture.direction == 'down' else 'LR'}"]
    looks: dict[Look, list[str]] = {}
    for name, card in zip(names, picture.cards, strict=True):
        heading = f"<b>{_lines(*card.heading)}</b>"
        label = "<br>".join(filter(None, (heading, _lines(*card.strong, *card.details))))
        lines.append(f'{name}("{label}")')
        looks.setdefault(card.look, []).append(name)
    strokes: dict[str, list[str]] = {}
    for index, link in enumerate(picture.links):
        aside = f" <i>{_lines(link.aside)}</i>" if link.aside else ""
        parent, line = names[picture.parents[index + 1]], "-.-" if link.look.dashed else "---"
        lines.append(f'{parent} {line}|"{_lines(*link.answer)}{aside}"| {names[index + 1]}')
        stroke = f"stroke:{link.look.border},stroke-width:{link.width:g}px"
        strokes.setdefault(stroke, []).append(str(index))
    for index, (look, members) in enumerate(looks.items()):
        dashes = ",stroke-dasharray:4 3" if look.dashed or look.stacked else ""
        style = f"fill:{look.fill},stroke:{look.border},color:{look.text}"
        lines.append(f"classDef look{index} {style},stroke-width:{look.pen:g}px{dashes}")
        lines.append(f"class {','.join(members)} look{index}")
    lines += [f"linkStyle {','.join(indices)} {stroke}" for stroke, indices in strokes.items()]
    if caption := [picture.title, *picture.notes] if picture.title else picture.notes:
        lines.append(f'caption["{_lines(*caption)}"] ~~~ {names[0]}')
        lines.append(f"style caption fill:{theme.background},stroke:none,color:{theme.text}")
    text = "\n    ".join(lines) + "\n"
    if len(picture.links) >= _MOST_EDGES or len(text) > _MOST_CHARACTERS:
        warnings.warn(
            f"By default, Mermaid refuses over {_MOST_EDGES} edges or {_MOST_CHARACTERS:,} "
            "characters. Draw a part with depth or root, or save as SVG.",
            DtvizWarning,
            stacklevel=2,
        )
    return text


def _lines(*texts: str) -> str:
    return "<br>".join(_SPECIAL.sub(lambda found: f"#{ord(found[0])};", text) for text in texts)
