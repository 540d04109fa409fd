"""Word translation probabilities, counted from the links, and the lexical weights of rules."""

from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.table import NO_NODE, Trie, word_child
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.util.arrays import Array, Record, offsets
from tiaoxu.util.kernels import inlined, kernel

NULL = 0  # on either side, what an unaligned word is linked to
_FLOOR = 1e-7


class Lexicon(NamedTuple):
    """One entry for each pair of words that was ever linked, sorted by source and then target."""

    entries: Trie  # a source word's "children" are its entries, labelled by target word
    target_given_source: Array
    source_given_target: Array


def linked_tokens(corpus: Corpus, links: Links) -> tuple[Array, Array]:
    """Both ends of each link, as places in the whole corpus."""
    counts = np.diff(links.starts)
    return (
        np.repeat(corpus.source_starts[:-1], counts) + links.sources,
        np.repeat(corpus.target_starts[: corpus.pairs], counts) + links.targets,
    )


def count_lexicon(corpus: Corpus, links: Links, source_size: int) -> Lexicon:
    """Relative frequencies of the links, in both directions."""
    sources, targets = linked_tokens(corpus, links)
    english = corpus.target[: corpus.target_starts[corpus.pairs]]
    keys = [
        corpus.source[sources].astype(np.int64) << 32 | english[targets],
        np.delete(corpus.source, sources).astype(np.int64) << 32 | NULL,
        np.delete(english, targets).astype(np.int64),
    ]
    entries, counts = np.unique(np.concatenate(keys), return_counts=True)
    source, target = (entries >> 32).astype(np.int32), entries.astype(np.int32)
    first = offsets(np.bincount(source, minlength=source_size))
    return Lexicon(
        Trie(target, first, first),
        (counts / np.bincount(source, counts)[source]).astype(np.float32),
        (counts / np.bincount(target, counts)[target]).astype(np.float32),
    )


def share_translated_as(lexicon: Lexicon, target_words: Array) -> Array:
    """For each source word, the share of its links that go to the flagged target words."""
    sizes = np.diff(lexicon.entries.first_child)
    shares = lexicon.target_given_source * target_words[lexicon.entries.labels]
    return np.bincount(np.repeat(np.arange(len(sizes)), sizes), shares, len(sizes))


@inlined
def _lookup(lexicon: Lexicon, probabilities: Array, source: int, target: int) -> float:
    entry = word_child(lexicon.entries, source, target)
    return _FLOOR if entry == NO_NODE else max(float(probabilities[entry]), _FLOOR)


@inlined
def _weigh(lexicon: Lexicon, rule: Record) -> tuple[float, float]:
    forward, backward = 0.0, 0.0
    for target in rule.target[: rule.length]:
        if target > 0:
            best = _lookup(lexicon, lexicon.target_given_source, NULL, target)
            for source in rule.source:
                if source > 0:
                    best = max(best, _lookup(lexicon, lexicon.target_given_source, source, target))
            forward += np.log(best)
    for source in rule.source:
        if source > 0:
            best = _lookup(lexicon, lexicon.source_given_target, source, NULL)
            for target in rule.target[: rule.length]:
                if target > 0:
                    best = max(best, _lookup(lexicon, lexicon.source_given_target, source, target))
            backward += np.log(best)
    return forward, backward


@kernel
def _weigh_rules(lexicon: Lexicon, rules: Array, forward: Array, backward: Array) -> None:
    for place in range(len(rules)):
        forward[place], backward[place] = _weigh(lexicon, rules[place])


def lexical_weights(lexicon: Lexicon, rules: Array) -> tuple[Array, Array]:
    """Each rule's log lexical weight of its target given its source, and the reverse. Each word is
    explained by its likeliest partner in the rule, so one instance's links do not matter."""
    forward, backward = np.zeros((2, len(rules)), np.float32)
    _weigh_rules(lexicon, rules, forward, backward)
    return forward, backward
