"""Makes the noun after a count, and its verb, singular or plural. Chinese marks neither."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

lazy import lemminflect

from tiaoxu.text.english import is_content
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.rendering import source_of
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import (
    ENGLISH_MARKS,
    HAN_CHARACTER,
    NAME,
    NUMBER,
    ONE,
    SLOT,
    Tag,
    Token,
    TokenKind,
    Word,
)

_NAMES_COUNT = re.compile(r"(?i)#|%L?n|\W*(?:n|.*(?:count|num|total|amount|quantity).*)\W*")
_WHOLE_NUMBER = re.compile(r"%(?:\d+\$|\(\w+\))?[\d,']*(?:l{0,2}[diu]|<PRI\w+>)")
_MEASURE = re.compile(
    "(?:[个名位人次天年月周日岁种件条项张封份本篇页首台行列字秒分段章部款笔组场则颗只辆家]|小时|字节|字符)"
    "[钟月人]?[前后内]?"
)
_OF_DATES = ("年", "月", "日")
# These only classify the noun after them. Rules that translate one would come between the two.
_CLASSIFIERS = frozenset("名位件条张封份本篇首台款笔则颗只辆家")
_NOMINAL_TAGS = ("n", "vn", "q", "m")
_VERBAL_TAGS = ("v", "d", "p")
_MODIFIERS = frozenset({"more", "other", "of", "the", "-"})
_UNCOUNTABLE = frozenset(
    "advice content data equipment evidence feedback hardware information luggage mail media "
    "metadata money music news progress research software spam traffic yuan yen jin mu".split()
)
_IRREGULAR = {"person": "people"}
_SINGULAR_VERBS = {
    "are": "is",
    "were": "was",
    "have": "has",
    "do": "does",
    "aren't": "isn't",
    "weren't": "wasn't",
    "haven't": "hasn't",
    "don't": "doesn't",
}
_SINGULARS = _SINGULAR_VERBS | {"these": "this", "those": "that"}
# A count after one of these is the subject of the verb that follows its noun.
_OPENS_CLAUSE = frozenset(
    ", . : ; ! ? ( — the only about all another and but if when because that these those this "
    "following".split()
)
_BETWEEN = frozenset("also already still only just now currently about the".split())


def _is_placeholder(token: Token) -> bool:
    markup = token.word == NAME and (token.literal or "").startswith("<")
    return token.word == SLOT or (
        token.kind == TokenKind.PROTECTED and (markup or token.word == NUMBER)
    )


def _may_count(token: Token) -> bool:
    return token.word in (NUMBER, ONE) or _is_placeholder(token)


def _counts(tokens: Sequence[Token]) -> list[int]:
    """The tokens that count something; first, the likeliest to be the one that chooses the form."""
    found = []
    for place, token in enumerate(tokens):
        literal = token.literal or ""
        following = tokens[place + 1].word if place + 1 < len(tokens) else ""
        is_ordinal = place and tokens[place - 1].word == "第"
        if not _is_placeholder(token) or is_ordinal or "×" in literal:
            continue
        measured = bool(_MEASURE.fullmatch(following))
        signs = bool(_NAMES_COUNT.fullmatch(literal)), bool(_WHOLE_NUMBER.fullmatch(literal))
        if HAN_CHARACTER.match(following) and (measured or any(signs)):
            found.append((not signs[0], not measured, not signs[1], place))
    return [place for *_, place in sorted(found)]


def form_of(tokens: Sequence[Token], segment: Segment, sentence: str) -> Plural | None:
    """The form that one sentence of a segment takes, if any."""
    if segment.plural:
        applies = any(map(_may_count, tokens)) or sentence == segment.text.strip()
        return segment.plural if applies else None
    if segment.syntax != "message":
        return None
    # A string with only one form is read most often with a count that is not 1.
    for token, following in pairwise(tokens):
        literal = token.literal or ""
        is_number = _NAMES_COUNT.fullmatch(literal) or _WHOLE_NUMBER.fullmatch(literal)
        is_measured = _MEASURE.fullmatch(following.word) and following.word not in _OF_DATES
        if token.word == SLOT and is_number and is_measured:
            return Plural.OTHER
    return None


def as_counted(tokens: list[Token]) -> list[Token]:
    """With each count as a number, which rules know better than a placeholder, and with 个, which
    English leaves out, between it and its noun."""
    tokens = list(tokens)
    for count in _counts(tokens):
        tokens[count] = replace(tokens[count], word=NUMBER)
        classifier, *rest = tokens[count + 1 : count + 3]
        if classifier.word in _CLASSIFIERS and rest and rest[0].word not in ENGLISH_MARKS:
            tokens[count + 1] = replace(classifier, word="个")
    return tokens


def _classes(word: str) -> set[str]:
    """The parts of speech that an English word can be. An unknown one is taken for a noun."""
    return set(lemminflect.getAllLemmas(word)) or {"VERB" if word.endswith("ed") else "NOUN"}


def _inflected(word: str, part: str, singular: bool) -> str:
    """A noun, or a verb in the present."""
    if part == "NOUN":
        if word in _UNCOUNTABLE:
            return word
        for one, other in _IRREGULAR.items():
            if word in (one, other):
                return one if singular else other
    tag = {"NOUN": ("NNS", "NN"), "VERB": ("VBP", "VBZ")}[part][singular]
    lemma = lemminflect.getLemma(word, part)[0]
    if part == "NOUN" and not singular and lemma != word:
        return word
    return str(next(iter(lemminflect.getInflection(lemma, tag)), word))


class _Sentence:
    def __init__(self, words: list[Word], tokens: Sequence[Token]) -> None:
        self.words = words
        self._tokens = tokens

    def _text(self, place: int) -> str:
        return self.words[place].text if 0 <= place < len(self.words) else "."

    def _is_plain(self, place: int) -> bool:
        return place < len(self.words) and source_of(self.words[place], self._tokens) is None

    def _comes_from(self, place: int, tags: Collection[str]) -> bool:
        """Whether the segmenter's dictionary gives a word's Chinese one of some tags."""
        sources = self.words[place].sources
        return any(part_of_speech(self._tokens[each].word) in tags for each in sources)

    def _from_verb(self, place: int) -> bool:
        return self._comes_from(place, _VERBAL_TAGS)

    def _head(self, count: int) -> int | None:
        """The last noun of the phrase after a count, as in "3 unread text messages"."""
        head = None
        settled = False  # the head so far can be nothing but a noun
        for place in range(count + 1, len(self.words)):
            text = self._text(place)
            if not self._is_plain(place):  # such as "PDF", or a term, which is used as written
                token = source_of(self.words[place], self._tokens)
                if settled or (token and token.word in (SLOT, NUMBER, ONE)):
                    break
                head = None
                continue
            if head is None and (not text or text in _MODIFIERS):
                continue
            if not is_content(text):
                break
            classes = _classes(text)
            is_noun = "NOUN" in classes and not (text.endswith("ing") and head is not None)
            before_count = any(
                each < self.words[count].sources[0] for each in self.words[place].sources
            )
            is_other = len(classes) > 1 and (self._from_verb(place) or before_count)
            if settled and (not is_noun or is_other):
                break
            if is_noun:
                head = place
                settled = "ADJ" not in classes and not text.endswith("ing")
                if settled and _inflected(text, "NOUN", singular=True) != text:
                    break
        return head

    def _past(self, place: int, step: int) -> int:
        while self._text(place) in _BETWEEN:
            place += step
        return place

    def _swap(self, place: int, singulars: dict[str, str], singular: bool) -> bool:
        forms = singulars if singular else {one: other for other, one in singulars.items()}
        if (text := self._text(place)) in forms:
            self.words[place] = self.words[place]._replace(text=forms[text])
        return text in singulars or text in singulars.values()

    def _inflect(self, place: int, part: str, singular: bool) -> None:
        word = self.words[place]
        self.words[place] = word._replace(text=_inflected(word.text, part, singular))

    def _drop(self, place: int) -> None:
        """It keeps its place, so that each word still has its rule and its confidence."""
        self.words[place] = self.words[place]._replace(text="")

    def inflect_last(self, singular: bool) -> None:
        """With no count, as in 选择文件, the form is that of the noun at the end."""
        place = len(self.words) - 1 - (self._text(len(self.words) - 1) in ENGLISH_MARKS.values())
        if place < 0 or not self._is_plain(place) or not is_content(text := self._text(place)):
            return
        classes = _classes(text)
        if "NOUN" in classes and (len(classes) == 1 or self._comes_from(place, _NOMINAL_TAGS)):
            self._inflect(place, "NOUN", singular)
            if not singular and self._text(place - 1) in ("a", "an"):
                self._drop(place - 1)
            self._swap(place - 1, {"these": "this", "those": "that"}, singular)

    def agree(self, count: int, singular: bool) -> None:
        """The words that go with a count."""
        if self._text(count + 1) in ("a", "an"):  # for 个
            self._drop(count + 1)
        if (head := self._head(count)) is None:
            return
        self._inflect(head, "NOUN", singular)
        before = self._past(count - 1, -1)
        if self._text(before - 1) == "there" or self._text(before) in ("these", "those", "this"):
            self._swap(before, _SINGULARS, singular)
        verb = self._past(head + 1, 1)
        if self._text(verb) in ("that", "which", "who"):
            verb += 1
        elif self._text(count - 1) not in _OPENS_CLAUSE:
            return
        if self._swap(verb, _SINGULAR_VERBS, singular) or not self._is_plain(verb):
            return
        text = self._text(verb)
        is_noun = self._text(verb + 1).endswith("ed")  # as in "upload failed"
        if (
            text
            and is_content(text)
            and "VERB" in _classes(text)
            and self._from_verb(verb)
            and not is_noun
        ):
            is_present = text in (_inflected(text, "VERB", each) for each in (True, False))
            if is_present:
                self._inflect(verb, "VERB", singular)


def in_plural_form(
    pieces: Sequence[Word | Tag], tokens: Sequence[Token], plural: Plural
) -> list[Word | Tag]:
    """Of several counts in a sentence, one chooses the form. The others take the plural."""
    sentence = _Sentence([piece for piece in pieces if isinstance(piece, Word)], tokens)
    counts = _counts(tokens)
    for place, word in enumerate(sentence.words):
        token = source_of(word, tokens)
        if token and token.word == ONE:
            sentence.agree(place, singular=True)
        elif token and word.sources[0] in counts:
            sentence.agree(place, plural is Plural.ONE and word.sources[0] == counts[0])
    if not any(map(_may_count, tokens)):
        sentence.inflect_last(plural is Plural.ONE)
    words = iter(sentence.words)
    return [next(words) if isinstance(piece, Word) else piece for piece in pieces]
