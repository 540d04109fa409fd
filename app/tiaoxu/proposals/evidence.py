"""Whether a translation's words of substance have counterparts in its source, and the reverse.

Training asks the same of each rule (`training/rules/evidence.py`). So the rules that were kept are
the evidence here: a word's own, those of a compound's parts, and those that the search used.
"""

import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tiaoxu.engine.nbest import NBest
from tiaoxu.grammar.columns import AdaptedColumn
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.model.bundle import Bundle
from tiaoxu.proposals.passages import Passage
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.text.english import is_content, stem_of
from tiaoxu.text.segmenter import is_of_substance
from tiaoxu.text.tokens import TokenKind, Word

_REMEMBERED_WORDS = 1 << 14
_DIGITS = frozenset(string.digits)
_WORDS_PER_FAULT = 8  # a good translation of a long passage seldom has a word for every word


@lru_cache(4 * _REMEMBERED_WORDS)
def content_stem(word: str) -> str:
    """Nothing, for a word that only carries grammar."""
    return stem_of(word) if word and (word[0].isdigit() or is_content(word)) else ""


class Entry(NamedTuple):
    """What the table says of a source word."""

    stems: frozenset[str]
    needed: bool  # whether a translation must have something for it
    weighty: bool  # whether most of its rules have a word of substance
    terms: frozenset[str]  # the stems that an adapted model has for it, and its base did not


class Counterparts:
    """Looks source words up in a model's table. Safe to share between threads."""

    def __init__(self, bundle: Bundle) -> None:
        settings = next(iter(bundle.manifest.decoders.values()))
        self._bundle = bundle
        self._table = bundle.table(settings.table)
        self._own_only = np.array([name == AdaptedColumn.OWN_ONLY for name in settings.columns])
        self.entry = lru_cache(_REMEMBERED_WORDS)(self._entry)

    def _translations(self, word: str) -> dict[int, set[str]]:
        """The stems in each of a word's own rules."""
        words = self._bundle.target.words
        return {
            rule: {content_stem(words[symbol]) for symbol in self._table.target_of(rule)} - {""}
            for rule in self._table.rules_of([self._bundle.source.ids.get(word, OUT_OF_VOCABULARY)])
        }

    def _entry(self, word: str) -> Entry:
        own = self._translations(word)
        stems = frozenset[str]().union(*own.values())
        in_base = (
            own[rule] for rule in own if not self._table.features[rule, self._own_only].any()
        )
        terms = stems.difference(*in_base)
        for cut in range(2, len(word) - 1):  # a shorter word does not mean what its characters do
            for part in (word[:cut], word[cut:]):
                stems = stems.union(*self._translations(part).values())
        needed = is_of_substance(word) and all(own.values())
        return Entry(stems, needed, 2 * sum(map(bool, own.values())) > len(own), terms)


class Findings(NamedTuple):
    """What one translation lacks evidence for."""

    invented: list[int]  # positions of English words that nothing supports
    repeated: list[int]  # and of those that it has more often than the source
    untranslated: list[int]  # places of source words that have no counterpart
    dropped: list[int]  # those of them that no invented word is linked to, either
    baseless: list[int]  # invented words, but for those that spell a word which the table lacks

    @property
    def faults(self) -> int:
        """Of the English. A few may be the table's, which lacks many a good translation."""
        return len(self.repeated) + len(self.baseless)


class Evidence:
    """That of one passage."""

    def __init__(
        self, passage: Passage, counterparts: Counterparts, clauses: Sequence[NBest]
    ) -> None:
        tokens = passage.sentence.tokens
        places = [p for p in range(passage.start, passage.end) if p not in passage.carriers]
        entries = {place: counterparts.entry(tokens[place].word) for place in places}
        self._stems = {place: entry.stems for place, entry in entries.items()}
        self._terms = frozenset[str]().union(*(entry.terms for entry in entries.values()))
        self._guessed = {place for place in places if tokens[place].kind != TokenKind.WORD}
        self._used: dict[str, set[int]] = {}
        always = {place for clause in clauses for place in self._add_used(clause)}
        self._needed = [
            place
            for place, entry in entries.items()
            if entry.needed or (entry.weighty and place in always)
        ]
        self._supporters: dict[str, set[int]] = {}

    def _add_used(self, clause: NBest) -> list[int]:
        """Returns the places that have a word of substance in all of the clause's translations."""
        words, found = clause.system.bundle.target.words, clause.found
        pairs = found.words.astype(np.int64) << 32 | found.places + 1
        distinct, inverse = np.unique(pairs, return_inverse=True)
        weighty = np.zeros(len(distinct), bool)
        for row, pair in enumerate(distinct.tolist()):
            symbol, number = pair >> 32, (pair & 0xFFFFFFFF) - 1
            if symbol < len(words) and (stem := content_stem(words[symbol])):
                places = self._used.setdefault(stem, set())
                if number != ABSENT:
                    places.update(range(clause.inputs[number].start, clause.inputs[number].end))
                    weighty[row] = True
        ranks = np.repeat(np.arange(len(clause)), np.diff(found.first_word))
        has = np.zeros((len(clause), len(clause.inputs)), bool)
        has[ranks[weighty[inverse]], found.places[weighty[inverse]]] = True
        return [clause.inputs[number].start for number in np.flatnonzero(has.all(axis=0)).tolist()]

    def supporters(self, stem: str) -> set[int]:
        """The places of the source words that could be translated so."""
        if stem not in self._supporters:
            listed = {place for place, stems in self._stems.items() if stem in stems}
            self._supporters[stem] = listed.union(self._used.get(stem, ()))
        return self._supporters[stem]

    def terms_in(self, words: Sequence[Word]) -> frozenset[str]:
        """The team's own words that a translation has."""
        return self._terms.intersection(content_stem(word.text) for word in words if self._terms)

    def tolerates(self, found: Findings, of_rules: Findings) -> bool:
        """Whether a proposal drops no word that the rules keep, and has few more faults."""
        most_faults = of_rules.faults + len(self._needed) // _WORDS_PER_FAULT
        return found.faults <= most_faults and set(found.dropped) <= set(of_rules.untranslated)

    def weigh(self, words: Sequence[Word]) -> Findings:
        """Of one translation."""
        found = Findings([], [], [], [], [])
        translated = set[int]()
        linked = set[int]()
        uses = Counter[str]()
        for position, word in enumerate(words):
            if word.verbatim or not (stem := content_stem(word.text)):
                continue
            supporters = self.supporters(stem)
            translated |= _accounted_for(word, supporters)
            uses[stem] += 1
            if uses[stem] > max(len(supporters), 1):
                found.repeated.append(position)
            elif not supporters and stem not in self._used:
                found.invented.append(position)
                linked.update(word.sources)
                if self._guessed.isdisjoint(word.sources) or not _DIGITS.isdisjoint(word.text):
                    found.baseless.append(position)
        found.untranslated.extend(place for place in self._needed if place not in translated)
        found.dropped.extend(place for place in found.untranslated if place not in linked)
        return found


def _accounted_for(word: Word, supporters: set[int]) -> set[int]:
    """One English word may translate two neighbours, but not two words that stand apart."""
    if len(supporters) < 2 or not word.sources:
        return supporters
    nearest = min(supporters, key=lambda place: (abs(place - word.sources[0]), place))
    return supporters.intersection((*word.sources, nearest - 1, nearest, nearest + 1))
