"""Fractions, tenths (成), discounts (折) and doublings (番)."""

import re
from decimal import Decimal

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import CARDINALS, ORDINALS, parse, plain, spelt_digits
from tiaoxu.text.quantities.pieces import AMOUNT, DIGIT, PHRASE, POWER, SMALL, TO, Reader, Reading
from tiaoxu.text.quantities.quantity import Amount, Quantity
from tiaoxu.text.segmenter import MEASURE_WORD

_TENTHS = "[1-9一二两三四五六七八九]"


def _fraction(found: re.Match[str]) -> Reading | None:
    above = parse(found["above"])
    below = parse(found["below"]) or parse("一" + found["below"])
    if above is None or not below:
        return None
    literal = value = f"{plain(above)}/{plain(below)}"
    if 0 < above < below <= 10 and not re.search(r"[\d点]", found[0]):
        part = {2: "half", 4: "quarter"}.get(int(below), ORDINALS[int(below)])
        literal = f"{CARDINALS[int(above)]}-{part}{'s' if above > 1 else ''}"
    return Reading(tokens.SHARE, literal, value)


def _percent(tenths: str) -> Decimal:
    """八, 八五 and 8.5 tenths are 80, 85 and 85 in a hundred."""
    digits = spelt_digits(tenths).replace("点", ".").replace("半", "5")
    if digits in ("10", "十"):
        return Decimal(100)
    return Decimal(digits) * (1 if len(digits) == 2 else 10)


def _share(percents: list[Decimal], form: str, bound: str = "") -> Reading:
    high = Amount.of(max(percents))
    low = Amount.of(min(percents)) if len(percents) > 1 else None
    return Quantity(high, low, bound=bound, form=form, word=tokens.SHARE).reading()


def _tenths(found: re.Match[str]) -> Reading:
    ends = [found["low"], found["tenths"] + (found["rest"] or "")]
    return _share(
        [_percent(end) for end in ends if end], "{}%", "more than" if found["more"] else ""
    )


def _discount(found: re.Match[str]) -> Reading:
    """八折 is eight tenths of the price."""
    off = [100 - _percent(end) for end in (found["low"], found["tenths"]) if end]
    return _share(off, "{}% off") if any(off) else Reading(PHRASE, "full price")


def _doubling(found: re.Match[str]) -> Reading | None:
    """Each 番 doubles."""
    times = parse(found["times"])
    if times is None or not 1 <= times <= 20:
        return None
    factor = 2 ** int(times)
    return Reading(PHRASE, {2: "doubled", 4: "quadrupled"}.get(factor, f"rose {factor}-fold"))


READERS = [
    Reader(rf"(?![百千]分之)(?P<below>{AMOUNT}) ?分之 ?(?P<above>{AMOUNT})", _fraction),
    Reader(
        rf"(?:(?P<low>{_TENTHS})(?:成?{TO}|(?<!\d)))?(?P<tenths>{_TENTHS}|\d\.\d)成"
        r"(?![为立功员本果绩长熟年人不分就交都])"
        rf"(?:(?<!\.\d成)(?P<rest>{_TENTHS}|半)(?![\d.]|{POWER}|{MEASURE_WORD})|(?P<more>多))?",
        _tenths,
    ),
    Reader(
        rf"(?:打(?=10 ?折|十折))?(?:(?P<low>{_TENTHS})折?{TO})?"
        rf"(?P<tenths>10|十|(?:\d|{DIGIT})(?:[.点]?(?:\d|{DIGIT}))?) ?折(?![叠射线合算腾磨])",
        _discount,
    ),
    Reader("百分百", lambda _: _share([Decimal(100)], "{}%")),
    Reader(rf"翻了? ?(?P<times>{SMALL}) ?番", _doubling),
]
OPENINGS = "翻了?|打"
