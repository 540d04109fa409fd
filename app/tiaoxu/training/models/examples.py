"""Samples the reordering classifiers' examples: the places where the decoders would try a rule,
each with the order that the links show there and the words that its variables stood for."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from tiaoxu.decoders import hiero
from tiaoxu.decoders.glue import TABLE_GRAMMAR, Source
from tiaoxu.decoders.hiero import MAX_SPAN
from tiaoxu.features.reordering.patterns import (
    BLOCKS,
    INSTANCE,
    NO_RULE,
    POSSIBLE,
    SWAPPED,
    place_rule,
    place_variable,
)
from tiaoxu.grammar.table import Trie
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.training.data.corpus import LONGEST_SENTENCE
from tiaoxu.training.rules.phrases import NO_PHRASE, Phrases, translation_of
from tiaoxu.util.arrays import Array, Record, frozen
from tiaoxu.util.kernels import allocating, inlined, kernel
from tiaoxu.util.parallel import CORES

_BLOCK_SPAN = 16  # tokens; longer blocks give no examples
_PILOT_PAIRS = 20_000
_LINKED = 0.5  # a pair with a smaller share of linked words on either side is mostly noise
_NO_RULE_SHARE = 0.4  # of a pattern's examples
_IMPOSSIBLE = -1e4


class Sample(NamedTuple):
    """The examples that were drawn."""

    instances: Array
    counts: Array  # [pattern, label], of all that were met

    def of_rules(self) -> Sample:
        """Without the places where no rule fits."""
        return self._replace(instances=self.instances[self.instances["label"] != NO_RULE])

    def log_shares(self, drawn: bool) -> Array:
        """How common each label is among those drawn, or among all."""
        counts = self.counts
        if drawn:
            counts = np.zeros_like(counts)
            np.add.at(counts, (self.instances["pattern"], self.instances["label"]), 1)
        shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        return np.where(POSSIBLE, np.log(shares), _IMPOSSIBLE).astype(np.float32)


class _Draw(NamedTuple):
    text: Phrases
    rates: Array
    instances: Array
    size: Array
    counts: Array
    translations: Array  # [start in the clause, length]


@inlined
def _label(draw: _Draw, instance: Record, pair: int, first: int) -> int:
    cuts = instance.cuts
    targets = instance.targets
    whole = draw.translations[cuts[1] - first, cuts[6] - cuts[1]]
    one = draw.translations[cuts[2] - first, cuts[3] - cuts[2]]
    two = draw.translations[cuts[4] - first, cuts[5] - cuts[4]] if cuts[4] < cuts[5] else one
    targets[:] = 0
    if whole[1] == NO_PHRASE or one[1] == NO_PHRASE or two[1] == NO_PHRASE:
        return NO_RULE
    base = draw.text.target_starts[pair]
    targets[0], targets[1] = base + one[0], base + one[1]
    before, after = whole[0] < min(one[0], two[0]), max(one[1], two[1]) < whole[1]
    if cuts[4] == cuts[5]:
        return int(2 * before + after)
    targets[2], targets[3] = base + two[0], base + two[1]
    swapped = SWAPPED * (two[0] < one[0])
    between = min(one[1], two[1]) < max(one[0], two[0])
    return int(
        swapped if instance.pattern == BLOCKS else swapped + 4 * before + 2 * between + after
    )


@kernel
def _meet(
    draw: _Draw, pair: int, clause: tuple[int, int], arity: int, start: int, end: int
) -> None:
    """The newest instance has its variables placed."""
    instance = draw.instances[draw.size[0]]
    place_rule(instance, arity, start, end, clause[0], clause[1])
    label = instance.label = _label(draw, instance, pair, clause[0])
    draw.counts[instance.pattern, label] += 1
    if np.random.random() < draw.rates[instance.pattern, label]:
        draw.size[0] = min(draw.size[0] + 1, len(draw.instances) - 1)


@allocating
def _meet_rules(
    draw: _Draw, graph: Hypergraph, trie: Trie, pair: int, first: int, last: int
) -> None:
    nothing = np.zeros(last - first + 1, np.int32)
    source = Source(
        draw.text.source[first:last].clip(-1, None), nothing, nothing, last - first, False
    )
    size = graph.size[0]
    size.nodes = size.edges = size.tails = size.closed_edges = 0
    hiero.match(graph, trie, hiero.Limits(MAX_SPAN, 1), source)
    for node in graph.nodes[: size.nodes if size.edges <= len(graph.edges) else 0]:
        for edge in graph.edges[node.first_edge : node.end_edge]:
            if edge.grammar == TABLE_GRAMMAR and edge.arity:
                for variable in range(edge.arity):
                    tail = graph.nodes[graph.tails[edge.first_tail + variable]]
                    instance = draw.instances[draw.size[0]]
                    place_variable(instance, variable, first + tail.start, first + tail.end)
                _meet(draw, pair, (first, last), edge.arity, first + node.start, first + node.end)


@kernel
def _meet_blocks(draw: _Draw, pair: int, first: int, last: int) -> None:
    for start in range(first, last):
        for end in range(start + 2, min(start + _BLOCK_SPAN, last) + 1):
            for split in range(start + 1, end):
                place_variable(draw.instances[draw.size[0]], 0, start, split)
                place_variable(draw.instances[draw.size[0]], 1, split, end)
                _meet(draw, pair, (first, last), 2, start, end)


@inlined
def _is_well_linked(text: Phrases, pair: int) -> bool:
    source = text.reach[text.source_starts[pair] : text.source_starts[pair + 1], 1]
    target = text.back[text.target_starts[pair] : text.target_starts[pair + 1], 1]
    for side in (source, target):
        linked = 0
        for end in side:
            linked += end != NO_PHRASE
        if linked < _LINKED * len(side):
            return False
    return True


@allocating
def _meet_all(draw: _Draw, graph: Hypergraph, trie: Trie, pairs: Array, blocks: bool) -> None:
    np.random.seed(len(pairs))
    text = draw.text
    for pair in pairs:
        last = text.source_starts[pair]
        while last < text.source_starts[pair + 1] and _is_well_linked(text, pair):
            first, last = last, last + 1
            while not text.opens_clause[last]:
                last += 1
            for start in range(first, last):
                for length in range(1, min(_BLOCK_SPAN if blocks else MAX_SPAN, last - start) + 1):
                    found = draw.translations[start - first, length]
                    found[0], found[1] = translation_of(text, pair, start, start + length)
            if blocks:
                _meet_blocks(draw, pair, first, last)
            else:
                _meet_rules(draw, graph, trie, pair, first, last)


def _draw(text: Phrases, trie: Trie, blocks: bool, rates: Array, most: int, pairs: Array) -> Sample:
    translations = np.zeros((LONGEST_SENTENCE, _BLOCK_SPAN + 1, 2), np.int64)
    counts = np.zeros(POSSIBLE.shape, np.int64)
    size = np.zeros(1, np.int64)
    draw = _Draw(text, rates, np.empty(most + 1, INSTANCE), size, counts, translations)
    _meet_all(draw, Hypergraph.allocate(1 << 17), trie, pairs, blocks)
    return Sample(draw.instances[: size[0]], counts)


def draw(
    text: Phrases, trie: Trie, pairs: Array, rates: Array, most: int, blocks: bool = False
) -> Sample:
    """Keep each instance with the chance `rates[pattern, label]`, and at most `most` of them."""
    work = partial(_draw, text, trie, blocks, frozen(rates, float), most // CORES)
    with ThreadPoolExecutor(CORES) as threads:
        parts = list(threads.map(work, (pairs[n::CORES].copy() for n in range(CORES))))
    instances, counts = zip(*parts, strict=True)
    return Sample(np.concatenate(instances), np.sum(counts, axis=0))


def balancing_rates(text: Phrases, trie: Trie, pairs: Array, size: int, blocks: bool) -> Array:
    """For about `size` instances, where an order's share goes by the square root of its count. So
    rare orders and rare patterns are oversampled, and common ones are still learnt well."""
    pilot = pairs[:: max(len(pairs) // _PILOT_PAIRS, 1)]
    counts = draw(text, trie, pilot, np.zeros(POSSIBLE.shape), 0, blocks).counts
    counts = counts * (len(pairs) / len(pilot))
    shares = np.sqrt(counts)
    rule_shares = shares[:, :NO_RULE].sum(axis=1)
    shares[:, NO_RULE] = rule_shares * _NO_RULE_SHARE / (1 - _NO_RULE_SHARE)
    return np.where(counts, size * shares / max(shares.sum(), 1) / np.maximum(counts, 1), 1.0)
