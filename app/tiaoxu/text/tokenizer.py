"""One line of Chinese to tokens with offsets. Training and translating both come through here."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tiaoxu.text.folding import fold_width, narrow, simplify
from tiaoxu.text.glossary import Glossary, find_terms
from tiaoxu.text.numbers import find_numbers
from tiaoxu.text.segmenter import segment
from tiaoxu.text.spans import find_spans
from tiaoxu.text.tokens import (
    HAN,
    LINK,
    MONEY,
    NAME,
    NUMBER,
    ONE,
    SHARE,
    SLOT,
    SYMBOL,
    WALL,
    Token,
    TokenKind,
)

_PLAIN = re.compile(rf"([{HAN}]+)|\.\.\.?|…+|[—―]+|。。+|\S")
_MARKS = {
    **{mark: narrow(mark) for mark in "，；：！？（）"},
    **dict(zip("「『‘」』’〈〉【〔】〕•・‧｡､.―", "“““”””《》[[]]···。、。—", strict=True)),
    "…": "...",
}
_LIST_MARKER = re.compile(r"\s*(?:(\d{1,3})[.、](?!\d)|[•·・](?=\s*\S))")
_NUMBER_INSIDE = re.compile(r"\d++(?:[.,]\d++)*+")
_EMPHASIS = re.compile(r"\*{1,3}|~~|`+")
_MOVABLE = ("/", "-", "&", "+", "~", "–", "%", "#")
_PAIR_REACH = 500  # how far to look for the other half of a pair of marks
_SIGNS = frozenset("-+$¥£€")
_COUNTS_SOMETHING = re.compile(r" ?[个名位人次天年月日岁倍种件条万亿]")


def _with_terms(
    spans: list[Token], text: str, glossaries: Sequence[Glossary], cuts: Sequence[int]
) -> list[Token]:
    uncuttable = bytearray(len(text) + 1)
    reserved = bytearray(len(text))
    atoms = [(span.start, span.end) for span in spans]
    for start, end in (*atoms, *(number.span() for number in _NUMBER_INSIDE.finditer(text))):
        uncuttable[start + 1 : end] = b"\1" * (end - start - 1)
    for span in spans:
        if span.value not in ("word", "symbol"):
            reserved[span.start : span.end] = b"\1" * (span.end - span.start)
    terms = [
        (first + start, first + end, english)
        for first, last in _cut(0, len(text), cuts)
        for start, end, english in find_terms(
            text[first:last], glossaries, uncuttable[first : last + 1], reserved[first:last]
        )
    ]
    covered = bytearray(len(text))
    for start, end, _ in terms:
        covered[start:end] = b"\1" * (end - start)
    tokens = [
        Token(text[start:end], start, end, TokenKind.GLOSSARY, english)
        for start, end, english in terms
    ]
    tokens += [span for span in spans if not covered[span.start]]
    return sorted(tokens, key=lambda token: token.start)


def _between(claimed: Sequence[Token], start: int, end: int) -> Iterator[Token | tuple[int, int]]:
    """The claimed tokens, and the gaps around them."""
    for token in claimed:
        if start < token.start:
            yield start, token.start
        yield token
        start = token.end
    if start < end:
        yield start, end


def _cut(start: int, end: int, cuts: Sequence[int]) -> Iterator[tuple[int, int]]:
    return pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])


def _words(text: str, start: int, end: int, segmentation: str) -> Iterator[Token]:
    for found in _PLAIN.finditer(text, start, end):
        place = found.start()
        piece = found[0]
        if found[1]:
            for word in segment(piece, segmentation):
                yield Token(word, place, place + len(word))
                place += len(word)
        else:
            mark = "..." if len(piece) > 1 and piece[0] in ".。" else _MARKS.get(piece[0], piece[0])
            yield Token(mark, place, found.end())


def _is_verbatim(token: Token, text: str) -> bool:
    written = token.kind == TokenKind.NUMBER and token.literal == text[token.start : token.end]
    return written or (token.kind == TokenKind.PROTECTED and token.value not in ("tag", "marker"))


def _continues(run: list[Token], token: Token, text: str, cuts: frozenset[int]) -> bool:
    """Whether a verbatim token belongs with those before it, as in `{a}-{b}` or `Python 3`."""
    last = run[-1]
    if last.end in cuts or token.start in cuts:
        return False
    if last.end == token.start:
        return True
    follows_name = text[last.end : token.start] == " " and last.value == "word"
    version = token.word == NUMBER and not _COUNTS_SOMETHING.match(text, token.end)
    return follows_name and (token.value == "word" or version)


def _fuse(run: list[Token], text: str) -> Iterator[Token]:
    """One token for a run of verbatim ones. A slash or hyphen that leads to Chinese stays apart."""
    if len(run) > 1 and run[-1].literal in ("/", "-") and run[-2].literal != run[-1].literal:
        yield from _fuse(run[:-1], text)
        run = run[-1:]
    token = run[0]
    literal = text[run[0].start : run[-1].end]
    if all(part.value == "symbol" for part in run):
        token = Token(
            SYMBOL if literal in _MOVABLE else WALL,
            token.start,
            run[-1].end,
            TokenKind.PROTECTED,
            literal,
        )
        spaced = " " in text[max(token.start - 1, 0) : token.end + 1]
        token.joins_left = literal[0] in "!?.%" or (literal == "/" and not spaced)
        token.joins_right = literal in ("/", "#", "@") and not spaced
    elif len(run) > 1:
        words = [part.word for part in run if part.value != "symbol"]
        word = next((word for word in (LINK, SLOT, NAME) if word in words), words[0])
        token = Token(word, token.start, run[-1].end, TokenKind.PROTECTED, literal)
    yield token


def _fused(tokens: list[Token], text: str, cuts: frozenset[int]) -> list[Token]:
    fused: list[Token] = []
    for verbatim, group in groupby(tokens, lambda token: _is_verbatim(token, text)):
        if not verbatim:
            fused += group
            continue
        run: list[Token] = []
        for token in group:
            if run and not _continues(run, token, text, cuts):
                fused += _fuse(run, text)
                run = []
            run.append(token)
        fused += _fuse(run, text)
    return fused


def _with_signs(tokens: list[Token], cuts: frozenset[int]) -> list[Token]:
    """Give a minus or currency sign to the number that follows it."""
    signed: list[Token] = []
    for token in tokens:
        sign = signed[-1] if signed and token.kind == TokenKind.NUMBER else None
        if sign and sign.literal in _SIGNS and sign.end == token.start not in cuts:
            between = len(signed) > 1 and signed[-2].end == sign.start and signed[-2].literal
            if (
                not between
                and sign.kind == TokenKind.PROTECTED
                and token.word in (NUMBER, ONE, SHARE, MONEY)
            ):
                token.start = signed.pop().start
                token.literal = f"{sign.literal}{token.literal}"
                token.word = token.word if sign.literal in "-+" else MONEY
        signed.append(token)
    return signed


def _pair_up(tokens: list[Token], text: str) -> None:
    """Tell opening from closing for marks that look the same at both ends."""
    open_marks: set[str] = set()
    for token in tokens:
        literal = token.literal or ""
        if token.word in ('"', "'"):
            open_marks ^= {token.word}
            token.word = "“" if token.word in open_marks else "”"
        elif token.value == "tag":
            token.joins_left = literal.startswith(("</", "\\"))
            closer = "</" + re.split(r"[\s>]", literal)[0][1:]
            encloses = text.find(closer, token.end, token.end + _PAIR_REACH) >= 0
            token.joins_right = encloses or literal.startswith("\\")
        elif token.word == WALL and _EMPHASIS.fullmatch(literal):
            before = text[max(token.start - 1, 0) : token.start]
            after = text[token.end : token.end + 1]
            if literal in open_marks:
                token.joins_left = before != " "
                open_marks.remove(literal)
            elif after != " " and text.find(literal, token.end, token.end + _PAIR_REACH) >= 0:
                token.joins_right = True
                open_marks.add(literal)


def tokenize(
    line: str, segmentation: str, glossaries: Sequence[Glossary] = (), cuts: Sequence[int] = ()
) -> list[Token]:
    """No token lies across one of `cuts`, which are sorted offsets."""
    written = fold_width(line)
    text = simplify(written)
    claimed = [span for part in _cut(0, len(text), cuts) for span in find_spans(written, *part)]
    if glossaries:
        claimed = _with_terms(claimed, text, glossaries, cuts)
    marker = _LIST_MARKER.match(text)
    if marker and not cuts and not (claimed and claimed[0].start < marker.end()):
        literal = f"{marker[1]}." if marker[1] else marker[0].strip()
        claimed.insert(
            0,
            Token(
                WALL,
                marker.end() - len(literal),
                marker.end(),
                TokenKind.PROTECTED,
                literal,
                "marker",
            ),
        )
    tokens: list[Token] = []
    for piece in _between(claimed, 0, len(text)):
        if isinstance(piece, Token):
            tokens.append(piece)
            continue
        for start, end in _cut(*piece, cuts):
            for part in _between(list(find_numbers(text, start, end)), start, end):
                tokens += [part] if isinstance(part, Token) else _words(text, *part, segmentation)
    tokens = _fused(_with_signs(tokens, frozenset(cuts)), written, frozenset(cuts))
    _pair_up(tokens, written)
    return tokens
