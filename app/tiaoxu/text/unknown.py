"""Words that the rule table lacks: split into known parts, or else romanised."""

from collections.abc import Callable

from tiaoxu.text import names
from tiaoxu.text.quantities.numerals import CARDINALS
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import ENGLISH_MARKS, HAN_CHARACTER, Token, TokenKind

# What even a model trained on a few pairs must not lose.
_ESSENTIALS = {
    **dict.fromkeys(("不", "没", "没有", "未", "非"), "not"),
    "无": "no",
    "别": "don't",
    "勿": "don't",
    "是否": "whether",
    "两": "two",
    **dict(zip("零一二三四五六七八九十", CARDINALS, strict=True)),
    **ENGLISH_MARKS,
}
_PLACE_SUFFIXES = "省市县区镇乡村州路街山河湖岛港"
_LONGEST_PART = 8


def _parts(word: str, known: Callable[[str], bool]) -> list[str]:
    """The split with the fewest unknown characters, and then the fewest parts."""
    best = [(0, 0, 0)]  # unknown characters, parts, the last one's start
    for end in range(1, len(word) + 1):
        options = [(best[-1][0] + 1, best[-1][1] + 1, end - 1)]
        for start in range(max(0, end - _LONGEST_PART), end):
            if known(word[start:end]) or word[start:end] in _ESSENTIALS:
                options.append((best[start][0], best[start][1] + 1, start))
        best.append(min(options))
    parts = []
    end = len(word)
    while end:
        parts.append(word[best[end][2] : end])
        end = best[end][2]
    return parts[::-1]


def _romanised(word: str, start: int, personal: bool) -> Token:
    literal = names.romanise(word, personal)
    kind = TokenKind.UNKNOWN if HAN_CHARACTER.search(literal) else TokenKind.ROMANISED
    return Token(word, start, start + len(word), kind, literal)


def _unable(word: str, start: int, known: Callable[[str], bool]) -> list[Token]:
    """通不过 is 不能 and 通过, where its own parts would be 通 and "however"."""
    verb = word[0] + word[2]
    if not (word[1] == "不" and word[0] != word[2] and known("不能") and known(verb)):
        return []
    return [
        Token("不能", start, start + 2, TokenKind.SPLIT),
        Token(verb, start + 2, start + 3, TokenKind.SPLIT),
    ]


def resolve(token: Token, known: Callable[[str], bool]) -> list[Token]:
    """The tokens that take the place of an unknown word."""
    tokens = _resolve(token, known)
    tokens[0].start = token.start  # a token may cover more than it spells, as 要 does in 要不要
    return tokens


def _resolve(token: Token, known: Callable[[str], bool]) -> list[Token]:
    word = token.word
    start = token.end - len(word)
    if word in _ESSENTIALS:
        return [Token(word, start, token.end, TokenKind.UNKNOWN, _ESSENTIALS[word])]
    if len(word) == 1:
        return [_romanised(word, start, personal=False)]
    if len(word) == 3 and (unable := _unable(word, start, known)):
        return unable
    parts = _parts(word, known)
    tag = part_of_speech(word)
    whole_words = all(len(part) > 1 for part in parts)
    if tag == "ns" and len(word) > 2 and word[-1] in _PLACE_SUFFIXES and not whole_words:
        parts = [word[:-1], word[-1]]
        if not known(parts[0]):
            suffix = Token(word[-1], token.end - 1, token.end, TokenKind.SPLIT)
            rest = [suffix] if known(suffix.word) else resolve(suffix, known)
            return [_romanised(parts[0], start, personal=False), *rest]
    elif not whole_words and names.may_be_name(word):
        personal = names.looks_like_name(word) and (not tag or tag.startswith("nr"))
        if personal or names.is_foreign(word) or (tag in ("ns", "nrt") and len(parts) == len(word)):
            foreign = len(word) > 2 and names.is_foreign(word)
            return [_romanised(word, start, personal and not foreign)]
    tokens: list[Token] = []
    for part in parts:
        piece = Token(part, start, start + len(part), TokenKind.SPLIT)
        if known(part):
            tokens.append(piece)
        elif part not in _ESSENTIALS and tokens and tokens[-1].kind == TokenKind.ROMANISED:
            tokens[-1] = _romanised(tokens[-1].word + part, tokens[-1].start, personal=False)
        else:
            tokens += resolve(piece, known)
        start += len(part)
    return tokens
