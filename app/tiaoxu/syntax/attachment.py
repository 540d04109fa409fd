"""The attachment model: which of two members of a family comes first in English.

A *family* is a head and its dependents. For two members, a logistic regression over hashed features
gives the log odds that they swap places.
"""

import numpy as np

from tiaoxu.syntax.parsed import Parsed, find_family, label_of, member_span, naming_word
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.hashing import bucket, mix
from tiaoxu.util.kernels import allocating, inlined, subroutine

WEIGHTS = 1 << 19
NEAREST = 4  # on each side of a head, only this many dependents can move

# What is known of a pair, for its first member and then for its second: its category, its head's
# word, the word that names it, and its length. Then the family's head, and the pair's place.
_FACTS = 13
(
    _CATEGORY_1,
    _WORD_1,
    _NAME_1,
    _LENGTH_1,
    _CATEGORY_2,
    _WORD_2,
    _NAME_2,
    _LENGTH_2,
    _HEAD_TAG,
    _HEAD_WORD,
    _HEAD_LABEL,
    _DISTANCE,
    _BEFORE,
) = range(_FACTS)
_OF_A_MEMBER = _CATEGORY_2 - _CATEGORY_1
# Each feature joins some facts. A stored weight's slot follows from these, in this order.
_FEATURES = (
    (_CATEGORY_1, _CATEGORY_2),
    (_CATEGORY_1, _CATEGORY_2, _HEAD_TAG, _DISTANCE),
    (_CATEGORY_1, _CATEGORY_2, _HEAD_TAG, _HEAD_LABEL),
    (_CATEGORY_1, _CATEGORY_2, _LENGTH_1, _LENGTH_2),
    (_CATEGORY_1, _CATEGORY_2, _NAME_1),
    (_CATEGORY_1, _CATEGORY_2, _NAME_2),
    (_CATEGORY_1, _CATEGORY_2, _WORD_1),
    (_CATEGORY_1, _CATEGORY_2, _WORD_2),
    (_CATEGORY_1, _CATEGORY_2, _HEAD_WORD),
    (_CATEGORY_1, _CATEGORY_2, _BEFORE),
    (_CATEGORY_2, _NAME_1, _LENGTH_1, _HEAD_TAG),
    (_NAME_1, _NAME_2),
)
FEATURES = len(_FEATURES)
_MASKS = frozen([sum(1 << fact for fact in feature) for feature in _FEATURES], np.int64)
_LENGTHS = frozen([0, 0, 1, 2, 3, 3, 4, 4, 4, 5], np.int64)  # in bands


@inlined
def find_movable(clause: Parsed, head: int, family: Array) -> int:
    """Note the head and its nearest dependents in order; return their number."""
    size, middle = find_family(clause, head, family)
    first, end = max(middle - NEAREST, 0), min(middle + NEAREST + 1, size)
    for place in range(first, end):
        family[place - first] = family[place]
    return end - first


@subroutine
def near_dependents(clause: Parsed) -> Array:
    """Flags for the words that can move around their heads."""
    near = np.zeros(len(clause.words), np.bool_)
    family = np.empty(len(clause.words), np.int64)
    for head in range(clause.limit):
        for word in family[: find_movable(clause, head, family)]:
            near[word] |= word != head
    return near


@inlined
def _describe(clause: Parsed, head: int, word: int, facts: Array) -> None:
    start, end = member_span(clause, head, word)
    side = 0 if word == head else 1 if word < head else 2
    label = label_of(clause, word) + 1 if end - start > 1 else 0
    facts[_CATEGORY_1] = side << 16 | label << 8 | clause.tags[word]
    facts[_WORD_1] = max(clause.words[word], -1)
    facts[_NAME_1] = max(clause.words[word if word == head else naming_word(clause, word)], -1)
    facts[_LENGTH_1] = _LENGTHS[min(end - start, len(_LENGTHS) - 1)]


@subroutine
def new_slots() -> Array:
    """Scratch for `find_slots`."""
    return np.empty(FEATURES + _FACTS, np.int64)


@inlined
def find_slots(
    clause: Parsed, head: int, members: Array, first: int, second: int, slots: Array
) -> None:
    """Put the places of the weights of a pair's features at the start of `slots`."""
    facts = slots[FEATURES:]
    _describe(clause, head, members[first], facts)
    _describe(clause, head, members[second], facts[_OF_A_MEMBER:])
    facts[_HEAD_TAG] = clause.tags[head]
    facts[_HEAD_WORD] = max(clause.words[head], -1)
    facts[_HEAD_LABEL] = label_of(clause, head)
    facts[_DISTANCE] = min(second - first, 3)
    facts[_BEFORE] = label_of(clause, members[first - 1]) if first else -1
    for feature in range(FEATURES):
        key = np.uint64(feature)
        for fact in range(_FACTS):
            if _MASKS[feature] >> fact & 1:
                key = mix(key, facts[fact])
        slots[feature] = bucket(key, WEIGHTS)


@allocating
def swap_odds(clause: Parsed, weights: Array) -> Array:
    """[earlier word, later word]: the log odds that they swap; 0 unless they are of one family."""
    odds = np.zeros((len(clause.words), len(clause.words)), np.float32)
    family = np.empty(len(clause.words), np.int64)
    slots = new_slots()
    for head in range(clause.limit):
        members = family[: find_movable(clause, head, family)]
        for second in range(len(members)):
            for first in range(second):
                find_slots(clause, head, members, first, second, slots)
                for slot in slots[:FEATURES]:
                    odds[members[first], members[second]] += weights[slot]
    return odds
