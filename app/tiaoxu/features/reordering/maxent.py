"""The maximum-entropy classifier, over the words at the boundaries of an instance's strings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tiaoxu.features.reordering.patterns import (
    BLOCKS,
    CLASS_LABELS,
    SOURCE_STRINGS,
    STRINGS,
    SWAPPED,
    string_of,
)
from tiaoxu.grammar.table import NO_NODE, Trie, word_child
from tiaoxu.nn.layers import add
from tiaoxu.nn.weights import unstepped
from tiaoxu.search.end_words import NO_WORD, UNREAD, EndWordModel
from tiaoxu.util.arrays import Array, Record, frozen, offsets
from tiaoxu.util.hashing import BUCKET_SHIFT, KEY_BITS, Hash, mix, short_key
from tiaoxu.util.kernels import allocating, inlined, kernel

# An instance's strings, as `patterns.string_of` numbers them. F is a run of the rule's own words.
_BEFORE, _F1, _X1, _F2, _X2, _F3, _AFTER, _X1_ENGLISH, _X2_ENGLISH = range(STRINGS)
_NONE = -1  # in place of a word
_UNUSED = -2  # in place of a template


def _first(string: int) -> int:
    return 2 * string


def _last(string: int) -> int:
    return 2 * string + 1


# A template is one boundary word or two. Hiero's patterns take single words, and blocks their
# conjunctions too. A stored key holds its template's place, so the order is part of the format.
_SINGLES = (
    _NONE,
    _last(_BEFORE),
    _last(_F1),
    _first(_X1),
    _last(_X1),
    _first(_F2),
    _last(_F2),
    _first(_X2),
    _last(_X2),
    _first(_F3),
    _first(_AFTER),
    _first(_X1_ENGLISH),
    _last(_X1_ENGLISH),
    _first(_X2_ENGLISH),
    _last(_X2_ENGLISH),
)
_PAIRS = (
    (_first(_X1), _first(_X2)),
    (_last(_X1), _last(_X2)),
    (_last(_X1), _first(_X2)),
    (_first(_X1), _last(_X2)),
    (_last(_BEFORE), _first(_X1)),
    (_last(_X2), _first(_AFTER)),
    (_first(_X1_ENGLISH), _first(_X2_ENGLISH)),
    (_last(_X1_ENGLISH), _last(_X2_ENGLISH)),
    (_first(_X1), _first(_X1_ENGLISH)),
    (_last(_X1), _last(_X1_ENGLISH)),
)
_MORE_CONTEXT = (_first(_BEFORE), _first(_F1), _last(_F3), _last(_AFTER))
TEMPLATES = len(_SINGLES) + len(_PAIRS)
NO_KEY = -1


def _templates(of_rules: Sequence[int]) -> Array:
    table = np.full((BLOCKS + 1, TEMPLATES, 2), _NONE, np.int32)
    table[:BLOCKS, :, 0] = [*of_rules, *[_UNUSED] * (TEMPLATES - len(of_rules))]
    table[BLOCKS] = [*((word, _NONE) for word in _SINGLES), *_PAIRS]
    return frozen(table)


_FIRST_END = _first(_X1_ENGLISH)
_END_TEMPLATES = frozen(
    [
        [word - _FIRST_END if word >= _FIRST_END else UNREAD for word in template]
        for template in _templates(())[BLOCKS]
        if max(template) >= _FIRST_END
    ],
    np.int32,
)
# [pattern, template]. A model has the usual ones; with the others, it reads as far as `neural`.
USUAL_TEMPLATES = _templates(_SINGLES)
WIDE_TEMPLATES = _templates([*_SINGLES, *_MORE_CONTEXT])


@inlined
def reads_target(template: Array) -> bool:
    """Whether a template needs a variable's English."""
    return bool(max(template[0], template[1]) >= 2 * SOURCE_STRINGS)


@inlined
def _hash(
    template: Array, place: int, instance: Record, sides: tuple[Array, Array], strings: int
) -> Hash:
    """Of a template's words in the instance's first so many strings."""
    key = mix(np.uint64(0), TEMPLATES * instance.pattern + place)
    for word in template:
        if word != _NONE and word >> 1 < strings:
            start, end = string_of(instance, word >> 1)
            words = sides[int(word >> 1 >= SOURCE_STRINGS)]
            found = max(words[end - 1 if word & 1 else start], -1) if start < end else NO_WORD
            key = mix(key, found)
    return key


@inlined
def feature_key(templates: Array, instance: Record, sides: tuple[Array, Array], place: int) -> int:
    """A hash of a template's words in one instance; `NO_KEY` if its pattern lacks the template."""
    template = templates[instance.pattern, place]
    if template[0] == _UNUSED:
        return NO_KEY
    return short_key(_hash(template, place, instance, sides, STRINGS))


def index_keys(keys: Array) -> Trie:
    """Sorted keys, in buckets by their high bits."""
    starts = frozen(
        offsets(np.bincount(keys >> BUCKET_SHIFT, minlength=1 << KEY_BITS - BUCKET_SHIFT))
    )
    return Trie(frozen(keys), starts, starts)


@inlined
def feature_row(index: Trie, key: int) -> int:
    """The row of weights for a key, or `NO_NODE`."""
    return NO_NODE if key == NO_KEY else word_child(index, key >> BUCKET_SHIFT, key)


@allocating
def logits_of(
    templates: Array,
    index: Trie,
    weights: Array,
    instances: Array,
    sides: tuple[Array, Array],
    head: int,
) -> Array:
    """`weights[feature, head]`; the first head reads the source alone."""
    logits = np.zeros((len(instances), CLASS_LABELS), np.float32)
    for number in range(len(instances)):
        instance = instances[number]
        for place in range(TEMPLATES):
            if head or not reads_target(templates[instance.pattern, place]):
                row = feature_row(index, feature_key(templates, instance, sides, place))
                if row != NO_NODE:
                    add(logits[number], weights[row, head])
    return logits


@kernel
def _read_blocks(
    model: EndWordModel, index: Trie, instances: Array, edges: Array, source: Array
) -> None:
    """Add what the source says to each edge's odds, and start the hashes that need its English."""
    templates = USUAL_TEMPLATES[BLOCKS]
    for number in range(len(instances)):
        instance = instances[number]
        waiting = 0
        for place in range(TEMPLATES):
            key = _hash(templates[place], place, instance, (source, source), SOURCE_STRINGS)
            if reads_target(templates[place]):
                model.seeds[edges[number], waiting] = key
                waiting += 1
                continue
            row = feature_row(index, short_key(key))
            if row != NO_NODE:
                model.odds[edges[number]] += model.weights[row]


class Maxent:
    """The classifier, from the arrays in its file."""

    def __init__(self, arrays: dict[str, Array], templates: Array = USUAL_TEMPLATES) -> None:
        self._templates = templates
        self._index = index_keys(np.cumsum(arrays["key_steps"], dtype=np.int32))
        self._weights = unstepped(arrays)

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """[instance, label]; only a `full` one reads the target."""
        model = self._templates, self._index, self._weights
        return logits_of(*model, instances, (source, target), int(full))

    @cached_property
    def _inverting(self) -> Array:
        return frozen(self._weights[:, 1, SWAPPED] - self._weights[:, 1, 0])

    def end_words(
        self, instances: Array, edges: Array, source: Array, count: int, prior: float
    ) -> EndWordModel:
        """The full model of two blocks, for a graph of `count` edges, of which some are instances.
        `prior` is the log odds of inverting."""
        odds = np.full(count, np.nan, np.float32)
        odds[edges] = prior
        seeds = np.empty((count, len(_END_TEMPLATES)), np.uint64)
        keys, buckets, _ = self._index
        model = EndWordModel(_END_TEMPLATES, keys, buckets, self._inverting, odds, seeds)
        _read_blocks(model, self._index, instances, edges, source)
        return model
