"""What confidence reads of a word under `quality: best`, besides the features that chose it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.proposals.evidence import Counterparts, content_stem
from tiaoxu.proposals.passages import Passage
from tiaoxu.text.segmenter import is_of_substance
from tiaoxu.text.tokens import TokenKind, Word

_RAREST = 200_000  # the rank of any rarer or unknown word
_LONGEST_SOURCE = 4  # characters


class Clues(NamedTuple):
    """Those of one English word. A word that only carries grammar has zero for the first three."""

    forward: float  # the table's best probability for it, from any word of the passage
    rarity: float
    source_length: float
    source_rarity: float
    # These two are the passage's.
    plainness: float  # the mean probability of a Chinese word's likeliest translation
    log_length: float


def _rarity(word: str, vocabulary: Vocabulary) -> float:
    """From 0 to 1. A word's number is its rank by frequency."""
    return math.log(min(vocabulary.ids.get(word, _RAREST), _RAREST) + 1, _RAREST + 1)


def clues_of(
    words: Sequence[Word], passage: Passage, counterparts: Counterparts
) -> Iterator[Clues]:
    """For each word of a passage's English."""
    bundle = counterparts.bundle
    chinese = [token.word for token in passage.tokens if token.kind == TokenKind.WORD]
    tables = {word: counterparts.chances(word) for word in chinese}
    tops = [max(tables[word].values(), default=0) for word in chinese if is_of_substance(word)]
    for word in words:
        stem = content_stem(word.text)
        source = passage.sentence.tokens[word.sources[0]].word if word.sources else ""
        yield Clues(
            forward=min(max((each.get(stem, 0) for each in tables.values()), default=0), 1),
            rarity=_rarity(word.text, bundle.target) if stem else 0,
            source_length=min(len(source), _LONGEST_SOURCE) if stem else 0,
            source_rarity=_rarity(source, bundle.source) if source else 0,
            plainness=sum(tops) / (len(tops) + 1),
            log_length=math.log(len(passage.tokens)),
        )
