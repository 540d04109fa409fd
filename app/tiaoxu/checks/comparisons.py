"""Comparisons whose English can have every word and still say something else, or lose its point."""

import re
from collections.abc import Iterator, Sequence

from tiaoxu.checks.claims import Claim, Kind, any_word
from tiaoxu.checks.measures import is_quantity
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import NUMBER_CLASSES

_THAN = "比"
_DIFFERING = re.compile("[多少高低大小长短][了出]?$")
_NO_BOUND = re.compile(rf"^(?!.*\b(?:more|less|\w+er) than (?:{'|'.join(NUMBER_CLASSES)}))")
_ALIKE = frozenset(("一样", "一模一样"))
_LIKE = re.compile("[像和跟与同如似及]")
_LONGEST_COMPARISON = 4  # words
_NOT_AS = any_word("as so than less like")
_SO = frozenset(("那么", "这么"))
_PRONOUNS = frozenset("我 你 您 他 她 它 我们 你们 他们 她们".split())
_SAME = any_word("same alike equal* identical as like similar* differ* too also so either")


def _difference(words: Sequence[str]) -> Iterator[Claim]:
    """比去年多三成 is "30% more than last year", and not "more than 30% last year"."""
    than = words.index(_THAN)
    if any(map(is_quantity, words[than + 1 : than + 2])):  # then "than" does come before a number
        return
    for place in range(than + 2, len(words)):
        if is_quantity(words[place]) and _DIFFERING.search("".join(words[than + 1 : place])):
            yield Claim(Kind.BOUND, than, place + 1, _NO_BOUND, [])


def _falls_short(words: Sequence[str], place: int) -> bool:
    """Whether a 没有 compares, as in 我没有他高 and 今天没昨天那么冷."""
    rest = [word for word in words[place + 1 :] if word.isalpha()]
    if len(rest) < 2 or len(rest) > _LONGEST_COMPARISON:
        return False
    *other, quality = rest
    compares = (len(other) > 1 and other[-1] in _SO) or "".join(other) in _PRONOUNS
    return compares and part_of_speech(quality) == "a"


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """Rules drop 一样, as they may after "like". With no such word before it, it is the verb."""
    if _THAN in words:
        yield from _difference(words)
    for place, word in enumerate(words):
        if word in _ALIKE and not _LIKE.search("".join(words[:place])):
            yield Claim(Kind.BOUND, place, place + 1, _SAME, ["the same"])
        elif word in ("没", "没有") and _falls_short(words, place):
            yield Claim(Kind.BOUND, place, place + 1, _NOT_AS, ["not as"])
