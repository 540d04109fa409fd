"""Has the network translate each passage under the rules' guidance, and picks the best of both."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tiaoxu.engine.cache import Values
from tiaoxu.engine.derivation import Node
from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.nbest import NBest
from tiaoxu.errors import OptionLimitError
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import NetworkSettings
from tiaoxu.network import beam
from tiaoxu.network.model import Network
from tiaoxu.network.pieces import LONGEST
from tiaoxu.network.transformer import Encoded, encode
from tiaoxu.network.weights import NETWORK
from tiaoxu.proposals.candidates import AGREEMENT, LENGTH, NAMES, Candidate, Feature, Judge
from tiaoxu.proposals.contest import Contest, words_of
from tiaoxu.proposals.evidence import Counterparts, Evidence
from tiaoxu.proposals.guards import is_permitted
from tiaoxu.proposals.guidance import clause_lists, make_guide
from tiaoxu.proposals.passages import Passage, find_passages
from tiaoxu.text.document import Sentence
from tiaoxu.text.tokens import Word
from tiaoxu.util.arrays import Array

type Ranked = NBest | Contest  # the former, if a sentence has no passage


class _Round:
    """One passage's part of a contest."""

    def __init__(self, proposer: Proposer, passage: Passage, clauses: Sequence[NBest]) -> None:
        self._network = network = proposer.network
        self._settings = proposer.settings
        self._guide = make_guide(clauses, passage, network)
        evidence = Evidence(passage, proposer.counterparts, clauses)
        self.passage = passage
        self.judge = Judge(passage, evidence, network, clauses[0].system, proposer.weights)

    @cached_property
    def _encoded(self) -> Encoded:
        return encode(self._network.weights, self.passage.pieces, self.passage.piece_carriers)

    def _spelling(self, words: Sequence[Word]) -> Array:
        return np.array([piece for word in self.judge.spell(words) for piece in word], np.int16)

    def can_follow(self, words: Sequence[Word]) -> bool:
        return len(self._spelling(words)) <= LONGEST

    def _follow(self, pieces: Array) -> Array:
        return beam.follow(self._network.weights, self._encoded, self._guide, pieces)

    def of_rules(self, words: Sequence[Word], rank: int) -> Candidate:
        return self.judge.of_rules(words, self._follow(self._spelling(words)), rank)

    def _search(self) -> Array:
        """The search sees the features that it can, with the weights that they compete under."""
        weights = self.judge.weights / self.judge.weights[Feature.NETWORK]
        carriers, ordered = self.passage.carrier_bits()
        settings = beam.Settings(
            width=self._settings.beam,
            margin=self._settings.margin,
            longest=min(2 * len(self.passage.pieces) + 6, LONGEST),
            gains=self._network.gains(sum(weights[LENGTH] * self.judge.per_word)),
            rewards=np.cumsum([0, *weights[AGREEMENT]], dtype=np.float32),
            carriers=carriers,
            ordered=ordered,
        )
        return beam.search(self._network.weights, self._encoded, self._guide, settings)

    def candidates(self, words: Sequence[Word], key: bytes, values: Values) -> list[Candidate]:
        """The rules' best `words`, and the network's proposals. Only its own work is cached."""
        pieces = self._spelling(words)
        read = [self.judge.weights, self.judge.per_word, pieces, *self._guide]
        variant = hashlib.sha256(b"".join(each.tobytes() for each in read)).digest()
        body = values.recall(key, variant)
        if body is None:
            body = self._follow(pieces).tobytes() + self._search().tobytes()
            values.remember(key, variant, body)
        own, *others = beam.translations(np.frombuffer(body, beam.WRITTEN))
        found = [self.judge.of_rules(words, own, 0), *map(self.judge.of_network, others)]
        distinct: dict[tuple[str, ...], Candidate] = {}
        for each in filter(None, found):
            distinct.setdefault(each.texts, each)
        return list(distinct.values())

    def ranked(self, candidates: list[Candidate], count: int) -> list[Candidate]:
        """The best `count` of those that pass the guards, and that have the fewest doubts. The
        first is the rules' own."""
        most_faults = candidates[0].faults + self.judge.evidence.tolerance
        kept = []
        for each in sorted(candidates, key=lambda each: -each.score):
            if each.rank is not None or (
                each.faults <= most_faults and is_permitted(self.passage, each.words)
            ):
                each.doubts = self.judge.doubts(each.words)
                kept.append(each)
            if sum(not other.doubts for other in kept) == count:
                break
        fewest = min(len(each.doubts) for each in kept)
        return [each for each in kept if len(each.doubts) == fewest]

    def alternatives(self, kept: list[Candidate], roots: Sequence[Node]) -> Iterator[Candidate]:
        """The rules' other translations. They come too late to win: asking for alternatives must
        not change the best."""
        best = kept[0]
        seen = {each.texts for each in kept}
        for rank, root in enumerate(roots[1:], 1):
            words = words_of(root, self.passage)
            texts = tuple(word.text for word in words)
            if texts not in seen and self.can_follow(words):
                seen.add(texts)
                candidate = self.of_rules(words, rank)
                if candidate.score < best.score and len(self.judge.doubts(words)) <= len(
                    best.doubts
                ):
                    yield candidate


class Proposer:
    """A model's network under one set of weights. Safe to share between threads."""

    def __init__(self, bundle: Bundle, network: Network, settings: NetworkSettings) -> None:
        if missing := [name for name in NAMES if name not in settings.weights]:
            raise bundle.damaged(f"network: the weights lack {', '.join(missing)}")
        self.settings = settings
        self.network = network
        table = bundle.table(bundle.manifest.decoders[bundle.manifest.systems()[0].decoder].table)
        self.counterparts = Counterparts(bundle, table)
        self.weights = np.array([settings.weights[name] for name in NAMES])
        self._named = frozendict(zip(NAMES, self.weights.tolist(), strict=True))

    def run(
        self, executor: PlanExecutor, sentences: Sequence[Sentence], count: int, from_rules: int
    ) -> list[Ranked]:
        """As `executor.run`, and in the same two round trips to the store. The rules offer their
        best `from_rules` translations."""
        plans = executor.plans(sentences, from_rules)
        found = [
            find_passages(sentence, plan, self.network)
            for sentence, plan in zip(sentences, plans, strict=True)
        ]
        keys = [executor.key_of(passage.reading) for passages in found for passage in passages]
        with executor.remembering(plans, keys) as values:
            return [
                self._contest(executor, executor.carry_out(plan, values), passages, values, count)
                for plan, passages in zip(plans, found, strict=True)
            ]

    def _round(self, passage: Passage, clauses: dict[tuple[int, int], NBest]) -> _Round:
        return _Round(self, passage, [clauses[span] for span in passage.clauses])

    def _contest(
        self,
        executor: PlanExecutor,
        rules: NBest,
        passages: Sequence[Passage],
        values: Values,
        count: int,
    ) -> Ranked:
        if not passages:
            return rules
        clauses = clause_lists(rules)
        roots = [rules.tree(rank) for rank in range(len(rules))]
        lists = []
        entered = []
        for passage in passages:
            executor.cancellation.check()
            own = self._round(passage, clauses)
            words = words_of(roots[0], passage)
            if not own.can_follow(words):
                continue
            kept = own.ranked(
                own.candidates(words, executor.key_of(passage.reading), values), count
            )
            for other in own.alternatives(kept, roots):
                executor.cancellation.check()
                kept.append(other)
            lists.append(sorted(kept, key=lambda each: -each.score))
            entered.append(passage)
        return Contest(rules, entered, lists, self._named, count) if entered else rules

    def rescore(self, contest: Contest, forced: NBest) -> Contest:
        """A derivation that the rules were forced to, as it would have fared in a contest."""
        clauses = clause_lists(contest.rules)
        root = forced.tree(0)
        lists = []
        for passage in contest.passages:
            own = self._round(passage, clauses)
            words = words_of(root, passage)
            if not own.can_follow(words):
                raise OptionLimitError(
                    "expected", "it is too long for the network; use quality fast"
                )
            lists.append([own.of_rules(words, 0)])
        return Contest(forced, contest.passages, lists, self._named, 1)


def proposer_of(model: LoadedModel) -> Proposer | None:
    """It is loaded on first use. A model may have no network."""
    bundle = model.bundle
    if (settings := bundle.manifest.network) is None:
        return None
    return bundle.load(NETWORK, lambda path: Proposer(bundle, Network(path), settings))
