"""The searches that a sentence takes: each clause and each tagged range alone, then their join."""

from collections.abc import Sequence
from dataclasses import dataclass

from tiaoxu.decoders.hiero import WALL
from tiaoxu.manifest import TextSettings
from tiaoxu.system import NO_WORD, System, Unit
from tiaoxu.text import boundaries, tokens
from tiaoxu.text.document import Sentence, Zone
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node, Word

_NESTING = dict.fromkeys(tokens.OPENERS, 1) | dict.fromkeys(tokens.CLOSERS, -1)
_ORIGINS = {"romanised": "unknown", "verbatim": "protected"}
_LONG_ZONE = 400  # tokens; a longer one keeps only its best translation


@dataclass(slots=True)
class Plan:
    """One search. A part that is a plan itself is searched first, and offers its derivations."""

    parts: list["Unit | Plan"]
    count: int
    sentence: bool = False
    closing: int = 0
    markup: tuple[str, str] | None = None
    start: int = 0
    end: int = 0
    key: bytes = b""  # in the cache


@dataclass(frozen=True)
class Planner:
    system: System
    settings: TextSettings

    def plan(self, sentence: Sentence, count: int) -> Plan:
        return self._range(sentence.tokens, 0, len(sentence.tokens), sentence.zones, count, True)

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
            clauses.append(Plan(clause, items, False, closing, None, start + first, start + last))
        if len(clauses) > 1 or (sentence and marks):
            return Plan([*clauses], count, sentence, start=start, end=end)
        clauses[0].count, clauses[0].sentence = count, sentence
        return clauses[0]

    def _unit(self, token: Token, place: int) -> Unit:
        system, nesting = self.system, _NESTING.get(token.word, 0)
        stands_for_class = token.kind in ("protected", "number")
        wall = stands_for_class and token.word == tokens.WALL
        left_to_rules = token.literal is None or (stands_for_class and not wall)
        if left_to_rules and (word := system.known_word(token.word)) != NO_WORD:
            return Unit(place, place + 1, word, nesting=nesting)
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
        return Unit(place, place + 1, WALL if wall else word, choices, nesting)


def _inside(zones: Sequence[Zone], outer: int) -> Sequence[Zone]:
    end = outer + 1
    while end < len(zones) and zones[end].start < zones[outer].end:
        end += 1
    return zones[outer + 1 : end]
