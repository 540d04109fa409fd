"""The phrase pairs that agree with the links: what rules are cut from."""

from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.hiero import MAX_SPAN
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.training.data.alignment import ClassWords, Links
from tiaoxu.training.data.corpus import LONGEST_SENTENCE, Corpus
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

NO_PHRASE = 0  # as the end of a target range
FORBIDDEN = -2  # in place of a word that no rule may hold: a class with no partner


class Phrases(NamedTuple):
    """Places in `source` and `target` are in the whole corpus; `reach` and `ranges` hold places in
    a sentence."""

    source: Array
    target: Array
    pair_of: Array  # for each source token
    files: Array  # these three are for each pair
    genres: Array
    weights: Array
    source_starts: Array
    target_starts: Array
    opens_clause: Array
    reach: Array  # [source token]: the range of the target words linked to it
    back: Array  # [target token]: the range of the source words linked to it
    linked_to: Array  # [target token]: a bit for each linked source token, modulo 32
    ranges: Array  # [source token, length - 1]: the target range of the tight phrase pair there


@inlined
def _widen(bounds: Array, row: int, place: int) -> None:
    empty = bounds[row, 1] == NO_PHRASE
    bounds[row, 0] = place if empty else min(bounds[row, 0], place)
    bounds[row, 1] = max(bounds[row, 1], place + 1)


@kernel
def _tight_phrases(phrases: Phrases, pair: int, back: Array) -> None:
    first, last = phrases.source_starts[pair], phrases.source_starts[pair + 1]
    for start in range(first, last):
        if phrases.reach[start, 1] == NO_PHRASE:
            continue
        low, high = LONGEST_SENTENCE, 0
        for end in range(start + 1, min(start + MAX_SPAN, last) + 1):
            if end > start + 1 and phrases.opens_clause[end - 1]:
                break
            if phrases.reach[end - 1, 1] == NO_PHRASE:
                continue
            low, high = min(low, phrases.reach[end - 1, 0]), max(high, phrases.reach[end - 1, 1])
            for target in range(low, high):
                if back[target, 1] and (
                    back[target, 0] < start - first or back[target, 1] > end - first
                ):
                    break
            else:
                phrases.ranges[start, end - start - 1, 0] = low
                phrases.ranges[start, end - start - 1, 1] = high


@kernel
def _fill(phrases: Phrases, links: Links) -> None:
    for pair in range(len(links.starts) - 1):
        back = phrases.back[phrases.target_starts[pair] :]
        for link in range(links.starts[pair], links.starts[pair + 1]):
            source, target = int(links.sources[link]), int(links.targets[link])
            token = phrases.source_starts[pair] + source
            _widen(phrases.reach, token, target)
            _widen(back, target, source)
            phrases.linked_to[phrases.target_starts[pair] + target] |= 1 << (token & 31)
        _tight_phrases(phrases, pair, back)


def find_phrases(corpus: Corpus, links: Links, classes: ClassWords) -> Phrases:
    """Index the links, and find every tight phrase pair of up to `MAX_SPAN` words."""
    size = len(corpus.source)
    english = corpus.target[: corpus.target_starts[corpus.pairs]]
    phrases = Phrases(
        corpus.source.copy(),
        english.copy(),
        np.repeat(np.arange(corpus.pairs, dtype=np.int32), np.diff(corpus.source_starts)),
        corpus.files,
        corpus.genres,
        corpus.weights,
        corpus.source_starts,
        corpus.target_starts,
        np.append(corpus.opens_clause, np.uint8(1)),
        np.zeros((size, 2), np.uint8),
        np.zeros((len(english), 2), np.uint8),
        np.zeros(len(english), np.uint32),
        np.zeros((size, MAX_SPAN, 2), np.uint8),
    )
    _fill(phrases, links)
    phrases.source[classes.source[corpus.source] & (phrases.reach[:, 1] == NO_PHRASE)] = FORBIDDEN
    phrases.target[classes.target[english] & (phrases.linked_to == 0)] = FORBIDDEN
    return phrases


@allocating
def origins_of(text: Phrases) -> Array:
    """For each English word, the first source word that it is linked to, as a place in the corpus.
    One with no link goes with the word after it, or is `ABSENT`."""
    origins = np.empty(len(text.target), np.int32)
    for pair in range(len(text.source_starts) - 1):
        place = ABSENT
        for word in range(text.target_starts[pair + 1] - 1, text.target_starts[pair] - 1, -1):
            place = text.source_starts[pair] + text.back[word, 0] if text.back[word, 1] else place
            origins[word] = place
    return origins


@inlined
def translation_of(text: Phrases, pair: int, start: int, end: int) -> tuple[int, int]:
    """The English that the source words `start:end` are linked to, as places in the sentence. It
    ends at `NO_PHRASE` if there is none, or if other source words are linked into it."""
    low = 255
    high = NO_PHRASE
    first = text.source_starts[pair]
    for word in range(start, end):
        if text.reach[word, 1] != NO_PHRASE:
            low, high = min(low, text.reach[word, 0]), max(high, text.reach[word, 1])
    for word in range(text.target_starts[pair] + low, text.target_starts[pair] + high):
        linked = text.back[word]
        if linked[1] and (first + linked[0] < start or first + linked[1] > end):
            return low, NO_PHRASE
    return low, high
