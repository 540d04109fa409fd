"""Cuts a run of simplified Chinese into words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

lazy import rjieba

from tiaoxu.text.names import COMPOUND_SURNAMES, looks_like_name

MEASURE_WORD = (
    "(?:分钟|小时|公里|公斤|千米|千克|厘米|毫米|英里|英尺|英寸|个月|周年|秒钟|万人|"
    "[个名位人次天年月日周岁米吨斤倍种件本只张条家份辆台部场项所座间层楼块元秒度页章篇首颗支架艘起例国类套笔封杯瓶]|"
    "[粒片滴袋盒包碗勺匙克升枚根棵匹头双箱户步遍趟])"
)
_COUNTED = re.compile(f"(?!四周|三国)[二两三四五六七八九十](?={MEASURE_WORD}$)")
# The dictionary has signs such as 禁止停车 as words, too rare for a corpus to teach.
_FORBIDDING = re.compile("(?:禁止|严禁|请勿|切勿|不许|不准(?![确时]))(?=[^性])")
# Cuts that keep a negation or a bound out of a commoner word, as in 从未|来过 and 低至|少于.
_HIDDEN_CUT = re.compile("(?<=未)(?=来过(?![程渡度])|来得及)|(?<=[低降减短小]至)(?=少于)")
_OF_SUBSTANCE = ("n", "v", "a", "t", "s", "i", "l", "j", "b", "z")  # the dictionary's tags
_CONTEXT = 6  # characters enough to settle a word's edges
_LONGEST_RUN = 200  # bounds the segmenter's time on text with no punctuation


def _word_starts(text: str) -> Iterator[int]:
    """The offset of each of the dictionary's words in a text, and then its length."""
    return accumulate(map(len, rjieba.cut(text, False)), initial=0)


def starts_near(text: str, start: int, end: int) -> list[int]:
    """Where words start in `text[start:end]` and in a few characters on each side, and the end."""
    left = max(start - _CONTEXT, 0)
    return [left + place for place in _word_starts(text[left : end + _CONTEXT])]


def starts_word(text: str, place: int) -> bool:
    """Whether one of the dictionary's words starts there."""
    return place in starts_near(text, place, place)


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` can be taken for a word without breaking its neighbours."""
    starts = starts_near(text, start, end)
    first = max(place for place in starts if place <= start)
    last = min(place for place in starts if place >= end)
    leftovers = [part for part in (text[first:start], text[end:last]) if part]
    if all(len(part) > 1 and rjieba.has_word(part) for part in leftovers):
        return True
    before = sum(first <= place < last for place in starts)
    after = 1 + sum(len(rjieba.cut(part, False)) for part in leftovers)
    # The segmenter has already weighed a word that it knows against the others.
    return after < before or (after == before and not rjieba.has_word(text[start:end]))


def last_word(text: str) -> str:
    """The dictionary's word that a text ends with."""
    return str(rjieba.cut(text, False)[-1]) if text else ""


def part_of_speech(word: str) -> str:
    """The dictionary's tag for a word that it lists."""
    return str(rjieba.tag(word, False)[0][1]) if rjieba.has_word(word) else ""


def is_of_substance(word: str) -> bool:
    """Whether a word is a noun, a verb, an adjective or the like. An unlisted one is."""
    return word.isalpha() and (part_of_speech(word) or "n").startswith(_OF_SUBSTANCE)


def _subwords(word: str) -> tuple[str, ...]:
    """Two listed words that make up a longer one, if there are."""
    for cut in sorted(range(2, len(word) - 1), key=lambda place: abs(2 * place - len(word))):
        if rjieba.has_word(word[:cut]) and rjieba.has_word(word[cut:]):
            return (*_subwords(word[:cut]), *_subwords(word[cut:]))
    return (word,)


@lru_cache(maxsize=1 << 16)
def _refine(word: str, segmentation: str) -> tuple[str, ...]:
    if _COUNTED.match(word):
        return word[0], word[1:]
    if forbidding := _FORBIDDING.match(word):
        return forbidding[0], *_refine(word[forbidding.end() :], segmentation)
    if segmentation == "coarse" or len(word) == 1:
        return (word,)
    if not rjieba.has_word(word):  # the segmenter guessed it, which is worth keeping for names
        return (word,) if looks_like_name(word) else tuple(rjieba.cut(word, False))
    if segmentation == "fine" and not part_of_speech(word).startswith(("nr", "ns", "i")):
        return _subwords(word)
    return (word,)


def _completes_name(name: str, word: str) -> bool:
    if name[:2] not in COMPOUND_SURNAMES:
        return False
    unfinished = len(name) == 2 or not rjieba.has_word(name)
    spare = len(word) == 1 or not rjieba.has_word(word)
    return unfinished and spare and looks_like_name(name + word)


def _with_progressive(words: list[str]) -> list[str]:
    """A last 中 after a verb is "-ing": 上传中 is not 上 and 传中."""
    if len(words) > 1 and len(words[-2]) == 1 and words[-1][1:] == "中":
        verb = words[-2] + words[-1][0]
        if rjieba.has_word(verb) and not part_of_speech(words[-2]).startswith(("p", "u", "r", "c")):
            words[-2:] = verb, "中"
    return words


def _denies(verb: str, word: str) -> bool:
    """Whether a word is the 不过 of 躲不过, "cannot dodge", and so is no "however"."""
    if word != "不过" or len(verb) > 1 or verb in "是有来":
        return False
    return part_of_speech(verb) == "v" and bool(rjieba.has_word(verb + "过"))


def _cut(run: str) -> Iterator[str]:
    for part in _HIDDEN_CUT.split(run):
        for start in range(0, len(part), _LONGEST_RUN):
            yield from rjieba.cut(part[start : start + _LONGEST_RUN], True)


def segment(run: str, segmentation: str) -> list[str]:
    """The words of a run of Chinese characters, at one of the model's grains."""
    words: list[str] = []
    for word in _cut(run):
        if words and (_completes_name(words[-1], word) or _denies(words[-1], word)):
            words[-1] += word
        else:
            words += _refine(word, segmentation)
    return _with_progressive(words)
