"""Intersects a hypergraph with a target: what is left are the derivations that spell a stretch of
it. Each node is split by the stretch that it spells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tiaoxu.decoders import glue
from tiaoxu.engine.inputs import InputToken
from tiaoxu.errors import OptionLimitError
from tiaoxu.explain.target import Ends, Span, Target
from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypergraph import LINKED_POSITIONS, Hypergraph, find_frontier, first_linked
from tiaoxu.text.tokens import CLASSES, Token
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.cancellation import Cancellation
from tiaoxu.util.kernels import allocating

_MOST_STEPS = 1_500_000
_STEPS_AN_EDGE = 20  # what searching an edge costs, beside matching a symbol


class _Item(NamedTuple):
    """A node, and a stretch that it spells."""

    node: int
    start: int
    end: int


class _Way(NamedTuple):
    """One rule of an edge, which makes an item from others."""

    edge: int
    entry: int
    tails: list[_Item]


@dataclass
class Coverage:
    """How far the rules got, which says what stands in the way of a target."""

    written: set[int] = field(default_factory=set)  # the letters that some rule can write
    reached: dict[Span, Span] = field(default_factory=dict)  # the longest that a token range spells

    def note_written(self, ends: Ends) -> Ends:
        """Note some stretches as written, and return them."""
        self.written.update(n for start, each in ends.items() for n in range(start, max(each)))
        return ends

    def note_reached(self, tokens: Span, letters: Span) -> None:
        """Note that a token range spells a stretch."""
        known = self.reached.get(tokens, (0, 0))
        self.reached[tokens] = max(known, letters, key=lambda span: span[1] - span[0])


@allocating
def _writable(
    graph: Hypergraph, grammars: tuple[Grammar, ...], wanted: Array, written: Array
) -> list[tuple[int, int, int]]:
    """The node, edge and entry of each rule whose words are all wanted. Flag all wanted words that
    any rule has in `written`."""
    found = []
    for number in range(graph.size[0].nodes):
        for place in range(graph.nodes[number].first_edge, graph.nodes[number].end_edge):
            edge = graph.edges[place]
            grammar = grammars[edge.grammar]
            for entry in range(edge.first_rule, edge.end_rule):
                rule = grammar.ranked[entry].rule
                usable = True
                for symbol in grammar.symbols[
                    grammar.first_symbol[rule] : grammar.first_symbol[rule + 1]
                ]:
                    if edge.grammar != glue.OPTION_GRAMMAR and is_word(symbol):
                        usable = usable and wanted[symbol]
                        written[symbol] = wanted[symbol]
                if usable:
                    found.append((number, place, entry))
    return found


@allocating
def _sources(graph: Hypergraph, node: int, edge: int, links: Array) -> list[int]:
    frontier = np.empty(LINKED_POSITIONS, np.int32)
    find_frontier(graph, graph.nodes[node], graph.edges[edge], frontier)
    return [first_linked(mask, frontier) for mask in links]


class Intersection(NamedTuple):
    """A graph, and the ways to make each of its items."""

    graph: Hypergraph
    ways: dict[_Item, list[_Way]]

    def goals(self) -> list[_Item]:
        """The graph's goal, with each stretch that it spells."""
        return [item for item in self.ways if item.node == self.graph.size[0]["nodes"] - 1]

    def subgraph(self, goal: _Item) -> Hypergraph:
        """A graph whose nodes are the items that the goal is made from."""
        used = {goal}
        waiting = [goal]
        while waiting:
            fresh = {tail for way in self.ways[waiting.pop()] for tail in way.tails} - used
            used |= fresh
            waiting += fresh
        numbers = {item: number for number, item in enumerate(sorted(used))}
        ways = [way for item in numbers for way in self.ways[item]]

        nodes = self.graph.nodes[[item.node for item in numbers]]
        first_edges = offsets([len(self.ways[item]) for item in numbers])
        nodes["first_edge"], nodes["end_edge"] = first_edges[:-1], first_edges[1:]
        edges = self.graph.edges[[way.edge for way in ways]]
        edges["first_rule"] = [way.entry for way in ways]
        edges["end_rule"] = edges["first_rule"] + 1
        edges["first_tail"] = offsets(edges["arity"])[:-1]
        tails = np.array([numbers[tail] for way in ways for tail in way.tails], np.int32)
        return Hypergraph.holding(nodes, edges, tails)


@dataclass
class Intersector:
    """Intersects one sentence's graphs with a target, within a bound on the work."""

    vocabulary: Vocabulary
    tokens: list[Token]
    target: Target
    cancellation: Cancellation
    coverage: Coverage = field(default_factory=Coverage)
    _steps: int = 0

    def _spend(self, steps: int) -> None:
        self._steps += steps
        self.cancellation.check()
        if self._steps > _MOST_STEPS:
            raise OptionLimitError(
                "expected", "there are too many ways to try; send a shorter sentence"
            )

    def spend_on(self, graph: Hypergraph) -> None:
        """Count the search of a subgraph against the bound."""
        self._spend(_STEPS_AN_EDGE * len(graph.edges))

    def intersect(
        self,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        inputs: Sequence[InputToken],
        options: Sequence[Ends],
    ) -> Intersection:
        """`options` says what each of the inputs' translation options spells."""
        wanted, written = np.zeros((2, len(self.vocabulary)), bool)
        wanted[[*self.target.words, *(self.vocabulary.ids.get(name, 0) for name in CLASSES)]] = True
        spelt: dict[int, Ends] = defaultdict(lambda: defaultdict(set))  # by node
        ways = defaultdict(list)
        for node, place, entry in _writable(graph, grammars, wanted, written):
            edge = graph.edges[place]
            tails = graph.tails[edge["first_tail"] :][: edge["arity"]].tolist()
            if not all(tail in spelt for tail in tails):
                continue
            grammar = grammars[edge["grammar"]]
            rule = int(grammar.ranked[entry]["rule"])
            own = slice(*grammar.first_symbol[rule : rule + 2])
            parts: list[tuple[int, Ends]] = []
            if edge["grammar"] == glue.OPTION_GRAMMAR:
                parts.append((0, options[rule]))
            for position, symbol in enumerate([] if parts else grammar.symbols[own].tolist()):
                if symbol < 0:
                    parts.append((symbol, spelt[tails[~symbol]]))
                elif self.vocabulary.words[symbol] in CLASSES:
                    source = _sources(graph, node, place, grammar.links[own])[position]
                    ends = self.target.find(self.tokens[inputs[source].start].literal or "")
                    parts.append((symbol, self.coverage.note_written(ends)))
                elif symbol >= len(TARGET_RESERVED):
                    parts.append((symbol, self.target.words[symbol]))
            for start, end, spans in self._paths(parts):
                spelt[node][start].add(end)
                items = [_Item(tail, *spans[~variable]) for variable, tail in enumerate(tails)]
                ways[_Item(node, start, end)].append(_Way(place, entry, items))
                if edge["grammar"] != glue.GLUE_GRAMMAR:
                    covered = inputs[graph.nodes[node]["start"] : graph.nodes[node]["end"]]
                    self.coverage.note_reached((covered[0].start, covered[-1].end), (start, end))
        for symbol in np.flatnonzero(written).tolist():
            self.coverage.note_written(self.target.words.get(symbol, {}))
        return Intersection(graph, ways)

    def _paths(self, parts: list[tuple[int, Ends]]) -> list[tuple[int, int, dict[int, Span]]]:
        """Each stretch that some symbols spell in turn, with the spans of the variables."""
        starts = parts[0][1] if parts else range(len(self.target.letters) + 1)
        paths = [(start, start, dict[int, Span]()) for start in starts]
        for symbol, ends in parts:
            self._spend(1 + len(paths))
            paths = [
                (start, end, spans | {symbol: (place, end)} if symbol < 0 else spans)
                for start, place, spans in paths
                for end in ends.get(place, ())
            ]
        self._spend(len(paths))
        return paths
