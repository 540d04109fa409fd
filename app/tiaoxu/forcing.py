"""Searches for a given translation: each of a sentence's graphs is cut down to the derivations that
spell a stretch of it, and the usual search, unpruned, finds the best of those."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tiaoxu.decoders import glue
from tiaoxu.errors import RequestError
from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary
from tiaoxu.kernels import Array, allocating
from tiaoxu.planning import Plan
from tiaoxu.result import Result
from tiaoxu.search.books import Book, is_word
from tiaoxu.search.derivations import LINKED_PLACES, Derivations, concatenate, first_linked
from tiaoxu.search.engine import Cancellation, effort_for
from tiaoxu.search.hypergraph import Hypergraph, find_frontier
from tiaoxu.system import System
from tiaoxu.text.tokens import CLASSES, Token
from tiaoxu.units import Fixed, Unit

Span = tuple[int, int]  # of the wanted text's letters
Item = tuple[int, int, int]  # a node, and a span that it spells
Ends = dict[int, set[int]]  # where something can end, by where it starts

_QUOTES = str.maketrans(dict.fromkeys('"“”‘’', "'"))
_PIECE = re.compile(r"[^\W_]+|\S")
_MOST_PIECES = 8  # in one word of the vocabulary, such as "u.s."
_MOST_STEPS = 1_500_000
_SAME = {"'": ("'", "“", "”"), "a": ("a", "an"), "an": ("a", "an")}  # writing tells them apart


def _letters(text: str) -> str:
    return "".join(text.lower().translate(_QUOTES).split())


class Wanted:
    """The translation to find, less what writing decides: case, spaces and kinds of quote."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.letters, self.cuts = _letters(text), {0}
        self.pieces: list[tuple[str, Span]] = []
        self.words: dict[int, Ends] = defaultdict(lambda: defaultdict(set))
        for chunk in text.split():
            first = len(self.pieces)
            for piece in _PIECE.findall(chunk):
                start = self.pieces[-1][1][1] if self.pieces else 0
                self.pieces.append((piece, (start, end := start + len(_letters(piece)))))
                self.cuts.add(end)
                for _, (start, _) in self.pieces[max(first, len(self.pieces) - _MOST_PIECES) :]:
                    for word in _SAME.get(self.letters[start:end], [self.letters[start:end]]):
                        if (number := vocabulary.ids.get(word, 0)) >= len(TARGET_RESERVED):
                            self.words[number][start].add(end)
        if "," in vocabulary.ids:
            self.words[vocabulary.ids[","]][0].add(0)  # a leading comma is not written

    def find(self, literal: str) -> Ends:
        letters = _letters(literal)
        starts = (cut for cut in self.cuts if self.letters.startswith(letters, cut))
        return {start: {start + len(letters)} for start in starts}


@allocating
def _writable(
    graph: Hypergraph, books: tuple[Book, ...], wanted: Array, written: Array
) -> list[tuple[int, int, int]]:
    """The node, edge and entry of each rule whose words are all wanted. Flag all wanted words that
    any rule has in `written`."""
    found = []
    for number in range(graph.size[0].nodes):
        for place in range(graph.nodes[number].first_edge, graph.nodes[number].end_edge):
            edge = graph.edges[place]
            book = books[edge.book]
            for entry in range(edge.first_rule, edge.end_rule):
                rule, usable = book.ranked[entry].rule, True
                for symbol in book.symbols[book.first_symbol[rule] : book.first_symbol[rule + 1]]:
                    if edge.book != glue.OPTION_BOOK and is_word(symbol):
                        usable, written[symbol] = usable and wanted[symbol], wanted[symbol]
                if usable:
                    found.append((number, place, entry))
    return found


@allocating
def _sources(graph: Hypergraph, node: int, edge: int, links: Array) -> list[int]:
    frontier = np.empty(LINKED_PLACES, np.int32)
    find_frontier(graph, graph.nodes[node], graph.edges[edge], frontier)
    return [first_linked(mask, frontier) for mask in links]


def _cut_down(
    graph: Hypergraph, ways: dict[Item, list[tuple[int, int, list[Item]]]], goal: Item
) -> Hypergraph:
    """A graph whose nodes are the items that the goal is made from."""
    used, waiting = {goal}, [goal]
    while waiting:
        fresh = {tail for _, _, tails in ways[waiting.pop()] for tail in tails} - used
        used |= fresh
        waiting += fresh
    numbers = {item: number for number, item in enumerate(sorted(used))}
    nodes, edges, all_tails = [], list[tuple[object, ...]](), list[int]()
    for item in numbers:
        start, end, _, _, hidden = graph.nodes[item[0]].item()
        nodes.append((start, end, len(edges), len(edges) + len(ways[item]), hidden))
        for edge, entry, tails in ways[item]:
            book, *_, parse = graph.edges[edge].item()
            edges.append((book, entry, entry + 1, len(all_tails), len(tails), parse))
            all_tails += [numbers[tail] for tail in tails]
    sizes = [(len(nodes), len(edges), len(all_tails), len(edges))]
    parts = zip((nodes, edges, all_tails, sizes), graph, strict=True)
    return Hypergraph(*(np.array(values, like.dtype) for values, like in parts))


@dataclass
class Forcing:
    """One attempt. Besides the result it notes how far the rules got."""

    system: System
    tokens: list[Token]
    wanted: Wanted
    cancellation: Cancellation
    written: set[int] = field(default_factory=set)  # the letters that some rule can write
    reached: dict[Span, Span] = field(default_factory=dict)  # the longest that a token range spells
    _steps: int = 0

    def run(self, plan: Plan) -> Result | None:
        found = self._spell(plan)
        return found[0] if found and (0, len(self.wanted.letters)) in found[1] else None

    def _spell(self, plan: Plan) -> tuple[Result, list[Span]] | None:
        """The best derivation for each stretch that a plan can spell."""
        units: list[Unit] = []
        options: list[Ends] = []  # what each rule of the option book spells
        for part in plan.parts:
            if isinstance(part, Plan):
                result, spans = self._spell(part) or (None, [])
                units.append(Unit(part.start, part.end, choices=result))
                options += [{start: {end}} for start, end in spans]
            else:
                units.append(part)
                if isinstance(part.choices, Fixed):
                    options.append(self._note(self.wanted.find(part.choices.fixed.words()[0].text)))
        if any(
            isinstance(part, Plan) and not unit.choices
            for part, unit in zip(plan.parts, units, strict=True)
        ):
            return None
        best: dict[Span, Derivations] = {}
        for span, found in self._search(plan, units, options):
            if span not in best or found.scores[0] > best[span].scores[0]:
                best[span] = found
        if not best:
            return None
        return Result.of(
            concatenate([*best.values()]), self.system, units, plan.manner, plan.markup
        ), [*best]

    def _note(self, ends: Ends) -> Ends:
        self.written.update(n for start, each in ends.items() for n in range(start, max(each)))
        return ends

    def _search(
        self, plan: Plan, units: list[Unit], options: list[Ends]
    ) -> Iterator[tuple[Span, Derivations]]:
        system, letters = self.system, self.wanted.letters
        opening, closing = map(_letters, plan.markup or ("", ""))
        with system.searcher() as searcher:
            for graph, books, site in system.graphs(searcher, units, plan.manner):
                ways = self._ways(graph, books, units, options)
                for goal in [item for item in ways if item[0] == graph.size[0]["nodes"] - 1]:
                    _, start, end = goal
                    span = start - len(opening), end + len(closing)
                    tagged = letters.endswith(opening, 0, start) and letters.startswith(
                        closing, end
                    )
                    if tagged and (span == (0, len(letters)) or not plan.manner.sentence):
                        self.written.update(range(*span))
                        effort, part = (
                            effort_for(None, system.scoring),
                            _cut_down(graph, ways, goal),
                        )
                        self._spend(20 * len(part.edges))
                        found = searcher.search(
                            part, books, system.scoring, effort, 1, self.cancellation
                        )
                        yield span, site.rerank(found, system.books, system.scoring)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        self.cancellation.check()
        if self._steps > _MOST_STEPS:
            raise RequestError("expected: there are too many ways to try; send a shorter sentence")

    def _ways(
        self, graph: Hypergraph, books: tuple[Book, ...], units: list[Unit], options: list[Ends]
    ) -> dict[Item, list[tuple[int, int, list[Item]]]]:
        """For each item, the edges and entries that make it, with their tails."""
        vocabulary, wanted = self.system.bundle.target, self.wanted
        flags, written = np.zeros((2, len(vocabulary)), bool)
        flags[[*wanted.words, *(vocabulary.ids.get(name, 0) for name in CLASSES)]] = True
        spelt: dict[int, Ends] = defaultdict(lambda: defaultdict(set))
        ways = defaultdict(list)
        for node, place, entry in _writable(graph, books, flags, written):
            number, _, _, first_tail, arity, _ = graph.edges[place].item()
            tails, book = graph.tails[first_tail : first_tail + arity].tolist(), books[number]
            if not all(tail in spelt for tail in tails):
                continue
            rule = int(book.ranked[entry]["rule"])
            own = slice(*book.first_symbol[rule : rule + 2])
            parts: list[tuple[int, Ends]] = (
                [(0, options[rule])] if number == glue.OPTION_BOOK else []
            )
            for position, symbol in enumerate([] if parts else book.symbols[own].tolist()):
                if symbol < 0:
                    parts.append((symbol, spelt[tails[~symbol]]))
                elif vocabulary.words[symbol] in CLASSES:
                    token = self.tokens[
                        units[_sources(graph, node, place, book.links[own])[position]].start
                    ]
                    parts.append((symbol, self._note(wanted.find(token.literal or ""))))
                elif symbol >= len(TARGET_RESERVED):
                    parts.append((symbol, wanted.words[symbol]))
            for start, end, spans in self._paths(parts):
                spelt[node][start].add(end)
                ways[node, start, end].append(
                    (place, entry, [(t, *spans[~k]) for k, t in enumerate(tails)])
                )
                if number != glue.GLUE_BOOK:
                    first, last = graph.nodes[node].item()[:2]
                    covered = units[first].start, units[last - 1].end
                    known = self.reached.get(covered, (0, 0))
                    self.reached[covered] = max(known, (start, end), key=lambda s: s[1] - s[0])
        for symbol in np.flatnonzero(written).tolist():
            self._note(wanted.words.get(symbol, {}))
        return ways

    def _paths(self, parts: list[tuple[int, Ends]]) -> list[tuple[int, int, dict[int, Span]]]:
        """Each stretch that some symbols spell in turn, with the spans of the variables."""
        starts = parts[0][1] if parts else range(len(self.wanted.letters) + 1)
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
