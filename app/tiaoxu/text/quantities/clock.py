"""Times of day."""

import re

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import whole_number
from tiaoxu.text.quantities.pieces import POWER, SMALL, Reader, Reading, text_before
from tiaoxu.text.segmenter import MEASURE_WORD

_MORNING = "凌晨|清晨|早上|早晨|上午"
_AFTERNOON = "中午|下午|傍晚"
_NIGHT = "晚上|晚间|夜里|夜间|深夜|半夜|午夜"
_PERIOD = f"{_MORNING}|{_AFTERNOON}|{_NIGHT}"
_NAMED_MINUTES = {"半": 30, "一刻": 15, "三刻": 45}
_IMPLIED_PERIOD = re.compile("[今明昨当每日天周一二三四五六]([早晨晚])$")  # as in 今晚
_AROUND_TIME = re.compile("(?<=点)(?:刚过|过后|[之以]?前|[之以]后)")
_SCORE_CUE = re.compile("[得评考拿扣]|打了|分数|满分|成绩|均分|场均|给了|给出")


def _minutes(text: str | None) -> int | None:
    text = (text or "0").strip().removesuffix("分").strip()
    return _NAMED_MINUTES.get(text) or whole_number(text.lstrip("零") or "0", 0, 59)


def _half_of_day(period: str, hour: int) -> str:
    if period.startswith("晚") or period in _NIGHT.split("|"):
        return " a.m." if hour == 12 or hour < 5 else " p.m."
    if period == "上午" and hour == 12:
        return " p.m."
    return " a.m." if period in _MORNING or (period == "中午" and hour == 11) else " p.m."


def _is_time(found: re.Match[str], period: str) -> bool:
    """点 is also the decimal point, and 分 also a point that is scored."""
    if period or found["colon"] or found["short"] or found["short_before"] or found["named"]:
        return True
    if found[0].endswith("时") and text_before(found).endswith("日"):
        return True
    if found["hour"].isascii() and _AROUND_TIME.match(found.string, found.end()):
        return True
    minute = found["minute"] or ""
    if minute.endswith("分"):
        return "十" in minute or not _SCORE_CUE.search(text_before(found))
    return "十" in minute


def _time(found: re.Match[str]) -> Reading | None:
    implied = _IMPLIED_PERIOD.search(text_before(found)) if found[0] != "一点" else None
    period = found["period"] or (implied[1] if implied else "")
    hour = whole_number(found["hour"], 0, 24)
    short = found["short"] or found["short_before"]
    minute = _minutes(
        short or found["minute"] or found["digits"] or (found["named"] or "").strip("钟整")
    )
    if hour is None or minute is None or not _is_time(found, period):
        return None
    shown = found["hour"] if found["hour"].isascii() else str(hour)
    if short and minute:
        hour = hour - 1 if hour > 1 else 12 if hour else 23
        minute = 60 - minute
        shown = str(hour)
    if found["digits"] or found["minute"] or minute or hour > 12 or hour == 0:
        shown += f":{minute:02}" + (f":{found['second']}" if found["second"] else "")
    elif not period:
        shown += " o'clock"
    if period and 0 < hour <= 12:
        shown += _half_of_day(period, hour)
    shown = f"just after {shown}" if found["after"] else shown
    return Reading(tokens.TIME, shown, f"{hour % 12}:{minute}")


_SHORT_BY = rf"一刻|{SMALL} ?分?"
READERS = [
    Reader(
        rf"(?:(?P<period>{_PERIOD}) ?)?(?:差(?P<short_before>一刻|{SMALL} ?分)钟?)?"
        rf"(?P<hour>{SMALL})"
        r"(?:(?P<colon>[:：])(?P<digits>\d\d)(?:[:：](?P<second>\d\d))?(?![\d:]|\.\d)"
        rf"| ?[点时](?:差(?P<short>{_SHORT_BY})|(?P<named>钟|整|半|[一三]刻)"
        rf"|过? ?(?P<minute>零?{SMALL}(?: ?分(?![钟贝米])|(?!{POWER}|{MEASURE_WORD}))))?)"
        r"(?P<after>多钟?(?![少云雨数]))?",
        _time,
    )
]
OPENINGS = f"{_PERIOD}|差"
