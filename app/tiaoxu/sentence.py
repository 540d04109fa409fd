"""Carries out sentences' plans. With or without a cache it is the same path, to the same bytes."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tiaoxu import cache, kernels
from tiaoxu.planning import Plan, Planner
from tiaoxu.result import Result
from tiaoxu.search.engine import NEVER, Cancellation
from tiaoxu.text.document import Sentence
from tiaoxu.units import Unit
from tiaoxu.version import __version__

_UNKNOWN = ("split", "romanised", "unknown")


@dataclass(frozen=True)
class SentenceSearch:
    planner: Planner
    beam: int
    signature: str  # names the model, its weights and every option of the search
    store: cache.Store | None = None
    cancellation: Cancellation = NEVER
    counts: Counter[str] = field(default_factory=Counter)  # of words, hits and misses

    def run(self, sentences: Sequence[Sentence], count: int = 1) -> list[Result]:
        """One round trip to the store to look all searches up, and one to save the new ones."""
        plans = [self.planner.plan(sentence, count) for sentence in sentences]
        for sentence in sentences:
            self.counts["words"] += len(sentence.tokens)
            self.counts["unknown_words"] += sum(t.kind in _UNKNOWN for t in sentence.tokens)
        keys: list[bytes] = []
        known: dict[bytes, bytes | None] = {}
        if self.store is not None and plans:
            for plan in plans:
                self._name(plan, keys)
            known.update(zip(keys, self.store.get(keys), strict=True))
        fresh: dict[bytes, bytes] = {}
        results = [self._carry_out(plan, known, fresh) for plan in plans]
        if self.store is not None and fresh:
            self.store.put(fresh)
        return results

    def _name(self, plan: Plan, keys: list[bytes]) -> bytes:
        """A plan's key is a hash of all that its search reads, and of nothing else: not where it
        stands, nor what its protected spans and numbers say."""
        parts: list[object] = []
        for part in plan.parts:
            if isinstance(part, Plan):
                parts.append(self._name(part, keys))
            elif part.choices is None:
                parts.append((part.word, part.nesting))
            else:
                choice = part.choices.words.tolist(), part.choices.features.tobytes()
                parts.append((part.word, part.nesting, part.text, choice))
        program = __version__, kernels.FINGERPRINT, self.signature
        described = repr((program, plan.count, plan.manner, parts))
        plan.key = (
            hashlib.sha256(described.encode(errors="surrogatepass")).hexdigest()[:32].encode()
        )
        keys.append(plan.key)
        return plan.key

    def _carry_out(
        self, plan: Plan, known: dict[bytes, bytes | None], fresh: dict[bytes, bytes]
    ) -> Result:
        units = []
        for part in plan.parts:
            if isinstance(part, Plan):
                part = Unit(part.start, part.end, choices=self._carry_out(part, known, fresh))
            units.append(part)
        system, found = self.planner.system, cache.decode(plan.key, known.get(plan.key))
        if plan.key:
            kind = "sentence" if plan.manner.sentence else "clause"
            self.counts[f"{kind}_{'miss' if found is None else 'hit'}"] += 1
        if found is None:
            found = system.search(units, self.beam, plan.count, plan.manner, self.cancellation)
            if plan.key:
                known[plan.key] = fresh[plan.key] = cache.encode(plan.key, found)
        return Result.of(found, system, units, plan.manner, plan.markup)
