"""What lies on one side of a time or a place: before it, after it, or outside it."""

import re
from collections.abc import Iterator, Sequence

from tiaoxu.checks.claims import NOT, Claim, Kind, any_word, worded
from tiaoxu.checks.measures import is_quantity
from tiaoxu.text import tokens
from tiaoxu.text.segmenter import part_of_speech

_BEFORE = any_word("before by prior until till earlier ahead pre preced* deadline no_later")
_AFTER = any_word("after* later since from following post onward* beyond past")
_OUTSIDE = re.compile(
    any_word(
        "out outside other_than another* except* besides beyond apart aside addition* exclu* "
        "else* off away extern* also but unless rather as_well non* overseas abroad"
    ).pattern
    + f"|{NOT}"
)
_SIDES = {
    **worded("前 之前 以前", _BEFORE, "before"),
    **worded("后 之后 以后", _AFTER, "after"),
}
# English may join two acts in their order with no "after", but not with nothing.
_THEN = re.compile(
    any_word("then once when* upon and if until before having back behind rear future").pattern
    + f"|{_AFTER.pattern}"
)
_OUTSIDES = ("以外", "之外")
_APART = frozenset(("除", "除了"))
_CUES = frozenset((*_SIDES, *_OUTSIDES))
_MOMENTS = frozenset((tokens.TIME, tokens.DATE, tokens.MONTH, tokens.DECADE, tokens.YEAR))
_NAMED_MOMENT = re.compile(
    "[两三四五六七八九十]+点钟?|十[一二]点钟?|[本下这]?(?:周|星期|礼拜)[一二三四五六日天]"
    "|[本下今明]?[月年][底末]|[今明后]天|[今明]晚|中午|午夜"
)


def _follows_moment(words: Sequence[str], place: int) -> bool:
    """A moment, unlike the length of time in 三天前. Before a count, 前 is "the first"."""
    if not place or any(map(is_quantity, words[place + 1 : place + 2])):
        return False
    last = words[place - 1]
    if last in ("点", "点钟"):
        return place > 1 and is_quantity(words[place - 2])
    return last in _MOMENTS or bool(_NAMED_MOMENT.fullmatch(last))


def _joins_acts(words: Sequence[str], place: int) -> bool:
    """As in 保存后退出, which is not "exit to save"."""
    following = "".join(words[place + 1 : place + 2])
    acts = any(part_of_speech(word) == "v" for word in words[:place])
    return acts and part_of_speech(following).startswith(("v", "p"))


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """Rules may drop these words, since 前 and 后 often say nothing that English needs."""
    if _CUES.isdisjoint(words):
        return
    for place, word in enumerate(words):
        if word in _OUTSIDES:
            plain = "outside" if _APART.isdisjoint(words[:place]) else "aside"
            yield Claim(Kind.BOUND, place, place + 1, _OUTSIDE, [plain])
        elif word in _SIDES and _follows_moment(words, place):
            pattern, plain = _SIDES[word]
            yield Claim(Kind.BOUND, place, place + 1, pattern, [plain])
        elif word in ("后", "之后") and _joins_acts(words, place):
            yield Claim(Kind.BOUND, place, place + 1, _THEN, ["and then"])
