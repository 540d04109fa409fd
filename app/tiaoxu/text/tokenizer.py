"""One line of Chinese to tokens with offsets. Training and translating both come through here."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tiaoxu.text.folding import fold_width, narrow, simplify
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.glosses import sounding_alike, with_glosses
from tiaoxu.text.markers import find_marker
from tiaoxu.text.quantities.finder import find_quantities, read_multiplier
from tiaoxu.text.questions import find_questions, without_whether
from tiaoxu.text.segmenter import segment
from tiaoxu.text.spans import find_spans
from tiaoxu.text.terms import with_terms
from tiaoxu.text.tidying import tidy
from tiaoxu.text.titles import find_titled_names
from tiaoxu.text.tokens import (
    HAN,
    HAN_CHARACTER,
    LINK,
    MONEY,
    NAME,
    NUMBER,
    ONE,
    SHARE,
    SLOT,
    SYMBOL,
    WALL,
    YEAR,
    Token,
    TokenKind,
)

_PLAIN = re.compile(rf"([{HAN}]+)|\.\.\.?|…+|[—―]+|。。+|\S")
_MARKS = {
    **{mark: narrow(mark) for mark in "，；：！？（）"},
    **dict(zip("「『‘」』’〈〉【〔】〕•・‧｡､.―", "“““”””《》[[]]···。、。—", strict=True)),
    "…": "...",
}
# A tag between digits and what scales them, as in <b>3.5</b>亿, does not cut the number.
_SCALES_DIGITS = re.compile(r"(?<=\d) ?(?:[百千万亿折成]|[多余][万亿])")
_EMPHASIS = re.compile(r"\*{1,3}|~~|`+")
_MOVABLE = ("/", "-", "&", "+", "~", "–", "%", "#")
_PAIR_REACH = 500  # how far to look for the other half of a pair of marks
_SIGNS = frozenset("-+−±$¥£€")
_FINDERS = (find_quantities, find_titled_names, find_questions)
_COUNTS_SOMETHING = re.compile(r" ?[个名位人次天年月日岁倍种件条万亿]")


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
                token.word = token.word if sign.literal in "-+−±" else MONEY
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


def _gap(text: str, start: int, end: int, segmentation: str, depth: int = 0) -> Iterator[Token]:
    """The tokens of a stretch that holds nothing protected. Each finder gets what the last left."""
    if depth == len(_FINDERS):
        yield from _words(text, start, end, segmentation)
        return
    for part in _between(list(_FINDERS[depth](text, start, end)), start, end):
        yield from [part] if isinstance(part, Token) else _gap(text, *part, segmentation, depth + 1)


def _ends_in_digits(tokens: Sequence[Token]) -> bool:
    """Whether the last token stands for digits, or closes a pair of marks around some."""
    for marks, token in enumerate(reversed(tokens[-4:])):
        if token.word == SLOT or token.literal == "#":
            return True
        if token.value != "tag" and token.literal not in ("*", "_", "`"):
            return marks > 0 and token.word in (NUMBER, ONE, YEAR)
    return False


def _with_multiplier(tokens: list[Token], text: str, start: int, end: int) -> int:
    """Read the 万元 of `{n}万元`, and return where the text goes on."""
    if not _ends_in_digits(tokens):
        return start
    if (multiplier := read_multiplier(text, start, end)) is None:
        return start
    tokens.append(multiplier)
    return multiplier.end


def _joined_multipliers(tokens: list[Token]) -> list[Token]:
    """A placeholder and its multiplier move as one."""
    joined: list[Token] = []
    for token in tokens:
        multiplies = token.kind == TokenKind.NUMBER and (token.literal or "").startswith("×")
        if multiplies and (joined[-1].word == SLOT or joined[-1].literal == "#"):
            slot = joined.pop()
            literal = f"{slot.literal} {token.literal}"
            joined.append(Token(SLOT, slot.start, token.end, TokenKind.PROTECTED, literal))
        else:
            joined.append(token)
    return joined


def _claimed(
    written: str, text: str, glossaries: Sequence[Glossary], cuts: Sequence[int]
) -> list[Token]:
    """The list marker, the protected spans and the glossary's terms."""
    marker = find_marker(text)
    if marker and bisect_right(cuts, marker.start) < bisect_left(cuts, marker.end):
        marker = None
    parts = _cut(marker.end if marker else 0, len(text), cuts)
    claimed = [marker] if marker else []
    claimed += [span for part in parts for span in find_spans(written, *part)]
    return with_terms(claimed, text, glossaries, cuts) if glossaries else claimed


def _tokenize_tidy(
    written: str, segmentation: str, glossaries: Sequence[Glossary], cuts: Sequence[int]
) -> list[Token]:
    text = simplify(written)
    hard_cuts = [cut for cut in cuts if not _SCALES_DIGITS.match(text, cut)]
    tokens: list[Token] = []
    for piece in _between(_claimed(written, text, glossaries, cuts), 0, len(text)):
        if isinstance(piece, Token):
            tokens.append(piece)
            continue
        for start, end in _cut(*piece, hard_cuts):
            tokens += _gap(text, _with_multiplier(tokens, text, start, end), end, segmentation)
    tokens = _fused(_with_signs(tokens, frozenset(cuts)), written, frozenset(cuts))
    tokens = with_glosses(tokens, cuts, sounding_alike)
    _pair_up(tokens, written)
    return without_whether(_joined_multipliers(tokens), text)


def tokenize(
    line: str, segmentation: str, glossaries: Sequence[Glossary] = (), cuts: Sequence[int] = ()
) -> list[Token]:
    """Only a number with its scale lies across one of `cuts`, which are sorted offsets."""
    folded = fold_width(line)
    written, offsets = tidy(folded)
    if len(written) == len(folded):
        return _tokenize_tidy(written, segmentation, glossaries, cuts)
    moved_cuts = [bisect_left(offsets, cut) for cut in cuts]
    tokens = _tokenize_tidy(written, segmentation, glossaries, moved_cuts)
    for token in tokens:
        copied = (
            token.kind == TokenKind.PROTECTED and token.literal == written[token.start : token.end]
        )
        token.start = offsets[token.start]
        token.end = offsets[token.end - 1] + 1
        if copied and HAN_CHARACTER.search(token.literal or ""):  # its spaces are part of it
            token.literal = folded[token.start : token.end]
    return tokens
