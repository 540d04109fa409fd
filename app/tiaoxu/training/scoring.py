"""From the aligned corpus to a scored rule table."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.table import NO_NODE, ROOT, RuleTable, Trie, build_table, variable_child, word_child
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.kernels import Array, allocating, frozen, inlined, offsets
from tiaoxu.training.alignment import Links, class_words
from tiaoxu.training.corpus import Corpus
from tiaoxu.training.extraction import MAX_TARGET, OVERFLOW, RULE, Tally, count_rules
from tiaoxu.training.guards import make_guards
from tiaoxu.training.lexicon import Lexicon, count_lexicon, weigh_rules
from tiaoxu.training.phrases import MAX_SPAN, find_phrases
from tiaoxu.training.progress import cores, in_order

RULE_LIMIT = 20
COLUMNS = (
    "target_given_source",
    "source_given_target",
    "lexical_target_given_source",
    "lexical_source_given_target",
    "coherence",  # log of the share of the source side's occurrences that gave a rule
    "rarity",  # one over the rule's count
    "variables",
    "swaps",
    "dropped_words",
)
_FORWARD, _BACKWARD, _LEXICAL, _COHERENCE, _RARITY = 0, 1, slice(2, 4), 4, 5
_ANCHORS = 20_000  # in one batch, unless one word has more
_CAPACITY = 1 << 20  # rules that one thread counts at a time
# Past this many source tokens, a rule with variables must have been seen twice. Those seen once
# are nine tenths of all rules.
_LARGE_CORPUS = int(os.environ.get("LARGE", 1_000_000))


class _Shard(NamedTuple):
    sources: Array
    lengths: Array
    symbols: Array
    links: Array
    target_keys: Array
    counts: Array
    features: Array


def _score(rules: Array, lexicon: Lexicon, least_count: int) -> _Shard:
    _, sides = np.unique(rules["source_key"], return_inverse=True)
    totals = np.bincount(sides, rules["count"])[sides]
    variables = np.count_nonzero(rules["source"] == VARIABLE, axis=1)
    wanted = (rules["count"] >= np.where(variables, least_count, 1)) | (totals == 0)
    rules, sides, totals, variables = (each[wanted] for each in (rules, sides, totals, variables))

    features = np.zeros((len(rules), len(COLUMNS)), np.float32)
    weigh_rules(lexicon, rules, features[:, _LEXICAL])
    counts, written = np.maximum(rules["count"], 1), np.arange(MAX_TARGET) < rules["length"][:, None]
    variable_order = np.where(written, rules["target"], 0)
    swapped = (variables == 2) & (np.argmax(variable_order == ~1, 1) < np.argmax(variable_order == ~0, 1))
    features[:, _FORWARD] = np.log(counts / np.maximum(totals, 1))
    features[:, _RARITY:] = np.stack([1 / counts, variables > 0, swapped, rules["dropped"]], axis=1)

    order = np.lexsort((-features[:, _LEXICAL].sum(axis=1), -counts, sides))
    ranks = np.arange(len(order)) - np.searchsorted(sides[order], sides[order])
    best = order[ranks < np.where(totals[order], RULE_LIMIT, 2)]
    rules, written = rules[best], written[best]
    return _Shard(
        rules["source"].copy(),
        rules["length"].copy(),
        rules["target"][written],
        rules["links"][written].astype(np.uint16),
        rules["target_key"].copy(),
        counts[best],
        features[best],
    )


def _anchor_batches(source: Array) -> Iterator[Array]:
    order = np.argsort(source, kind="stable")
    words = source[order]
    start = int(np.searchsorted(words, 0))
    while start < len(order):
        end = int(np.searchsorted(words, words[min(start + _ANCHORS, len(order)) - 1], "right"))
        yield order[start:end]
        start = end


def _count_batch(tally: Tally, anchors: Array, capacity: int) -> Iterator[Array]:
    """The batch's rules, in as many parts as it takes for each to fit."""
    tally = tally._replace(
        rules=np.empty(capacity, RULE),
        slots=np.zeros(2 * capacity, np.int32),
        size=np.zeros(1, np.int64),
        places=np.zeros(MAX_SPAN, np.int64),
    )
    waiting = [(0, 1)]
    while waiting:
        part, parts = waiting.pop()
        tally.slots.fill(0)
        end = count_rules(tally._replace(part=part, parts=parts), anchors)
        if end != OVERFLOW:
            yield tally.rules[1:end]
        elif parts < 1 << 12:
            waiting += [(part + step * parts, 4 * parts) for step in range(4)]
        else:  # one source side alone has that many translations
            yield from _count_batch(tally, anchors, 2 * capacity)


@inlined
def _push(stack: Array, depth: int, node: int, place: int) -> int:
    stack[depth, 0], stack[depth, 1] = node, place
    return depth + (node != NO_NODE)


@allocating
def _count_occurrences(trie: Trie, source: Array, opens_clause: Array) -> Array:
    """For each node, at how many anchors of the corpus its source side could have matched."""
    counts, latest = np.zeros(len(trie.labels), np.int32), np.full(len(trie.labels), -1, np.int32)
    stack, stop = np.empty((4 * MAX_SPAN * MAX_SPAN, 2), np.int64), 0
    for anchor in range(len(source)):
        while stop <= anchor or not opens_clause[stop]:
            stop += 1
        end, depth = min(stop, anchor + MAX_SPAN), _push(stack, 0, ROOT, anchor)
        if not opens_clause[anchor]:
            depth = _push(stack, depth, variable_child(trie, ROOT), anchor)
        while depth:
            depth -= 1
            place = stack[depth, 1] + 1
            node = word_child(trie, stack[depth, 0], source[place - 1])
            if node == NO_NODE:
                continue
            gap = variable_child(trie, node) if place < end else NO_NODE
            for reached in (node, gap):
                if reached != NO_NODE and latest[reached] != anchor:
                    counts[reached], latest[reached] = counts[reached] + 1, anchor
            if place < end:
                depth = _push(stack, depth, node, place)
            for later in range(place + 1, end):
                depth = _push(stack, depth, gap, later)
    return counts


def _concatenate(shards: list[_Shard]) -> _Shard:
    columns = [list(column) for column in zip(*shards, strict=True)]
    shards.clear()
    return _Shard(*(np.concatenate(columns.pop(0)) for _ in _Shard._fields))


def _index(rules: _Shard) -> RuleTable:
    _, targets = np.unique(rules.target_keys, return_inverse=True)
    rules.features[:, _BACKWARD] = np.log(rules.counts / np.bincount(targets, rules.counts)[targets])
    del targets
    return build_table(rules.sources, offsets(rules.lengths), rules.symbols, rules.links, rules.features)


def extract_table(
    corpus: Corpus,
    links: Links,
    source_words: list[str],
    target_words: list[str],
    advance: Callable[[float], None] = lambda _: None,
    capacity: int = _CAPACITY,
) -> RuleTable:
    """`advance` is told how many source tokens each step has dealt with."""
    classes = class_words(source_words, target_words)
    lexicon = count_lexicon(corpus, links, len(source_words))
    frequencies = np.bincount(corpus.source, minlength=len(source_words))
    guards = make_guards(source_words, target_words, lexicon, frequencies)
    phrases, nothing = find_phrases(corpus, links, classes), np.empty(0)
    tally = Tally(phrases, guards, classes.target, nothing, nothing, nothing, nothing, 0, 1, int(os.environ.get("LOOSE", 0)))
    least_count = 2 if len(corpus.source) > _LARGE_CORPUS else 1

    def work(anchors: Array) -> list[_Shard]:
        found = [_score(rules, lexicon, least_count) for rules in _count_batch(tally, anchors, capacity)]
        advance(len(anchors))
        return found

    with ThreadPoolExecutor(cores()) as pool:
        shards = [shard for found in in_order(pool, work, _anchor_batches(phrases.source)) for shard in found]
    opens_clause = phrases.opens_clause
    tally = phrases = None
    table = _index(_concatenate(shards))

    occurrences = np.repeat(_count_occurrences(table.trie, corpus.source, opens_clause), np.diff(table.first_rule))
    features = table.features.base
    totals = np.exp(-features[:, _FORWARD]) / features[:, _RARITY]
    features[:, _COHERENCE] = np.log(np.minimum(totals / np.maximum(occurrences, 1), 1))
    return table
