"""A request's text as sentences to translate, and the text to copy between them."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from tiaoxu.text import boundaries
from tiaoxu.text.events import Event, Kind, plain_events
from tiaoxu.text.folding import fold_width, narrow
from tiaoxu.text.glossary import Glossary, term_key
from tiaoxu.text.markup import html_events
from tiaoxu.text.spans import ANCHOR, OBJECT
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import CLASSES, HAN_CHARACTER, NAME, NUMBER, SYMBOL, WALL, Token, TokenKind
from tiaoxu.text.unknown import resolve

_STAND_IN = re.compile(f"[{OBJECT}{ANCHOR}]")
_CHINESE_MARKS = str.maketrans("。、【】「」『』《》", '.,[]""""""')


class Zone(NamedTuple):
    """A range that a pair of inline tags encloses."""

    start: int
    end: int
    opening: str
    closing: str


class Sentence(NamedTuple):
    """A sentence as it was sent, and as tokens."""

    text: str
    tokens: list[Token]  # with offsets into the text as sent
    zones: list[Zone]  # token ranges, the outer before the inner

    def written(self) -> list[str]:
        """Each token as the text has it."""
        first = self.tokens[0].start
        return [self.text[token.start - first : token.end - first] for token in self.tokens]


@dataclass(frozen=True)
class DocumentReader:
    """Reads texts under one set of options."""

    segmentation: str
    known: Callable[[str], bool]
    plain_english: Callable[[str, str], str]  # of some unknown words, given the next word
    glossaries: Sequence[Glossary]
    memory: Mapping[str, str]  # whole translations, by `term_key`
    html: bool
    max_depth: int
    # Translates a branch of an ICU message, told whether the message opens its sentence.
    translate_branch: Callable[[str, bool], str]
    in_message: bool = False

    def read(self, source: str) -> Iterator[str | Sentence]:
        """The sentences, and between them the text that is copied."""
        events = (html_events if self.html else plain_events)(source, self.max_depth)
        for copied, group in groupby(events, lambda event: event.kind is Kind.BREAK):
            run = list(group)
            if copied:
                yield source[run[0].start : run[-1].end]
            else:
                yield from filter(None, _Passage(self, source, run).parts())


def _over_tokens(zone: Zone, tokens: list[Token], starts: list[int]) -> Zone:
    """A range of characters as one of tokens. Tags within a number go around it."""
    start = bisect_left(starts, zone.start)
    end = bisect_left(starts, zone.end)
    within = start == end and start > 0 and tokens[start - 1].end > zone.start
    return zone._replace(start=start - within, end=end)


def _fold_into_literals(zones: list[Zone], tokens: list[Token]) -> list[Zone]:
    """Tags around one number or protected span join its literal, so that rules still match it."""
    left = []
    for zone in reversed(zones):
        token = tokens[zone.start]
        if zone.end == zone.start + 1 and token.word in CLASSES and token.word != WALL:
            token.literal = f"{zone.opening}{token.literal}{zone.closing}"
        else:
            left.append(zone)
    return left[::-1]


class _Passage:
    """The text between two breaks, with its inline markup taken out."""

    def __init__(self, reader: DocumentReader, source: str, events: list[Event]) -> None:
        self._reader = reader
        self._source = source
        self._start, self._end = events[0].start, events[-1].end
        self._starts: list[int] = []  # each character's range in the source
        self._ends: list[int] = []
        self._taken_out: dict[int, Event] = {}
        self._zones: list[Zone] = []  # character ranges
        pieces = []
        opened = []
        for event in events:
            place = len(self._starts)
            written = source[event.start : event.end]
            if event.kind is Kind.OPEN:
                opened.append((place, written))
            elif event.kind is Kind.CLOSE:
                start, opening = opened.pop()
                self._zones.append(Zone(start, place, opening, written))
            elif event.kind is Kind.TEXT and not event.text:
                pieces.append(written)
                self._starts += range(event.start, event.end)
                self._ends += range(event.start + 1, event.end + 1)
            else:
                pieces.append(event.text or (ANCHOR if event.kind is Kind.ANCHOR else OBJECT))
                self._starts.append(event.start)
                self._ends.append(event.end)
                self._taken_out[place] = event
        self._text = "".join(pieces)

    def parts(self) -> Iterator[str | Sentence]:
        cuts = sorted({place for zone in self._zones for place in zone[:2]})
        tokens = tokenize(self._text, self._reader.segmentation, self._reader.glossaries, cuts)
        branches = any(event.branches for event in self._taken_out.values())
        if not (
            branches
            or HAN_CHARACTER.search(self._text)
            or any(t.kind == TokenKind.GLOSSARY for t in tokens)
        ):
            yield from self._untranslated(tokens)
            return
        before, after = self._text[: tokens[0].start], self._text[tokens[-1].end :]
        pairs = zip(tokens, [*(token.word for token in tokens[1:]), ""], strict=True)
        tokens = [part for pair in pairs for part in self._known_parts(*pair)]
        starts = [token.start for token in tokens]
        # Zones were noted as they closed, so of two with one range the outer is the later.
        zones = [_over_tokens(zone, tokens, starts) for zone in reversed(self._zones)]
        zones.sort(key=lambda zone: (zone.start, -zone.end))
        for place, token in enumerate(tokens):
            self._restore(token, opens=place == 0 or boundaries.ends_sentence(tokens[place - 1]))
        yield before
        if whole := self._remembered(tokens, zones):
            yield from (whole, after)
            return
        zones = _fold_into_literals(zones, tokens)
        zone_starts = [zone.start for zone in zones]
        for start, end in boundaries.sentences(tokens, [zone[:2] for zone in zones]):
            if start and not (tokens[start].joins_left or tokens[start - 1].joins_right):
                yield " "
            inner = zones[bisect_left(zone_starts, start) : bisect_right(zone_starts, end - 1)]
            moved = [Zone(zone.start - start, zone.end - start, *zone[2:]) for zone in inner]
            own = tokens[start:end]
            yield self._remembered(own, self._zones) or self._sentence(own, moved)
        yield after

    def _sentence(self, tokens: list[Token], zones: list[Zone]) -> Sentence:
        return Sentence(self._source[tokens[0].start : tokens[-1].end], tokens, zones)

    def _remembered(self, tokens: list[Token], zones: list[Zone]) -> Sentence | None:
        """The team's own translation, unless a glossary or markup has a say."""
        reader = self._reader
        start = tokens[0].start
        end = tokens[-1].end
        if not reader.memory or zones or any(token.kind == TokenKind.GLOSSARY for token in tokens):
            return None
        text = self._source[start:end]
        if reader.html and "<" in text:
            return None
        english = reader.memory.get(term_key(html.unescape(text) if reader.html else text))
        if english is None:
            return None
        literal = html.escape(english, quote=False) if reader.html else english
        return self._sentence([Token(NAME, start, end, TokenKind.MEMORY, literal)], [])

    def _untranslated(self, tokens: list[Token]) -> Iterator[str | Sentence]:
        """With no Chinese in it, a passage is one protected span."""
        if not tokens or self._reader.html or self._zones or self._taken_out:
            yield self._source[self._start : self._end]
            return
        start, end = tokens[0].start, tokens[-1].end
        literal = self._text[start:end]
        if not any(token.literal and token.literal != narrow(token.literal) for token in tokens):
            literal = narrow(fold_width(literal)).translate(_CHINESE_MARKS)
        token = Token(NAME, self._starts[start], self._ends[end - 1], TokenKind.VERBATIM, literal)
        yield from (self._text[:start], self._sentence([token], []), self._text[end:])

    def _known_parts(self, token: Token, following: str) -> list[Token]:
        if token.kind != TokenKind.WORD or self._reader.known(token.word):
            return [token]
        if english := self._reader.plain_english(token.word, following):
            return [replace(token, kind=TokenKind.UNKNOWN, literal=english)]
        return resolve(token, self._reader.known)

    def _restore(self, token: Token, opens: bool) -> None:
        """Put markup back into a token's literal, and move its offsets into the source."""
        start, end = token.start, token.end
        token.start, token.end = self._starts[start], self._ends[end - 1]
        if token.literal is None:
            return
        if self._reader.in_message and token.literal == "#":
            token.word = NUMBER
            token.joins_right = False
        if self._reader.html:
            token.literal = html.escape(token.literal, quote=False)
        if token.kind == TokenKind.PROTECTED and self._taken_out:
            anchor = token.literal == ANCHOR
            places = (found.start() for found in _STAND_IN.finditer(self._text, start, end))
            token.literal = _STAND_IN.sub(
                lambda _: self._written(next(places), opens), token.literal
            )
            meaning = html.unescape(token.literal)
            if len(meaning) == 1 and not meaning.isalnum() and not anchor:  # as &amp; or &gt;
                token.word = SYMBOL if meaning == "&" else WALL
            if anchor:
                closes = meaning.startswith(("</", "”", "’"))
                token.joins_left = closes or meaning.isspace() or meaning.lower().startswith("<br")
                token.joins_right = not closes

    def _written(self, place: int, opens: bool) -> str:
        event = self._taken_out.get(place)
        if event is None:
            return self._text[place]
        pieces = []
        done = event.start
        for start, end in event.branches:
            branch = self._reader.translate_branch(self._source[start:end], opens)
            pieces += [self._source[done:start], branch]
            done = end
        return "".join(pieces) + self._source[done : event.end]
