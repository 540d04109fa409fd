"""Glossary terms as tokens: a term is whole words, and loses nothing that is protected."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from tiaoxu.text.glossary import Glossary, find_terms
from tiaoxu.text.segmenter import is_whole
from tiaoxu.text.tokens import Token, TokenKind

NUMBER_IN_DIGITS = r"\d++(?:[.,]\d++)*+"
_NUMBER = re.compile(NUMBER_IN_DIGITS)
_REACH = 8


def with_terms(
    spans: list[Token], text: str, glossaries: Sequence[Glossary], cuts: Sequence[int]
) -> list[Token]:
    """The terms in a text, and those of its protected spans that no term covers, in order."""
    uncuttable = bytearray(len(text) + 1)
    atoms = [(span.start, span.end) for span in spans]
    for start, end in (*atoms, *(number.span() for number in _NUMBER.finditer(text))):
        uncuttable[start + 1 : end] = b"\1" * (end - start - 1)
    kept = [span for span in spans if span.value not in ("word", "symbol")]
    kept_starts = [span.start for span in kept]

    def fits(start: int, end: int, english: str) -> bool:
        if (
            uncuttable[start]
            or uncuttable[end]
            or bisect_right(cuts, start) < bisect_left(cuts, end)
        ):
            return False
        inside = kept[bisect_left(kept_starts, start) : bisect_left(kept_starts, end)]
        needed = Counter(span.literal or "" for span in inside)
        if any(english.count(literal) != count for literal, count in needed.items()):
            return False
        # A tag settles where a word ends, so the segmenter looks no further.
        left = cuts[before - 1] if (before := bisect_right(cuts, start)) else 0
        right = cuts[after] if (after := bisect_left(cuts, end)) < len(cuts) else len(text)
        left = max(left, start - _REACH)
        return is_whole(text[left : min(right, end + _REACH)], start - left, end - left)

    covered = bytearray(len(text))
    tokens = []
    for start, end, english in find_terms(text, glossaries, fits):
        covered[start:end] = b"\1" * (end - start)
        tokens.append(Token(text[start:end], start, end, TokenKind.GLOSSARY, english))
    tokens += [span for span in spans if not covered[span.start]]
    return sorted(tokens, key=lambda token: token.start)
