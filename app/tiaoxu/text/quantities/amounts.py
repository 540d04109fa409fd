"""The grammar of an amount:

    [bound] [currency] [sign] [百分之] [low 至] value [多] [scale] [unit or currency] [半]

Words that only stand beside an amount, such as 超过 and 以上, are left to the rules, which know
where English puts them. The check of the finished sentence sees that they are there.
"""

import re
from dataclasses import replace
from decimal import Decimal

from tiaoxu.text import tokens
from tiaoxu.text.quantities.measuring import CURRENCY, PARTS, UNIT, with_unit
from tiaoxu.text.quantities.numerals import SCALES, parse, plain, spelt_digits
from tiaoxu.text.quantities.pieces import (
    AMOUNT,
    ARABIC,
    DIGIT,
    NUMERAL,
    POWER,
    SCALE,
    SCALED,
    SMALL,
    TO,
    Reader,
    Reading,
    any_of,
    text_before,
)
from tiaoxu.text.quantities.quantity import Amount, Quantity
from tiaoxu.text.segmenter import MEASURE_WORD, last_word, part_of_speech

_SIGNS = {"负": "-", "零下": "-", "正负": "±"}
_MORE = "more than"
_LESS = "less than"
_BOUND = "不到|不足|未满|不满"
_VALUE = (
    rf"(?P<vague>好?几|数|上)(?P<magnitude>(?:{SCALE}){{1,3}})"
    rf"|(?P<head>(?:{DIGIT}?十)?)(?P<first>{DIGIT})(?P<second>{DIGIT})(?P<tail>{POWER}{{0,2}})"
    rf"(?={MEASURE_WORD}|{CURRENCY}|[亩里]|(?<={POWER}))(?!{NUMERAL})"
    rf"|(?P<half>半)(?=斤|亩)"
)
_ALREADY_OVER = ("超过", "逾", "超", "多于")
_WEEKLY = re.compile("(?:(?<=每周)|(?<=每星期))[一二三四五六](?:天(?!气)|次|小时|个|节)")
_COUNTED_IN_SCALE = re.compile("人次?(?!迷)|吨|户|平方|立方|公[里顷]|[台辆件股份名]")
_WEIGHED = "[黄白纹]?[金银]|[白黄]?酒|[猪牛羊]?肉|米?饭|面条?(?!\\w)|茶|重"
_DECADES = re.compile("好?[几数]十年")
_LONG_AGO = re.compile("年(?:的?历史|之久)")


def _pattern(amount: str, measured: bool = True) -> str:
    gate = "" if measured else "(?!)"  # the groups must still be there
    return (
        rf"(?:(?P<bound>{_BOUND}) ?(?!{SMALL}[成折点]))?(?:(?P<before>{CURRENCY}) ?)?"
        rf"(?:(?<![\d胜平])(?<!{NUMERAL})(?P<sign>{any_of(_SIGNS)}) ?)?"
        rf"(?:(?P<part>{any_of(PARTS)}) ?)?"
        rf"(?:(?P<low>{ARABIC}|{SMALL}(?:点{DIGIT}+)?)(?P<to>{TO})"
        rf"(?(part)(?:(?P=part))?|(?=(?:[\d.,]|{DIGIT}|十){{1,12}} ?(?:(?!十){SCALE}|%))))?"
        rf"(?:{_VALUE}|(?P<amount>{amount})(?![-~./:]\d|[²³¹⁰-⁹]))"
        rf"(?: ?(?P<more>多(?!少)|余(?![额下震])|(?<=十)几"
        rf"|(?<=[十百千万0])来(?={MEASURE_WORD}|[万亿]))"
        r"(?: ?(?P<scale>[万亿]{1,2}))?)?"
        rf"(?:{gate} ?(?:{UNIT})(?P<after>半|多(?![少的了亏于])|(?<=[元块斤亩])余)?)?"
    )


def _vague(magnitude: Decimal) -> Amount:
    """几百万 is "millions of"."""
    scales = {**SCALES, "thousand": 1000}
    name, scale = next(((n, s) for n, s in scales.items() if magnitude >= s), ("", 1))
    if not name:
        return Amount(magnitude, "dozens of" if magnitude == 10 else "hundreds of")
    multiple = {1: "", 10: "tens of "}.get(int(magnitude / scale), "hundreds of ")
    return Amount(magnitude, f"{multiple}{name}s of")


def _neighbours(found: re.Match[str]) -> Quantity | None:
    """三四, 二三十 and 三五万: two digits side by side are a guess."""
    digits = spelt_digits(found["first"] + found["second"])
    ends = [found["head"] + found[end] + found["tail"] for end in ("first", "second")]
    low, high = (Amount.read(end, spelt=True) for end in ends)
    adjacent = int(digits[1]) - int(digits[0]) == 1
    if low is None or high is None or not low.value or not (adjacent or digits == "35"):
        return None
    return Quantity(high, low, " or " if adjacent else " to ")


def _range_start(found: re.Match[str], end: Amount) -> Amount | None:
    """In 3至5万 the scale is both ends'; in 5000至1万 it is not."""
    scale = re.search("[百千]?[万亿]*$", found["amount"] or "")
    scaled = Amount.read(found["low"] + scale[0]) if scale else None
    return scaled if scaled and scaled.value < end.value else Amount.read(found["low"])


def _value(found: re.Match[str]) -> Quantity | None:
    if found["first"]:
        return _neighbours(found)
    if found["half"]:
        return Quantity(Amount(Decimal("0.5"), "half a"))
    if found["vague"]:
        if (magnitude := parse("一" + found["magnitude"])) is None:
            return None
        if found["vague"] == "上":
            return Quantity(Amount.of(magnitude), bound=_MORE) if magnitude > 10 else None
        return Quantity(_vague(magnitude))
    numeral = found["amount"] + (found["scale"] or "")
    money = found["yuan"] or found["currency"] or found["before"]
    amount = Amount.read(numeral, spelt=not (money or found["part"] or found["sign"]))
    if amount is None and (found["part"] or _counts_in_scale(found)):
        amount = Amount.read("一" + numeral)
    if amount is None:
        return None
    if not found["low"]:
        return Quantity(amount)
    link = found["to"] if found["to"] == "-" else " to "
    return Quantity(amount, _range_start(found, amount), link)


def _counts_in_scale(found: re.Match[str]) -> bool:
    """Whether a scale with no digits, as in 万元 and 近千人, is an amount."""
    measured = any(found[name] for name in ("yuan", "currency", "more"))
    measured |= found["chinese"] in ("斤", "亩")
    counted = _COUNTED_IN_SCALE.match(found.string, found.end())
    return bool(re.fullmatch(f"{POWER}+", found["amount"]) and (measured or counted))


def _follows_verb(found: re.Match[str]) -> bool:
    """After a verb, 不到 may mean "fail to", as in 找不到."""
    word = last_word(text_before(found))
    return word not in "是有用花需要为隔距" and part_of_speech(word).startswith("v")


def _with_bound(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    if found["bound"]:
        failing = found["bound"] == "不到" and _follows_verb(found)
        return None if failing else replace(quantity, bound=_LESS)
    if found["more"] == "来":
        return replace(quantity, bound="about")
    if found["more"] or found["after"] in ("多", "余"):
        return (
            quantity
            if text_before(found).endswith(_ALREADY_OVER)
            else replace(quantity, bound=_MORE)
        )
    return quantity


def is_weekly(text: str, place: int) -> bool:
    """Whether a numeral counts by the week, as in 每周五天, where the segmenter sees a Friday."""
    return bool(_WEEKLY.match(text, place))


def _is_left_to_rules(found: re.Match[str], quantity: Quantity) -> bool:
    """The rules know "three", "both", "a dozen" and "decades"."""
    if found[0] == "十几" or _DECADES.match(found.string, found.start()):
        return True
    small = quantity.amount.text.isalpha()
    bare = quantity == Quantity(quantity.amount)
    return small and bare and not is_weekly(found.string, found.start())


def _read(found: re.Match[str]) -> Reading | None:
    quantity = _value(found)
    quantity = quantity and with_unit(found, quantity)
    quantity = quantity and _with_bound(found, quantity)
    if quantity is None:
        return None
    if found["after"] == "半":
        value, text = quantity.amount
        half = value + Decimal("0.5")
        in_words = text.isalpha() and quantity.word == tokens.NUMBER
        quantity = replace(
            quantity, amount=Amount(half, f"{text} and a half" if in_words else plain(half))
        )
    if found["sign"]:
        quantity = replace(quantity, sign=_SIGNS[found["sign"]])
    if _is_left_to_rules(found, quantity):
        return None
    reading = quantity.reading()
    if reading.word == tokens.YEAR and _LONG_AGO.match(found.string, found.end()):
        return reading._replace(word=tokens.NUMBER)
    return reading


def _liang(found: re.Match[str]) -> Reading | None:
    """两 is "two", unless what follows is sold by weight."""
    amount = Amount.read(found[1], spelt=True)
    return amount and Quantity(amount, form="{} liang").reading()


READERS = [
    Reader(rf"({ARABIC}|[一二三四五六七八九十百千万]{{1,6}}) ?两(?={_WEIGHED})", _liang),
    Reader(_pattern(AMOUNT), _read),
    Reader(_pattern(AMOUNT, measured=False), _read),  # what follows is a word after all
    Reader(_pattern(SCALED), _read),  # the first of a list, as in 3万 5万
]
# What an amount may open with, before its numeral.
OPENINGS = f"{_BOUND}|{CURRENCY}|{any_of(_SIGNS)}|好?几|数|上"
