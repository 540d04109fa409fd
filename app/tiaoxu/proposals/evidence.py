"""Whether a translation's words of substance have counterparts in its source, and the reverse.

Training asks the same of each rule (`training/rules/evidence.py`). So the rules that were kept are
the evidence here: a word's own, those of a compound's parts, and those that the search used.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from tiaoxu.engine.nbest import NBest
from tiaoxu.grammar.columns import AdaptedColumn, Column
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.model.bundle import Bundle
from tiaoxu.proposals.passages import Passage
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.text.english import is_content, stem_of
from tiaoxu.text.segmenter import MEASURE_WORD, is_of_substance
from tiaoxu.text.tokens import NUMBER, ONE, SLOT, Token, TokenKind, Word
from tiaoxu.util.arrays import Array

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
        settings = bundle.manifest.main_decoder()
        self.bundle = bundle
        self._table = bundle.table(settings.table)
        self._own_only = np.array([name == AdaptedColumn.OWN_ONLY for name in settings.columns])
        self._columns = settings.columns
        self.entry = lru_cache(_REMEMBERED_WORDS)(self._entry)

    def _translations(self, word: str) -> tuple[range, list[set[str]]]:
        """A word's own rules, and the stems in each."""
        table, words = self._table, self.bundle.target.words
        rules = table.rules_of([self.bundle.source.ids.get(word, OUT_OF_VOCABULARY)])
        starts = table.first_symbol[rules.start : rules.stop + 1]
        symbols = table.symbols[starts[0] : starts[-1]].tolist()
        stems = [content_stem(words[symbol]) for symbol in symbols]
        sides = pairwise((starts - starts[0]).tolist())
        return rules, [set(filter(None, stems[start:end])) for start, end in sides]

    def chances(self, word: str) -> Mapping[str, float]:
        """The probability of each stem, by a word's own rules."""
        rules, own = self._translations(word)
        column = self._columns.index(Column.TARGET_GIVEN_SOURCE)
        logs = self._table.features[rules.start : rules.stop, column]
        chances = defaultdict[str, float](float)
        for stems, chance in zip(own, np.exp(logs, dtype=float).tolist(), strict=True):
            for stem in stems:
                chances[stem] += chance
        return chances

    def _entry(self, word: str) -> Entry:
        rules, own = self._translations(word)
        stems = frozenset[str]().union(*own)
        in_base = ~self._table.features[rules.start : rules.stop, self._own_only].any(axis=1)
        terms = stems.difference(*compress(own, in_base))
        for cut in range(2, len(word) - 1):  # a shorter word does not mean what its characters do
            for part in (word[:cut], word[cut:]):
                stems = stems.union(*self._translations(part)[1])
        needed = is_of_substance(word) and all(own)
        return Entry(stems, needed, 2 * sum(map(bool, own)) > len(own), terms)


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


def _is_counted(tokens: Sequence[Token], place: int) -> bool:
    """Whether a measure word has no noun after it, and so is what a number counts: 已选择%d项."""
    is_last = not any(token.word.isalpha() for token in tokens[place + 1 : place + 2])
    follows_number = place > 0 and tokens[place - 1].word in (NUMBER, ONE, SLOT)
    return is_last and follows_number and bool(re.fullmatch(MEASURE_WORD, tokens[place].word))


class _Uses(NamedTuple):
    """The words of substance in the rules' translations of a clause."""

    clause: NBest
    distinct: list[tuple[str, int]]  # a stem, or nothing, with the input that it is linked to
    inverse: Array  # which of those each word is

    @classmethod
    def of(cls, clause: NBest) -> _Uses:
        words, found = clause.system.bundle.target.words, clause.found
        pairs = found.words.astype(np.int64) << 32 | found.places + 1
        keys, inverse = np.unique(pairs, return_inverse=True)
        stems = [
            content_stem(words[each]) if each < len(words) else "" for each in (keys >> 32).tolist()
        ]
        return cls(
            clause, list(zip(stems, ((keys & 0xFFFFFFFF) - 1).tolist(), strict=True)), inverse
        )

    def supporters(self) -> Iterator[tuple[str, range]]:
        """Each stem, with the places of the tokens that it is linked to."""
        inputs = self.clause.inputs
        for stem, number in self.distinct:
            if stem:
                yield stem, range(0) if number == ABSENT else range(*inputs[number][:2])

    def always_translated(self) -> list[int]:
        """The places that have a word of substance in all of the translations."""
        clause, found = self.clause, self.clause.found
        flags = [bool(stem) and number != ABSENT for stem, number in self.distinct]
        weighty = np.array(flags, bool)[self.inverse]
        ranks = np.repeat(np.arange(len(clause)), np.diff(found.first_word))
        has = np.zeros((len(clause), len(clause.inputs)), bool)
        has[ranks[weighty], found.places[weighty]] = True
        return [clause.inputs[number].start for number in np.flatnonzero(has.all(axis=0)).tolist()]


class Evidence:
    """That of one passage."""

    def __init__(
        self, passage: Passage, counterparts: Counterparts, clauses: Sequence[NBest]
    ) -> None:
        tokens = passage.sentence.tokens
        places = [p for p in range(passage.start, passage.end) if p not in passage.carriers]
        entries = {place: counterparts.entry(tokens[place].word) for place in places}
        self.counterparts = counterparts
        self._stems = {place: entry.stems for place, entry in entries.items()}
        self._terms = frozenset[str]().union(*(entry.terms for entry in entries.values()))
        self._guessed = {place for place in places if tokens[place].kind != TokenKind.WORD}
        self._used: dict[str, set[int]] = {}
        always = set[int]()
        for clause in clauses:
            uses = _Uses.of(clause)
            always.update(uses.always_translated())
            for stem, sources in uses.supporters():
                self._used.setdefault(stem, set()).update(sources)
        self._needed = [
            place
            for place, entry in entries.items()
            if entry.needed or (entry.weighty and place in always) or _is_counted(tokens, place)
        ]
        self._supporters: dict[str, set[int]] = {}

    def supporters(self, stem: str) -> set[int]:
        """The places of the source words that could be translated so."""
        if stem not in self._supporters:
            listed = {place for place, stems in self._stems.items() if stem in stems}
            self._supporters[stem] = listed.union(self._used.get(stem, ()))
        return self._supporters[stem]

    def terms_in(self, words: Sequence[Word]) -> frozenset[str]:
        """The team's own words that a translation has."""
        return self._terms and self._terms.intersection(content_stem(word.text) for word in words)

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
