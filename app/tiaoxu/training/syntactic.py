"""Extracts and scores syntactic rules from parsed, aligned text, in tables of fixed size.

Three passes cut every clause into fragments. The first counts rules roughly, in a sketch; the
second counts exactly as many of the commonest as fit; the third counts their source sides.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.table import PADDING, RuleTable, build_trie, select_rules
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.kernels import Array, Hash, Record, allocating, bucket, inlined, kernel, mix, offsets
from tiaoxu.syntax import cutting
from tiaoxu.syntax.fragments import FRAGMENT, MOST_LEAVES, PAYLOAD, is_variable, root_label
from tiaoxu.syntax.labels import LABELS
from tiaoxu.training.extraction import Material, count_again, is_sound, rule_type, write_word
from tiaoxu.training.lexicon import Lexicon, weigh_rules
from tiaoxu.training.phrases import FORBIDDEN, NO_PHRASE, translation_of
from tiaoxu.training.scoring import LARGE_CORPUS

KINDS = {
    "tree": cutting.TREES,
    "dependency": cutting.DEPENDENCIES,
    "treelet": cutting.TREELETS,
}
# The features that are not `syntax_` ones share their weights with the phrases.
COLUMNS = (
    "syntax_target_given_source",
    "syntax_source_given_target",
    "lexical_target_given_source",
    "lexical_source_given_target",
    "syntax_coherence",
    "rarity",
    "syntax_swaps",
    "dropped_words",
    "added_words",
    "spread",
    "syntax_wordless",
    "syntax_rules",
)
_MAX_TARGET, _RULE_LIMIT = 10, 10
_RULE = rule_type(MOST_LEAVES, _MAX_TARGET, ("path", "i4", MOST_LEAVES + 1))
_SKETCH, _RULES, _SOURCES = range(3)
_CLAUSES = 20_000  # in one call, between two advances of the progress bar
_SATURATED = 255


class Parses(NamedTuple):
    """For each source token; a head is a place in the clause."""

    tags: Array
    heads: Array


class _Tally(NamedTuple):
    material: Material
    stage: int
    sketch: Array
    least: int  # the count in the sketch that admits a rule
    rules: Array
    slots: Array  # 0 is empty, so rule 0 is scratch
    size: Array
    source_keys: Array  # a hash table of the kept rules' source sides
    source_counts: Array  # [slot]: how often each occurs, and how often it gives a rule
    label_counts: Array
    places: Array
    blocks: Array


@inlined
def _source_key(fragment: Record) -> Hash:
    key = np.uint64(0)
    for symbol in fragment.path[: fragment.size]:
        key = mix(key, symbol)
    return key


@kernel
def _write(tally: _Tally, rule: Record, fragment: Record, first: int, spans: Array) -> bool:
    """Make a rule of a fragment of the clause that starts at `first`, if the links allow it."""
    text, cuts, variables = tally.material.phrases, fragment.cuts, 0
    place, end = spans[cuts[0], cuts[fragment.leaves], 0], spans[cuts[0], cuts[fragment.leaves], 1]
    if end == NO_PHRASE:
        return False
    rule.dropped = rule.added = 0
    for leaf in range(MOST_LEAVES):
        rule.source[leaf] = PADDING
        if leaf < fragment.leaves and is_variable(fragment.path[leaf]):
            block = spans[cuts[leaf], cuts[leaf + 1]]
            if block[1] == NO_PHRASE:
                return False
            tally.blocks[variables, 0], tally.blocks[variables, 1] = block[0], block[1]
            rule.source[leaf], variables = VARIABLE, variables + 1
        elif leaf < fragment.leaves:
            rule.source[leaf], tally.places[leaf] = (
                fragment.path[leaf] & PAYLOAD,
                first + cuts[leaf],
            )
            rule.dropped += text.reach[first + cuts[leaf], 1] == NO_PHRASE
    base, size, key, pairing = text.target_starts[text.pair_of[first]], 0, np.uint64(0), 0
    while place < end:
        if size == _MAX_TARGET:
            return False
        for variable in range(variables):
            if tally.blocks[variable, 0] == place:
                rule.target[size], rule.links[size], place = ~variable, 0, tally.blocks[variable, 1]
                break
        else:
            if text.target[base + place] == FORBIDDEN:
                return False
            pairing = write_word(tally.material, rule, tally.places, size, base + place, pairing)
            place += 1
        key, size = mix(key, rule.target[size]), size + 1
    rule.length, rule.target_key, rule.source_key = size, key, _source_key(fragment)
    rule.key = mix(mix(key, pairing), rule.source_key)
    return variables > 0  # the phrase table has the rest


@inlined
def _count_rule(tally: _Tally, fragment: Record, anchor: int) -> None:
    rule, slot = tally.rules[0], bucket(tally.rules[0].key, len(tally.slots))
    while tally.slots[slot] and tally.rules[tally.slots[slot]].key != rule.key:
        slot = (slot + 1) & (len(tally.slots) - 1)
    if tally.slots[slot]:
        count_again(tally.material.phrases, tally.rules[tally.slots[slot]], anchor, 1)
    elif tally.size[0] < len(tally.rules) and is_sound(tally.material, rule, tally.places):
        for place in range(len(rule.path)):
            rule.path[place] = fragment.path[place] if place < fragment.size else PADDING
        rule.count, rule.files, rule.anchor, tally.slots[slot] = 1, 1, anchor, tally.size[0]
        tally.rules[tally.size[0]] = rule
        tally.size[0] += 1


@inlined
def _source_slot(keys: Array, key: Hash) -> int:
    slot = bucket(key, len(keys))
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def _index_sources(keys: Array, wanted: Array, slots: Array) -> None:
    for number in range(len(wanted)):
        slots[number] = _source_slot(keys, wanted[number])
        keys[slots[number]] = wanted[number]


@kernel
def _count_fragments(tally: _Tally, fragments: Array, first: int, spans: Array) -> None:
    rule = tally.rules[0]
    for fragment in fragments:
        if tally.stage == _SOURCES:
            slot = _source_slot(tally.source_keys, _source_key(fragment))
            if tally.source_keys[slot]:
                tally.source_counts[slot, 0] += 1
                tally.source_counts[slot, 1] += _write(tally, rule, fragment, first, spans)
        elif _write(tally, rule, fragment, first, spans):
            cell = bucket(rule.key >> np.uint64(24), len(tally.sketch))
            if tally.stage == _SKETCH:
                tally.sketch[cell] = min(tally.sketch[cell] + 1, _SATURATED)
            elif tally.sketch[cell] >= tally.least:
                _count_rule(tally, fragment, first)


@allocating
def _count_clauses(tally: _Tally, kind: int, parses: Parses, bounds: Array) -> None:
    text, fragments = tally.material.phrases, np.empty(4096, FRAGMENT)
    for number in range(len(bounds) - 1):
        first, size = bounds[number], bounds[number + 1] - bounds[number]
        own = slice(first, first + size)
        clause = cutting.parsed(text.source[own], parses.tags[own], parses.heads[own])
        spans, pair = np.empty((size, size + 1, 2), np.int64), text.pair_of[first]
        for start in range(size):
            for end in range(start + 1, size + 1):
                low, high = translation_of(text, pair, first + start, first + end)
                spans[start, end, 0], spans[start, end, 1] = low, high
        _count_fragments(tally, cutting.cut(kind, clause, fragments), first, spans)
        if tally.stage == _SOURCES:
            for node in clause.projection.forest.nodes:
                tally.label_counts[node.label] += 1


@allocating
def _root_labels(paths: Array) -> Array:
    return np.array([root_label(path.max() & PAYLOAD) for path in paths])


def _features(rules: Array, sources: Array, lexicon: Lexicon, roots: Array) -> Array:
    """`sources` and `roots` hold the counts of each rule's source side and root label."""
    counts, lexical = rules["count"], np.zeros((len(rules), 2), np.float32)
    weigh_rules(lexicon, rules, lexical)
    targets = np.unique(rules["target_key"], return_inverse=True)[1]
    written = np.arange(_MAX_TARGET) < rules["length"][:, None]
    variables = np.where(written & (rules["target"] < 0), -rules["target"], 0)
    columns = (
        np.log(counts / sources[:, 1]),
        np.log(counts / np.bincount(targets, counts)[targets]),
        *lexical.T,
        np.log(sources[:, 1] / sources[:, 0]),
        1 / counts,
        ((variables > 0) & (variables < np.maximum.accumulate(variables, 1))).any(axis=1),
        rules["dropped"],
        rules["added"],
        np.log(np.minimum(rules["files"], 8)),
        (rules["source"] <= 0).all(axis=1),
        np.ones(len(rules)),
        np.log(sources[:, 0] / np.maximum(roots, sources[:, 0])),
    )
    return np.stack(columns, axis=1, dtype=np.float32)


def _table(rules: Array, features: Array) -> RuleTable:
    trie, order = build_trie(rules["path"])
    written = np.arange(_MAX_TARGET) < rules["length"][:, None]
    runs = rules["target"][written], rules["links"][written].astype(np.uint16)
    return select_rules(trie, order, offsets(rules["length"]), *runs, features[order])


def _commonest(rules: Array) -> Array:
    order = np.lexsort((-rules["count"], rules["source_key"]))
    sides = rules["source_key"][order]
    return rules[order[np.arange(len(order)) - np.searchsorted(sides, sides) < _RULE_LIMIT]]


def extract_rules(
    name: str,
    material: Material,
    parses: Parses,
    lexicon: Lexicon,
    capacity: int,
    advance: Callable[[float], None] = lambda _: None,
) -> RuleTable:
    """At most `capacity` rules, a power of two. The last column of their features is the log
    probability of a tree fragment given its root label. `advance` is told of shares of the work."""
    bounds, tokens = np.flatnonzero(material.phrases.opens_clause), len(material.phrases.source)
    capacity = min(capacity, 1 << (64 * tokens).bit_length())
    tally = _Tally(
        material,
        _SKETCH,
        np.zeros(min(128 * capacity, 1 << (64 * tokens).bit_length()), np.uint8),
        2 if tokens > LARGE_CORPUS else 1,
        np.zeros(capacity, _RULE),
        np.zeros(2 * capacity, np.int32),
        np.ones(1, np.int64),
        np.zeros(2 * capacity, np.uint64),
        np.zeros((2 * capacity, 2), np.int32),
        np.zeros(len(LABELS), np.int64),
        np.zeros(MOST_LEAVES, np.int64),
        np.zeros((MOST_LEAVES, 2), np.int64),
    )

    def count(tally: _Tally) -> None:
        for start in range(0, len(bounds) - 1, _CLAUSES):
            part = bounds[start : start + _CLAUSES + 1]
            _count_clauses(tally, KINDS[name], parses, part)
            advance((part[-1] - part[0]) / tokens / 3)

    count(tally)
    least = tally.least
    while least < _SATURATED and np.count_nonzero(tally.sketch >= least) > 0.7 * capacity:
        least += 1
    count(tally._replace(stage=_RULES, least=least))
    rules = tally.rules[1 : tally.size[0]]
    rules = _commonest(rules[rules["count"] >= least])
    slots = np.empty(len(rules), np.int64)
    _index_sources(tally.source_keys, rules["source_key"].copy(), slots)
    count(tally._replace(stage=_SOURCES))
    roots = np.zeros(len(rules))
    if name == "tree" and len(rules):
        tally.label_counts[-1] = tokens  # a sequence can start at any word
        roots = tally.label_counts[_root_labels(rules["path"].copy())]
    return _table(rules, _features(rules, tally.source_counts[slots], lexicon, roots))
