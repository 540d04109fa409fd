"""Questions such as 要不要 and 吃了没有？, whose negation negates nothing."""

import re
from collections.abc import Iterator

from tiaoxu.text.segmenter import starts_word
from tiaoxu.text.tokens import HAN, Token

# The first two have rules enough of their own, and the others ask nothing.
_SET_PHRASES = "是不是|有没有|动不动|时不时|不不|没没|要不要紧|[我你他她它这那的了]"
_TAG = rf"(?:好不好|对不对|行不行)(?![{HAN}])"  # "all right?"
_A_NOT = re.compile(rf"(?!{_SET_PHRASES}|{_TAG})([{HAN}]{{1,2}})[不没](?=\1)")
_OR_NOT = re.compile("(?<=[了过])没有?(?=[？?])")
_WHETHER = "是否"
_ASKS = re.compile("[^，。；！]{1,60}?[？?]")
_REPORTING = re.compile("知道|(?<!请)问|看看|确定|记得|告诉|检查")
_REACH = 8
_NEGATION = re.compile("[不没]")


def without_whether(tokens: list[Token], text: str) -> list[Token]:
    """In a direct question, A-not-A is just A: the question mark asks."""
    kept: list[Token] = []
    for token in tokens:
        last = kept[-1] if kept else None
        if last and last.word == _WHETHER and token.literal is None and _is_direct(text, last):
            token.start = kept.pop().start
        kept.append(token)
    return kept


def _is_direct(text: str, whether: Token) -> bool:
    reported = _REPORTING.search(text, max(whether.start - _REACH, 0), whether.start)
    spelt_out = text.startswith(_WHETHER, whether.start)
    return not (reported or spelt_out) and bool(_ASKS.match(text, whether.end))


def find_questions(text: str, start: int, end: int) -> Iterator[Token]:
    """The "A-not" of A-not-A as the word for "whether", and a last "or not" as 吗."""
    for negation in _NEGATION.finditer(text, start, end):
        if last := _OR_NOT.match(text, negation.start(), end):
            yield Token("吗", *last.span())
            start = last.end()
        for first in range(max(negation.start() - 2, start), negation.start()):
            found = _A_NOT.match(text, first, end)
            if found and found.end() == negation.end() and starts_word(text, first):
                yield Token(_WHETHER, *found.span())
                start = found.end() + len(found[1])
                break
