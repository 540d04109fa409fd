"""Searches one sentence: each clause and each tagged range alone, and then all of them joined."""

from collections.abc import Sequence
from dataclasses import dataclass

from tiaoxu.decoders.hiero import WALL
from tiaoxu.manifest import TextSettings
from tiaoxu.search.engine import Cancellation
from tiaoxu.system import NO_WORD, Result, System, Unit
from tiaoxu.text import boundaries, tokens
from tiaoxu.text.document import Sentence, Zone
from tiaoxu.text.tokens import Token
from tiaoxu.tree import Node, Word

_NESTING = dict.fromkeys(tokens.OPENERS, 1) | dict.fromkeys(tokens.CLOSERS, -1)
_ORIGINS = {"romanised": "unknown", "verbatim": "protected"}


@dataclass(frozen=True)
class SentenceSearch:
    system: System
    settings: TextSettings
    beam: int
    cancellation: Cancellation | None = None

    def run(self, sentence: Sentence, count: int = 1) -> Result:
        return self._range(sentence.tokens, 0, len(sentence.tokens), sentence.zones, count, True)

    def _range(
        self,
        source: Sequence[Token],
        start: int,
        end: int,
        zones: Sequence[Zone],
        count: int,
        sentence: bool,
    ) -> Result:
        units, outer = [], []
        place, next_zone = start, 0
        while place < end:
            if next_zone < len(zones) and zones[next_zone].start == place:
                zone, inner = _with_inner(zones, next_zone)
                next_zone += 1 + len(inner)
                found = self._range(source, place, zone.end, inner, self.settings.clause_items, False)
                found.markup = zone.opening, zone.closing
                units.append(Unit(place, zone.end, choices=found))
                outer.append((place - start, zone.end - start))
            else:
                units.append(self._unit(source[place], place))
            place = units[-1].end

        marks = self.settings.clause_marks
        ranges = boundaries.clauses(source[start:end], marks, outer)
        if len(ranges) == 1 and not (sentence and marks):
            return self._search(source, units, count, sentence)
        unit_at = {unit.start - start: number for number, unit in enumerate(units)}
        clauses = []
        for first, last in ranges:
            clause = units[unit_at[first] : unit_at.get(last, len(units))]
            found = self._search(source, clause, self.settings.clause_items, False)
            clauses.append(Unit(start + first, start + last, choices=found))
        return self.system.search(
            clauses, self.beam, count, sentence=sentence, cancellation=self.cancellation
        )

    def _search(
        self, source: Sequence[Token], units: list[Unit], count: int, sentence: bool
    ) -> Result:
        last_words = [source[unit.end - 1].word for unit in units[-8:]]
        closing = boundaries.closing_marks(last_words, self.settings.clause_marks)
        return self.system.search(
            units, self.beam, count, sentence=sentence, closing=closing, cancellation=self.cancellation
        )

    def _unit(self, token: Token, place: int) -> Unit:
        system, nesting = self.system, _NESTING.get(token.word, 0)
        stands_for_class = token.kind in ("protected", "number")
        if token.literal is None or (stands_for_class and token.word != tokens.WALL):
            if (word := system.known_word(token.word)) != NO_WORD:
                return Unit(place, place + 1, word, nesting=nesting)
        literal, origin = token.literal or "", _ORIGINS.get(token.kind, token.kind)
        lm_words = [token.word] if stands_for_class else literal.lower().split()
        if not all(map(system.bundle.language_model.text_index, lm_words)):
            lm_words = [tokens.NAME]
        # A mark or a small word that the table lacks is cased and spaced like any other.
        target = Word(literal, (place,), verbatim=token.kind != "unknown")
        node = Node(place, place + 1, origin, [target])
        choices = system.fixed(node, lm_words, unknown=origin == "unknown")
        return Unit(place, place + 1, WALL if token.word == tokens.WALL else NO_WORD, choices, nesting)


def _with_inner(zones: Sequence[Zone], place: int) -> tuple[Zone, Sequence[Zone]]:
    """A zone, and the zones inside it."""
    end = place + 1
    while end < len(zones) and zones[end].start < zones[place].end:
        end += 1
    return zones[place], zones[place + 1 : end]
