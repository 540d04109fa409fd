"""Learns a team's house style from its English."""

import re
from collections import Counter
from collections.abc import Iterable

from tiaoxu.model.style import MONTH_FIRST, Style
from tiaoxu.text.quantities.numerals import MONTHS

# For each of a style's choices, what shows it, and what shows the opposite.
_SIGNS = {
    "curly_quotes": (re.compile("[“”‘’]"), re.compile("[\"']")),
    "day_first": (re.compile(rf"\b\d\d? (?:{'|'.join(MONTHS)})\b"), MONTH_FIRST),
}
_LEAST_LINES = 5
_CLEARLY = 3  # times as many lines


def learn_style(lines: Iterable[str], style: Style) -> Style:
    """`style`, changed wherever the lines clearly choose."""
    counts = Counter(
        sign for line in lines for signs in _SIGNS.values() for sign in signs if sign.search(line)
    )
    chosen = {}
    for name, (shown, opposite) in _SIGNS.items():
        fewer, more = sorted((counts[shown], counts[opposite]))
        if more >= max(_LEAST_LINES, _CLEARLY * fewer):
            chosen[name] = counts[shown] == more
    return style.model_copy(update=chosen)
