"""What the page shows of one tree. Its cards say what those of a picture do."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from dtviz.model import LEAF, Ensemble, Tree
from dtviz.model.arrays import Array, Floats
from dtviz.model.conditions import Branches, Condition
from dtviz.model.events import class_rates
from dtviz.model.statistics import node_gains, node_impurities
from dtviz.options.pictures import Colors
from dtviz.wording.conditions import Answer, Wording
from dtviz.wording.flags import Flags, flag_remarks
from dtviz.wording.outcomes import combination_text, impurity_name, reading_remarks, tree_title
from dtviz.wording.rules import paths
from dtviz.wording.summaries import NodeSummary
from dtviz.wording.thresholds import shown_thresholds
from dtviz.writers.colors import THEMES
from dtviz.writers.diagram.cards import Cards
from dtviz.writers.diagram.labels import display_width
from dtviz.writers.diagram.picture import BAR_LENGTH, Bar
from dtviz.writers.diagram.rate_cards import cards_for
from dtviz.writers.tree_view import TreeView

# By the name that the page's script uses: numbers or texts, or None where they are unknown.
NamedArrays = dict[str, Array | list[str] | None]

_WIDEST_PILL = 32  # In letters.
_CLEAR = "#0000"


class _PageCard(NamedTuple):
    heading: str  # Of a leaf.
    strong: str
    detail: str
    more: str  # A second line of details.
    bar: str
    color: str
    margin: float


def describe_tree(
    view: TreeView, index: int, colors: Colors | None
) -> tuple[dict[str, Any], NamedArrays]:
    """The subtitle and legend of a tree, and arrays with an entry for each of its nodes."""
    model, tree, shows_rates = view.model, view.tree, view.event is not None
    summaries, flags = view.summaries(range(tree.n_nodes)), view.flags()
    cards = cards_for(view, summaries, THEMES["light"], colors)
    # The panel's table of classes is that of training, with any counts of `data` beside it.
    shares = class_rates(model, tree) if shows_rates else tree.value
    has_shares = (cards.has_class_mix or shows_rates) and model.values_are_answers
    traffic = [summary.share_of(summaries[0]) or 0 for summary in summaries]
    arrays: NamedArrays = {
        "parent": tree.parent,
        "size": tree.sizes,
        "depth": tree.depths,
        "feature": tree.feature,
        "label": tree.label,
        "counts": view.trained.counts,
        "dataCounts": tree.counts if view.data else None,
        "shares": _for_display(shares) if has_shares else None,
        "impurity": _for_display(node_impurities(model, tree)),
        "gain": _for_display(node_gains(model, tree)),
        "traffic": _for_display(np.clip(traffic, 0, 1)),
        **_card_arrays(view, cards, summaries),
        **_branch_arrays(model, tree, flags),
    }
    subtitle = [*cards.guide(has_edges=tree.n_nodes > 1), cards.shared_prediction()]
    subtitle += [*(view.data.notes if view.data else ()), combination_text(model)]
    subtitle += [*reading_remarks(model, shows_rates), *flag_remarks(model, flags)]
    if len(model.trees) > 1 or not model.values_are_answers:
        subtitle.insert(0, tree_title(model, index))
    legend = cards.legend(compress(summaries, tree.feature == LEAF))
    about = {
        "subtitle": list(filter(None, subtitle)),
        "legend": legend,
        "impurityName": impurity_name(view.criterion),
        "showsRates": shows_rates,
    }
    return about, arrays


@np.errstate(over="ignore")
def _for_display(numbers: Floats | None) -> Array | None:
    """Single precision halves the size of figures that are shown to a few digits."""
    return None if numbers is None else numbers.astype(np.float32)


def _card_arrays(view: TreeView, cards: Cards, summaries: Sequence[NodeSummary]) -> NamedArrays:
    model, tree = view.model, view.tree
    classifies = model.values_are_probabilities
    track_color = cards.scale.track_color if cards.scale else None

    @cache  # Most nodes near the leaves of a big classifier are alike.
    def page_card(is_leaf: bool, summary: NodeSummary) -> _PageCard:
        card = cards.leaf(summary) if is_leaf else cards.split(summary, "")
        n_first = 1 if summary.training else len(card.details)  # Such lines are too long to join.
        return _PageCard(
            heading=(classifies and is_leaf and card.full_heading) or card.heading[0],
            strong=" · ".join(card.strong),
            detail=" · ".join(card.details[:n_first]),
            more=" · ".join(card.details[n_first:]),
            bar=_gradient(card.bar, track_color),
            color=cards.color(summary),
            margin=cards.strength(summary),
        )

    is_leaf = (tree.feature == LEAF).tolist()
    headings, strong, detail, more, bar, color, margin = map(
        list, zip(*map(page_card, is_leaf, summaries), strict=True)
    )
    titles = [
        heading if feature == LEAF else model.features[feature].name
        for feature, heading in zip(tree.feature.tolist(), headings, strict=True)
    ]
    texts = {"title": titles, "strong": strong, "detail": detail, "more": more}
    return {**texts, "bar": bar, "color": color, "margin": np.array(margin, np.float32)}


@lru_cache(maxsize=4096)  # A big tree has the same few bars many times.
def _gradient(bar: Bar, track_color: str | None) -> str:
    """The stops of a CSS gradient. The track stays clear, so that it follows the reader's theme."""
    return ",".join(
        f"{_CLEAR if color == track_color else color} 0 {100 * end / BAR_LENGTH:g}%"
        for _, end, color in bar
    )


def _branch_arrays(model: Ensemble, tree: Tree, flags: Flags) -> NamedArrays:
    """By node: the words on the branch that leads to it, and the clause that it adds to a rule."""
    branches, wording = Branches(model, tree), Wording(model, flags)
    answers, asides = [""] * tree.n_nodes, [""] * tree.n_nodes
    thresholds, shown = shown_thresholds(model), np.full(tree.n_nodes, np.nan)
    for node in np.flatnonzero(tree.feature != LEAF).tolist():
        own = branches[node]
        if (first := own[0].condition).is_comparison:
            shown[node] = thresholds.at(first.feature, first.boundary)
        for child, condition in own:
            if child >= 0:
                answers[child], asides[child] = _pill(wording, condition)
    clauses = [clause for _, clause, _ in paths(model, tree)]
    return {
        "answer": answers,
        "aside": asides,
        "shownThreshold": shown,  # The number in its children's answers, which may be rounded.
        "clause": [clause.text if clause else "" for clause in clauses],
        "clauseKey": np.array([clause.key if clause else 0 for clause in clauses]),
    }


def _pill(wording: Wording, condition: Condition) -> Answer:
    """The answer, with as many of its categories as fit."""
    for most_categories in (5, 3, 2, 1):
        answer = wording.answer(condition, most_categories)
        if not condition.codes or display_width(" ".join(answer)) <= _WIDEST_PILL:
            break
    return answer
