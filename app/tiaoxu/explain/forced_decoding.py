"""Forced decoding: the best derivation that spells a given translation.

Each of a plan's graphs is intersected with the target, and the usual search, unpruned, runs on what
is left.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from tiaoxu.engine.inputs import FixedOption, InputToken
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.plan import Plan
from tiaoxu.engine.system import System
from tiaoxu.explain.intersection import Intersector
from tiaoxu.explain.target import Ends, Span, letters_of
from tiaoxu.options import SearchOptions
from tiaoxu.search.derivations import Derivations, concatenate
from tiaoxu.search.searcher import beam_settings


@dataclass(frozen=True)
class ForcedDecoder:
    """One attempt. Afterwards the intersector's `coverage` says how far the rules got."""

    system: System
    options: SearchOptions
    intersector: Intersector

    def decode(self, plan: Plan) -> NBest | None:
        """The best derivation of the whole target, if there is one."""
        whole = 0, len(self.intersector.target.letters)
        nbest, spans = self._spell(plan)
        return nbest if whole in spans else None

    def _spell(self, plan: Plan) -> tuple[NBest | None, list[Span]]:
        """The best derivation for each stretch that a plan can spell, and those stretches."""
        inputs = []
        options: list[Ends] = []  # what each translation option spells
        possible = True
        for part in plan.parts:
            if isinstance(part, Plan):
                inner, spans = self._spell(part)
                possible &= inner is not None  # the later parts still add to the coverage
                inputs.append(InputToken(part.start, part.end, options=inner))
                options += [{start: {end}} for start, end in spans]
                continue
            inputs.append(part)
            if isinstance(part.options, FixedOption):
                english = " ".join(word.text for word in part.options.node.words())
                ends = self.intersector.target.find(english)
                options.append(self.intersector.coverage.note_written(ends))
        best: dict[Span, Derivations] = {}
        for span, found in self._search(plan, inputs, options) if possible else ():
            if span not in best or found.scores[0] > best[span].scores[0]:
                best[span] = found
        if not best:
            return None, []
        found = concatenate([*best.values()])
        given = self.options, plan.constraints, plan.markup, plan.check
        return NBest(found, self.system, inputs, *given), [*best]

    def _search(
        self, plan: Plan, inputs: list[InputToken], options: list[Ends]
    ) -> Iterator[tuple[Span, Derivations]]:
        system = self.system
        intersector = self.intersector
        unpruned = beam_settings(None, system.scoring)
        with system.bundle.searchers.lend() as searcher:
            # What the check rules out is still found, so that the user can be told why it lost.
            constraints = plan.constraints._replace(ordered=(), banned=())
            graphs = system.graphs(searcher, inputs, self.options, constraints)
            for graph, grammars, context in graphs:
                intersection = intersector.intersect(graph, grammars, inputs, options)
                for goal in intersection.goals():
                    if (span := self._with_tags(plan, goal.start, goal.end)) is None:
                        continue
                    intersector.coverage.written.update(range(*span))
                    subgraph = intersection.subgraph(goal)
                    intersector.spend_on(subgraph)
                    found = searcher.search(
                        subgraph, grammars, system.scoring, unpruned, 1, intersector.cancellation
                    )
                    yield span, context.rerank(found, system.grammars, system.scoring)

    def _with_tags(self, plan: Plan, start: int, end: int) -> Span | None:
        """A stretch with the plan's tags around it, if the target has them there. A sentence's
        plan must spell it all."""
        letters = self.intersector.target.letters
        opening, closing = map(letters_of, plan.markup or ("", ""))
        if not (letters.endswith(opening, 0, start) and letters.startswith(closing, end)):
            return None
        span = start - len(opening), end + len(closing)
        return span if span == (0, len(letters)) or not plan.constraints.sentence else None
