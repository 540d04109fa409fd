"""How likely each word of a translation is to be right, and the sentence as a whole."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.features.lexical import Lexical
from tiaoxu.grammar.columns import Column
from tiaoxu.text.rendering import source_of
from tiaoxu.text.tokens import Token, TokenKind, Word

DOUBTFUL = 0.45
_GUESSED = 0.4  # the most for a word that no rule translated: a reader should always check it
_PER_DOUBT = 0.4  # so that one is enough to make a sentence doubtful


class WordFeatures(NamedTuple):
    """What is known of one English word."""

    bias: float  # infinite for a word that is certain
    posterior: float  # of the clause's translations that have the word
    copied: float  # a number, a protected span, a glossary term or the team's own sentence
    guessed: float  # romanised or left as it was
    split: float  # from part of a word that the model lacks
    unlinked: float
    forward: float  # these three are its rule's features
    lexical: float
    rarity: float
    fluency: float  # the word model's gain for each of its rule's words


# A logistic model of whether a reference has the word; `benchmarks/confidence.py` fits it.
WEIGHTS = WordFeatures(
    bias=-0.06,
    posterior=1.24,
    copied=0.82,
    guessed=-0.86,
    split=-0.57,
    unlinked=0.68,
    forward=0.08,
    lexical=0.6,
    rarity=-0.45,
    fluency=0.29,
)
_CERTAIN = (Origin.GLOSSARY, Origin.MEMORY)
# An imported model has none of these, and a small one no word model. They then count as zero.
_OPTIONAL = dict.fromkeys([*Column, *Lexical.names], 0.0)


def word_features(node: Node, tokens: Sequence[Token], names: list[str]) -> Iterator[WordFeatures]:
    """For each word under a detailed node, in the translation's order."""
    assert node.features is not None
    own = sum(isinstance(part, Word) for part in node.target)
    values = _OPTIONAL | dict(zip(names, node.features.tolist(), strict=True)) if own else {}
    for part in node.target:
        if isinstance(part, int):
            yield from word_features(node.children[part], tokens, names)
            continue
        kinds = [tokens[place].kind for place in part.sources]
        guessed = node.origin is Origin.UNKNOWN and part.text[:1].isalpha()
        yield WordFeatures(
            bias=math.inf if node.origin in _CERTAIN or TokenKind.VERBATIM in kinds else 1.0,
            posterior=part.posterior,
            copied=not guessed and source_of(part, tokens) is not None,
            guessed=guessed,
            split=TokenKind.SPLIT in kinds,
            unlinked=not kinds,
            forward=values[Column.TARGET_GIVEN_SOURCE],
            lexical=values[Column.LEXICAL_TARGET_GIVEN_SOURCE] / own,
            rarity=values[Column.RARITY],
            fluency=values["word_sequence"] / own,
        )


def _chance(features: WordFeatures) -> float:
    if features.bias == math.inf:
        return 1.0
    chance = (1 + math.tanh(sum(map(operator.mul, WEIGHTS, features, strict=True)) / 2)) / 2
    return round(min(chance, _GUESSED) if features.guessed else chance, 3)


def word_confidences(root: Node, tokens: Sequence[Token], names: list[str]) -> list[float]:
    """For each word of a detailed tree, the chance that a reference would have it."""
    return [_chance(features) for features in word_features(root, tokens, names)]


def sentence_confidence(words: Sequence[str], confidences: Sequence[float], doubts: int) -> float:
    """The share of its characters that are expected to be right, less for each of the check's
    doubts."""
    total = sum(len(word) * chance for word, chance in zip(words, confidences, strict=True))
    return round(_PER_DOUBT**doubts * total / max(sum(map(len, words)), 1), 3)
