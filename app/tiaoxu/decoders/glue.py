"""The edges that every decoder shares: a token's own options, and gluing spans left to right."""

from tiaoxu.grammar.vocabulary import BEGIN, END
from tiaoxu.kernels import Array, inlined
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node

TABLE_BOOK, GLUE_BOOK, OPTION_BOOK = 0, 1, 2

# The target side of each rule in the glue book. A clause has no sentence boundary at either end.
GLUE_RULES = ((), (BEGIN,), (~0, ~1), (~0,), (~0, END))
OPEN_CLAUSE, OPEN_SENTENCE, JOIN, CLOSE_CLAUSE, CLOSE_SENTENCE = range(5)


@inlined
def add_options(graph: Hypergraph, first_option: Array, token: int) -> None:
    if first_option[token] < first_option[token + 1]:
        add_edge(graph, OPTION_BOOK, first_option[token], first_option[token + 1], 0, 0.0)


@inlined
def _add_glue(graph: Hypergraph, rule: int, arity: int) -> None:
    add_edge(graph, GLUE_BOOK, rule, rule + 1, arity, 0.0)


@inlined
def glue_spans(graph: Hypergraph, spans: Array, sentence: bool) -> None:
    """Finish a graph in which `spans[start, length]` is a node or `ABSENT`."""
    _add_glue(graph, OPEN_SENTENCE if sentence else OPEN_CLAUSE, 0)
    # Every token has a node of its own, so each prefix gets one, and they are consecutive.
    prefixes = close_node(graph, 0, 0, True)
    for end in range(1, len(spans) + 1):
        for length in range(1, min(end + 1, spans.shape[1])):
            if spans[end - length, length] != ABSENT:
                add_tail(graph, prefixes + end - length)
                add_tail(graph, spans[end - length, length])
                _add_glue(graph, JOIN, 2)
        close_node(graph, 0, end, True)
    add_tail(graph, prefixes + len(spans))
    _add_glue(graph, CLOSE_SENTENCE if sentence else CLOSE_CLAUSE, 1)
    close_node(graph, 0, len(spans), False)
