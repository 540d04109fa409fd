"""Set phrases with a negator, that are not a plain negation. Counting negations cannot tell "not
only" from "not", nor "cannot but" from "cannot"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.checks.claims import NOT, Claim, Kind, any_word

_NO_NEGATION = rf"^(?!.*{NOT})"
_ONLY = any_word("only just merely simply solely alone limited both besides beyond also as_well")
_OBLIGED = any_word("must have_to has_to had_to having_to forced obliged compelled")
_UNDOING = r"\b(?:help \w+ing|but|fail|avoid)"  # after a "cannot"
_RANGING = any_word("rang* vary* varie* differ* from between to")


class _Phrase(NamedTuple):
    pattern: str
    plain: str  # at least two words, one for each part that the segmenter may cut it into
    ends_phrase: bool = False  # whether it is something else before another word


_PHRASES = {
    word: phrase
    for words, phrase in (
        ("不但 不仅 不仅仅 不光 不单 不单单 不只", _Phrase(_ONLY.pattern, "not only")),
        ("不无", _Phrase(rf"{_NO_NEGATION}|{NOT}.*(?:{NOT}|\bun|less\b)", "not without")),
        ("不乏", _Phrase(rf"{_NO_NEGATION}|\b(?:lack|short|without|uncommon)", "has many")),
        (
            "不得不 不能不 不可不",
            _Phrase(
                rf"{_NO_NEGATION}|{_OBLIGED.pattern}|{NOT}.*(?:{_UNDOING}|{NOT})",
                "have to",
            ),
        ),
        (
            "不等",
            _Phrase(rf"{_NO_NEGATION}.*{_RANGING.pattern}|(?:un|not )equal", "may vary", True),
        ),
    )
    for word in words.split()
}


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """One for each such phrase, whether it is one word or two."""
    for start, word in enumerate(words):
        if word[0] != "不":
            continue
        end = start + 1 if word in _PHRASES else start + 2
        phrase = _PHRASES.get("".join(words[start:end]))
        goes_on = any(each.isalpha() and each != "的" for each in words[end : end + 1])
        if phrase and not (phrase.ends_phrase and goes_on):
            plain = phrase.plain.split(maxsplit=end - start - 1)
            yield Claim(Kind.NEGATION, start, end, re.compile(phrase.pattern), plain)
