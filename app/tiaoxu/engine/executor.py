"""Carries out sentences' plans. With or without a cache it is the same path, to the same bytes."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tiaoxu.checks.claims import Doubt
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
_MOST_REPAIRS = 3  # further searches of one clause


class _Outcome(NamedTuple):
    """A plan's result, once it has been checked."""

    plan: Plan  # as it was searched in the end
    nbest: NBest
    # All that the check did to it and to the searches inside it. A plan's key cannot foresee that.
    history: tuple[object, ...]
    doubts: Sequence[Doubt] = ()  # of its best translation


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
        """The best `count` derivations of each sentence."""
        plans = self.plans(sentences, count)
        with self.remembering(plans) as values:
            return [self.carry_out(plan, values) for plan in plans]

    def plans(self, sentences: Sequence[Sentence], count: int) -> list[Plan]:
        """Those of some sentences, whose words are now counted."""
        self.cancellation.check()
        for sentence in sentences:
            self.counts[Count.WORDS] += len(sentence.tokens)
            self.counts[Count.UNKNOWN_WORDS] += sum(t.kind in _UNKNOWN for t in sentence.tokens)
        return [self.planner.plan(sentence, count) for sentence in sentences]

    @cached_property
    def _shared(self) -> str:
        return repr((self.identity, self.options))

    def key_of(self, *described: object) -> bytes:
        """The store's key for some work under these options."""
        return hashlib.sha256(repr((self._shared, described)).encode()).hexdigest()[:32].encode()

    @contextmanager
    def remembering(
        self, plans: Sequence[Plan], other_keys: Sequence[bytes] = ()
    ) -> Iterator[cache.Values]:
        """One round trip to the store to look all work up, and one to save what is new."""
        values = cache.Values()
        if self.store is not None and plans:
            keys = list(other_keys)
            for plan in plans:
                self._set_key(plan, keys)
            values.known.update(zip(keys, self.store.get(keys), strict=True))
        yield values
        if self.store is not None and values.fresh:
            self.store.put(values.fresh)

    def carry_out(self, plan: Plan, values: cache.Values) -> NBest:
        """A plan's result, checked."""
        return self._carry_out(plan, values).nbest

    def mended_plan(self, sentence: Sentence) -> Plan:
        """A sentence's plan, with all that the check forces and bans in it."""
        return self._carry_out(self.planner.plan(sentence, 1), cache.Values()).plan

    def _carry_out(self, plan: Plan, values: cache.Values) -> _Outcome:
        inner = {}
        histories = []
        for place, part in enumerate(plan.parts):
            if isinstance(part, Plan):
                outcome = self._carry_out(part, values)
                plan.parts[place] = outcome.plan
                inner[place] = InputToken(part.start, part.end, options=outcome.nbest)
                histories.append(outcome.history)
        history: tuple[object, ...] = tuple(histories) if any(histories) else ()
        best = latest = self._checked(plan, inner, history, values)
        for _ in range(_MOST_REPAIRS):
            mended = self.planner.mended(latest.plan, latest.doubts)
            if mended is None:
                break
            history += tuple((dict(each.forced), each.banned) for each in latest.doubts)
            latest = self._checked(mended, inner, history, values)
            best = latest if len(latest.doubts) < len(best.doubts) else best
        return best

    def _checked(
        self,
        plan: Plan,
        inner: dict[int, InputToken],
        history: tuple[object, ...],
        values: cache.Values,
    ) -> _Outcome:
        """One search, with only those of its translations that have the fewest doubts."""
        nbest = self._search(plan, inner, history, values)
        doubts = nbest.doubts() or [[]] * len(nbest)
        # Only the first few decide, so that the best is the same however many are asked for.
        fewest = min(doubts[: self.planner.settings.clause_items], key=len)
        ranks = [rank for rank, own in enumerate(doubts) if len(own) <= len(fewest)][: plan.count]
        if len(ranks) == len(nbest):
            return _Outcome(plan, nbest, history, fewest)
        return _Outcome(plan, nbest.select(ranks), (*history, ranks), fewest)

    def _search(
        self,
        plan: Plan,
        inner: dict[int, InputToken],
        history: tuple[object, ...],
        values: cache.Values,
    ) -> NBest:
        inputs = [
            inner[place] if isinstance(part, Plan) else part
            for place, part in enumerate(plan.parts)
        ]
        system = self.planner.system
        constraints = plan.constraints
        if (body := values.recall(plan.key, history)) is not None:
            found = cache.decode(body)
            self.counts[Count.SENTENCE_HIT if constraints.sentence else Count.CLAUSE_HIT] += 1
        else:
            least = self.planner.settings.clause_items if plan.check else 1
            count = max(plan.count, least)
            found = system.search(inputs, self.options, constraints, count, self.cancellation)
            if plan.key:
                self.counts[Count.SENTENCE_MISS if constraints.sentence else Count.CLAUSE_MISS] += 1
                values.remember(plan.key, history, cache.encode(found))
        return NBest(found, system, inputs, self.options, constraints, plan.markup, plan.check)

    def _set_key(self, plan: Plan, keys: list[bytes]) -> bytes:
        """A plan's key is a hash of all that its search reads, and of nothing else: not where it
        stands, nor what its protected spans and numbers say."""
        parts: list[object] = []
        for part in plan.parts:
            if isinstance(part, Plan):
                parts.append(self._set_key(part, keys))
            elif part.options is None:
                parts.append((part.word, part.nesting))
            else:
                option = part.options.words.tolist(), part.options.features.tobytes()
                parts.append((part.word, part.nesting, part.text, option))
        plan.key = self.key_of(plan.count, plan.constraints, parts)
        keys.append(plan.key)
        return plan.key
