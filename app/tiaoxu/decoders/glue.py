"""What every decoder shares: its source, phrases, a token's options, and gluing left to right."""

from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, word_child
from tiaoxu.grammar.vocabulary import BEGIN, END
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node
from tiaoxu.util.arrays import Array, wide
from tiaoxu.util.kernels import allocating, inlined, subroutine

# What edges point into: the phrase table, the glue rules, the inputs' translation options, and
# the rules that only one decoder has.
GRAMMARS = 4
TABLE_GRAMMAR, GLUE_GRAMMAR, OPTION_GRAMMAR, OWN_GRAMMAR = range(GRAMMARS)

# The target side of each rule in the glue grammar. A clause has no sentence boundary at either end.
GLUE_RULES = ((), (BEGIN,), (~0, ~1), (~0,), (~0, END))
NOTHING, OPEN_SENTENCE, JOIN, PASS, CLOSE_SENTENCE = range(5)

# In place of a word: one that no rule may cover, so that nothing moves across it.
WALL_WORD = -2


class Source(NamedTuple):
    """A clause as kernels take it."""

    words: Array
    first_option: Array
    depths: Array  # how many brackets and quotes are open before each word, and after the last
    movable: int  # only this many first words may fall under a variable
    sentence: bool  # whether the language model sees a boundary at each end


@inlined
def may_move(source: Source, start: int, end: int) -> bool:
    """Whether a span may fall under a variable: it has no wall, closing mark or half a bracket."""
    for place in range(start, end):
        if source.depths[place] < source.depths[start] or source.words[place] == WALL_WORD:
            return False
    return bool(end <= source.movable and source.depths[start] == source.depths[end])


@inlined
def add_options(graph: Hypergraph, first_option: Array, token: int) -> None:
    """Add the edge of the translation options that an input token brings, if it has any."""
    if first_option[token] < first_option[token + 1]:
        add_edge(graph, OPTION_GRAMMAR, first_option[token], first_option[token + 1], 0, 0.0)


@inlined
def rules_with(trie: Trie, symbols: Array) -> tuple[int, int]:
    """The range of the rules that have these symbols as their source side. One that is not
    positive is a word that no rule can hold."""
    node = TRIE_ROOT
    for symbol in symbols:
        node = word_child(trie, node, symbol) if symbol > 0 else NO_NODE
        if node == NO_NODE:
            return 0, 0
    return int(trie.first_rule[node]), int(trie.first_rule[node + 1])


@inlined
def add_phrases(graph: Hypergraph, trie: Trie, source: Source, start: int, end: int) -> None:
    """Add the edges that translate a span whole: the table's rules without variables."""
    if end == start + 1:
        add_options(graph, source.first_option, start)
    first_rule, end_rule = rules_with(trie, source.words[start:end])
    if first_rule < end_rule:
        add_edge(graph, TABLE_GRAMMAR, first_rule, end_rule, 0, 0.0)


@inlined
def add_glue(graph: Hypergraph, rule: int, first: int, second: int, parse: float) -> None:
    """Add a glue rule's edge over up to two tails."""
    for tail in (wide(first), wide(second)):
        if tail != ABSENT:
            add_tail(graph, tail)
    add_edge(
        graph, GLUE_GRAMMAR, rule, rule + 1, int(first != ABSENT) + int(second != ABSENT), parse
    )


@allocating
def glue(graph: Hypergraph, source: Source, pieces: Array, parses: Array, parse: float) -> None:
    """Finish a graph with the ways to cover the source by the nodes `pieces`.

    Each piece adds its own of `parses` to the parse's score, and the whole adds `parse`.
    """
    if graph.size[0].edges > len(graph.edges):
        return
    length = len(source.words)
    latest = np.full(length + 1, ABSENT)
    earlier = np.empty(len(pieces), np.int64)
    for place in range(len(pieces)):
        end = graph.nodes[pieces[place]].end
        earlier[place] = latest[end]
        latest[end] = place
    prefixes = np.full(length + 1, ABSENT)
    add_glue(graph, OPEN_SENTENCE if source.sentence else NOTHING, ABSENT, ABSENT, 0.0)
    prefixes[0] = close_node(graph, 0, 0)
    for end in range(1, length + 1):
        place = latest[end]
        while place != ABSENT:
            prefix = prefixes[graph.nodes[pieces[place]].start]
            if prefix != ABSENT:
                add_glue(graph, JOIN, prefix, pieces[place], parses[place])
            place = earlier[place]
        prefixes[end] = close_node(graph, 0, end)
    add_glue(graph, CLOSE_SENTENCE if source.sentence else PASS, prefixes[length], ABSENT, parse)
    close_node(graph, 0, length)


@subroutine
def glue_all(graph: Hypergraph, source: Source) -> None:
    """Any node so far may be a piece."""
    count = graph.size[0].nodes
    glue(graph, source, np.arange(count), np.zeros(count), 0.0)


@allocating
def build_monotone(graph: Hypergraph, trie: Trie, source: Source, longest: int) -> None:
    """Phrases of up to `longest` words, in the source's order."""
    for start in range(len(source.words)):
        for end in range(start + 1, min(start + longest, len(source.words)) + 1):
            add_phrases(graph, trie, source, start, end)
            close_node(graph, start, end)
    glue_all(graph, source)
