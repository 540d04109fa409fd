"""Numbers that name or rank a thing, and do not count it."""

import re

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import ordinal, parse, plain, spelt_digits, whole_number
from tiaoxu.text.quantities.pieces import (
    AMOUNT,
    CHINESE,
    DIGIT,
    NUMERAL,
    POWER,
    SMALL,
    TO,
    Reader,
    Reading,
    text_before,
)

NUMBERED = "条章节款项页行列号卷段编目"  # "Article 5", not "the 5th article"
# After 第 and a number. The others of `NUMBERED` have several senses, so the rules choose.
_PARTS = {
    "页": "page",
    "步": "step",
    "章": "Chapter",
    "卷": "Volume",
    "集": "Episode",
    "季": "Season",
}
# After a number and 号.
_PLACES = {
    "楼": "Building",
    "线": "Line",
    "门": "Gate",
    "登机口": "Gate",
    "航站楼": "Terminal",
    "站台": "Platform",
    "车厢": "Carriage",
    "出口": "Exit",
    "窗口": "Window",
    "房间": "Room",
    "房": "Room",
    "馆": "Hall",
    "厅": "Hall",
    "桌": "Table",
    "床": "Bed",
}
# 选项二 is "option 2", and not "two options".
AFTER_LISTED = "(?<=选项|方案|方法|步骤|阶段|附件|附录|示例)"
_DIALLING_CUE = re.compile("[拨打]|电话|号码|[编账帐]号|密码|房间|热线")
_LONGEST_SAYING = 4  # such as 三三两两, which is no code


def _digits(numeral: str) -> str | None:
    value = parse(numeral)
    return None if value is None else numeral if numeral.isascii() else plain(value)


def _part(found: re.Match[str]) -> Reading | None:
    first = _digits(found["first"])
    last = found["last"] and _digits(found["last"])
    if first is None or (len(found["first"]) == 1 and not found["first"].isascii() and not last):
        return None  # the rules know "the first step"
    name = _PARTS[found["part"]]
    return Reading(tokens.NAME, f"{name}s {first}-{last}" if last else f"{name} {first}")


def _place(found: re.Match[str]) -> Reading | None:
    number = _digits(found["number"])
    return Reading(tokens.NAME, f"{_PLACES[found['place']]} {number}") if number else None


def _unit(found: re.Match[str]) -> Reading:
    return Reading(tokens.NAME, f"Unit {found[1]}")


def _numbered(found: re.Match[str]) -> Reading | None:
    digits = _digits(found[0])
    return Reading(tokens.NUMBER, digits, digits.replace(",", "")) if digits else None


def _ordinal(found: re.Match[str]) -> Reading | None:
    number = whole_number(found["amount"], 0 if found["amount"].isascii() else 11, 10**6)
    return None if number is None else Reading(tokens.ORDINAL, ordinal(number), str(number))


def _code(found: re.Match[str]) -> Reading | None:
    """Digits that are said one by one, as in a telephone number."""
    digits = spelt_digits(found[0])
    marked = "0" in digits or "幺" in found[0] or len(digits) > _LONGEST_SAYING
    if not marked and not _DIALLING_CUE.search(text_before(found)):
        return None
    return Reading(tokens.NUMBER, digits, digits)


_INDEX = rf"\d{{1,6}}+|{CHINESE}"
READERS = [
    Reader(
        rf"第 ?(?P<first>{_INDEX})(?:{TO}第?(?P<last>{_INDEX}))? ?(?P<part>[{''.join(_PARTS)}])"
        "(?![面骤团度])",
        _part,
    ),
    Reader(rf"(?P<number>{_INDEX}) ?号(?P<place>{'|'.join(_PLACES)})(?![票口子路诊])", _place),
    Reader(r"(?<=[楼栋幢])(\d{1,3}) ?单元", _unit),
    Reader(rf"(?:(?<=第)|(?<=第 ))(?!{NUMERAL}[页行列段]){AMOUNT}(?= ?[{NUMBERED}])", _numbered),
    Reader(rf"第 ?(?P<amount>\d{{1,6}}+(?![-.,/:]\d)|{CHINESE})(?! ?[{NUMBERED}])", _ordinal),
    Reader(rf"(?P<amount>{SMALL})(?= ?世纪)", _ordinal),
    Reader(rf"{AFTER_LISTED}(?:[一三四五六七八九](?=[\W比和与或中的是]|\Z)|二)", _numbered),
    Reader(rf"(?:{DIGIT}|幺){{3,20}}+(?!{POWER})", _code),
]
OPENINGS = "第"
