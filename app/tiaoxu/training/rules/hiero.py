"""Hiero rules, counted in a table of fixed size.

A rule's *anchor* is its first source word. All instances of one source side share an anchor word,
so the corpus can be worked through a few anchor words at a time, with exact counts.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tiaoxu.decoders.hiero import MAX_SPAN
from tiaoxu.grammar.table import PADDING
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.training.data.corpus import Genre
from tiaoxu.training.rules.evidence import Evidence, is_plausible
from tiaoxu.training.rules.filters import Filters, permitted
from tiaoxu.training.rules.phrases import FORBIDDEN, NO_PHRASE, Phrases
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.hashing import bucket, mix
from tiaoxu.util.kernels import inlined, kernel

MAX_SOURCE = 5  # symbols
MAX_TARGET = 9  # likewise
_OVERFLOW = -1
_MOST_PARTS = 256
_LABEL = int(Genre.LABEL)


def rule_type(source_symbols: int, target_symbols: int, *more: tuple[Any, ...]) -> np.dtype[Any]:
    """The record of a rule that is being counted, with any `more` fields."""
    fields: list[Any] = [
        ("key", "u8"),
        ("source_key", "u8"),
        ("target_key", "u8"),
        ("source", "i4", source_symbols),
        ("target", "i4", target_symbols),
        ("links", "u1", target_symbols),
        ("length", "u1"),
        ("dropped", "u1"),  # source words with no link
        ("added", "u1"),  # target words with no link
        ("count", "i4"),  # of anchors; 0 for a word that was only ever part of a longer phrase
        ("files", "i4"),  # how many of the corpus's files have it
        # The count with each pair at its weight: in all pairs, in labels, and as a whole label.
        ("mass", "f4"),
        ("in_labels", "f4"),
        ("as_label", "f4"),
        ("anchor", "i8"),  # the last one counted
    ]
    return np.dtype([*fields, *more], align=True)


RULE = rule_type(MAX_SOURCE, MAX_TARGET)
type Block = tuple[int, int, int, int]  # a source range, and a target range
_NO_HOLE = (-1, -1, -1, -1)


class AlignedCorpus(NamedTuple):
    """All that rules are cut from and checked against."""

    phrases: Phrases
    filters: Filters
    evidence: Evidence
    target_classes: Array


class Tally(NamedTuple):
    """An `AlignedCorpus`, and the hash table in which its rules are counted."""

    phrases: Phrases
    filters: Filters
    evidence: Evidence
    target_classes: Array
    rules: Array
    slots: Array  # twice as many as rules; 0 is empty, so rule 0 is never used
    size: Array
    places: Array  # scratch: the corpus place of each source symbol
    part: int  # only source sides whose hash is `part` modulo `parts` are counted
    parts: int


@inlined
def _aligned(tally: Tally) -> AlignedCorpus:
    return AlignedCorpus(tally.phrases, tally.filters, tally.evidence, tally.target_classes)


@inlined
def _write_source(tally: Tally, rule: Record, outer: Block, first: Block, second: Block) -> bool:
    phrases = tally.phrases
    key = np.uint64(0)
    size = 0
    place = outer[0]
    rule.dropped = 0
    while place < outer[1]:
        word = phrases.source[place]
        following = place + 1
        if place == first[0] or place == second[0]:
            word = VARIABLE
            following = first[1] if place == first[0] else second[1]
        elif word == FORBIDDEN:
            return False
        else:
            rule.dropped += phrases.reach[place, 1] == NO_PHRASE
        rule.source[size] = word
        tally.places[size] = place
        key = mix(key, word)
        size += 1
        place = following
    for rest in range(size, MAX_SOURCE):
        rule.source[rest] = PADDING
    rule.source_key = key
    return bool(bucket(key, tally.parts) == tally.part)


@inlined
def write_word(
    aligned: AlignedCorpus, rule: Record, places: Array, size: int, token: int, pairing: int
) -> int:
    """Put a token of the corpus at the end of a rule's target side. `pairing` sums up how the rule
    pairs its classes: two rules differ if that does, though their words are the same."""
    word = aligned.phrases.target[token]
    linked = aligned.phrases.linked_to[token]
    links = 0
    for position in range(len(rule.source)):
        if rule.source[position] > 0:
            links |= (linked >> (places[position] & 31) & 1) << position
    rule.added = rule.added + (links == 0)
    rule.links[size] = links
    rule.target[size] = word
    return pairing * 128 + links if aligned.target_classes[word] else pairing


@inlined
def _write_target(tally: Tally, rule: Record, outer: Block, first: Block, second: Block) -> bool:
    phrases = tally.phrases
    key = np.uint64(0)
    size = 0
    place = outer[2]
    base = phrases.target_starts[phrases.pair_of[outer[0]]]
    pairing = 0
    rule.added = 0
    while place < outer[3]:
        if size == MAX_TARGET:
            return False
        if place == first[2] or place == second[2]:
            rule.target[size], place = (~0, first[3]) if place == first[2] else (~1, second[3])
            rule.links[size] = 0
        elif phrases.target[base + place] == FORBIDDEN:
            return False
        else:
            pairing = write_word(_aligned(tally), rule, tally.places, size, base + place, pairing)
            place += 1
        key = mix(key, rule.target[size])
        size += 1
    rule.length = size
    rule.target_key = key
    rule.key = mix(mix(key, pairing), rule.source_key)
    return True


@inlined
def is_sound(aligned: AlignedCorpus, rule: Record, places: Array) -> bool:
    """Whether the filters and the evidence permit a rule, and it does not lose a word of
    substance: one with no link, which nothing in the rule can be standing for."""
    terminals = 0
    substance = False
    for position in range(len(rule.source)):
        if rule.source[position] > 0:
            terminals += 1
            unlinked = aligned.phrases.reach[places[position], 1] == NO_PHRASE
            substance |= unlinked and not aligned.filters.droppable[rule.source[position]]
    loses = substance and (rule.added == 0 or rule.dropped == terminals)
    return not loses and permitted(aligned.filters, rule) and is_plausible(aligned.evidence, rule)


@inlined
def start_count(rule: Record, anchor: int) -> None:
    """Ready a new rule for its first instance."""
    rule.count = 0
    rule.files = 1
    rule.mass = rule.in_labels = rule.as_label = 0.0
    rule.anchor = anchor


@inlined
def count_instance(phrases: Phrases, rule: Record, anchor: int, count: int, whole: bool) -> None:
    """A rule's instances come in the corpus's order. A `whole` one is all of its pair."""
    pair = phrases.pair_of[anchor]
    mass = count * phrases.weights[pair]
    rule.files += phrases.files[pair] != phrases.files[phrases.pair_of[rule.anchor]]
    rule.count = rule.count + count
    rule.mass += mass
    if phrases.genres[pair] == _LABEL:
        rule.in_labels += mass
        rule.as_label += mass * whole
    rule.anchor = anchor


@inlined
def _covers_pair(phrases: Phrases, block: Block) -> bool:
    pair = phrases.pair_of[block[0]]
    sources = phrases.source_starts[pair + 1] - phrases.source_starts[pair]
    targets = phrases.target_starts[pair + 1] - phrases.target_starts[pair]
    return bool(block[1] - block[0] == sources and block[3] - block[2] == targets)


@kernel
def _count(
    tally: Tally, anchor: int, outer: Block, first: Block, second: Block, weight: int
) -> None:
    if tally.size[0] == len(tally.rules):
        return
    rule = tally.rules[tally.size[0]]
    if not _write_source(tally, rule, outer, first, second):
        return
    if not _write_target(tally, rule, outer, first, second):
        return
    whole = _covers_pair(tally.phrases, outer)
    slot = bucket(rule.key, len(tally.slots))
    while tally.slots[slot] and tally.rules[tally.slots[slot]].key != rule.key:
        slot = (slot + 1) & (len(tally.slots) - 1)
    if tally.slots[slot]:
        known = tally.rules[tally.slots[slot]]
        if known.anchor != anchor:
            count_instance(tally.phrases, known, anchor, weight, whole)
    elif is_sound(_aligned(tally), rule, tally.places):
        start_count(rule, anchor)
        count_instance(tally.phrases, rule, anchor, weight, whole)
        tally.slots[slot] = tally.size[0]
        tally.size[0] += 1


@inlined
def _block(phrases: Phrases, start: int, end: int) -> Block:
    low, high = phrases.ranges[start, end - start - 1, 0], phrases.ranges[start, end - start - 1, 1]
    return start, end, int(np.int64(low)), int(np.int64(high))


@inlined
def _cut_last_hole(tally: Tally, anchor: int, outer: Block, hole: Block, earliest: int) -> None:
    """Count the rules of `outer` that have `hole`, if that is one, and another after it."""
    symbols = outer[1] - outer[0] - max(hole[1] - hole[0] - 1, 0)
    for start in range(earliest, outer[1]):
        for end in range(start + max(symbols + 1 - MAX_SOURCE, 1), outer[1] + 1):
            other = _block(tally.phrases, start, end)
            if other[3] != NO_PHRASE:
                first, second = (other, _NO_HOLE) if hole[0] < 0 else (hole, other)
                _count(tally, anchor, outer, first, second, 1)


@inlined
def _cut_rules(tally: Tally, anchor: int, outer: Block) -> None:
    """Count the rules of `outer` that have variables, and `anchor` as their first word."""
    if outer[0] < anchor:
        leading = _block(tally.phrases, outer[0], anchor)
        if outer[1] - anchor < MAX_SOURCE:
            _count(tally, anchor, outer, leading, _NO_HOLE, 1)
        _cut_last_hole(tally, anchor, outer, leading, anchor + 1)
        return
    _cut_last_hole(tally, anchor, outer, _NO_HOLE, anchor + 1)
    for start in range(anchor + 1, min(anchor + MAX_SOURCE - 2, outer[1])):
        for end in range(start + 1, outer[1] - 1):
            hole = _block(tally.phrases, start, end)
            if hole[3] != NO_PHRASE:
                _cut_last_hole(tally, anchor, outer, hole, end + 1)


@inlined
def _count_loose(tally: Tally, anchor: int, outer: Block) -> None:
    """Count `outer` with an unlinked English word before it, such as an article, or after it."""
    phrases = tally.phrases
    pair = phrases.pair_of[anchor]
    base = phrases.target_starts[pair]
    size = phrases.target_starts[pair + 1] - phrases.target_starts[pair]
    start, end, low, high = outer
    if low > 0 and not phrases.linked_to[base + low - 1]:
        _count(tally, anchor, (start, end, low - 1, high), _NO_HOLE, _NO_HOLE, 1)
    if high < size and not phrases.linked_to[base + high]:
        _count(tally, anchor, (start, end, low, high + 1), _NO_HOLE, _NO_HOLE, 1)


@inlined
def _outer(phrases: Phrases, start: int, end: int) -> Block:
    """The phrase pair over `start:end`, which may have one unlinked source word at either end."""
    first = start + (phrases.reach[start, 1] == NO_PHRASE)
    last = end - (phrases.reach[end - 1, 1] == NO_PHRASE)
    if (
        first >= last
        or (first > start and phrases.opens_clause[first])
        or (last < end and phrases.opens_clause[last])
    ):
        return start, end, 0, NO_PHRASE
    inner = _block(phrases, first, last)
    return start, end, inner[2], inner[3]


@kernel
def _count_anchors(tally: Tally, anchors: Array) -> int:
    """Count into `tally.rules[1:]`; return where they end, or `_OVERFLOW`."""
    phrases = tally.phrases
    tally.size[0] = 1
    for anchor in anchors:
        pair = phrases.pair_of[anchor]
        first, last = phrases.source_starts[pair], phrases.source_starts[pair + 1]
        for start in range(max(first, anchor + 1 - MAX_SPAN), anchor + 1):
            if start < anchor and _block(phrases, start, anchor)[3] == NO_PHRASE:
                continue
            for end in range(anchor + 1, min(start + MAX_SPAN, last) + 1):
                outer = _outer(phrases, start, end)
                if outer[3] == NO_PHRASE:
                    continue
                if start == anchor and end - start <= MAX_SOURCE:
                    _count(tally, anchor, outer, _NO_HOLE, _NO_HOLE, 1)
                    _count_loose(tally, anchor, outer)
                _cut_rules(tally, anchor, outer)
        low, high = np.int64(phrases.reach[anchor, 0]), np.int64(phrases.reach[anchor, 1])
        if 0 < high - low <= 2 and _block(phrases, anchor, anchor + 1)[3] == NO_PHRASE:
            _count(tally, anchor, (anchor, anchor + 1, int(low), int(high)), _NO_HOLE, _NO_HOLE, 0)
        if tally.size[0] == len(tally.rules):
            return _OVERFLOW
    return int(tally.size[0])


def count_rules(aligned: AlignedCorpus, anchors: Array, capacity: int) -> Iterator[Array]:
    """The anchors' rules, in as many parts as it takes for each to fit in `capacity`, a power of
    two. A source side's rules are all in one part, which is valid until the next is asked for."""
    rules = np.empty(capacity, RULE)
    slots = np.empty(2 * capacity, np.int32)
    size = np.zeros(1, np.int64)
    places = np.zeros(MAX_SOURCE, np.int64)
    waiting = [(0, 1)]
    while waiting:
        part, parts = waiting.pop()
        slots.fill(0)
        end = _count_anchors(Tally(*aligned, rules, slots, size, places, part, parts), anchors)
        if end != _OVERFLOW:
            yield rules[1:end]
        elif parts < _MOST_PARTS:
            waiting += [(part + step * parts, 4 * parts) for step in range(4)]
        else:  # a few source sides alone have that many translations
            rules = np.empty(2 * len(rules), RULE)
            slots = np.empty(2 * len(slots), np.int32)
            waiting.append((part, parts))
