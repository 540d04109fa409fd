"""Bounds and comparisons: more, less, about, and their negations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from tiaoxu.checks.claims import (
    NOT,
    Claim,
    Doubt,
    Kind,
    Wording,
    added,
    any_word,
    phrase_claim,
    worded,
)
from tiaoxu.checks.measures import is_quantity
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import MONEY, NAME, NUMBER_CLASSES

_MORE = (
    any_word(
        "over above or_more and_more exceed* excess beyond surpass* past greater higher larger "
        "bigger longer older upward* plus odd outnumber* top topp* overtak* overtook outpac*"
    ).pattern
    + r"|\b(?:more|\w+er)\b.*(?<!less )(?<!fewer )(?<!lower )(?<!smaller )\bthan\b"
)
_LESS = any_word(
    "under below less fewer lower smaller shorter younger within short shy beneath"
).pattern
_AT_LEAST = r"\b(?:least|minimum|min|up(?! to)|(?:or|and) (?:after|later|newer))\b"
_AT_MOST = r"\b(?:most|maximum|max|up to|limit\w*|cap\w*|as (?:many|much|high|long) as)\b"
_LOWER_BOUND = re.compile(rf"{_MORE}|{_AT_LEAST}")
_UPPER_BOUND = re.compile(rf"{_LESS}|{_AT_MOST}")
# After a negated comparison, the opposite word must not be there without its "not".
_NOT_LESS = re.compile(rf"^(?!.*{NOT})(?:.*(?:{_AT_LEAST}|\bor (?:{_MORE})))|{NOT}.*{_LESS}")
_NOT_MORE = re.compile(rf"^(?!.*{NOT})(?:.*(?:{_AT_MOST}|{_LESS}))|{NOT}.*(?:{_MORE})")
_NEWER = any_word("later newer above higher up greater onward* plus beyond")
_OLDER = any_word("earlier older below lower before prior under")
_ABOUT = any_word(
    "about around approx* roughly nearly almost some close or_so estimat* near circa more_or_less"
)
_NEARLY = re.compile(rf"{_ABOUT.pattern}|\b(?:the (?:last|past)|recent)")  # 近三年 is either
_SHORT_OF = re.compile(
    rf"{_LESS}|{NOT} (?:even|yet|quite|enough|reach)|\b(?:insufficient|lack\w*|barely|before)\b"
)
_INFERIOR = re.compile(
    rf"{NOT}|\b(?:less|inferior|worse|rather|behind|lower|(?:may|might) as well"
    r"|better (?:to|off)|had better|(?:how|what) about)\b"
)

# A dictionary's rare words with these glosses are bounds before a quantity too.
GLOSSES = {
    "at least": _LOWER_BOUND,
    "more than": _LOWER_BOUND,
    "no less than": _NOT_LESS,
    "at most": _UPPER_BOUND,
    "less than": _UPPER_BOUND,
    "no more than": _NOT_MORE,
}


def _glossed(words: str, gloss: str) -> dict[str, Wording]:
    return worded(words, GLOSSES[gloss], gloss)


_GREATER = "超过 超出 高于 大于 多于 多过"
_SMALLER = "低于 小于 少于"
_MODALS = "不 不能 不得 不可 不可以 不应 不要 不会 不许 不宜 未 没有 没".split()
_NEGATED = {
    modal + comparison: wording
    for modal in _MODALS
    for comparison, wording in (
        _glossed(_GREATER, "no more than") | _glossed(_SMALLER, "no less than")
    ).items()
}
# Words that make a bound wherever they are, and those that do so only before or after a quantity.
_ANYWHERE = {
    **_glossed(_GREATER, "more than"),
    **_glossed(_SMALLER, "less than"),
    **_glossed("至少 起码", "at least"),
    **worded("不如 不及 比不上 不比", _INFERIOR, "not as good as"),
}
_BEFORE = {
    **_glossed("逾 超", "more than"),
    **_glossed("最少", "at least"),
    **_glossed("不下 不下于 不亚于", "no less than"),
    **worded("不止", rf"{_MORE}|not (?:just|only)", "more than"),
    **_glossed("最多 至多 顶多 充其量", "at most"),
    **worded("不到 不足 未满 不满", _SHORT_OF, "less than"),
    **worded("约 大约 约为 约有 大概", _ABOUT, "about"),
    **worded("近 将近 接近", _NEARLY, "nearly"),
}
_AFTER = {
    **worded("以上 之上 或以上 及以上", _LOWER_BOUND, "or more"),
    **worded("以下 以内 或以下 及以下", _UPPER_BOUND, "or less"),
    **worded("之内", rf"{_UPPER_BOUND.pattern}|\bin\b", "or less"),
    **worded("左右 上下 前后", _ABOUT, "or so"),
    **worded("出头 开外", _LOWER_BOUND, "plus"),
}
_OF_VERSIONS = {"or more": (_NEWER, "or later"), "or less": (_OLDER, "or earlier")}
_AND = ("及", "或", "及其", "或者", "和")
_STARTING = Wording(any_word("from start* up upward* minimum"), "and up")
_CUES = frozenset(("起", *_ANYWHERE, *_BEFORE, *_AFTER))
_REACH = 3  # words between a quantity and its bound
_ENGLISH_REACH = 3

_AMOUNT = "|".join(NUMBER_CLASSES)
_SAID = {
    "more": re.compile(rf"(?<!\bno )(?<!not )\b(more than|at least) (?:{_AMOUNT})"),
    "less": re.compile(rf"(?<!\bno )(?<!not )\b((?:less|fewer) than|at most|up to) (?:{_AMOUNT})"),
    "no less": re.compile(r"\b(no less)\b"),  # which reverses "not so"
}
_HINTS = {
    "more": re.compile("[超多余逾上高大过起至满达久]|最少|不[少低小下]"),
    "less": re.compile("[不少低下内未短没达至到限最多]|小(?!时)"),
    "no less": re.compile("(?<!不)少|少[于过]|[低小下亚逊差]|同样|一样"),
}
# Without one of these, no bound has been added.
WORDS = frozenset(("than", "least", "most", "up", "less"))


def _after_quantity(words: Sequence[str], place: int) -> Wording | None:
    pattern, plain = _AFTER[words[place]]
    before = words[max(place - _REACH, 0) : place]
    joined = bool(before) and before[-1] in _AND
    named = joined and NAME in before
    # 以下 before a number is "the following", unless it comes straight after another.
    following = any(map(is_quantity, words[place + 1 : place + 2]))
    bounded = any(map(is_quantity, before[-1:] if following else before))
    if plain in _OF_VERSIONS and any("版" in word for word in words[max(place - 3, 0) : place + 3]):
        pattern, plain = _OF_VERSIONS[plain]
    elif not (bounded or named or len(words[place]) > 2):
        return None
    return Wording(pattern, plain.removeprefix("or ") if joined else plain)


def _bound(words: Sequence[str], place: int, glossed: Mapping[str, str]) -> Wording | None:
    word = words[place]
    if word not in _CUES:
        counted = word in glossed and any(map(is_quantity, words[place + 1 : place + 2]))
        return Wording(GLOSSES[glossed[word]], glossed[word]) if counted else None
    if word in _AFTER:
        return _after_quantity(words, place)
    if word == "起":  # "from", after a price
        return _STARTING if place and words[place - 1] == MONEY else None
    if word == "不到" and place and part_of_speech(words[place - 1]).startswith("v"):
        return None  # it may be "fail to", which is a negation
    if word in _BEFORE:
        reach = _REACH if len(word) > 1 and word[0] in "最至顶充" else 1
        return (
            _BEFORE[word] if any(map(is_quantity, words[place + 1 : place + 1 + reach])) else None
        )
    return _ANYWHERE[word]


@cache
def _beside_number(pattern: re.Pattern[str]) -> re.Pattern[str]:
    bound, number = f"(?:{pattern.pattern})", f"(?:{_AMOUNT})"
    between = rf"\S*(?: \S+){{0,{_ENGLISH_REACH}}} "
    return re.compile(f"{bound}{between}{number}|{number}{between}{bound}")


def _placed(pattern: re.Pattern[str], words: Sequence[str], place: int) -> re.Pattern[str]:
    """An "about" is on the wrong word, if it is far from every number."""
    before, after = words[max(place - _REACH, 0) : place], words[place + 1 : place + 2]
    near = before if words[place] in _AFTER else after
    rough = pattern in (_ABOUT, _NEARLY)
    return _beside_number(pattern) if rough and not NUMBER_CLASSES.isdisjoint(near) else pattern


def claims(words: Sequence[str], glossed: Mapping[str, str]) -> Iterator[Claim]:
    """One for each bound or comparison. `glossed` are the dictionaries' bounds."""
    done = 0
    for place, word in enumerate(words):
        if place < done:
            continue
        if word[0] in "不未没" and (negated := phrase_claim(Kind.BOUND, words, place, _NEGATED)):
            done = negated.end
            yield negated
        elif word == "最" and (cut := phrase_claim(Kind.BOUND, words, place, _BEFORE)):
            if any(map(is_quantity, words[cut.end : cut.end + 1])):
                yield cut
        elif bound := _bound(words, place, glossed):
            pattern = _placed(bound.pattern, words, place)
            yield Claim(Kind.BOUND, place, place + 1, pattern, [bound.plain])


def additions(words: Sequence[str], english: str) -> Iterator[Doubt]:
    """A bound on a number that the Chinese leaves exact."""
    for side, pattern in _SAID.items():
        if (said := pattern.search(english)) and not _HINTS[side].search("".join(words)):
            yield added(Kind.BOUND, said[1], words, [*WORDS.intersection(said[1].split())])
