"""The searches that a sentence takes: each clause and each tagged range alone, then their join."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tiaoxu.decoders.glue import WALL
from tiaoxu.errors import RequestError
from tiaoxu.manifest import TextSettings
from tiaoxu.syntax.reading import MAX_WORDS
from tiaoxu.syntax.trees import Tree, over_tokens
from tiaoxu.system import System
from tiaoxu.text import boundaries, tokens
from tiaoxu.text.document import Sentence, Zone
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node, Word
from tiaoxu.units import NO_WORD, Manner, Unit

_NESTING = dict.fromkeys(tokens.OPENERS, 1) | dict.fromkeys(tokens.CLOSERS, -1)
_ORIGINS = {"romanised": "unknown", "verbatim": "protected"}
_RAREST, _USUAL_RARITY, _PRIOR_WORDS = 60_000, 5.4, 5
_LONG_ZONE = 400  # tokens; a longer one keeps only its best translation


@dataclass(slots=True)
class Plan:
    """One search. A part that is a plan itself is searched first, and offers its derivations."""

    parts: list["Unit | Plan"]
    count: int
    manner: Manner
    markup: tuple[str, str] | None = None
    start: int = 0
    end: int = 0
    key: bytes = b""  # in the cache


@dataclass(frozen=True)
class Planner:
    system: System
    settings: TextSettings
    parses: int = 1
    tree: Tree | None = None  # the caller's, of the one sentence

    def plan(self, sentence: Sentence, count: int) -> Plan:
        source = sentence.tokens
        if self.tree is None:
            plan = self._range(source, 0, len(source), sentence.zones, count, True)
            if plan.manner.joins:
                plan.manner = plan.manner._replace(register=self._register(source))
            return plan
        if len(source) > MAX_WORDS:
            raise RequestError(f"tree: the text passes the limit of {MAX_WORDS} words for one")
        units: list[Unit | Plan] = [self._unit(token, place) for place, token in enumerate(source)]
        closing = boundaries.closing_marks([token.word for token in source], "")
        tree = over_tokens(self.tree, sentence.text, source, source[0].start)
        whole = Plan(units, self.settings.clause_items, Manner(False, closing, tree=tree))
        whole.end = len(source)
        return Plan(
            [whole], count, Manner(joins=True, register=self._register(source)), end=len(source)
        )

    def _register(self, source: Sequence[Token]) -> tuple[float, float]:
        """Text that was written in Chinese, not translated into it, has rarer words and needs more
        English for each. A word's number is its rank by frequency."""
        ids, size = self.system.bundle.source.ids, len(source) + _PRIOR_WORDS
        total = sum([math.log(min(ids.get(token.word, _RAREST), _RAREST) + 1) for token in source])
        rarity = (total + _PRIOR_WORDS * _USUAL_RARITY) / size - _USUAL_RARITY
        return round(max(rarity, 0.0), 2), round(_PRIOR_WORDS / size, 2)

    def _range(
        self,
        source: Sequence[Token],
        start: int,
        end: int,
        zones: Sequence[Zone],
        count: int,
        sentence: bool,
    ) -> Plan:
        marks, items = self.settings.clause_marks, self.settings.clause_items
        parts: list[Unit | Plan] = []
        place, next_zone, enclosed = start, 0, []
        while place < end:
            if next_zone < len(zones) and zones[next_zone].start == place:
                zone, inner = zones[next_zone], _inside(zones, next_zone)
                kept = items if zone.end - place < _LONG_ZONE else 1
                plan = self._range(source, place, zone.end, inner, kept, False)
                plan.markup, next_zone = (zone.opening, zone.closing), next_zone + 1 + len(inner)
                parts.append(plan)
                enclosed.append((place - start, zone.end - start))
            else:
                parts.append(self._unit(source[place], place))
            place = parts[-1].end

        part_at = {part.start - start: number for number, part in enumerate(parts)}
        clauses = []
        for first, last in boundaries.clauses(source[start:end], marks, enclosed):
            clause = parts[part_at[first] : part_at.get(last)]
            closing = boundaries.closing_marks([source[p.end - 1].word for p in clause[-8:]], marks)
            manner = Manner(False, closing, parses=self.parses)
            clauses.append(Plan(clause, items, manner, None, start + first, start + last))
        if len(clauses) > 1 or (sentence and (marks or self.system.reranks)):
            return Plan([*clauses], count, Manner(sentence, joins=True), None, start, end)
        clauses[0].count, clauses[0].manner = count, clauses[0].manner._replace(sentence=sentence)
        return clauses[0]

    def _unit(self, token: Token, place: int) -> Unit:
        system, nesting = self.system, _NESTING.get(token.word, 0)
        stands_for_class = token.kind in ("protected", "number")
        wall = stands_for_class and token.word == tokens.WALL
        left_to_rules = token.literal is None or (stands_for_class and not wall)
        if left_to_rules and (word := system.known_word(token.word)) != NO_WORD:
            return Unit(place, place + 1, word, None, nesting, token.word)
        literal, origin = token.literal or "", _ORIGINS.get(token.kind, token.kind)
        lm_words = [token.word] if stands_for_class else literal.lower().split()
        if not all(map(system.bundle.language_model.text_index, lm_words)):
            lm_words = [tokens.NAME]
        # A mark or a small word that the table lacks is cased and spaced like any other.
        target = Word(literal, (place,), verbatim=token.kind != "unknown")
        choices = system.fixed(
            Node(place, place + 1, origin, [target]), lm_words, origin == "unknown"
        )
        # A word with no rule of its own may still be part of longer ones.
        word = system.bundle.source.ids.get(token.word, NO_WORD) if origin == "unknown" else NO_WORD
        return Unit(place, place + 1, WALL if wall else word, choices, nesting, token.word)


def _inside(zones: Sequence[Zone], outer: int) -> Sequence[Zone]:
    end = outer + 1
    while end < len(zones) and zones[end].start < zones[outer].end:
        end += 1
    return zones[outer + 1 : end]
