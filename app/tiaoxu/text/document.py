"""A request's text as sentences to translate, and the text to copy between them."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from tiaoxu.text import boundaries, plurals
from tiaoxu.text.folding import fold_width, narrow
from tiaoxu.text.foreign_names import ForeignNames
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.glosses import Translations, translated_alike, with_glosses
from tiaoxu.text.markup.events import Event, Kind, Nested, Plural, Segment, Syntax
from tiaoxu.text.markup.syntaxes import MARKUPS
from tiaoxu.text.memory import Memory, Recall
from tiaoxu.text.spans import ANCHOR, OBJECT
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import CLASSES, HAN_CHARACTER, NAME, NUMBER, SYMBOL, WALL, Token, TokenKind
from tiaoxu.text.unknown import resolve
from tiaoxu.util.cancellation import Cancellation

_STAND_IN = re.compile(f"[{OBJECT}{ANCHOR}]")
_DOCUMENT_MARKUP = re.compile(r"[<`]|\]\(")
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
    syntax: Syntax = "text"
    plural: Plural | None = None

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
    translations: Translations
    foreign_names: ForeignNames | None
    glossaries: Sequence[Glossary]
    memories: Sequence[Memory]
    max_depth: int
    cancellation: Cancellation
    # Translates text inside markup, told whether that stands where a sentence would open.
    translate_nested: Callable[[Nested, bool], str]
    in_message: bool = False

    def read(self, segment: Segment) -> Iterator[str | Sentence]:
        """The sentences, and between them the text that is copied."""
        events = MARKUPS[segment.syntax].events(segment.text, self.max_depth)
        is_cut = any(event.kind is Kind.BREAK for event in events)
        if is_cut and (whole := self._remembered_text(segment)):
            yield from filter(None, whole)
            return
        for copied, group in groupby(events, lambda event: event.kind is Kind.BREAK):
            run = list(group)
            if copied:
                yield self.copy(segment.text, run)
            else:
                yield from filter(None, _Passage(self, segment, run).parts())

    def _remembered_text(self, segment: Segment) -> tuple[str, Sentence, str] | None:
        """A text of several passages, such as lines, if the team has translated it as one."""
        text = segment.text
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if MARKUPS[segment.syntax].is_document or not HAN_CHARACTER.search(text):
            return None
        sentence = self.remembered(segment, start, end)
        return sentence and (text[:start], sentence, text[end:])

    def remembered(
        self,
        segment: Segment,
        start: int,
        end: int,
        tokens: list[Token] | None = None,
        alone: bool = True,
    ) -> Sentence | None:
        """The team's own translation of a stretch, which may be `alone` in its passage."""
        # Chinese has one form, and what the team wrote for it is the plural.
        if not self.memories or segment.plural is Plural.ONE:
            return None
        markup = MARKUPS[segment.syntax]
        source = segment.text
        text = written = source[start:end]
        if markup.is_document:
            if _DOCUMENT_MARKUP.search(text):
                return None
            text = " ".join(html.unescape(text).split())  # a wrapped line is one line
        english = Recall(self.memories, self.glossaries, self.segmentation).english(text, tokens)
        if english is None:
            return None
        # A space at the edge of the team's English stays, unless one is there already.
        if markup.is_document or not alone or source.endswith(" ", 0, start):
            english = english.lstrip()
        if markup.is_document or not alone or source.startswith(" ", end):
            english = english.rstrip()
        token = Token(NAME, start, end, TokenKind.MEMORY, markup.escape(english))
        return Sentence(written, [token], [], segment.syntax)

    def copy(self, source: str, events: Sequence[Event], opens: bool = True) -> str:
        """A run of events as the source has them, but for the text that is nested in them."""
        pieces = []
        done = events[0].start
        for event in events:
            for nested in event.nested:
                english = self.translate_nested(nested, opens or event.kind is not Kind.MESSAGE)
                pieces += [source[done : nested.start], nested.spell(english)]
                done = nested.end
        return "".join(pieces) + source[done : events[-1].end]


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

    def __init__(self, reader: DocumentReader, segment: Segment, events: list[Event]) -> None:
        self._reader = reader
        self._segment = segment
        self._source = source = segment.text
        self._markup = MARKUPS[segment.syntax]
        self._events = events
        self._starts: list[int] = []  # each character's range in the source
        self._ends: list[int] = []
        self._taken_out: dict[int, Event] = {}
        self._pairs: list[tuple[int, int, Event, Event]] = []  # of tags, with their characters
        pieces = []
        opened = []
        for event in events:
            place = len(self._starts)
            if event.kind is Kind.OPEN:
                opened.append((place, event))
            elif event.kind is Kind.CLOSE:
                start, opening = opened.pop()
                self._pairs.append((start, place, opening, event))
            elif event.kind is Kind.TEXT and not event.text:
                pieces.append(source[event.start : event.end])
                self._starts += range(event.start, event.end)
                self._ends += range(event.start + 1, event.end + 1)
            else:
                pieces.append(event.text or (ANCHOR if event.kind is Kind.ANCHOR else OBJECT))
                self._starts.append(event.start)
                self._ends.append(event.end)
                self._taken_out[place] = event
        self._text = "".join(pieces)

    def parts(self) -> Iterator[str | Sentence]:
        cuts = sorted({place for pair in self._pairs for place in pair[:2]})
        tokens = tokenize(self._text, self._reader.segmentation, self._reader.glossaries, cuts)
        if not (
            any(event.kind is Kind.MESSAGE for event in self._events)
            or HAN_CHARACTER.search(self._text)
            or any(t.kind == TokenKind.GLOSSARY for t in tokens)
        ):
            yield from self._untranslated(tokens)
            return
        before, after = self._text[: tokens[0].start], self._text[tokens[-1].end :]
        tokens = self._with_names(tokens, cuts)
        pairs = zip(tokens, [*(token.word for token in tokens[1:]), ""], strict=True)
        tokens = [part for pair in pairs for part in self._known_parts(*pair)]
        starts = [token.start for token in tokens]
        if whole := self._remembered_whole(tokens):
            yield from whole
            return
        # Pairs were noted as they closed, so of two with one range the outer is the later.
        zones = [
            _over_tokens(Zone(start, end, self._copy(opening), self._copy(closing)), tokens, starts)
            for start, end, opening, closing in reversed(self._pairs)
        ]
        zones.sort(key=lambda zone: (zone.start, -zone.end))
        for place, token in enumerate(tokens):
            self._restore(token, opens=place == 0 or boundaries.ends_sentence(tokens[place - 1]))
        yield before
        zones = _fold_into_literals(zones, tokens)
        zone_starts = [zone.start for zone in zones]
        sentences = boundaries.sentences(tokens, [zone[:2] for zone in zones])
        for start, end in sentences:
            if start and not (tokens[start].joins_left or tokens[start - 1].joins_right):
                yield " "
            inner = zones[bisect_left(zone_starts, start) : bisect_right(zone_starts, end - 1)]
            moved = [Zone(zone.start - start, zone.end - start, *zone[2:]) for zone in inner]
            own = tokens[start:end]
            remembered = None
            if len(sentences) > 1 and not self._pairs:
                stretch = self._segment, own[0].start, own[-1].end
                remembered = self._reader.remembered(*stretch, own, alone=False)
            yield remembered or self._sentence(own, moved)
        yield after

    def _copy(self, event: Event, opens: bool = True) -> str:
        return self._reader.copy(self._source, [event], opens)

    def _sentence(self, tokens: list[Token], zones: list[Zone]) -> Sentence:
        text = self._source[tokens[0].start : tokens[-1].end]
        plural = plurals.form_of(tokens, self._segment, text)
        tokens = plurals.as_counted(tokens) if plural else tokens
        return Sentence(text, tokens, zones, self._segment.syntax, plural)

    def _remembered_whole(self, tokens: list[Token]) -> tuple[str, Sentence, str] | None:
        """The passage as the team translated it, between the spaces around it."""
        start, end = self._events[0].start, self._events[-1].end
        if not self._pairs:
            start, end = self._starts[tokens[0].start], self._ends[tokens[-1].end - 1]
        elif self._markup.is_document:
            return None
        if (sentence := self._reader.remembered(self._segment, start, end, tokens)) is None:
            return None
        return (
            self._source[self._events[0].start : start],
            sentence,
            self._source[end : self._events[-1].end],
        )

    def _untranslated(self, tokens: list[Token]) -> Iterator[str | Sentence]:
        """With no Chinese in it, a passage is one protected span."""
        if not tokens or self._markup.is_document or self._pairs or self._taken_out:
            yield self._reader.copy(self._source, self._events)
            return
        start, end = tokens[0].start, tokens[-1].end
        literal = self._text[start:end]
        if not any(token.literal and token.literal != narrow(token.literal) for token in tokens):
            literal = narrow(fold_width(literal)).translate(_CHINESE_MARKS)
        token = Token(NAME, self._starts[start], self._ends[end - 1], TokenKind.VERBATIM, literal)
        yield from (self._text[:start], self._sentence([token], []), self._text[end:])

    def _with_names(self, tokens: list[Token], cuts: Sequence[int]) -> list[Token]:
        translations, names = self._reader.translations, self._reader.foreign_names
        tokens = with_glosses(tokens, cuts, partial(translated_alike, translations))
        if names is None:
            return tokens
        joined = []
        for token in names.joined(tokens, cuts, translations):
            self._reader.cancellation.check()  # a text of nothing but names is slow to spell
            joined.append(token)
        return joined

    def _known_parts(self, token: Token, following: str) -> list[Token]:
        if token.kind != TokenKind.WORD or self._reader.known(token.word):
            return [token]
        if english := self._reader.plain_english(token.word, following):
            return [replace(token, kind=TokenKind.UNKNOWN, literal=english)]
        if (names := self._reader.foreign_names) and (name := names.spelt(token)):
            return [name]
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
        # In Markdown an identifier or a URL was safe as it stood, and escapes would be part of it.
        as_written = token.word != WALL and token.literal == self._text[start:end]
        if not (as_written and self._segment.syntax == "markdown"):
            token.literal = self._markup.escape(token.literal)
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
                breaks = meaning.lower().startswith(("<br", "\\")) or meaning[0].isspace()
                token.joins_left = closes or breaks
                token.joins_right = not closes

    def _written(self, place: int, opens: bool) -> str:
        event = self._taken_out.get(place)
        if event is None:
            return self._text[place]
        return self._copy(event, opens)
