"""Work out everything that the picture of a tree says."""

from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from dtviz.errors import DtvizError, check_choice
from dtviz.model import LEAF, STOP, Ensemble
from dtviz.model.conditions import Branches, Condition
from dtviz.model.selection import check_node, check_whole, pick_tree
from dtviz.model.statistics import node_gains, node_impurities, without_stale_statistics
from dtviz.model.wording import Wording, known, number_text, plural, tree_title
from dtviz.writers.colors import theme_named
from dtviz.writers.diagram.cards import Cards, Facts, facts_of, faded, faded_look
from dtviz.writers.diagram.folding import open_splits
from dtviz.writers.diagram.lines import printable, shortened, span, wrapped
from dtviz.writers.diagram.options import Direction, ViewOptions
from dtviz.writers.diagram.picture import Card, Link, Look, Picture

if TYPE_CHECKING:
    from dtviz.writers.diagram.observed import Observed

_THINNEST, _THICKEST, _UNKNOWN_WIDTH = 1.2, 18.0, 2.5
_LONGEST_ANSWER = 64  # Letters of categories in one pill.
_MOST_EMPTY_BRANCHES = 6  # At one split. More than these share a card.
_MOST_STEPS = 4  # Conditions named on the way to a subtree.
_GRAPHVIZ_DIRECTIONS = {"TB": "down", "LR": "right"}
_IMPURITY_NAMES = {"gain_ratio": "entropy", "squared_error": "variance", None: "impurity"}


def describe(model: Ensemble, options: ViewOptions, with_bars: bool = True) -> Picture:
    direction = options.get("direction") or "down"
    direction = _GRAPHVIZ_DIRECTIONS.get(str(direction).upper(), direction)
    check_choice("direction", direction, get_args(Direction))
    description = _Description(without_stale_statistics(model), options)
    return description.picture(cast(Direction, direction), with_bars)


class _Description:
    def __init__(self, model: Ensemble, options: ViewOptions) -> None:
        self.model, self.options = model, options
        self.theme = theme_named(options.get("theme") or "light")
        self.tree = pick_tree(model, options.get("tree"))
        self.root = check_node(self.tree, options.get("root"))
        self.observed: Observed | None = None
        self.path: dict[int, str] = {}
        self.criterion = model.criterion
        self._read_rows()
        tree, depth, fold = self.tree, options.get("depth"), options.get("fold")
        depth = None if depth is None else check_whole("depth", depth)
        fold = depth is None if fold is None else fold
        self.opened = open_splits(tree, self.root, depth, fold, list(self.path))
        self.nodes = sorted([self.root, *(kid for kids in self.opened.values() for kid in kids)])
        self.places = {node: place for place, node in enumerate(self.nodes)}
        self.facts = facts_of(tree, self.nodes)
        recounted = self.observed is not None
        self.maker = Cards(model, tree, self.facts, self.theme, options.get("colors"), recounted)
        self.branches, self.wording = Branches(model, tree), Wording(model, tree)
        self.pill = Look(self.theme.card, self.theme.edge, self.theme.text, self.theme.text)
        self.measure = 0 if self.facts[0][0] is not None else 1  # Rows, or else weight.

    def _read_rows(self) -> None:
        model, tree = self.model, self.tree
        data, target, row = map(self.options.get, ("data", "data_target", "highlight"))
        if data is None and target is not None:
            raise DtvizError("data_target names a column of data, so give data too.")
        if data is None and row is None:
            return
        from dtviz.writers.diagram.observed import Observed, row_path

        if row is not None:
            path = row_path(model, tree, row)
            if self.root not in path:
                raise DtvizError(f"The row to highlight does not pass through node {self.root}.")
            self.path = {node: value for node, value in path.items() if node >= self.root}
        if data is not None:
            self.observed = Observed(model, tree, data, target)
            self.tree, self.criterion = self.observed.recount(model, tree)

    def picture(self, direction: Direction, with_bars: bool) -> Picture:
        title = self.options.get("title")
        if title is None:
            title = f"Predicting {self.model.target}" if self.model.target else "Decision tree"
        parents = [-1, *map(self.places.__getitem__, self.tree.parent[self.nodes[1:]].tolist())]
        names, title = list(map(str, self.nodes)), shortened(str(title), 100)
        picture = Picture(
            names, parents, self._cards(), self._links(), title, [], [], self.theme, direction
        )
        self._add_figures(picture.cards)
        if self.observed and with_bars:
            self._add_charts(picture.cards, self.observed)
        for node in self.tree.groups.keys() & self.opened:
            self._add_piled_branches(picture, node)
            self._add_empty_branches(picture, node)
        if self.path:
            self._light_path(picture)
        return picture._replace(notes=self._notes(with_bars), legend=self.maker.legend())

    def _cards(self) -> list[Card]:
        maker, features, cards = self.maker, self.model.features, []
        columns = self.tree.feature[self.nodes].tolist()
        for node, column, facts in zip(self.nodes, columns, self.facts, strict=True):
            if column == LEAF:
                cards.append(maker.leaf(facts))
            elif node in self.opened:
                cards.append(maker.split(facts, features[column].name))
            else:
                pile = maker.pile(facts, f"+{self.tree.sizes[node]:,} nodes")
                cards.append(pile._replace(details=(*pile.details, f"from node {node}")))
        return cards

    def _links(self) -> list[Link]:
        links, places, facts = {}, self.places, self.facts
        for node in self.opened:
            for child, condition in self.branches[node]:
                if child in places:
                    links[child] = self._link(condition, facts[places[child]])
        return [links[node] for node in self.nodes[1:]]

    def _link(self, condition: Condition, facts: Facts) -> Link:
        amount, whole = facts[self.measure], self.facts[0][self.measure]
        width = _UNKNOWN_WIDTH
        if amount is not None and whole:
            width = round(min(max(_THICKEST * amount / whole, _THINNEST), _THICKEST), 1)
        look = (
            self.pill._replace(dashed=True, border=self.theme.border)
            if facts[0] == 0
            else self.pill
        )
        if condition.fallbacks and condition.operator not in ("always", "never"):
            condition = condition._replace(missing=False)  # A stand-in column decides first.
        text, aside = self.wording.answer(condition)
        if not condition.codes:
            return Link(look, (text,), aside, width)
        whole_text = printable(text)
        for most in (8, 4, 2, 1):
            if span(text) > _LONGEST_ANSWER:
                text = self.wording.answer(condition, most).text
        lines = wrapped(text, 24)
        return Link(look, lines, aside, width, "" if lines[0] == whole_text else whole_text)

    def _add_figures(self, cards: list[Card]) -> None:
        """The lines that only some nodes have, or that come on request."""
        model, tree, options = self.model, self.tree, self.options
        figures = {}
        if options.get("impurity"):
            name = _IMPURITY_NAMES.get(self.criterion, str(self.criterion).replace("_", " "))
            figures[printable(name)] = node_impurities(model, tree)
        if options.get("gain"):
            gains = node_gains(model, tree)
            figures["gain"] = tree.gain if gains is None else gains
        with_ids = options.get("node_ids")
        for node in self.nodes if figures or with_ids else tree.surrogates.keys() & self.opened:
            card = cards[self.places[node]]
            lines = [
                f"{name} {number_text(round(float(column[node]), 12))}"
                for name, column in figures.items()
                if column is not None and known(column[node])
            ]
            if node in tree.surrogates and node in self.opened:
                stand_in = model.features[tree.surrogates[node][0].feature].name
                lines.insert(0, f"if missing, by {shortened(stand_in, 20)}")
            if with_ids and not card.look.stacked:
                lines.append(f"node {node}")
            cards[self.places[node]] = card._replace(details=(*card.details, *lines))

    def _add_charts(self, cards: list[Card], observed: "Observed") -> None:
        from dtviz.writers.diagram.charts import Charts

        charts = Charts(self.model, self.tree, observed, self.maker.colors, self.theme)
        for place, node in enumerate(self.nodes):
            card, value = cards[place], self.facts[place][3]
            if node not in self.opened:
                if not self.model.classes and value is not None and not card.look.stacked:
                    card = card._replace(chart=charts.of_target(node, self.maker.color(value[0])))
            elif node in self.tree.groups:
                card = card._replace(rows=charts.of_category(node))
            else:
                low = self.branches[node][0].condition
                cut = "" if low.operator == "always" else self.wording.comparison(low)[1]
                card = card._replace(chart=charts.of_number(node, low.boundary, cut))
            if node in self.opened and (n_stopped := observed.n_ending_at(node)):
                card = card._replace(details=(*card.details, f"{n_stopped:,} with no branch"))
            cards[place] = card._replace(bar=()) if card.chart or card.rows else card

    def _add_piled_branches(self, picture: Picture, node: int) -> None:
        """One card for the branches of a wide split that found no room."""
        tree = self.tree
        if len(self.opened[node]) == tree.n_children[node]:
            return
        hidden = [
            each for each in self.branches[node] if each[0] >= 0 and each[0] not in self.places
        ]
        children = [child for child, _ in hidden]
        amounts = list(zip(*facts_of(tree, children), strict=True))[:3]
        rows, weight, counts = (None if None in a else np.sum(a, axis=0).tolist() for a in amounts)
        facts = rows, weight, counts, None, -1
        card = self.maker.pile(facts, f"+{tree.sizes[children].sum():,} nodes")
        answers = ", ".join(self.wording.answer(condition).text for _, condition in hidden)
        link = self._link(hidden[0].condition, facts)._replace(
            answer=(f"{len(hidden):,} more branches",), aside="", tooltip=printable(answers)
        )
        self._append(picture, node, f"{node}_more", card, link)

    def _add_empty_branches(self, picture: Picture, node: int) -> None:
        """Categories with no branch take the node's own answer."""
        tree, place = self.tree, self.places[node]
        value, label = self.facts[place][3:]
        if tree.other[node] != STOP or not self.options.get("empty_branches"):
            return
        column = int(tree.feature[node])
        listed = {code for group in tree.groups[node] for code in group}
        absent = sorted(set(range(len(self.model.features[column].categories))) - listed)
        groups = [(code,) for code in absent] if len(absent) <= _MOST_EMPTY_BRANCHES else [absent]
        card = self.maker.leaf((0, None, None, value, label))._replace(details=("as its parent",))
        for codes in groups:
            link = self._link(Condition(column, "in", codes=tuple(codes)), (0, 0, None, None, -1))
            self._append(picture, node, f"{node}_empty_{codes[0]}", card, link)

    def _append(self, picture: Picture, parent: int, name: str, card: Card, link: Link) -> None:
        picture.names.append(name)
        picture.parents.append(self.places[parent])
        picture.cards.append(card)
        picture.links.append(link)

    def _light_path(self, picture: Picture) -> None:
        theme, cards, links = self.theme, picture.cards, picture.links
        lit = {self.places[node]: value for node, value in self.path.items()}
        pill = Look(theme.accent, theme.accent, theme.background, theme.background)
        for place, card in enumerate(cards):
            if place not in lit:
                cards[place] = faded(card, theme.background)
                look = faded_look(links[place - 1].look, theme.background)
                links[place - 1] = links[place - 1]._replace(look=look)
                continue
            lines = list(card.strong)
            if lit[place]:
                lines.append(f"this row: {shortened(lit[place], 24)}")
            if lit[place] and place == max(lit):
                answer = self.maker.leaf(self.facts[place]).heading
                lines += wrapped(f"no branch, so {' '.join(answer)}")
            look = card.look._replace(border=theme.accent, pen=2.5)
            cards[place] = card._replace(look=look, strong=tuple(lines))
            if place:
                link = links[place - 1]
                links[place - 1] = link._replace(look=pill, width=max(link.width, 3.5))

    def _notes(self, with_bars: bool) -> list[str]:
        model, tree, (rows, weight, counts, *_) = self.model, self.tree, self.facts[0]
        guide = []
        if rows is not None:
            guide.append(plural(rows, "row") + (" of the given table" if self.observed else ""))
        if self.maker.has_mix:
            guide.append(f"bar = {'class mix' if rows or weight or counts else 'probabilities'}")
        if self.observed and self.criterion == "squared_error":
            guide.append("charts show the target and its mean")
        if self.opened and (rows or weight):
            guide.append(f"line width = {'weight' if rows is None else 'rows'}")
        notes = [" · ".join(guide)] if guide and with_bars else []
        if len(model.trees) > 1 or not model.values_are_answers:
            notes.insert(0, tree_title(model, self.options.get("tree") or 0))
        if self.root:
            notes.append(f"From node {self.root}, where {self._way_to_root()}")
        n_nodes = int(tree.sizes[self.root]) if self.root else tree.n_nodes
        n_shown = len(self.opened) + int(np.count_nonzero(tree.feature[self.nodes] == LEAF))
        if n_shown < n_nodes:
            which = "top levels" if self.options.get("depth") is not None else "top branches"
            which = (
                "most travelled branches" if which == "top branches" and (rows or weight) else which
            )
            notes.append(f"Folded: the {which}, {n_shown:,} of {n_nodes:,} nodes")
        notes += [*(self.observed.notes if self.observed else ()), *model.notes]
        return list(map(printable, notes))

    def _way_to_root(self) -> str:
        path = self.tree.path_to(self.root)
        steps = [
            self.wording.sentence(dict(self.branches[int(self.tree.parent[node])])[node], 3)
            for node in path[1:][-_MOST_STEPS:]
        ]
        return "…; " * (len(path) - 1 > _MOST_STEPS) + "; ".join(steps)
