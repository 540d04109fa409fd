"""A quantity, whatever way the Chinese put it, and how English writes one."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from tiaoxu.text import tokens
from tiaoxu.text.quantities.numerals import CARDINALS, in_english, parse, plain
from tiaoxu.text.quantities.pieces import Reading

_BARE = "{}"
_PLURAL = re.compile(r"s(?=$| old)")


class Amount(NamedTuple):
    """A value with its scale worked in, and how English writes it."""

    value: Decimal
    text: str

    @classmethod
    def of(cls, value: Decimal, spelt: bool = False) -> Amount:
        """With `spelt`, a whole number up to ten is a word."""
        small = spelt and value <= 10 and value % 1 == 0
        return cls(value, CARDINALS[int(value)] if small else in_english(value))

    @classmethod
    def read(cls, numeral: str, spelt: bool = False) -> Amount | None:
        """Digits alone stay as they are."""
        if (value := parse(numeral)) is None:
            return None
        return cls(value, numeral) if numeral.isascii() else cls.of(value, spelt)


def number_class(value: str) -> str:
    """The class of a plain number: one, a likely year, or any other."""
    if value in ("1", "one"):
        return tokens.ONE
    likely_year = len(value) == 4 and "1500" <= value < "2100" and value.isdecimal()
    return tokens.YEAR if likely_year else tokens.NUMBER


@dataclass(frozen=True)
class Quantity:
    """All that must not change on the way to English."""

    amount: Amount
    low: Amount | None = None  # where a range starts
    link: str = " to "  # between a range's ends
    bound: str = ""  # as "less than"
    sign: str = ""
    form: str = _BARE  # the unit or currency, around the amount
    word: str = tokens.NUMBER

    def english(self) -> str:
        """As in `less than -3 to 5 yuan`."""
        text = self.amount.text
        form = self.form
        if self.low:
            low = form.format(self.low.text) if self.word == tokens.SHARE else self.low.text
            text = f"{low.removesuffix(' off')}{self.link}{text}"
        elif self.amount.value == 1:
            form = _PLURAL.sub("", form)
        if text.endswith(" of") and not form.startswith(_BARE):  # "millions of" takes no sign
            form = "{} " + _currency_name(form)
        return f"{self.bound} {self.sign}{form.format(text)}".lstrip()

    def reading(self) -> Reading:
        """Its class, English and value."""
        word = self.word
        if word == tokens.NUMBER and self.form == _BARE and not self.low:
            word = number_class(self.amount.text)
            word = tokens.NUMBER if word == tokens.YEAR and (self.bound or self.sign) else word
        value = plain(self.amount.value) + "%" * (word == tokens.SHARE)
        return Reading(word, self.english(), value)


def _currency_name(form: str) -> str:
    sign = form.removesuffix(_BARE)
    return "pounds" if sign == "£" else f"{sign.removesuffix('$')} dollars".lstrip()
