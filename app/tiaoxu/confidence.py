"""How likely each word of a translation is to be right, and the sentence as a whole."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.text.rendering import source_of
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node, Word

DOUBTFUL = 0.45
_GUESSED = 0.4  # the most for a word that no rule translated: a reader should always check it


class Signs(NamedTuple):
    """What is known of one English word."""

    always: float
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
WEIGHTS = Signs(-0.06, 1.24, 0.82, -0.86, -0.57, 0.68, 0.08, 0.6, -0.45, 0.29)
_CERTAIN = ("glossary", "memory", "verbatim")


def signs_of(node: Node, tokens: Sequence[Token], names: list[str]) -> Iterator[Signs]:
    """For each word under a detailed node, in the translation's order."""
    assert node.features is not None
    own = sum(isinstance(part, Word) for part in node.target)
    values = dict(zip(names, node.features.tolist(), strict=True)) if own else {}
    for part in node.target:
        if isinstance(part, int):
            yield from signs_of(node.children[part], tokens, names)
            continue
        kinds = [tokens[place].kind for place in part.sources]
        guessed = node.origin == "unknown" and part.text[:1].isalpha()
        yield Signs(
            math.inf if node.origin in _CERTAIN or "verbatim" in kinds else 1.0,
            part.posterior,
            not guessed and source_of(part, tokens) is not None,
            guessed,
            "split" in kinds,
            not kinds,
            values.get("target_given_source", 0.0),
            values.get("lexical_target_given_source", 0.0) / own,
            values.get("rarity", 0.0),
            values.get("word_sequence", 0.0) / own,
        )


def _chance(signs: Signs) -> float:
    if signs.always == math.inf:
        return 1.0
    chance = (1 + math.tanh(sum(map(operator.mul, WEIGHTS, signs)) / 2)) / 2
    return round(min(chance, _GUESSED) if signs.guessed else chance, 3)


def word_confidences(root: Node, tokens: Sequence[Token], names: list[str]) -> list[float]:
    return [_chance(signs) for signs in signs_of(root, tokens, names)]


def sentence_confidence(words: Sequence[str], confidences: Sequence[float]) -> float:
    """The share of its characters that are expected to be right."""
    total = sum(len(word) * chance for word, chance in zip(words, confidences, strict=True))
    return round(total / max(sum(map(len, words)), 1), 3)
