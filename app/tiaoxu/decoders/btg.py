"""Bracketing transduction grammar: any two neighbouring blocks join straight or inverted."""

import numpy as np

from tiaoxu.decoders.glue import OWN_BOOK, Source, add_phrases, glue, glue_all, may_move
from tiaoxu.grammar.table import Trie
from tiaoxu.kernels import allocating
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node

RULES = ((~0, ~1), (~1, ~0))
COLUMNS = ("straight", "inverted")  # each counts one of the rules


@allocating
def build(graph: Hypergraph, trie: Trie, source: Source, longest: int) -> None:
    """A source of more than `longest` words is glued together from blocks of up to that many."""
    size = len(source.words)
    blocks = np.full((size, min(longest, size) + 1), ABSENT)
    for length in range(1, blocks.shape[1]):
        for start in range(size - length + 1):
            end = start + length
            add_phrases(graph, trie, source, start, end)
            for split in range(start + 1, end):
                free = may_move(source, start, split) and may_move(source, split, end)
                add_tail(graph, blocks[start, split - start])
                add_tail(graph, blocks[split, end - split])
                add_edge(graph, OWN_BOOK, 0, 2 if free else 1, 2, 0.0)
            blocks[start, length] = close_node(graph, start, end, False)
    if 0 < size <= longest:
        glue(graph, source, blocks[0, size:].copy(), np.zeros(1), 0.0)
    else:
        glue_all(graph, source)
