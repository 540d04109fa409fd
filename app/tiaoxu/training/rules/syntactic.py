"""Extracts and scores syntactic rules from parsed, aligned text, in tables of fixed size.

Three passes cut every clause into fragments. The first counts rules roughly, in a sketch; the
second counts exactly as many of the commonest as fit; the third counts their source sides.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.columns import Column, SyntaxColumn
from tiaoxu.grammar.table import PADDING, RuleTable, build_trie, select_rules
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.syntax.extraction.kinds import TREES, extract_fragments
from tiaoxu.syntax.fragments import (
    FRAGMENT,
    GAP,
    LONGEST_PATH,
    MOST_LEAVES,
    PAYLOAD,
    is_variable,
    root_label,
)
from tiaoxu.syntax.labels import LABELS, SEQUENCE
from tiaoxu.syntax.parsed import parsed
from tiaoxu.training.data.corpus import LONGEST_SENTENCE
from tiaoxu.training.data.parses import Parses
from tiaoxu.training.rules.hiero import (
    AlignedCorpus,
    count_instance,
    is_sound,
    rule_type,
    start_count,
    write_word,
)
from tiaoxu.training.rules.lexicon import Lexicon, lexical_weights
from tiaoxu.training.rules.phrases import FORBIDDEN, NO_PHRASE, Phrases, translation_of
from tiaoxu.training.rules.scoring import LARGE_CORPUS
from tiaoxu.util.arrays import Array, Record, offsets, wide
from tiaoxu.util.hashing import Hash, bucket, mix
from tiaoxu.util.kernels import allocating, inlined, kernel

# The features that are not a `SyntaxColumn` share their weights with the phrases.
COLUMNS = (
    SyntaxColumn.TARGET_GIVEN_SOURCE,
    SyntaxColumn.SOURCE_GIVEN_TARGET,
    Column.LEXICAL_TARGET_GIVEN_SOURCE,
    Column.LEXICAL_SOURCE_GIVEN_TARGET,
    SyntaxColumn.COHERENCE,
    Column.RARITY,
    SyntaxColumn.SWAPS,
    Column.DROPPED_WORDS,
    Column.ADDED_WORDS,
    Column.SPREAD,
    Column.DOMAIN,
    SyntaxColumn.WORDLESS,
    SyntaxColumn.RULES,
)
STORED_COLUMNS = (*COLUMNS, SyntaxColumn.FRAGMENT_GIVEN_ROOT)
_MAX_TARGET = 10
_RULE_LIMIT = 10
_RULE = rule_type(MOST_LEAVES, _MAX_TARGET, ("path", "i4", LONGEST_PATH))
_SKETCH, _RULES, _SOURCES = range(3)
_CLAUSES = 20_000  # in one call, between two advances of the progress bar
_SATURATED = 255
_NO_CELL = -1  # which as an index is harmless
_MOST_GAPS = 2
_UNLINKED, _COVERED, _UNCOVERED, _ASTRAY = range(4)  # what an English word is linked to


class _Tally(NamedTuple):
    aligned: AlignedCorpus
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


@inlined
def _write_source(
    tally: _Tally, rule: Record, fragment: Record, first: int, spans: Array
) -> tuple[int, int, int]:
    """Return the number of variables, and the range of English that the leaves are linked to. It
    ends at `NO_PHRASE` if a variable has no translation of its own."""
    text = tally.aligned.phrases
    low = LONGEST_SENTENCE
    high = NO_PHRASE
    variables = 0
    rule.dropped = rule.added = 0
    rule.source[:] = PADDING
    for leaf in range(fragment.leaves):
        if is_variable(fragment.path[leaf]):
            block = spans[fragment.starts[leaf], fragment.ends[leaf]]
            start, end = wide(block[0]), wide(block[1])
            if end == NO_PHRASE:
                return 0, 0, NO_PHRASE
            tally.blocks[variables, 0], tally.blocks[variables, 1] = start, end
            rule.source[leaf] = VARIABLE
            variables += 1
        else:
            word = tally.places[leaf] = first + fragment.starts[leaf]
            start, end = wide(text.reach[word, 0]), wide(text.reach[word, 1])
            rule.source[leaf] = fragment.path[leaf] & PAYLOAD
            rule.dropped += end == NO_PHRASE
        if end != NO_PHRASE:
            low, high = min(low, start), max(high, end)
    return variables, low, high


@inlined
def _linked_to(text: Phrases, fragment: Record, offset: int, token: int) -> int:
    """Whether an English word belongs to a fragment's leaves, to words that the fragment leaves
    uncovered, or to neither alone. The clause starts at `offset` in its sentence."""
    if text.back[token, 1] == NO_PHRASE:
        return _UNLINKED
    first, last = text.back[token, 0] - offset, text.back[token, 1] - offset - 1
    covered = 0
    for leaf in range(fragment.leaves):
        covered += fragment.starts[leaf] <= first < fragment.ends[leaf]
        covered += fragment.starts[leaf] <= last < fragment.ends[leaf]
    if first < fragment.start or last >= fragment.end or covered == 1:
        return _ASTRAY
    return _COVERED if covered else _UNCOVERED


@inlined
def _write(tally: _Tally, rule: Record, fragment: Record, first: int, spans: Array) -> bool:
    """Make a rule of a fragment of the clause that starts at `first`, if the links allow it. The
    English of uncovered words, with any unlinked words inside it, becomes a gap."""
    text = tally.aligned.phrases
    variables, place, end = _write_source(tally, rule, fragment, first, spans)
    base = text.target_starts[text.pair_of[first]]
    offset = first - text.source_starts[text.pair_of[first]]
    size = gaps = pairing = 0
    key = np.uint64(0)
    while place < end:
        if size == _MAX_TARGET:
            return False
        rule.links[size] = 0
        for variable in range(variables):
            if tally.blocks[variable, 0] == place:
                rule.target[size] = ~variable
                place = tally.blocks[variable, 1]
                break
        else:
            owner = _linked_to(text, fragment, offset, base + place)
            if owner == _UNCOVERED:
                rule.target[size] = GAP
                gaps += 1
                for later in range(place, end):
                    owner = _linked_to(text, fragment, offset, base + later)
                    if owner == _UNCOVERED:
                        place = later
                    elif owner != _UNLINKED:
                        break
            elif owner == _ASTRAY or text.target[base + place] == FORBIDDEN:
                return False
            else:
                pairing = write_word(tally.aligned, rule, tally.places, size, base + place, pairing)
            place += 1
        key = mix(key, rule.target[size])
        size += 1
    rule.length = size
    rule.target_key = key
    rule.source_key = _source_key(fragment)
    rule.key = mix(mix(key, pairing), rule.source_key)
    return size > 0 and gaps <= _MOST_GAPS


@inlined
def _count_rule(tally: _Tally, fragment: Record, anchor: int) -> None:
    rule = tally.rules[0]
    slot = bucket(tally.rules[0].key, len(tally.slots))
    while tally.slots[slot] and tally.rules[tally.slots[slot]].key != rule.key:
        slot = (slot + 1) & (len(tally.slots) - 1)
    if tally.slots[slot]:
        count_instance(tally.aligned.phrases, tally.rules[tally.slots[slot]], anchor, 1, False)
    elif tally.size[0] < len(tally.rules) and is_sound(tally.aligned, rule, tally.places):
        for place in range(len(rule.path)):
            rule.path[place] = fragment.path[place] if place < fragment.size else PADDING
        start_count(rule, anchor)
        count_instance(tally.aligned.phrases, rule, anchor, 1, False)
        tally.slots[slot] = tally.size[0]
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
def _consult_sketch(tally: _Tally, cells: Array) -> None:
    """Count some cells, or else blank those that are too rare. The sketch is far larger than the
    CPU's cache, and in a loop as tight as this its reads overlap."""
    for number, cell in enumerate(cells):
        if tally.stage == _SKETCH:
            tally.sketch[cell] = min(tally.sketch[cell] + (cell != _NO_CELL), _SATURATED)
        else:
            cells[number] = cell if tally.sketch[cell] >= tally.least else _NO_CELL


@allocating
def _count_rules(tally: _Tally, fragments: Array, first: int, spans: Array) -> None:
    rule = tally.rules[0]
    cells = np.full(len(fragments), _NO_CELL)
    for number, fragment in enumerate(fragments):
        if _write(tally, rule, fragment, first, spans):
            cells[number] = bucket(rule.key >> np.uint64(24), len(tally.sketch))
    _consult_sketch(tally, cells)
    for number, fragment in enumerate(fragments):
        if tally.stage == _RULES and cells[number] != _NO_CELL:
            _write(tally, rule, fragment, first, spans)
            _count_rule(tally, fragment, first)


@kernel
def _count_sources(tally: _Tally, fragments: Array, first: int, spans: Array) -> None:
    for fragment in fragments:
        slot = _source_slot(tally.source_keys, _source_key(fragment))
        if tally.source_keys[slot]:
            tally.source_counts[slot, 0] += 1
            tally.source_counts[slot, 1] += _write(tally, tally.rules[0], fragment, first, spans)


@allocating
def _count_clauses(tally: _Tally, kind: int, parses: Parses, bounds: Array) -> None:
    text = tally.aligned.phrases
    fragments = np.empty(1 << 15, FRAGMENT)
    for number in range(len(bounds) - 1):
        first = bounds[number]
        size = bounds[number + 1] - bounds[number]
        own = slice(first, first + size)
        clause = parsed(text.source[own], parses.tags[own], parses.heads[own])
        spans = np.empty((size, size + 1, 2), np.int64)
        usable = np.empty((size, size + 1), np.bool_)
        pair = text.pair_of[first]
        for start in range(size):
            for end in range(start + 1, size + 1):
                low, high = translation_of(text, pair, first + start, first + end)
                spans[start, end, 0], spans[start, end, 1] = low, high
                usable[start, end] = high != NO_PHRASE or tally.stage == _SOURCES
        found = extract_fragments(kind, clause, usable, fragments)
        if tally.stage != _SOURCES:
            _count_rules(tally, found, first, spans)
        else:
            _count_sources(tally, found, first, spans)
            for node in clause.projection.forest.nodes:
                tally.label_counts[node.label] += 1


@allocating
def _root_labels(paths: Array) -> Array:
    return np.array([root_label(path[path != PADDING][-1]) for path in paths])


def _features(rules: Array, sources: Array, lexicon: Lexicon, roots: Array) -> Array:
    """`sources` and `roots` hold the counts of each rule's source side and root label."""
    counts = rules["count"]
    occurrences, instances = sources.T
    forward, backward = lexical_weights(lexicon, rules)
    targets = np.unique(rules["target_key"], return_inverse=True)[1]
    written = np.arange(_MAX_TARGET) < rules["length"][:, None]
    variables = np.where(
        written & (rules["target"] < 0) & (rules["target"] != GAP), -rules["target"], 0
    )
    swapped = (variables > 0) & (variables < np.maximum.accumulate(variables, 1))
    columns: dict[str, Array] = {
        SyntaxColumn.TARGET_GIVEN_SOURCE: np.log(counts / instances),
        SyntaxColumn.SOURCE_GIVEN_TARGET: np.log(counts / np.bincount(targets, counts)[targets]),
        Column.LEXICAL_TARGET_GIVEN_SOURCE: forward,
        Column.LEXICAL_SOURCE_GIVEN_TARGET: backward,
        SyntaxColumn.COHERENCE: np.log(instances / occurrences),
        Column.RARITY: 1 / counts,
        SyntaxColumn.SWAPS: swapped.any(axis=1),
        Column.DROPPED_WORDS: rules["dropped"],
        Column.ADDED_WORDS: rules["added"],
        Column.SPREAD: np.log(np.minimum(rules["files"], 8)),
        Column.DOMAIN: np.log(rules["mass"] / counts),
        SyntaxColumn.WORDLESS: (rules["source"] <= 0).all(axis=1),
        SyntaxColumn.RULES: np.ones(len(rules)),
        SyntaxColumn.FRAGMENT_GIVEN_ROOT: np.log(occurrences / np.maximum(roots, occurrences)),
    }
    return np.stack([columns[name] for name in STORED_COLUMNS], axis=1, dtype=np.float32)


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
    kind: int,
    aligned: AlignedCorpus,
    parses: Parses,
    lexicon: Lexicon,
    capacity: int,
    advance: Callable[[float], None] = lambda _: None,
) -> RuleTable:
    """At most `capacity` rules, a power of two, from one kind of fragment. `advance` is told of
    shares of the work."""
    bounds = np.flatnonzero(aligned.phrases.opens_clause)
    tokens = len(aligned.phrases.source)
    capacity = min(capacity, 1 << (64 * tokens).bit_length())
    tally = _Tally(
        aligned=aligned,
        stage=_SKETCH,
        sketch=np.zeros(min(128 * capacity, 1 << (64 * tokens).bit_length()), np.uint8),
        least=2 if tokens > LARGE_CORPUS else 1,
        rules=np.zeros(capacity, _RULE),
        slots=np.zeros(2 * capacity, np.int32),
        size=np.ones(1, np.int64),
        source_keys=np.zeros(2 * capacity, np.uint64),
        source_counts=np.zeros((2 * capacity, 2), np.int32),
        label_counts=np.zeros(len(LABELS), np.int64),
        places=np.zeros(MOST_LEAVES, np.int64),
        blocks=np.zeros((MOST_LEAVES, 2), np.int64),
    )

    def count(tally: _Tally) -> None:
        for start in range(0, len(bounds) - 1, _CLAUSES):
            part = bounds[start : start + _CLAUSES + 1]
            _count_clauses(tally, kind, parses, part)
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
    if kind == TREES and len(rules):
        tally.label_counts[SEQUENCE] = tokens  # a sequence can start at any word
        roots = tally.label_counts[_root_labels(rules["path"].copy())]
    return _table(rules, _features(rules, tally.source_counts[slots], lexicon, roots))
