"""The value of a Chinese numeral, and how English writes a value."""

import re
from decimal import Decimal

_DIGITS = str.maketrans("零〇一二两三四五六七八九壹贰叁肆伍陆柒捌玖", "001223456789123456789")
_UNITS = {
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "亿": 10**8,
    "拾": 10,
    "佰": 100,
    "仟": 1000,
}
DIGIT_CHARACTERS = "".join(map(chr, _DIGITS))
UNIT_CHARACTERS = "".join(_UNITS)
_PIECE = re.compile(rf"\d[\d,]*(?:\.\d+)?|[{DIGIT_CHARACTERS}](?:点[{DIGIT_CHARACTERS}]+)?|\S")

MONTHS = (
    "January February March April May June July August September October November December"
).split()
CARDINALS = "zero one two three four five six seven eight nine ten".split()
ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split()
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6}


def spelt_digits(text: str) -> str:
    """二〇一九 as 2019."""
    return text.translate(_DIGITS).replace("幺", "1")


def parse(text: str) -> Decimal | None:
    """The value of 两万零五, 3.5亿 or 1万5; `None` if it is ill formed, as 万一 and 三四 are."""
    whole, point, fraction = text.partition("点")
    if point and (
        len(whole) > 1 or whole.isdecimal()
    ):  # 十二点五万: the decimals belong to all that comes before
        if (value := parse(whole)) is None:
            return None
        text = f"{value}.{spelt_digits(fraction)}"
    parts: list[tuple[Decimal, int]] = []
    current: Decimal | None = None
    skipped = False
    pieces = _PIECE.findall(text)
    for piece in pieces:
        unit = _UNITS.get(piece)
        if unit is None:
            digits = spelt_digits(piece).replace("点", ".").replace(",", "")
            if current is not None or not re.fullmatch(r"\d+(\.\d+)?", digits):
                return None
            if piece in "零〇" and parts:
                skipped = True
            else:
                current = Decimal(digits)
            continue
        while parts and parts[-1][1] < unit and unit >= 10**4:
            current = (current or 0) + parts.pop()[0]
        if (current is None and unit != 10) or (parts and parts[-1][1] <= unit):
            return None
        parts.append(((Decimal(1) if current is None else current) * unit, unit))
        current = None
        skipped = False
    if current is not None and parts and not skipped and len(pieces[-1]) == 1:
        current *= parts[-1][1] // 10  # 一万二 is 12,000
    return sum((value for value, _ in parts), current or Decimal(0))


def whole_number(text: str | None, least: int, most: int) -> int | None:
    """A numeral's value, if it has one within the limits."""
    value = parse(text) if text else None
    return int(value) if value is not None and least <= value <= most else None


def plain(value: Decimal) -> str:
    """A value in digits, with no separators or exponent."""
    return f"{value.normalize():f}"


def in_english(value: Decimal) -> str:
    """As in `20,005` or `350 million`."""
    for name, scale in SCALES.items():
        if value >= scale and value * 1000 % scale == 0:
            return f"{(value / scale).normalize():,f} {name}"
    return f"{value.normalize():,f}"


def ordinal(number: int) -> str:
    """As in `21st`."""
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
