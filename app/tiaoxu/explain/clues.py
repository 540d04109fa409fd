"""What confidence reads of a word under `quality: best`, besides the features that chose it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tiaoxu.grammar.columns import Column
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY, Vocabulary
from tiaoxu.model.bundle import Bundle
from tiaoxu.proposals.evidence import content_stem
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


def _translations(bundle: Bundle, word: str) -> Mapping[str, float]:
    """The probability of each stem of substance, by a source word's own rules."""
    settings = bundle.manifest.main_decoder()
    table = bundle.table(settings.table)
    rules = table.rules_of([bundle.source.ids.get(word, OUT_OF_VOCABULARY)])
    column = settings.columns.index(Column.TARGET_GIVEN_SOURCE)
    chances = defaultdict[str, float](float)
    for rule, log in zip(
        rules, table.features[rules.start : rules.stop, column].tolist(), strict=True
    ):
        for stem in {content_stem(bundle.target.words[each]) for each in table.target_of(rule)} - {
            ""
        }:
            chances[stem] += math.exp(log)
    return chances


def clues_of(words: Sequence[Word], passage: Passage, bundle: Bundle) -> Iterator[Clues]:
    """For each word of a passage's English."""
    chinese = [token.word for token in passage.tokens if token.kind == TokenKind.WORD]
    tables = {word: _translations(bundle, word) for word in chinese}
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
