"""Bracketing transduction grammar: any two neighbouring blocks join straight or inverted."""

from collections.abc import Iterator
from typing import override

import numpy as np

from tiaoxu.decoders.base import Builder, BuiltInRule, Clause, Decoder
from tiaoxu.decoders.glue import OWN_GRAMMAR, Source, add_phrases, glue, glue_all, may_move
from tiaoxu.grammar.table import Trie
from tiaoxu.model.manifest import NO_REORDERING
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node
from tiaoxu.util.kernels import allocating

_INNER_SPAN = 16  # tokens; a longer block must reach an end of the clause, or time would be cubic


@allocating
def _build(graph: Hypergraph, trie: Trie, source: Source, longest: int) -> None:
    """A source of more than `longest` words is glued together from blocks of up to that many."""
    size = len(source.words)
    blocks = np.full((size, min(longest, size) + 1), ABSENT)
    for length in range(1, blocks.shape[1]):
        for start in range(size - length + 1):
            end = start + length
            if length > _INNER_SPAN and start > 0 and end < source.movable:
                continue
            add_phrases(graph, trie, source, start, end)
            for split in range(start + 1, end):
                if ABSENT in (blocks[start, split - start], blocks[split, end - split]):
                    continue
                free = may_move(source, start, split) and may_move(source, split, end)
                add_tail(graph, blocks[start, split - start])
                add_tail(graph, blocks[split, end - split])
                add_edge(graph, OWN_GRAMMAR, 0, 2 if free else 1, 2, 0.0)
            blocks[start, length] = close_node(graph, start, end)
    if 0 < size <= longest:
        glue(graph, source, blocks[0, size:].copy(), np.zeros(1), 0.0)
    else:
        glue_all(graph, source)


class Btg(Decoder):
    """With no reordering model to judge them, blocks only join straight."""

    built_in_rules = (
        BuiltInRule((~0, ~1), {"straight": 1.0}),
        BuiltInRule((~1, ~0), {"inverted": 1.0}),
    )

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        if self.system.reordering == NO_REORDERING:
            yield from super().builders(clause)
        else:
            yield lambda graph: _build(graph, self.trie, clause.source, self.settings.max_span)
