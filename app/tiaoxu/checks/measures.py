"""The numerals, units and currencies that are left to the rules."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tiaoxu.checks.claims import Claim, Doubt, Kind, added, any_word
from tiaoxu.text.segmenter import MEASURE_WORD
from tiaoxu.text.tokens import NUMBER, NUMBER_CLASSES, ONE, SLOT


class Measure(NamedTuple):
    """Some Chinese words, what an English word must match for them, and their plain English."""

    chinese: str
    english: str
    plain: str


_COUNTED = f"(?:(?!周|国){MEASURE_WORD}.*)?"
# These mean the same wherever they are, so no rule may lose them either.
NUMERALS = [
    Measure("第一.*", r"\b(first|one|primary|top|initial|i)\b", "first"),
    Measure("第[二两].*", r"\b(two|second|next|ii)", "second"),
    Measure(
        f"[二两]{_COUNTED}",
        r"\b(two|both|twice|second|next|double|couple|pair|dual|either|twin|ii|bi)",
        "two",
    ),
    *(
        Measure(chinese, english, plain)
        for numeral, english, cardinal, ordinal in (
            ("三", r"\b(three|third|thrice|iii|tri\w+)", "three", "third"),
            ("四", r"\b(four|quarter|quad|iv\b)", "four", "fourth"),
            ("五", r"\b(five|fifth|v)\b", "five", "fifth"),
            ("六", r"\b(six|sixth|vi)\b", "six", "sixth"),
            ("七", r"\b(seven|seventh|vii)\b", "seven", "seventh"),
            ("八", r"\b(eight|eighth|viii)\b", "eight", "eighth"),
            ("九", r"\b(nine|ninth|ix)\b", "nine", "ninth"),
            ("十", r"\b(ten|tenth|decade|x)\b", "ten", "tenth"),
        )
        for chinese, plain in ((f"第{numeral}.*", ordinal), (f"{numeral}{_COUNTED}", cardinal))
    ),
    Measure("[数几]十(?![万亿]).*|十[几多余].*", r"dozen|\bten|decade|teen|score", ""),
    Measure("[数几上]百(?![万亿]).*|百", r"hundred|centur", "hundred"),
    Measure("[数几上]千(?![万亿]).*|千", r"thousand|millenni|kilo", "thousand"),
    Measure("[数几上][十百千]?万.*|万", r"thousand|million", "ten thousand"),
    Measure("百万", "million", "million"),
    Measure("[数几上][十百千万]?亿.*|亿", r"illion", "hundred million"),
]
UNITS = [
    Measure("公里|千米", r"kilomet|\bkm[s/h]*\b", "kilometers"),
    Measure("英里", r"\b(miles?|mi|mph)\b", "miles"),
    Measure("英尺", r"\b(feet|foot|ft)\b", "feet"),
    Measure("英寸", r"\binch", "inches"),
    Measure("厘米|公分", r"centimet|\bcm\b", "centimeters"),
    Measure("毫米", r"millimet|\bmm\b", "millimeters"),
    Measure("公斤|千克", r"\bkilo|\bkgs?\b", "kilograms"),
    Measure("吨|公吨", r"\b(tons?|tonnes?|tonnage)\b", "tons"),
    Measure("分钟", r"\bmin", "minutes"),
    Measure("小时|个小时", r"hour|\b(hrs?|h|mph|kph)\b", "hours"),
    Measure("秒|秒钟", r"\bsec", "seconds"),
]
# These have other senses too, and are units only straight after a number.
_COUNTED_UNITS = [
    Measure("米|公尺", r"\bmet(er|re)|\bm\b", "meters"),
    Measure("平方米|平米|平方公尺", r"\b(square|sq)\b", "square meters"),
    Measure("平方公里|平方千米", r"\b(square|sq)\b", "square kilometers"),
    Measure("立方米", r"\bcubic", "cubic meters"),
    Measure("公顷", r"hectare|\bha\b", "hectares"),
    Measure("英亩", r"acre", "acres"),
    Measure("克|公克", r"\bgram|\bg\b", "grams"),
    Measure("毫克", r"milligram|\bmg\b", "milligrams"),
    Measure("微克", r"microgram", "micrograms"),
    Measure("升|公升", r"\blit(er|re)|\bl\b", "liters"),
    Measure("毫升", r"millilit|\b(ml|cc)\b", "milliliters"),
    Measure("毫秒", r"millisec|\bms\b", "milliseconds"),
    Measure("磅", r"pound|\blbs?\b", "pounds"),
    Measure("海里", r"nautical|knot", "nautical miles"),
    Measure("摄氏度", r"celsius|centigrade|\bc\b", "degrees celsius"),
    Measure("华氏度", r"fahrenheit|\bf\b", "degrees fahrenheit"),
    Measure("千瓦", r"kilowatt|\bkw\b", "kilowatts"),
    Measure("千瓦时", r"kilowatt.hour|\bkwh\b", "kilowatt-hours"),
    Measure("百分点|个百分点", r"point", "percentage points"),
    Measure("天", r"day|daily|night", "days"),
    Measure("周|星期|个星期", r"week|fortnight", "weeks"),
    Measure("个月", r"month", "months"),
    Measure("倍", r"times|fold|twice|doubl|tripl|quadrupl|factor|\bx\b", "times"),
]
_CHINESE_UNITS = [
    Measure("斤", r"\b(jin|catt)", "jin"),
    Measure("亩", r"\bmu\b", "mu"),
]
_HALF = Measure(
    "一?半|半(?:个|小时|个小时|天|年|个月|价|数)", r"half|halv|semi|mid|\b(six|thirty)\b", "half"
)
_CURRENCIES = [
    Measure("人民币", r"yuan|rmb|renminbi|cny", "yuan"),
    Measure("美元|美金", r"dollar|\busd?\b", "dollars"),
    Measure("欧元", r"\beur", "euros"),
    Measure("英镑", r"pound|sterling|gbp", "pounds"),
    Measure("日元|日币|日圆", r"\b(yen|jpy)\b", "yen"),
    Measure("港元|港币", r"hong kong|\bhkd?\b", "hong kong dollars"),
]
_YUAN = Measure("元|块钱", r"yuan|rmb|renminbi|cny", "yuan")
_ONCE = any_word(
    "once one time again single every each per another first last daily weekly monthly yearly "
    "hourly annual*"
)
_SMALL_NUMERAL = re.compile(
    f"[半一二两三四五六七八九十百千万几]{{1,2}}(?:{MEASURE_WORD}|个小时|斤)?"
)

# English that needs one of some characters in the Chinese.
_DOLLARS = ("dollar", "dollars")
_SCALES = ("million", "millions", "billion", "billions", "trillion", "trillions")
_SUPPORT = [
    (Kind.CURRENCY, _DOLLARS, re.compile("美[元金圆刀]|[港澳加新台纽][元币]|坡元|兰元|刀")),
    (Kind.QUANTITY, _SCALES, re.compile("[万亿兆]")),
]
WORDS = frozenset((*_DOLLARS, *_SCALES))


def is_quantity(word: str) -> bool:
    """Whether a word is a number, a small numeral, or a placeholder that may be either."""
    return word in NUMBER_CLASSES or word == SLOT or bool(_SMALL_NUMERAL.fullmatch(word))


_ALWAYS = {
    Kind.QUANTITY: [*NUMERALS, _HALF],
    Kind.UNIT: UNITS + _CHINESE_UNITS,
    Kind.CURRENCY: _CURRENCIES,
}
_IF_COUNTED = {Kind.UNIT: _COUNTED_UNITS, Kind.CURRENCY: [_YUAN]}
_ANY = re.compile(
    "|".join(
        each.chinese
        for table in (_ALWAYS, _IF_COUNTED)
        for listed in table.values()
        for each in listed
    )
)


class _Meaning(NamedTuple):
    kind: Kind
    pattern: re.Pattern[str]
    plain: str
    only_if_counted: bool


@lru_cache(1 << 16)
def _meaning(word: str) -> _Meaning | None:
    for table in (_ALWAYS, _IF_COUNTED) if _ANY.fullmatch(word) else ():
        for kind, listed in table.items():
            if found := next((each for each in listed if re.fullmatch(each.chinese, word)), None):
                # A numeral's plain English would lose the rest of a word such as 三天.
                partial = kind == Kind.QUANTITY and len(word.removeprefix("第")) > 1
                plain = "" if partial else found.plain
                return _Meaning(kind, re.compile(found.english), plain, table is _IF_COUNTED)
    return None


def _follows_number(words: Sequence[str], place: int) -> bool:
    before = words[place - 1] if place else ""
    return before in (NUMBER, ONE, SLOT) or (
        len(before) == 1 and before in "半二两三四五六七八九十百千万亿"
    )


def _once(words: Sequence[str]) -> Iterator[Claim]:
    """一次 counts times at the end of a clause. Before a noun it is only "a"."""
    last = max(place for place, word in enumerate(words) if word.isalpha() and word != "了")
    if words[last] == "一次":
        yield Claim(Kind.QUANTITY, last, last + 1, _ONCE, ["once"])


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """One for each numeral, unit and currency."""
    if "一次" in words:
        yield from _once(words)
    for place, meaning in enumerate(map(_meaning, words)):
        if meaning and (not meaning.only_if_counted or _follows_number(words, place)):
            yield Claim(meaning.kind, place, place + 1, meaning.pattern, [meaning.plain])


def additions(words: Sequence[str], english: Sequence[str]) -> Iterator[Doubt]:
    """Dollars and millions that the Chinese does not have."""
    for kind, listed, support in _SUPPORT:
        said = [word for word in english if word in listed]
        if said and not support.search("".join(words)):
            yield added(kind, said[0], words, listed)
