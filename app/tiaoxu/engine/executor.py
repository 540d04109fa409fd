"""Carries out sentences' plans. With or without a cache it is the same path, to the same bytes."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tiaoxu.engine import cache
from tiaoxu.engine.counts import Count
from tiaoxu.engine.inputs import InputToken
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.plan import Plan, Planner
from tiaoxu.options import SearchOptions
from tiaoxu.text.document import Sentence
from tiaoxu.text.tokens import TokenKind
from tiaoxu.util.cancellation import Cancellation

_UNKNOWN = (TokenKind.SPLIT, TokenKind.ROMANISED, TokenKind.UNKNOWN)


@dataclass(frozen=True, kw_only=True)
class PlanExecutor:
    """Searches, or recalls from the store, under one set of options."""

    planner: Planner
    options: SearchOptions
    identity: object  # of the program, the model and its weights
    store: cache.Store | None
    cancellation: Cancellation
    counts: Counter[Count] = field(default_factory=Counter)

    def run(self, sentences: Sequence[Sentence], count: int = 1) -> list[NBest]:
        """One round trip to the store to look all searches up, and one to save the new ones."""
        self.cancellation.check()
        plans = [self.planner.plan(sentence, count) for sentence in sentences]
        for sentence in sentences:
            self.counts[Count.WORDS] += len(sentence.tokens)
            self.counts[Count.UNKNOWN_WORDS] += sum(t.kind in _UNKNOWN for t in sentence.tokens)
        known: dict[bytes, bytes | None] = {}
        if self.store is not None and plans:
            shared = repr((self.identity, self.options))
            keys: list[bytes] = []
            for plan in plans:
                _set_key(plan, shared, keys)
            known.update(zip(keys, self.store.get(keys), strict=True))
        fresh: dict[bytes, bytes] = {}
        results = [self._carry_out(plan, known, fresh) for plan in plans]
        if self.store is not None and fresh:
            self.store.put(fresh)
        return results

    def _carry_out(
        self, plan: Plan, known: dict[bytes, bytes | None], fresh: dict[bytes, bytes]
    ) -> NBest:
        inputs = []
        for part in plan.parts:
            if isinstance(part, Plan):
                part = InputToken(part.start, part.end, options=self._carry_out(part, known, fresh))
            inputs.append(part)
        system = self.planner.system
        constraints = plan.constraints
        found = cache.decode(plan.key, known.get(plan.key))
        if found is not None:
            self.counts[Count.SENTENCE_HIT if constraints.sentence else Count.CLAUSE_HIT] += 1
        else:
            found = system.search(inputs, self.options, constraints, plan.count, self.cancellation)
            if plan.key:
                self.counts[Count.SENTENCE_MISS if constraints.sentence else Count.CLAUSE_MISS] += 1
                known[plan.key] = fresh[plan.key] = cache.encode(plan.key, found)
        return NBest(found, system, inputs, self.options, constraints, plan.markup)


def _set_key(plan: Plan, shared: str, keys: list[bytes]) -> bytes:
    """A plan's key is a hash of all that its search reads, and of nothing else: not where it
    stands, nor what its protected spans and numbers say."""
    parts: list[object] = []
    for part in plan.parts:
        if isinstance(part, Plan):
            parts.append(_set_key(part, shared, keys))
        elif part.options is None:
            parts.append((part.word, part.nesting))
        else:
            option = part.options.words.tolist(), part.options.features.tobytes()
            parts.append((part.word, part.nesting, part.text, option))
    described = repr((shared, plan.count, plan.constraints, parts))
    plan.key = hashlib.sha256(described.encode()).hexdigest()[:32].encode()
    keys.append(plan.key)
    return plan.key
