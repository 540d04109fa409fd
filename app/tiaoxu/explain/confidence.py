"""How likely each word of a translation is to be right, and the sentence as a whole."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.explain.clues import Clues
from tiaoxu.features.lexical import Lexical
from tiaoxu.grammar.columns import Column
from tiaoxu.text.english import is_content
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


class NetworkFeatures(NamedTuple):
    """The same under `quality: best`."""

    bias: float
    copied: float
    guessed: float
    split: float
    unlinked: float
    content: float  # it does more than carry grammar
    probability: float  # the network's
    log_probability: float
    posterior: float  # of the rules' translations that have the word
    in_context: float  # and of those that have it after the same word
    fluency: float  # the language model's log probability
    unsupported: float  # invented or repeated
    name: float  # the network expects a capital
    mark: float
    definite: float  # "the", which nearly every reference has
    # See `clues.Clues`.
    forward: float
    rarity: float
    source_length: float
    source_rarity: float
    plainness: float
    log_length: float


# Logistic models of whether a reference has the word; `benchmarks/confidence.py` fits them.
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
NETWORK_WEIGHTS = NetworkFeatures(
    bias=-1.33,
    copied=0.57,
    guessed=0.05,
    split=0.59,
    unlinked=-0.36,
    content=-1.81,
    probability=1.04,
    log_probability=0.08,
    posterior=1.59,
    in_context=-0.37,
    fluency=0.03,
    unsupported=-0.51,
    name=0.56,
    mark=0.47,
    definite=0.47,
    forward=1.51,
    rarity=1.18,
    source_length=0.16,
    source_rarity=-0.83,
    plainness=0.53,
    log_length=0.16,
)
_CERTAIN = (TokenKind.GLOSSARY, TokenKind.MEMORY, TokenKind.VERBATIM)
_LEAST_LOG = -12.0  # so that one very long word is not judged by its length
# An imported model has none of these, and a small one no word model. They then count as zero.
_OPTIONAL = dict.fromkeys([*Column, *Lexical.names], 0.0)


type Features = WordFeatures | NetworkFeatures


def word_features(node: Node, tokens: Sequence[Token], names: list[str]) -> Iterator[Features]:
    """For each word under a detailed node, in the translation's order."""
    assert node.features is not None
    own = sum(isinstance(part, Word) for part in node.target)
    values = _OPTIONAL | dict(zip(names, node.features.tolist(), strict=True)) if own else {}
    for part in node.target:
        if isinstance(part, int):
            yield from word_features(node.children[part], tokens, names)
            continue
        kinds = [tokens[place].kind for place in part.sources]
        copied = source_of(part, tokens)
        guessed = node.origin is Origin.UNKNOWN and part.text[:1].isalpha()
        guessed |= part.values is not None and TokenKind.ROMANISED in kinds
        common = {
            "bias": math.inf if copied and copied.kind in _CERTAIN else 1.0,
            "copied": not guessed and copied is not None,
            "guessed": guessed,
            "split": TokenKind.SPLIT in kinds,
            "unlinked": not kinds,
        }
        if part.values is None:
            yield WordFeatures(
                **common,
                posterior=part.posterior,
                forward=values[Column.TARGET_GIVEN_SOURCE],
                lexical=values[Column.LEXICAL_TARGET_GIVEN_SOURCE] / own,
                rarity=values[Column.RARITY],
                fluency=values["word_sequence"] / own,
            )
        else:
            yield NetworkFeatures(
                **common,
                content=is_content(part.text),
                probability=math.exp(part.values["network"]),
                log_probability=max(part.values["network"], _LEAST_LOG),
                posterior=min(part.values["agreement_1"], 1),
                in_context=min(part.values["agreement_2"], 1),
                fluency=max(part.values["lm"], _LEAST_LOG),
                unsupported=part.values["invented"] + part.values["repeated"],
                name=(part.capital or 0) > 0,
                mark=copied is None and not part.text[:1].isalnum(),
                definite=part.text == "the",
                **{name: part.values[name] for name in Clues._fields},
            )


def _chance(features: Features) -> float:
    if features.bias == math.inf:
        return 1.0
    weights = WEIGHTS if isinstance(features, WordFeatures) else NETWORK_WEIGHTS
    chance = (1 + math.tanh(sum(map(operator.mul, weights, features, strict=True)) / 2)) / 2
    return round(min(chance, _GUESSED) if features.guessed else chance, 3)


def word_confidences(root: Node, tokens: Sequence[Token], names: list[str]) -> list[float]:
    """For each word of a detailed tree, the chance that a reference would have it."""
    return [_chance(features) for features in word_features(root, tokens, names)]


def sentence_confidence(words: Sequence[str], confidences: Sequence[float], doubts: int) -> float:
    """The share of its characters that are expected to be right, less for each of the check's
    doubts."""
    total = sum(len(word) * chance for word, chance in zip(words, confidences, strict=True))
    return round(_PER_DOUBT**doubts * total / max(sum(map(len, words)), 1), 3)
