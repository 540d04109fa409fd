"""Finds numbers, shares, money, dates and times in Chinese text, and writes them in English."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from tiaoxu.text import numerals, tokens
from tiaoxu.text.numerals import CARDINALS, MONTHS, ORDINALS, in_english, parse, plain
from tiaoxu.text.segmenter import MEASURE_WORD, word_starts
from tiaoxu.text.tokens import Token, TokenKind

_DIGIT = f"[{numerals.DIGIT_CHARACTERS}]"
_UNIT = f"[{numerals.UNIT_CHARACTERS}]"
_HAN_NUMERAL = f"[{numerals.DIGIT_CHARACTERS}{numerals.UNIT_CHARACTERS}]"
_ARABIC = r"\d{1,15}+(?:,\d{3}(?!\d)){0,5}+(?:\.\d{1,9}+)?(?!\d)"
# A unit that starts a word of its own (千克, 百分点) is no part of the number before it, and nor
# is the 一 of 一年 ("a year") or the 两 that weighs silver.
_SCALE = rf"(?!千[克米瓦卡焦帕赫伏兆字]|百分|[百万]帕|万维){_UNIT}"
_PLACE = rf"(?!(?<=[百千万亿])(?:一[年个天次斤件套]|两(?!{_UNIT}))){_DIGIT}"
_DECIMALS = rf"点{_DIGIT}{{1,9}}+(?![十点刻])(?:{_SCALE}){{0,2}}"
_CHINESE = rf"(?:{_PLACE}|{_SCALE}){{1,24}}+(?:{_DECIMALS})?"
_SCALED = rf"{_ARABIC} ?(?:{_SCALE}){{1,3}}"
_MIXED = rf"{_SCALED}(?: ?零?\d{{1,4}} ?(?:{_SCALE}){{1,2}}){{0,3}}(?:零?\d{{1,4}}(?![\d.%]))?"
_AMOUNT = f"(?:{_MIXED}|{_ARABIC}|{_CHINESE})"
_SMALL = r"(?:\d{1,2}(?!\d)|[零一二两三四五六七八九十]{1,3}+)"
_YEAR = rf"(?:\d{{4}}|{_DIGIT}{{4}})"
_CURRENCIES = {
    "美元": "${}",
    "美金": "${}",
    "英镑": "£{}",
    "欧元": "{} euros",
    "日元": "{} yen",
    "韩元": "{} won",
    "港元": "HK${}",
    "港币": "HK${}",
    "新台币": "NT${}",
    "元新台币": "NT${}",
    "元港币": "HK${}",
    "澳元": "A${}",
    "加元": "C${}",
    "元人民币": "{} yuan",
    "人民币": "{} yuan",
    "块钱": "{} yuan",
    "元": "{} yuan",
}
_CURRENCY = f"(?:{'|'.join(sorted(_CURRENCIES, key=len, reverse=True))})(?![素组旦件数气老首宵])"
_MORNING = "凌晨|清晨|早上|早晨|上午"
_EVENING = "中午|下午|傍晚|晚上|晚间"
_NUMBERED = "条章节款项页行列号卷段编目"  # "Article 5", not "the 5th article"


class _Reading(NamedTuple):
    word: str
    literal: str
    value: str


def _whole(text: str | None, least: int, most: int) -> int | None:
    value = parse(text) if text else None
    return int(value) if value is not None and least <= value <= most else None


def _amount(text: str) -> tuple[str, Decimal] | None:
    """How English writes an amount, and its value. Digits alone stay as they are."""
    value = parse(text)
    return None if value is None else (text if text.isascii() else in_english(value), value)


def date_value(year: str | None, month: int, day: int | None) -> str:
    """A date in the form by which the two languages' dates are paired."""
    return f"{year or ''}-{month}-{day or ''}"


def number_class(value: str) -> str:
    """The class of a plain number: one, a likely year, or any other."""
    if value == "1":
        return tokens.ONE
    return (
        tokens.YEAR
        if len(value) == 4 and "1500" <= value < "2100" and value.isdecimal()
        else tokens.NUMBER
    )


def _date(found: re.Match[str]) -> _Reading | None:
    year = found["year"] and numerals.spelt_digits(found["year"])
    month = _whole(found["month"], 1, 12)
    day = _whole(found["day"], 1, 31)
    if month is None or (found["day"] and day is None):
        return None
    literal = MONTHS[month - 1] + (f" {day}" if day else "")
    literal += f"{',' if day else ''} {year}" if year else ""
    return _Reading(tokens.DATE if day else tokens.MONTH, literal, date_value(year, month, day))


def _day(found: re.Match[str]) -> _Reading | None:
    day = _whole(found["day"], 1, 31)
    return None if day is None else _Reading(tokens.DATE, f"the {numerals.ordinal(day)}", str(day))


def _decade(found: re.Match[str]) -> _Reading | None:
    text = found["decade"]
    century = _whole(found["century"], 1, 99)
    decade = _whole(text if "十" in text else numerals.spelt_digits(text), 0, 9990)
    if decade is None or decade % 10:
        return None
    literal = f"{decade + 100 * (century - 1) if century and decade < 100 else decade}s"
    return _Reading(tokens.DECADE, literal, literal[-3:])


def _year(found: re.Match[str]) -> _Reading:
    year = numerals.spelt_digits(found[0])
    return _Reading(number_class(year), year, year)


def _time(found: re.Match[str]) -> _Reading | None:
    hour = _whole(found["hour"], 0, 24)
    period = found["period"]
    rest = found["rest"] or ""
    minute = {"半": 30, "一刻": 15, "三刻": 45}.get(rest) or _whole(found["minute"] or "0", 0, 59)
    if hour is None or minute is None or not (period or rest or found["colon"]):
        return None
    literal = f"{found['hour'] if found['hour'].isascii() else hour}"
    if found["minute"] or minute or hour > 12 or hour == 0:
        literal += f":{minute:02}" + (f":{found['second']}" if found["second"] else "")
    elif not period:
        literal += " o'clock"
    if period and 0 < hour <= 12:
        night = (period[0] == "晚" and (hour == 12 or hour < 5)) or (
            period == "中午" and hour == 11
        )
        literal += " a.m." if period in _MORNING or night else " p.m."
    return _Reading(tokens.TIME, literal, f"{hour % 12}:{minute}")


def _fraction(found: re.Match[str]) -> _Reading | None:
    above = _amount(found["above"]) or _amount("一" + found["above"])
    below = parse(found["below"]) or parse("一" + found["below"])
    if above is None or not below:
        return None
    if found["below"] in ("百", "千"):
        return _Reading(
            tokens.SHARE, above[0] + ("%" if below == 100 else "‰"), f"{plain(above[1])}%"
        )
    literal = value = f"{plain(above[1])}/{plain(below)}"
    if 0 < above[1] < below <= 10 and not re.search(r"[\d点]", found[0]):
        part = {2: "half", 4: "quarter"}.get(int(below), ORDINALS[int(below)])
        literal = f"{CARDINALS[int(above[1])]}-{part}{'s' if above[1] > 1 else ''}"
    return _Reading(tokens.SHARE, literal, value)


def _percent(found: re.Match[str]) -> _Reading | None:
    value = parse(found["amount"])
    return (
        None
        if value is None
        else _Reading(tokens.SHARE, found[0].replace(" ", ""), f"{plain(value)}%")
    )


def _tenths(found: re.Match[str]) -> _Reading:
    literal = f"{numerals.spelt_digits(found[0][0])}0%"
    return _Reading(tokens.SHARE, literal, literal)


def _discount(found: re.Match[str]) -> _Reading:
    """八折 is eight tenths of the price."""
    tenths = numerals.spelt_digits(found[1]).replace(".", "").replace("点", "")
    literal = f"{100 - int(tenths.ljust(2, '0'))}% off"
    return _Reading(tokens.SHARE, literal, literal.split()[0])


def _ordinal(found: re.Match[str]) -> _Reading | None:
    number = _whole(found["amount"], 0 if found["amount"].isascii() else 11, 10**6)
    return (
        None if number is None else _Reading(tokens.ORDINAL, numerals.ordinal(number), str(number))
    )


def _numbered(found: re.Match[str]) -> _Reading | None:
    if (value := parse(found[0])) is None:
        return None
    return _Reading(tokens.NUMBER, found[0] if found[0].isascii() else plain(value), plain(value))


def _rough(found: re.Match[str]) -> _Reading | None:
    """三四 and 二三十: two neighbouring digits are a guess."""
    low, high = (parse(found["head"] + found[end] + found["tail"]) for end in ("low", "high"))
    if low is None or high is None or not low < high:
        return None
    if int(numerals.spelt_digits(found["high"])) - int(numerals.spelt_digits(found["low"])) != 1:
        return None
    literal = " or ".join(CARDINALS[int(v)] if v <= 10 else in_english(v) for v in (low, high))
    return _Reading(tokens.NUMBER, literal, literal)


def _quantity(found: re.Match[str]) -> _Reading | None:
    amount = _amount(found["amount"] + (found["scale"] or ""))
    if amount is None:
        return None
    literal, value = amount
    if found["low"] and (low := _amount(found["low"])):
        # In 3至5万 the scale is both ends'; in 5000至1万 it is not.
        scale = re.search("[百千]?[万亿]*$", found["amount"])
        scaled = _amount(found["low"] + scale[0]) if scale else None
        low = scaled if scaled and scaled[1] < value else low
        literal = f"{low[0]}{'-' if found['to'] == '-' else ' to '}{literal}"
    currency = found["before"] or found["currency"]
    if currency:
        literal = _CURRENCIES[currency].format(literal)
        literal = literal.removesuffix("s") if value == 1 else literal
    elif value <= 10 and value % 1 == 0 and not found[0][0].isdecimal() and not found["low"]:
        return None  # the rules know "three" and "both"
    word = tokens.MONEY if currency else number_class(literal)
    return _Reading(word, f"over {literal}" if found["more"] else literal, plain(value))


def _as_written(found: re.Match[str]) -> _Reading:
    return _Reading(tokens.NUMBER, found[0], found[0])


def _code(found: re.Match[str]) -> _Reading:
    digits = numerals.spelt_digits(found[0])
    return _Reading(tokens.NUMBER, digits, digits)


def _quantity_pattern(amount: str) -> str:
    return (
        r"(?:(?P<before>新台币|人民币|港币) ?)?"
        rf"(?:(?P<low>{_ARABIC}|{_DIGIT}) ?(?P<to>[-~至到]) ?"
        rf"(?=[\d.,{numerals.DIGIT_CHARACTERS}十]{{1,12}} ?[百千万亿]))?"
        rf"(?P<amount>{amount})(?![-~./:]\d|[²³¹⁰-⁹])"
        rf"(?: ?(?P<more>[多余]) ?(?:(?P<scale>[万亿]{{1,2}})|(?={_CURRENCY})))?"
        rf"(?: ?(?P<currency>{_CURRENCY}))?"
    )


_PATTERNS: list[tuple[str, Callable[[re.Match[str]], _Reading | None]]] = [
    (
        rf"(?:(?P<year>{_YEAR}) ?年 ?)?(?P<month>{_SMALL}) ?月(?:份| ?(?P<day>{_SMALL}) ?[日号])?",
        _date,
    ),
    (
        r"(?<![第续共每过满])(?<![第续共每过满] )"
        r"(?P<day>[1-9]\d?) ?日(?![元圆内间以之游均]|[前后](?!往))",
        _day,
    ),
    (rf"(?:(?P<century>{_SMALL}) ?世纪 ?)?(?P<decade>{_YEAR}|{_SMALL}) ?年代", _decade),
    (rf"{_DIGIT}{{4}}(?=年)", _year),
    (
        rf"(?:(?P<period>{_MORNING}|{_EVENING}) ?)?(?P<hour>{_SMALL})"
        r"(?:(?P<colon>[:：])(?=\d\d(?!\d))| ?[点时])"
        rf"(?P<rest>钟|整|半|[一三]刻| ?(?P<minute>{_SMALL})(?(colon)(?:[:：](?P<second>\d\d))?"
        r"(?![\d:.])|(?(period)(?: ?分)?| ?分)))?(?(colon)(?(rest)|(?!)))",
        _time,
    ),
    (rf"(?P<below>{_AMOUNT}|百) ?分之 ?(?P<above>{_AMOUNT})", _fraction),
    (rf"(?:{_ARABIC}[-~])?(?P<amount>{_ARABIC}) ?[%‰]", _percent),
    (r"[1-9一二两三四五六七八九]成(?![为立功员本果绩长熟年人不])", _tenths),
    (rf"((?:[1-9]|{_DIGIT})(?:[.点]?(?:\d|{_DIGIT}))?) ?折(?![叠射线合算腾磨])", _discount),
    (rf"(?:(?<=第)|(?<=第 ))(?!{_HAN_NUMERAL}[页行列段]){_AMOUNT}(?= ?[{_NUMBERED}])", _numbered),
    (rf"第 ?(?P<amount>\d{{1,6}}+(?![-.,/:]\d)|{_CHINESE})(?! ?[{_NUMBERED}])", _ordinal),
    (rf"(?P<amount>{_SMALL})(?= ?世纪)", _ordinal),
    (
        rf"(?P<head>(?:{_DIGIT}?十)?)(?P<low>{_DIGIT})(?P<high>{_DIGIT})(?P<tail>{_UNIT}{{0,2}})"
        rf"(?={MEASURE_WORD})",
        _rough,
    ),
    (rf"(?={_DIGIT}{{0,20}}[零〇]){_DIGIT}{{3,20}}+(?!{_UNIT})", _code),
    (_quantity_pattern(_AMOUNT), _quantity),
    (_quantity_pattern(_SCALED), _quantity),  # the first of a list, as in 3万 5万
    (r"\d++(?:(?:[-~./:]|,(?=\d{3}(?!\d)))\d++)*+[²³¹⁰-⁹]*+[%‰]?", _as_written),
]
_READERS = [(re.compile(pattern), reader) for pattern, reader in _PATTERNS]
# A lone Chinese numeral is a word like any other, unless one of these follows it.
_START = re.compile(
    rf"\d|{_HAN_NUMERAL}(?=[月点时分成折元块美欧英至到]|日元|{_HAN_NUMERAL})|(?<=第){_HAN_NUMERAL}"
    rf"|(?:第|{_MORNING}|{_EVENING}|新台币|人民币|港币)(?= ?(?:\d|{_HAN_NUMERAL}))"
)
_NUMERAL_RUN = re.compile(f"{_HAN_NUMERAL}{{25,}}")
_MEASURE = re.compile(f"[多余]?{MEASURE_WORD}|世纪|[多余{_NUMBERED}]")
_CONTEXT = 6


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a match is made of whole words, unlike the numerals of 一五一十 or 统一时."""
    if re.search(r"\d|分之|^第", text[start:end]):
        return True
    left = max(start - _CONTEXT, 0)
    starts = {left + place for place in word_starts(text[left : end + _CONTEXT])}
    measure = _MEASURE.match(text, end)
    begins = start in starts or text[start - 1] in "第于达约近共为"
    return begins and (end in starts or (measure is not None and measure.end() in starts))


def find_numbers(text: str, start: int, end: int) -> Iterator[Token]:
    """The numbers in `text[start:end]`, which is simplified and width folded."""
    while candidate := _START.search(text, start, end):
        first, start = candidate.span()
        if run := _NUMERAL_RUN.match(text, first, end):
            start = run.end()
            continue
        for pattern, reader in _READERS:
            found = pattern.match(text, first, end)
            if found and (reading := reader(found)) and _stands_alone(text, *found.span()):
                start = found.end()
                yield Token(
                    reading.word, first, start, TokenKind.NUMBER, reading.literal, reading.value
                )
                break
