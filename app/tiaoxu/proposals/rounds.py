"""One passage's part of a contest: the network's search, and which candidates may win."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tiaoxu.engine.cache import Values
from tiaoxu.engine.derivation import Node
from tiaoxu.engine.nbest import NBest
from tiaoxu.model.manifest import NetworkSettings
from tiaoxu.network import beam
from tiaoxu.network.pieces import LONGEST
from tiaoxu.network.shortlist import Shortlist
from tiaoxu.network.transformer import Encoded, encode
from tiaoxu.proposals.candidates import (
    AGREEMENT,
    LENGTH,
    Candidate,
    Feature,
    Judge,
    texts_of,
)
from tiaoxu.proposals.contest import words_of
from tiaoxu.proposals.guards import is_permitted
from tiaoxu.proposals.guidance import make_guide
from tiaoxu.text.tokens import Word
from tiaoxu.util.arrays import Array
from tiaoxu.util.cancellation import Cancellation

_MOST_GROWTH = 3  # English pieces for each that the network read


class Round:
    """`clauses` are the rules' translations of the passage's own."""

    def __init__(self, judge: Judge, clauses: Sequence[NBest], settings: NetworkSettings) -> None:
        self._judge = judge
        self._passage = judge.passage
        self._network = judge.network
        self._settings = settings
        self._guide = make_guide(clauses, judge.passage, judge.network)

    @cached_property
    def _encoded(self) -> Encoded:
        return encode(self._network.weights, self._passage.pieces, self._passage.piece_carriers)

    def _spelling(self, words: Sequence[Word]) -> Array:
        return np.array([piece for word in self._judge.spell(words) for piece in word], np.int16)

    def _follow(self, pieces: Array) -> tuple[Array, Array]:
        return beam.follow(self._network.weights, self._encoded, self._guide, pieces)

    def can_follow(self, words: Sequence[Word]) -> bool:
        """Whether some rules' English is short enough for the network to read."""
        return len(self._spelling(words)) <= LONGEST

    def of_rules(self, words: Sequence[Word], rank: int) -> Candidate:
        """The passage's English in one of the rules' derivations."""
        return self._judge.of_rules(words, self._follow(self._spelling(words))[0], rank)

    def _search_settings(self) -> beam.Settings:
        """The search sees the features that it can, with the weights that they compete under."""
        weights = self._judge.weights / self._judge.weights[Feature.NETWORK]
        carriers, ordered = self._passage.carrier_bits()
        return beam.Settings(
            width=self._settings.beam,
            margin=self._settings.margin,
            longest=min(_MOST_GROWTH * len(self._passage.pieces), LONGEST),
            gains=self._network.gains(sum(weights[LENGTH] * self._judge.per_word)),
            rewards=np.cumsum([0, *weights[AGREEMENT]], dtype=np.float32),
            carriers=carriers,
            ordered=ordered,
        )

    def _search(self, shortlist: Shortlist) -> Array:
        settings = self._search_settings()
        return shortlist.search(self._network.weights, self._encoded, self._guide, settings)

    def candidates(self, words: Sequence[Word], key: bytes, values: Values) -> list[Candidate]:
        """The rules' best `words`, and then the network's proposals. Only its work is cached."""
        judge = self._judge
        pieces = self._spelling(words)
        read = [judge.weights, judge.per_word, pieces, *self._guide]
        variant = hashlib.sha256(repr([each.tobytes() for each in read]).encode()).digest()
        body = values.recall(key, variant)
        if body is None:
            written, logs = self._follow(pieces)
            body = written.tobytes() + self._search(Shortlist.of(logs, self._guide)).tobytes()
            values.remember(key, variant, body)
        own, *others = beam.translations(np.frombuffer(body, beam.WRITTEN))
        distinct: dict[tuple[str, ...], Candidate] = {}
        for each in filter(None, [judge.of_rules(words, own, 0), *map(judge.of_network, others)]):
            distinct.setdefault(texts_of(each.words), each)
        return list(distinct.values())

    def ranked(self, candidates: list[Candidate], count: int) -> list[Candidate]:
        """The best `count` of those that pass the guards, and that have the fewest doubts."""
        rules = candidates[0]
        evidence = self._judge.evidence
        terms = evidence.terms_in(rules.words)
        kept = []
        for each in sorted(candidates, key=lambda each: -each.score):
            faithful = evidence.tolerates(each.findings, rules.findings)
            if not faithful or not terms <= evidence.terms_in(each.words):
                continue
            if each is rules or is_permitted(self._passage, each.words):
                each.doubts = self._judge.doubts(each.words)
                kept.append(each)
            if sum(not other.doubts for other in kept) == count:
                break
        fewest = min(len(each.doubts) for each in kept)
        return [each for each in kept if len(each.doubts) == fewest]

    def alternatives(
        self, kept: list[Candidate], roots: Sequence[Node], cancellation: Cancellation
    ) -> Iterator[Candidate]:
        """From the rules' other derivations. They come too late to win: asking for alternatives
        must not change the best."""
        best = kept[0]
        seen = {texts_of(each.words) for each in kept}
        for rank, root in enumerate(roots[1:], 1):
            cancellation.check()
            words = words_of(root, self._passage)
            if texts_of(words) in seen or not self.can_follow(words):
                continue
            seen.add(texts_of(words))
            candidate = self.of_rules(words, rank)
            if candidate.score < best.score and len(self._judge.doubts(words)) <= len(best.doubts):
                yield candidate
