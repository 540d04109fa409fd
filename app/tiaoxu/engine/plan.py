"""The searches that a sentence takes: each clause and each tagged range alone, then their join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tiaoxu.checks.claims import Doubt
from tiaoxu.checks.clause import ClauseCheck
from tiaoxu.decoders.glue import WALL_WORD
from tiaoxu.engine.derivation import Node, Origin, origin_of
from tiaoxu.engine.inputs import Constraints, InputToken
from tiaoxu.engine.system import System
from tiaoxu.errors import OptionLimitError
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.model.manifest import TextSettings
from tiaoxu.syntax.io import MAX_WORDS
from tiaoxu.syntax.trees import Tree, over_tokens
from tiaoxu.text import boundaries, tokens
from tiaoxu.text.document import Sentence, Zone
from tiaoxu.text.spans import is_positional
from tiaoxu.text.tokens import Token, TokenKind, Word

_NESTING = dict.fromkeys(tokens.OPENERS, 1) | dict.fromkeys(tokens.CLOSERS, -1)
_WHOLE = (TokenKind.MEMORY, TokenKind.VERBATIM)  # a sentence, which no rule is to add to
_LONG_ZONE = 400  # tokens; a longer one keeps only its best translation
_MOST_CLOSING_MARKS = 8


@dataclass(slots=True, kw_only=True)
class Plan:
    """One search. A part that is a plan itself is searched first, and offers its derivations."""

    parts: list[InputToken | Plan]
    count: int  # of derivations to keep
    constraints: Constraints
    start: int  # the sentence's tokens that it covers
    end: int
    markup: tuple[str, str] | None = None  # the tags around it
    check: ClauseCheck | None = None  # that its translations must pass, unless it is a join
    key: bytes = b""  # in the cache


@dataclass(frozen=True)
class Planner:
    """Cuts sentences into searches for one system."""

    system: System
    settings: TextSettings
    tree: Tree | None = None  # the caller's, of the one sentence

    def plan(self, sentence: Sentence, count: int) -> Plan:
        """The plan whose result is the sentence's best `count` derivations."""
        source = sentence.tokens
        if self.tree is None:
            plan = self._range(source, 0, len(source), sentence.zones, count, sentence=True)
        else:
            whole = self._uncut(sentence, self.tree)
            joined = Constraints(joins=True)
            plan = Plan(parts=[whole], count=count, constraints=joined, start=0, end=len(source))
        if plan.constraints.joins:
            readings = self.system.features.read_sentence(source)
            plan.constraints = plan.constraints._replace(readings=readings)
        return plan

    def _uncut(self, sentence: Sentence, tree: Tree) -> Plan:
        source = sentence.tokens
        if len(source) > MAX_WORDS:
            raise OptionLimitError(
                "tree", f"the text passes the limit of {MAX_WORDS} words for one"
            )
        constraints = Constraints(
            sentence=False,
            closing=boundaries.closing_marks(source, ""),
            tree=over_tokens(tree, sentence.text, source, source[0].start),
        )
        parts = [self._input(token, place) for place, token in enumerate(source)]
        return self._clause(source, [*parts], constraints)

    def _clause(
        self, source: Sequence[Token], parts: list[InputToken | Plan], constraints: Constraints
    ) -> Plan:
        ordered = [
            place
            for place, part in enumerate(parts)
            if any(map(is_positional, source[part.start : part.end]))
        ]
        if len(ordered) > 1:
            constraints = constraints._replace(ordered=tuple(ordered))
        return Plan(
            parts=parts,
            count=self.settings.clause_items,
            constraints=constraints,
            start=parts[0].start,
            end=parts[-1].end,
            check=self._check(source, parts),
        )

    def _check(self, source: Sequence[Token], parts: list[InputToken | Plan]) -> ClauseCheck:
        words = [_visible(part, source) for part in parts]
        return ClauseCheck(
            self.system.checker, words, source[parts[0].start : parts[-1].end], source
        )

    def mended(self, plan: Plan, doubts: Sequence[Doubt]) -> Plan | None:
        """A clause's plan with what some doubts force and ban, unless that changes nothing."""
        forced = {place: english for doubt in doubts for place, english in doubt.forced.items()}
        banned = {word for doubt in doubts for word in doubt.banned} - {*plan.constraints.banned}
        if plan.check is None or not (forced or banned):
            return None
        parts = [
            self._forced(part, forced[place]) if place in forced else part
            for place, part in enumerate(plan.parts)
        ]
        constraints = plan.constraints._replace(banned=(*plan.constraints.banned, *sorted(banned)))
        check = self._check(plan.check.sentence, parts)
        return replace(plan, parts=parts, constraints=constraints, check=check)

    def _forced(self, part: InputToken | Plan, english: str) -> InputToken:
        assert isinstance(part, InputToken)
        words = english.split()
        node = Node(
            part.start, part.end, Origin.CHECK, [Word(each, (part.start,)) for each in words]
        )
        return part._replace(word=OUT_OF_VOCABULARY, options=self.system.fixed_option(node, words))

    def _range(
        self,
        source: Sequence[Token],
        start: int,
        end: int,
        zones: Sequence[Zone],
        count: int,
        sentence: bool,
    ) -> Plan:
        marks = self.settings.clause_marks
        items = self.settings.clause_items
        parts: list[InputToken | Plan] = []
        enclosed = []
        place = start
        next_zone = 0
        while place < end:
            if next_zone < len(zones) and zones[next_zone].start == place:
                zone = zones[next_zone]
                inner = _inside(zones, next_zone)
                next_zone += 1 + len(inner)
                kept = items if zone.end - place < _LONG_ZONE else 1
                plan = self._range(source, place, zone.end, inner, kept, sentence=False)
                plan.markup = zone.opening, zone.closing
                parts.append(plan)
                enclosed.append((place - start, zone.end - start))
            else:
                parts.append(self._input(source[place], place))
            place = parts[-1].end

        part_at = {part.start - start: number for number, part in enumerate(parts)}
        clauses = []
        for first, last in boundaries.clauses(source[start:end], marks, enclosed):
            own = parts[part_at[first] : part_at.get(last)]
            ending = [source[part.end - 1] for part in own[-_MOST_CLOSING_MARKS:]]
            alone = Constraints(sentence=False, closing=boundaries.closing_marks(ending, marks))
            clauses.append(self._clause(source, own, alone))
        if len(clauses) > 1 or (sentence and (marks or self.system.features.reranks)):
            joined = Constraints(sentence=sentence, joins=True)
            return Plan(parts=[*clauses], count=count, constraints=joined, start=start, end=end)
        (only,) = clauses
        only.count = count
        only.constraints = only.constraints._replace(sentence=sentence)
        return only

    def _input(self, token: Token, place: int) -> InputToken:
        system = self.system
        nesting = _NESTING.get(token.word, 0)
        stands_for_class = token.word in tokens.CLASSES and token.kind not in _WHOLE
        wall = stands_for_class and token.word == tokens.WALL
        left_to_rules = token.literal is None or (stands_for_class and not wall)
        if left_to_rules and (word := system.known_word(token.word)) != OUT_OF_VOCABULARY:
            return InputToken(place, place + 1, word, None, nesting, token.word)

        literal = token.literal or ""
        lm_words = [token.word] if stands_for_class else literal.lower().split()
        if not all(map(system.bundle.language_model.text_index, lm_words)):
            lm_words = [tokens.NAME]
        # A mark or a small word that the table lacks is cased and spaced like any other.
        target = Word(literal, (place,), verbatim=token.kind != TokenKind.UNKNOWN)
        node = Node(place, place + 1, origin_of(token), [target])
        word = WALL_WORD if wall else OUT_OF_VOCABULARY
        if node.origin is Origin.UNKNOWN:  # it may still be part of longer rules
            word = system.bundle.source.ids.get(token.word, OUT_OF_VOCABULARY)
        option = system.fixed_option(node, lm_words)
        return InputToken(place, place + 1, word, option, nesting, token.word)


def _visible(part: InputToken | Plan, source: Sequence[Token]) -> str:
    """What the check sees of a part. No rule can change one that brings its own English."""
    word = source[part.end - 1].word
    left_to_rules = isinstance(part, InputToken) and part.options is None
    return word if left_to_rules or word in tokens.CLASSES else tokens.NAME


def _inside(zones: Sequence[Zone], outer: int) -> Sequence[Zone]:
    end = outer + 1
    while end < len(zones) and zones[end].start < zones[outer].end:
        end += 1
    return zones[outer + 1 : end]
