"""The maximum-entropy classifier, over the words at the boundaries of an instance's strings."""

import numpy as np

from tiaoxu.grammar.table import NO_NODE, Trie, word_child
from tiaoxu.kernels import Array, Record, allocating, frozen, inlined, kernel, mix, offsets
from tiaoxu.neural.layers import add
from tiaoxu.reordering.patterns import ANSWERS, BLOCKS, SOURCE_STRINGS, string_of

# A word is twice its string's number, plus one if it is the last. A template is one word or two;
# the patterns of Hiero take single words, and blocks their conjunctions too.
_NONE = -1
_SINGLES = (_NONE, 1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16, 17)
_PAIRS = ((4, 8), (5, 9), (5, 8), (4, 9), (1, 4), (9, 12), (14, 16), (15, 17), (4, 14), (5, 15))
_TEMPLATES = frozen([*((word, _NONE) for word in _SINGLES), *_PAIRS], np.int32)
TEMPLATES, _SINGLE_COUNT = len(_TEMPLATES), len(_SINGLES)
_BUCKET_SHIFT = 13
NO_KEY = -1


@inlined
def reads_target(template: int) -> bool:
    return bool(max(_TEMPLATES[template, 0], _TEMPLATES[template, 1]) >= 2 * SOURCE_STRINGS)


@kernel
def feature_key(instance: Record, sides: tuple[Array, Array], template: int) -> int:
    if template >= _SINGLE_COUNT and instance.pattern != BLOCKS:
        return NO_KEY
    key = mix(np.uint64(0), TEMPLATES * instance.pattern + template)
    for word in _TEMPLATES[template]:
        if word != _NONE:
            start, end = string_of(instance, word >> 1)
            words = sides[int(word >> 1 >= SOURCE_STRINGS)]
            key = mix(key, max(words[end - 1 if word & 1 else start], -1) if start < end else -2)
    return int(np.int64(key >> np.uint64(33)))


def index_keys(keys: Array) -> Trie:
    """Sorted keys, in buckets by their high bits."""
    starts = frozen(offsets(np.bincount(keys >> _BUCKET_SHIFT, minlength=1 << 31 - _BUCKET_SHIFT)))
    return Trie(frozen(keys), starts, starts)


@inlined
def feature_row(index: Trie, instance: Record, sides: tuple[Array, Array], template: int) -> int:
    key = feature_key(instance, sides, template)
    return NO_NODE if key == NO_KEY else word_child(index, key >> _BUCKET_SHIFT, key)


@allocating
def logits_of(
    index: Trie, weights: Array, instances: Array, sides: tuple[Array, Array], head: int
) -> Array:
    """`weights[feature, head]`; the first head reads the source alone."""
    logits = np.zeros((len(instances), ANSWERS), np.float32)
    for number in range(len(instances)):
        for template in range(TEMPLATES):
            if head or not reads_target(template):
                row = feature_row(index, instances[number], sides, template)
                if row != NO_NODE:
                    add(logits[number], weights[row, head])
    return logits


class Maxent:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self._index = index_keys(np.cumsum(arrays["key_steps"], dtype=np.int32))
        self._weights = frozen(arrays["weights"] * arrays["step"], np.float32)

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        return logits_of(self._index, self._weights, instances, (source, target), int(full))
