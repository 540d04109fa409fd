"""A passage's translations, whoever made them, with the features that they compete on."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from tiaoxu.checks.claims import Doubt
from tiaoxu.checks.clause import ClauseCheck
from tiaoxu.engine.system import System
from tiaoxu.features.length import style_of
from tiaoxu.lm.chart import LN_10
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import END, WORD_START
from tiaoxu.proposals.evidence import Evidence, Findings, content_stem
from tiaoxu.proposals.passages import Passage
from tiaoxu.text import boundaries
from tiaoxu.text.casing import SENTENCE_OPENERS
from tiaoxu.text.tokens import CLASSES, NAME, Token, TokenKind, Word
from tiaoxu.util.arrays import Array, offsets


class Feature(IntEnum):
    """In lower case, these are their names in the manifest and in `/explain`."""

    NETWORK = 0  # its log probability
    # The posteriors, among the rules' translations, of its n-grams of each order.
    AGREEMENT_1 = 1
    AGREEMENT_2 = 2
    AGREEMENT_3 = 3
    AGREEMENT_4 = 4
    WORD_PENALTY = 5
    WORDS_IF_RARE = 6
    WORDS_IF_SHORT = 7
    LM = 8
    # See `evidence.Findings`.
    INVENTED = 9
    REPEATED = 10
    UNTRANSLATED = 11
    DROPPED = 12
    PROPOSED = 13  # one for each passage whose English is the network's


NAMES = tuple(feature.name.lower() for feature in Feature)
AGREEMENT = slice(Feature.AGREEMENT_1, Feature.AGREEMENT_4 + 1)
LENGTH = slice(Feature.WORD_PENALTY, Feature.WORDS_IF_SHORT + 1)


@dataclass(kw_only=True)
class Candidate:
    """One translation of a passage."""

    words: Sequence[Word]
    capitals: Array  # for each word, the network's log odds that it starts with one
    evidence: Evidence
    values: Array  # what each word adds to each feature; and last, what belongs to no word
    score: float
    findings: Findings
    rank: int | None  # of the rules' derivation that it is part of; none, if it is a proposal
    doubts: Sequence[Doubt] = ()

    def with_capitals(self) -> list[Word]:
        """Its words. The network is taught nothing of a sentence's first. A team's own word keeps
        the team's case: the network has seldom seen it, and may take it for a name."""
        before = [".", *(word.text for word in self.words)]
        return [
            word
            if previous in SENTENCE_OPENERS or self.evidence.terms_in([word])
            else word._replace(capital=odds)
            for word, odds, previous in zip(
                self.words, self.capitals.tolist(), before, strict=False
            )
        ]


def texts_of(words: Sequence[Word]) -> tuple[str, ...]:
    """What tells one translation from another. Two classes differ in what they stand for."""
    return tuple(word.text + str(word.sources[:1]) * (word.text in CLASSES) for word in words)


def _carried_word(token: Token, place: int) -> Word:
    if token.word in CLASSES:
        return Word(token.word, (place,))
    return Word(token.literal or "", (place,), verbatim=token.kind != TokenKind.UNKNOWN)


def _visible(token: Token) -> str:
    return token.word if token.literal is None or token.word in CLASSES else NAME


@dataclass(frozen=True)
class Judge:
    """Makes candidates of one passage's translations, and checks them."""

    passage: Passage
    evidence: Evidence
    network: Network
    system: System
    weights: Array

    @cached_property
    def per_word(self) -> Array:
        """What each word adds to the features of `LENGTH`."""
        return np.array([-1, *style_of(self.passage.tokens, self.system.bundle.source)])

    @cached_property
    def _carried(self) -> dict[int, Word]:
        tokens = self.passage.sentence.tokens
        carriers = self.passage.carriers.items()
        return {carrier: _carried_word(tokens[place], place) for place, carrier in carriers}

    def _is_carried(self, word: Word) -> bool:
        carrier = self.passage.carriers.get(word.sources[0]) if word.sources else None
        if carrier is None:
            return False
        return word.verbatim or word.text == self._carried[carrier].text

    def spell(self, words: Sequence[Word]) -> list[Sequence[int]]:
        """The pieces of each of some rules' words, and last the end."""
        carriers, pieces = self.passage.carriers, self.network.target_pieces
        spelt = [
            [carriers[word.sources[0]]] if self._is_carried(word) else pieces(word.text.lower())
            for word in words
        ]
        return [*spelt, [END]]

    def of_rules(self, words: Sequence[Word], written: Array, rank: int) -> Candidate:
        """`written` is what the network made of the words' spelling."""
        starts = offsets(list(map(len, self.spell(words))))[:-1]
        return self._candidate(words, written, starts, rank)

    def _is_word(self, word: Word) -> bool:
        if word.verbatim or word.text in self.system.bundle.target.ids:
            return True
        return bool(word.text) and not content_stem(word.text)

    def of_network(self, written: Array) -> Candidate | None:
        """A proposal, unless it has put pieces together that make no word."""
        pieces, links = written["piece"].tolist(), written["link"].tolist()
        opens = self.network.starts_word[written["piece"]]
        opens[-1] = True
        starts = np.flatnonzero(opens)
        passage, texts = self.passage, self.network.texts
        words = []
        for start, end in pairwise(starts.tolist()):
            text = "".join([texts[piece] for piece in pieces[start:end]]).removeprefix(WORD_START)
            place = passage.places[links[start]]
            sources = () if place is None or place in passage.carriers else (place,)
            words.append(self._carried.get(pieces[start]) or Word(text, sources))
        if not words or not all(map(self._is_word, words)):
            return None
        return self._candidate(words, written, starts, None)

    def _language_model(self, words: Sequence[Word]) -> list[float]:
        known = self.system.bundle.target.ids
        line = " ".join([w.text if w.text in known and not w.verbatim else NAME for w in words])
        scores = self.system.bundle.language_model.kenlm.full_scores(line)
        return [LN_10 * log10 for log10, _, _ in scores]

    def _candidate(
        self, words: Sequence[Word], written: Array, starts: Array, rank: int | None
    ) -> Candidate:
        values = np.zeros((len(words) + 1, len(Feature)))
        values[:, Feature.NETWORK] = np.add.reduceat(written["log"], starts)
        values[:, AGREEMENT] = np.add.reduceat(written["agreement"], starts)
        values[:-1, LENGTH] = self.per_word
        values[:, Feature.LM] = self._language_model(words)
        found = self.evidence.weigh(words)
        values[found.invented, Feature.INVENTED] = 1
        values[found.repeated, Feature.REPEATED] = 1
        values[-1, Feature.UNTRANSLATED] = len(found.untranslated)
        values[-1, Feature.DROPPED] = len(found.dropped)
        values[-1, Feature.PROPOSED] = rank is None
        return Candidate(
            words=words,
            capitals=written["capital"][starts[1:] - 1],
            evidence=self.evidence,
            values=values,
            score=float((values.sum(axis=0) * self.weights).sum()),
            findings=found,
            rank=rank,
        )

    @cached_property
    def _checks(self) -> dict[int, ClauseCheck]:
        """By the place where each clause starts. Tags divide nothing here."""
        tokens, checker = self.passage.tokens, self.system.checker
        clauses = boundaries.clauses(tokens, self.system.bundle.manifest.text.clause_marks)
        return {
            self.passage.start + start: ClauseCheck(
                checker,
                list(map(_visible, tokens[start:end])),
                tokens[start:end],
                self.passage.sentence.tokens,
            )
            for start, end in clauses
        }

    def doubts(self, words: Sequence[Word]) -> list[Doubt]:
        """Each clause is checked against the English that is linked to it. A word with no link
        goes with the next."""
        starts = list(self._checks)
        english: list[list[str]] = [[] for _ in starts]
        clause = len(starts) - 1
        for word in reversed(words):
            if word.sources:
                clause = bisect_right(starts, word.sources[0]) - 1
            settled = word.text not in CLASSES and self._is_carried(word)
            english[clause].append(NAME if settled else word.text)
        return [
            doubt._replace(start=start + doubt.start, end=start + doubt.end)
            for (start, check), own in zip(self._checks.items(), english, strict=True)
            for doubt in check.doubts(own[::-1])
        ]
