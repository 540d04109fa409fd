"""Which English words are negative, by their shape and by the Chinese that they translate."""

import numpy as np

from tiaoxu.checks.polarity import AFFIXED, NEGATIVE_CHARACTER, negativity
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.rules.lexicon import linked_tokens
from tiaoxu.util.arrays import Array

_NEGATED = 0.35  # the share of a word's links that must go to a negation, or to the word after one


def affixed_negatives(corpus: Corpus, links: Links, words: tuple[list[str], list[str]]) -> set[str]:
    """The English words whose prefix or suffix negates. `words` are both vocabularies."""
    source, target = words
    marked = np.array([bool(NEGATIVE_CHARACTER.search(word)) for word in source])[corpus.source]
    marked |= np.roll(marked, 1) & (corpus.opens_clause == 0)
    sources, targets = linked_tokens(corpus, links)
    english = corpus.target[targets]
    negated = np.bincount(english, marked[sources], len(target))
    often = negated > _NEGATED * np.bincount(english, minlength=len(target))
    return {target[word] for word in np.flatnonzero(often) if AFFIXED.fullmatch(target[word])}


def degrees_of(target: list[str], affixed: set[str]) -> Array:
    """Each English word's `Negativity`."""
    return np.array([negativity(word, affixed) for word in target])
