"""Has the network translate each passage under the rules' guidance, and picks the best of both."""

from collections.abc import Sequence

import numpy as np

from tiaoxu.engine.cache import Values
from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.nbest import NBest
from tiaoxu.errors import OptionLimitError
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import NetworkSettings
from tiaoxu.network.model import Network
from tiaoxu.network.weights import NETWORK
from tiaoxu.proposals.candidates import NAMES, Judge
from tiaoxu.proposals.contest import Contest, words_of
from tiaoxu.proposals.evidence import Counterparts, Evidence
from tiaoxu.proposals.guidance import clause_lists
from tiaoxu.proposals.passages import Passage, find_passages
from tiaoxu.proposals.rounds import Round
from tiaoxu.text.boundaries import Range
from tiaoxu.text.document import Sentence

type Ranked = NBest | Contest  # the former, if a sentence has no passage


class Proposer:
    """A model's network under one set of weights. Safe to share between threads."""

    def __init__(self, bundle: Bundle, network: Network, settings: NetworkSettings) -> None:
        if missing := [name for name in NAMES if name not in settings.weights]:
            raise bundle.damaged(f"network: the weights lack {', '.join(missing)}")
        if settings.weights["network"] <= 0:
            raise bundle.damaged("network: its own weight must be above zero")
        self.settings = settings
        self.network = network
        self._counterparts = Counterparts(bundle)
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

    def _round(self, passage: Passage, clauses: dict[Range, NBest]) -> Round:
        own = [clauses[span] for span in passage.clauses]
        evidence = Evidence(passage, self._counterparts, own)
        judge = Judge(passage, evidence, self.network, own[0].system, self.weights)
        return Round(judge, own, self.settings)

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
            candidates = own.candidates(words, executor.key_of(passage.reading), values)
            kept = own.ranked(candidates, count)
            others = own.alternatives(kept, roots, executor.cancellation)
            lists.append(sorted([*kept, *others], key=lambda each: -each.score))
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
                raise OptionLimitError("expected", "too long for the network; use quality fast")
            lists.append([own.of_rules(words, 0)])
        return Contest(forced, contest.passages, lists, self._named, 1)


def proposer_of(model: LoadedModel) -> Proposer | None:
    """It is loaded on first use. A model may have no network."""
    bundle = model.bundle
    if (settings := bundle.manifest.network) is None:
        return None
    return bundle.load(NETWORK, lambda path: Proposer(bundle, Network(path), settings))
