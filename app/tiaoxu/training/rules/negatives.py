"""Which English words are negative, by their shape and by the Chinese that they translate."""

import re

import numpy as np

from tiaoxu.checks.polarity import negativity
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.rules.lexicon import linked_tokens
from tiaoxu.util.arrays import Array

# A word of this shape may be negative, as "inactive" is and "inmate" is not.
_AFFIXED = re.compile(r"(?:un|non|dis|i[nmlr])(?P<base>\w{4,})|\w{3,}less(?:ly|ness)?")
_NEGATING = re.compile("[不没未无非勿否]")
_COMMON_WORDS = 30_000  # a prefix must stand before one of these
_NEGATED = 0.35  # the share of a word's links that must go to a negation, or to the word after one


def affixed_negatives(corpus: Corpus, links: Links, words: tuple[list[str], list[str]]) -> set[str]:
    """The English words whose prefix or suffix negates. `words` are both vocabularies."""
    source, target = words
    marked = np.array([bool(_NEGATING.search(word)) for word in source])[corpus.source]
    marked |= np.roll(marked, 1) & (corpus.opens_clause == 0)
    sources, targets = linked_tokens(corpus, links)
    english = corpus.target[targets]
    negated = np.bincount(english, marked[sources], len(target))
    often = negated > _NEGATED * np.bincount(english, minlength=len(target))
    common = {None, *target[:_COMMON_WORDS]}
    shaped = (_AFFIXED.fullmatch(target[word]) for word in np.flatnonzero(often))
    return {found[0] for found in shaped if found and found["base"] in common}


def degrees_of(target: list[str], affixed: set[str]) -> Array:
    """Each English word's `Negativity`."""
    return np.array([negativity(word, affixed) for word in target])
