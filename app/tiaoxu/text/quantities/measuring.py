"""What an amount measures: the unit or currency after it, which nearby words may have to settle."""

import re
from dataclasses import replace
from decimal import Decimal

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import spelt_digits
from tiaoxu.text.quantities.pieces import DIGIT, POWER, any_of, character_after, text_before
from tiaoxu.text.quantities.quantity import Amount, Quantity
from tiaoxu.text.quantities.units import CHINESE_UNITS, CURRENCIES, SPANNED_UNITS, YUAN
from tiaoxu.text.segmenter import MEASURE_WORD

PARTS = {"百分之": "{}%", "千分之": "{}‰"}
CURRENCY = any_of(CURRENCIES)
_YUAN = "(?:[元圆](?![素组旦件数气老首宵圈形])|块钱?)"
_ONE_DIGIT = rf"(?:\d(?!\d)|{DIGIT}(?!{POWER}))"
# 八毛五, 8角5分, and the bare 八 of 十二块八
_CHANGE = (
    rf"(?:(?P<tenths>{_ONE_DIGIT})[毛角](?:(?P<cents>{_ONE_DIGIT})(?:分|(?!{MEASURE_WORD}|[斤两])))?"
    rf"|零(?P<only_cents>{_ONE_DIGIT})分?|(?P<bare_tenths>{_ONE_DIGIT})(?![.:]\d)"
    rf"(?:(?!\w)|(?<=块[^一两1])(?!{MEASURE_WORD}|[斤两])))钱?"
)
UNIT = (
    rf"(?:(?P<yuan>{_YUAN})(?:{_CHANGE})?)?(?P<currency>{CURRENCY})?(?(yuan)|(?(currency)|(?!)))"
    rf"|(?P<dimes>[毛角])(?P<dime_cents>{_ONE_DIGIT}分?)?(?P<qian>钱)?"
    rf"|(?P<chinese>{any_of(CHINESE_UNITS)})(?:(?<=斤)(?P<liang>{_ONE_DIGIT})两)?"
    rf"|(?P<spanned>{any_of(SPANNED_UNITS)}|个)(?=[半多])"
    r"|(?P<times>倍)|(?P<percent>[%‰])|(?P<degrees>度)"
)
_PRICE_CUE = re.compile("[花价钱付卖共要收值费贵资赚借找省欠才只给售租票薪]|便宜")
_GROWTH_CUE = re.compile("(?:增长|增加|提高|提升|上涨|上升|涨|增|扩大|高出|多出)了?[约近]?$")
_POWER_CUE = re.compile("[用耗发省节供充]了?电|电[量费表]")
_SCREEN_CUE = re.compile("屏|电视|显示|照|手机|电脑|笔记本|平板|蛋糕|披萨|比萨|轮|硬盘|箱")


def _digit(text: str | None) -> int:
    return int(spelt_digits(text[0])) if text else 0


def _with_change(quantity: Quantity, change: Decimal) -> Quantity:
    value = quantity.amount.value + change
    return replace(quantity, amount=Amount(value, f"{value:,.2f}")) if change else quantity


def _money(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    tenths = _digit(found["tenths"] or found["bare_tenths"])
    change = Decimal(10 * tenths + _digit(found["cents"] or found["only_cents"])) / 100
    currency = found["before"] or found["currency"]
    following = character_after(found)
    binary = found[0] in ("一元", "二元", "三元") and (following.isalpha() or following == "/")
    if binary and following not in "一的钱" and not _PRICE_CUE.search(text_before(found)):
        return None  # as in 二元运算, a binary operation
    if found["yuan"] == "块" and not (change or currency):  # which also counts pieces
        alone = not following.isalpha() or following in "一的就吧了啊呢吗左以"
        if not alone or not (quantity.amount.value > 10 or _PRICE_CUE.search(text_before(found))):
            return None
    form = CURRENCIES[currency] if currency else YUAN
    return replace(_with_change(quantity, change), form=form, word=tokens.MONEY)


def _dimes(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    alone = found["dimes"] == "毛" and not character_after(found).isalpha()
    priced = alone or found["qian"] or _PRICE_CUE.search(text_before(found))
    if not priced or quantity.low or quantity.amount.value > 9:
        return None
    change = quantity.amount.value / 10 + Decimal(_digit(found["dime_cents"])) / 100
    return replace(quantity, amount=Amount(change, f"{change:.2f}"), form=YUAN, word=tokens.MONEY)


def _chinese_unit(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    unit = found["chinese"]
    around = found.string[max(found.start() - 8, 0) : found.end() + 8]
    following = character_after(found)
    if unit == "里" and following.isalpha() and following not in "路地外远长的之":
        return None  # "in"
    if unit == "寸" and _SCREEN_CUE.search(around):
        return replace(quantity, form="{}-inch")
    liang = f" {_digit(found['liang'])} liang" if found["liang"] else ""
    return replace(quantity, form=CHINESE_UNITS[unit] + liang)


def _growth(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    """To grow by 两倍 is to triple, which "by two times" does not say."""
    if quantity.low or quantity.amount.value >= 10 or not _GROWTH_CUE.search(text_before(found)):
        return None
    percent = Amount.of(100 * quantity.amount.value)
    return replace(quantity, amount=percent, form="{}%", word=tokens.SHARE)


def with_unit(found: re.Match[str], quantity: Quantity) -> Quantity | None:
    """A quantity with what a match of `UNIT` says; nothing, if that is no unit after all."""
    if found["part"] or found["percent"]:
        form = PARTS.get(found["part"]) or "{}" + found["percent"]
        return replace(quantity, form=form, word=tokens.SHARE)
    if found["yuan"] or found["currency"] or found["before"]:
        return _money(found, quantity)
    if found["dimes"]:
        return _dimes(found, quantity)
    if found["chinese"]:
        return _chinese_unit(found, quantity)
    if found["degrees"]:
        metered = _POWER_CUE.search(text_before(found))
        return replace(quantity, form="{} kWh") if metered else None
    if found["times"]:
        return _growth(found, quantity)
    if found["spanned"]:
        unclear = not found["after"] or (found["spanned"], found["after"]) == ("分", "多")
        return (
            None if unclear else replace(quantity, form=SPANNED_UNITS.get(found["spanned"], "{}"))
        )
    return quantity
