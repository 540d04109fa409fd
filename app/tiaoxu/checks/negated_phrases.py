"""Set phrases with a negator, that are not a plain negation. Counting negations cannot tell "not
only" from "not", nor "cannot but" from "cannot"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.checks.claims import NOT, Claim, Kind, any_word
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import CLASSES

_NO_NEGATION = rf"^(?!.*{NOT})"
_ONLY = any_word("only just merely simply solely alone limited both besides beyond also as_well")
_OBLIGED = any_word("must have_to has_to had_to having_to forced obliged compelled")
_UNDOING = r"\b(?:help \w+ing|but|fail|avoid)"  # after a "cannot"
_RANGING = any_word("rang* vary* varie* differ* from between to")
_UNEQUAL = "不等"
_ONE_WHO_WAITS = ("r", "d")  # the segmenter's tags for pronouns, and for adverbs such as 就


class _Phrase(NamedTuple):
    pattern: str
    plain: str  # at least two words, one for each part that the segmenter may cut it into


_MUST = _Phrase(rf"{_NO_NEGATION}|{_OBLIGED.pattern}|{NOT}.*(?:{_UNDOING}|{NOT})", "have to")
_PHRASES = {
    **dict.fromkeys(
        "不但 不仅 不仅仅 不光 不单 不单单 不只".split(), _Phrase(_ONLY.pattern, "not only")
    ),
    **dict.fromkeys(("不得不", "不能不", "不可不"), _MUST),
    "不无": _Phrase(rf"{_NO_NEGATION}|{NOT}.*(?:{NOT}|\bun|less\b)", "not without"),
    "不乏": _Phrase(rf"{_NO_NEGATION}|\b(?:lack|short|without|uncommon)", "has many"),
    _UNEQUAL: _Phrase(rf"{_NO_NEGATION}.*{_RANGING.pattern}|(?:un|not )equal", "may vary"),
}


def _waits(words: Sequence[str], start: int, end: int) -> bool:
    """不等 is "not wait" if it has an object, or if there is nothing before it that could vary."""
    if start == 0 or part_of_speech(words[start - 1]).startswith(_ONE_WHO_WAITS):
        return True
    return any(
        each in CLASSES or (each.isalpha() and each != "的") for each in words[end : end + 1]
    )


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """One for each such phrase, whether it is one word or two."""
    for start, word in enumerate(words):
        if word[0] != "不":
            continue
        end = start + 1 if word in _PHRASES else start + 2
        chinese = "".join(words[start:end])
        if chinese in _PHRASES and not (chinese == _UNEQUAL and _waits(words, start, end)):
            pattern, plain = _PHRASES[chinese]
            parts = plain.split(maxsplit=end - start - 1)
            yield Claim(Kind.NEGATION, start, end, re.compile(pattern), parts)
