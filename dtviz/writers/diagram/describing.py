"""Work out everything that the picture of a tree says."""

from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import LEAF, STOP, Ensemble
from dtviz.model.conditions import Branches, Condition
from dtviz.model.selection import check_node, check_whole, pick_tree
from dtviz.model.statistics import node_gains, node_impurities, without_stale_statistics
from dtviz.wording.conditions import Wording
from dtviz.wording.outcomes import impurity_name, tree_title
from dtviz.wording.phrases import known, number_text
from dtviz.writers.colors import theme_named
from dtviz.writers.diagram.cards import Cards, Facts, facts_of, title_of
from dtviz.writers.diagram.folding import open_splits
from dtviz.writers.diagram.highlight import light
from dtviz.writers.diagram.lines import printable, shortened, wrapped
from dtviz.writers.diagram.links import Links
from dtviz.writers.diagram.options import ViewOptions, chosen_direction
from dtviz.writers.diagram.picture import Card, Link, Picture

if TYPE_CHECKING:
    from dtviz.writers.diagram.observed import Observed

_MOST_EMPTY_BRANCHES = 6  # At one split. More than these share a card.
_MOST_STEPS = 4  # Conditions named on the way to a subtree.


def describe(model: Ensemble, options: ViewOptions, with_bars: bool = True) -> Picture:
    """Leave `with_bars` off for a markup that has no bars or charts."""
    return _Description(without_stale_statistics(model), options).picture(with_bars)


class _Description:
    def __init__(self, model: Ensemble, options: ViewOptions) -> None:
        self.model, self.options = model, options
        self.theme = theme = theme_named(options.get("theme") or "light")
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
        self.nodes = sorted([self.root, *chain.from_iterable(self.opened.values())])
        self.places = {node: place for place, node in enumerate(self.nodes)}
        facts = facts_of(tree, self.nodes)
        self.facts = dict(zip(self.nodes, facts, strict=True))
        self.branches, self.wording = Branches(model, tree), Wording(model, tree)
        self.cards = Cards(model, tree, facts, theme, options.get("colors"), bool(self.observed))
        self.links = Links(self.wording, facts[0], theme)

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

    def picture(self, with_bars: bool) -> Picture:
        parents = self.tree.parent[self.nodes[1:]].tolist()
        picture = Picture(
            names=list(map(str, self.nodes)),
            parents=[-1, *(self.places[parent] for parent in parents)],
            cards=self._cards(),
            links=self._links(),
            title=shortened(title_of(self.model, self.options.get("title")), 100),
            notes=[],
            legend=[],
            theme=self.theme,
            direction=chosen_direction(self.options),
        )
        self._add_figures(picture.cards)
        if self.observed and with_bars:
            self._add_charts(picture.cards, self.observed)
        for node in sorted(self.tree.groups.keys() & self.opened):
            if len(self.opened[node]) < self.tree.n_children[node]:
                self._add_piled_branches(picture, node)
            if self.options.get("empty_branches") and self.tree.other[node] == STOP:
                self._add_empty_branches(picture, node)
        if self.path:
            light(picture, {self.places[node]: self._remarks(node) for node in self.path})
        return picture._replace(notes=self._notes(with_bars), legend=self.cards.legend())

    def _cards(self) -> list[Card]:
        cards, columns = [], self.tree.feature[self.nodes].tolist()
        for (node, facts), column in zip(self.facts.items(), columns, strict=True):
            if column == LEAF:
                cards.append(self.cards.leaf(facts))
            elif node in self.opened:
                cards.append(self.cards.split(facts, self.model.features[column].name))
            else:
                pile = self.cards.pile(facts, f"+{self.tree.sizes[node]:,} nodes")
                cards.append(pile._replace(details=(*pile.details, f"from node {node}")))
        return cards

    def _links(self) -> list[Link]:
        conditions = dict(chain.from_iterable(self.branches[node] for node in self.opened))
        return [self.links.to(self.facts[node], conditions[node]) for node in self.nodes[1:]]

    def _add_figures(self, cards: list[Card]) -> None:
        """The lines that only some nodes have, or that come on request."""
        model, tree, options = self.model, self.tree, self.options
        figures = {}
        if options.get("impurity"):
            name = impurity_name(self.criterion)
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

    @np.errstate(all="ignore")  # Far too large a value lands at the end of its axis.
    def _add_charts(self, cards: list[Card], observed: "Observed") -> None:
        from dtviz.writers.diagram.charts import Charts

        charts = Charts(self.model, self.tree, observed, self.cards.colors, self.theme)
        for place, node in enumerate(self.nodes):
            card, value = cards[place], self.facts[node].value
            if node not in self.opened:
                if not self.model.classes and value is not None and not card.look.stacked:
                    card = card._replace(chart=charts.of_target(node, self.cards.color(value[0])))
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
        hidden = [child for child in self.tree.children[node] if child not in self.places]
        columns = list(zip(*facts_of(self.tree, hidden), strict=True))[:3]
        sums: list[Any] = [None if None in c else np.sum(c, axis=0).tolist() for c in columns]
        card = self.cards.pile(Facts(*sums), f"+{self.tree.sizes[hidden].sum():,} nodes")
        conditions = dict(self.branches[node])
        link = self.links.to_many(Facts(*sums), [conditions[child] for child in hidden])
        self._append(picture, node, f"{node}_more", card, link)

    def _add_empty_branches(self, picture: Picture, node: int) -> None:
        """Categories that can reach the node and have no branch. They take its own answer."""
        tree, column = self.tree, int(self.tree.feature[node])
        codes = set(range(len(self.model.features[column].categories)))
        for parent, child in pairwise([*tree.path_to(node), STOP]):
            if tree.feature[parent] == column:
                condition = dict(self.branches[parent])[child]
                listed, is_open = set(condition.codes), condition.operator in ("not in", "always")
                codes = codes - listed if is_open else codes & listed
        absent = tuple(sorted(codes))
        facts = Facts(0, 0)._replace(value=self.facts[node].value, label=self.facts[node].label)
        card = self.cards.leaf(facts)._replace(details=("as its parent",))
        for group in zip(absent) if len(absent) <= _MOST_EMPTY_BRANCHES else [absent]:
            link = self.links.to(facts, Condition(column, "in", codes=group))
            self._append(picture, node, f"{node}_empty_{group[0]}", card, link)

    def _append(self, picture: Picture, parent: int, name: str, card: Card, link: Link) -> None:
        picture.names.append(name)
        picture.parents.append(self.places[parent])
        picture.cards.append(card)
        picture.links.append(link)

    def _remarks(self, node: int) -> tuple[str, ...]:
        """What a card on the highlighted path says about the row."""
        if not self.path[node]:
            return ()
        lines = (f"this row: {shortened(self.path[node], 24)}",)
        if node < next(reversed(self.path)):
            return lines
        answer = " ".join(self.cards.leaf(self.facts[node]).heading)
        return lines + wrapped(f"no branch, so {answer}")

    def _notes(self, with_guide: bool) -> list[str]:
        model, tree, notes = self.model, self.tree, []
        if len(model.trees) > 1 or not model.values_are_answers:
            notes.append(tree_title(model, self.options.get("tree") or 0))
        if with_guide:
            has_means = self.observed is not None and self.criterion == "squared_error"
            guide = self.cards.guide(has_lines=bool(self.opened))
            notes.append(guide + " · charts = target and its mean" * has_means)
        if self.root:
            notes.append(f"From node {self.root}, where {self._way_to_root()}")
        n_nodes = int(tree.sizes[self.root]) if self.root else tree.n_nodes
        n_shown = len(self.opened) + int(np.count_nonzero(tree.feature[self.nodes] == LEAF))
        if n_shown < n_nodes:
            by_traffic = self.options.get("depth") is None and any(self.facts[self.root][:2])
            which = "most travelled branches" if by_traffic else "top levels"
            notes.append(f"Folded: the {which}, {n_shown:,} of {n_nodes:,} nodes")
        notes += [*(self.observed.notes if self.observed else ()), *model.notes]
        return [printable(note) for note in notes if note]

    def _way_to_root(self) -> str:
        path = self.tree.path_to(self.root)
        steps = [
            self.wording.sentence(dict(self.branches[int(self.tree.parent[node])])[node], 3)
            for node in path[1:][-_MOST_STEPS:]
        ]
        return "…; " * (len(path) - 1 > _MOST_STEPS) + "; ".join(steps)
