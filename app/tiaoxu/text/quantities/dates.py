"""Dates, years and decades, and the durations that look like dates."""

import re

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import MONTHS, ORDINALS, ordinal, spelt_digits, whole_number
from tiaoxu.text.quantities.pieces import (
    DIGIT,
    NUMERAL,
    PHRASE,
    SMALL,
    Reader,
    Reading,
    text_before,
)
from tiaoxu.text.quantities.quantity import Amount, Quantity, number_class

# The year before each era's first.
_ERAS = {"民国": 1911, "明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_RELATIVE = {
    "后年": "the year after next",
    "前年": "the year before last",
    "大后年": "three years from now",
    "大前年": "three years ago",
    "大后天": "three days from now",
    "大前天": "three days ago",
    "下下周": "the week after next",
    "上上周": "the week before last",
    "下下个月": "the month after next",
    "上上个月": "the month before last",
}
_THIRDS = {"上": "early ", "中": "mid-", "下": "late "}  # of a month
_LAST_CENTURY = 20
_ERA = "|".join(_ERAS)
_WESTERN_YEAR = rf"(?:\d{{4}}|{DIGIT}{{4}})"
_YEAR = (
    rf"(?:(?:中华)?(?P<era>{_ERA}) ?(?P<of_era>元|\d{{1,3}}|{NUMERAL}{{1,5}})"
    rf"|(?P<year>{_WESTERN_YEAR}))"
)
# 号 also numbers things.
_AFTER_DAY = (
    "[上中下]午|[早晚]上|凌晨|[当那]天|[之以]?[前后](?![门排座卫锋台])|[去起]|出发|开始|回[来去]"
)
_PART_OF_YEAR = r"[半期往夕两二三四五六七八九十几]| ?\d|一[季个周天]"  # 前三季度 are its first
_PEOPLE = re.compile("们|[男女]|年轻|青年|员工|一代|群体")
_LASTING = re.compile(
    "(?:为期|历时|持续|连续|长达|耗时|需要?|[共每满]|超过|不足|期限为?|(?<!日)期为"
    "|停[业课工产]|[放休请]假|休息|拘留|延[期长]|推迟|提前|逾期|等待)$"
)


def date_value(year: str | None, month: int, day: int | None) -> str:
    """A date in the form by which the two languages' dates are paired."""
    return f"{year or ''}-{month}-{day or ''}"


def _year_of(found: re.Match[str]) -> str | None:
    if not found["era"]:
        return found["year"] and spelt_digits(found["year"])
    numeral = found["of_era"].replace("元", "1")
    count = whole_number(numeral, 1, 200) or whole_number(spelt_digits(numeral), 1, 200)
    return str(_ERAS[found["era"]] + count) if count else None


def _year(found: re.Match[str]) -> Reading | None:
    year = _year_of(found)
    if not year or found[0].isascii():  # digits may count years, too
        return None
    return Reading(number_class(year), year, year)


def _limiting_year(found: re.Match[str]) -> Reading | None:
    """2025年前 is "before 2025", where the segmenter sees "years ago". A round number may be."""
    year = spelt_digits(found["year"])
    return Reading(tokens.YEAR, year, year) if "1900" < year < "2100" and year != "2000" else None


def _quarter(found: re.Match[str]) -> Reading:
    """三季度 is the third, and not three of them."""
    return Reading(PHRASE, f"{ORDINALS[int(spelt_digits(found[1]))]} quarter")


def _generation(found: re.Match[str]) -> Reading | None:
    """90后 were born in the 1990s, unless it is the "after" of 输入90后."""
    before = text_before(found)[-1:]
    named = not before.isalpha() or before in "是位名个些多的和与"
    if not (named or _PEOPLE.match(found.string, found.end())):
        return None
    return Reading(PHRASE, f"post-{found[1]}s")


def _duration(found: re.Match[str]) -> Reading | None:
    """为期3日 and 休息了5日 count days."""
    before = text_before(found)
    completed = before.endswith("了") and found["unit"] == "日" and not found["owner"]
    amount = Amount.read(found["count"], spelt=True)
    if amount is None or not (completed or _LASTING.search(before)):
        return None
    form = "{} days" if found["unit"] == "日" else "{} months"
    return Reading(PHRASE, Quantity(amount, form=form).english())


def _date(found: re.Match[str]) -> Reading | None:
    year = _year_of(found)
    month = whole_number(found["month"], 1, 12)
    day = whole_number(found["day"], 1, 31)
    if month is None or (found["day"] and day is None) or (found["era"] and not year):
        return None
    literal = MONTHS[month - 1] + (f" {day}" if day else "")
    literal += f"{',' if day else ''} {year}" if year else ""
    if found["third"]:  # with no value, or training would pair it with the bare month
        return Reading(tokens.MONTH, _THIRDS[found["third"]] + literal)
    return Reading(tokens.DATE if day else tokens.MONTH, literal, date_value(year, month, day))


def _months(found: re.Match[str]) -> Reading | None:
    """七八月 names two months."""
    first, second = map(int, spelt_digits(found[1]))
    if second != first + 1 or not first:
        return None
    return Reading(tokens.MONTH, f"{MONTHS[first - 1]} and {MONTHS[second - 1]}")


def _day(found: re.Match[str]) -> Reading | None:
    day = whole_number(found["day"], 1, 31)
    return None if day is None else Reading(tokens.DATE, f"the {ordinal(day)}", str(day))


def _decade(found: re.Match[str]) -> Reading | None:
    text = found["decade"]
    century = _LAST_CENTURY if found["last"] else whole_number(found["century"], 1, 99)
    decade = whole_number(text if "十" in text else spelt_digits(text), 0, 9990)
    if decade is None or decade % 10:
        return None
    literal = f"{decade + 100 * (century - 1) if century and decade < 100 else decade}s"
    return Reading(tokens.DECADE, literal, literal[-3:])


READERS = [
    Reader(
        rf"(?<!每)(?P<count>{SMALL}) ?(?P<unit>[日月])(?! ?[\d元圆份]|{NUMERAL})(?=(?P<owner>的)?)",
        _duration,
    ),
    Reader(
        rf"(?:{_YEAR} ?年 ?)?(?P<month>{SMALL}) ?月"
        rf"(?:份?(?P<third>[上中下])旬|份| ?(?P<day>{SMALL}) ?[日号])?",
        _date,
    ),
    Reader(rf"((?!两){DIGIT}(?!两){DIGIT})月份?", _months),
    Reader(
        r"(?<![第续共每过满])(?<![第续共每过满] )"
        r"(?P<day>[1-9]\d?) ?日(?![元圆币内间以之游均]|年化|[前后](?!往))",
        _day,
    ),
    Reader(rf"(?<![第A-Za-z])(?P<day>[1-9]\d?) ?号(?={_AFTER_DAY})", _day),
    Reader(
        rf"(?:(?:(?P<century>{SMALL})|(?P<last>上个?)) ?世纪的? ?)?"
        rf"(?P<decade>{_WESTERN_YEAR}|{SMALL}) ?年代",
        _decade,
    ),
    Reader(rf"(?P<year>{_WESTERN_YEAR}) ?年(?=[之以]?[前后](?!{_PART_OF_YEAR}))", _limiting_year),
    Reader(rf"{_YEAR}(?= ?年)", _year),
    Reader(r"(?<![第前近续每这那共去后头、至到])(?<!第 )([一二三四])季度(?!一次)", _quarter),
    Reader(r"(?<![\d:.])([06-9][05])后(?![面边台续])", _generation),
    Reader("|".join(_RELATIVE), lambda found: Reading(PHRASE, _RELATIVE[found[0]])),
]
OPENINGS = f"(?:中华)?(?:{_ERA})|上个?世纪的?"
WORDS = "|".join([*_RELATIVE, f"(?:{_ERA})元年"])  # that hold no numeral
