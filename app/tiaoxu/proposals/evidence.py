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
from tiaoxu.text.tokens import Word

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
        return Entry(stems, is_of_substance(word) and all(own.values()), terms)


class Findings(NamedTuple):
    """What one translation lacks evidence for."""

    invented: list[int]  # positions of English words that nothing supports
    repeated: list[int]  # and of those that it has more often than the source
    untranslated: list[int]  # places of source words that have no counterpart
    dropped: list[int]  # those of them that no English is linked to, either
    baseless: list[int]  # invented words that are linked to nothing, or that hold a digit

    @property
    def faults(self) -> int:
        """Those that are sure. Where the network links two words, the table may just lack them."""
        return len(self.repeated) + len(self.dropped) + len(self.baseless)


class Evidence:
    """That of one passage."""

    def __init__(
        self, passage: Passage, counterparts: Counterparts, clauses: Sequence[NBest]
    ) -> None:
        tokens = passage.sentence.tokens
        places = [p for p in range(passage.start, passage.end) if p not in passage.carriers]
        entries = {place: counterparts.entry(tokens[place].word) for place in places}
        self._needed = [place for place, entry in entries.items() if entry.needed]
        self.tolerance = len(self._needed) // _WORDS_PER_FAULT  # faults beyond the rules' own
        self._stems = {place: entry.stems for place, entry in entries.items()}
        self._terms = frozenset[str]().union(*(entry.terms for entry in entries.values()))
        self._used: dict[str, set[int]] = {}
        for clause in clauses:
            self._add_used(clause)
        self._supporters: dict[str, set[int]] = {}

    def _add_used(self, clause: NBest) -> None:
        words = clause.system.bundle.target.words
        pairs = np.unique(clause.found.words.astype(np.int64) << 32 | clause.found.places + 1)
        for pair in pairs.tolist():
            symbol, number = pair >> 32, (pair & 0xFFFFFFFF) - 1
            if symbol < len(words) and (stem := content_stem(words[symbol])):
                places = self._used.setdefault(stem, set())
                if number != ABSENT:
                    places.update(range(clause.inputs[number].start, clause.inputs[number].end))

    def supporters(self, stem: str) -> set[int]:
        """The places of the source words that could be translated so."""
        if stem not in self._supporters:
            listed = {place for place, stems in self._stems.items() if stem in stems}
            self._supporters[stem] = listed.union(self._used.get(stem, ()))
        return self._supporters[stem]

    def terms_in(self, words: Sequence[Word]) -> frozenset[str]:
        """The team's own words that a translation has."""
        return self._terms.intersection(content_stem(word.text) for word in words if self._terms)

    def weigh(self, words: Sequence[Word]) -> Findings:
        """Of one translation."""
        found = Findings([], [], [], [], [])
        translated = set[int]()
        linked = set[int]()
        uses = Counter[str]()
        for position, word in enumerate(words):
            linked.update(word.sources)
            if word.verbatim or not (stem := content_stem(word.text)):
                continue
            supporters = self.supporters(stem)
            translated |= supporters
            uses[stem] += 1
            if uses[stem] > max(len(supporters), 1):
                found.repeated.append(position)
            elif not supporters and stem not in self._used:
                found.invented.append(position)
                if not word.sources or not _DIGITS.isdisjoint(word.text):
                    found.baseless.append(position)
        found.untranslated.extend(place for place in self._needed if place not in translated)
        found.dropped.extend(place for place in found.untranslated if place not in linked)
        return found
