"""A team's house style: what its English does that rules and the language model never see."""

import re

from pydantic import BaseModel, ConfigDict

from tiaoxu.text.quantities.numerals import MONTHS
from tiaoxu.text.tokens import CLASSES, DATE, Word

MONTH_FIRST = re.compile(rf"\b({'|'.join(MONTHS)}) (\d\d?)\b(?:,(?= \d{{4}}))?")
# By a quotation mark's word, and the straight mark that it is written as.
_CURLY = {("“", '"'): "“", ("“", "'"): "‘", ("”", '"'): "”", ("”", "'"): "’"}


class Style(BaseModel):
    """By default, `"Mary's"` and `May 5, 2020`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    curly_quotes: bool = False
    day_first: bool = False

    def restyle(self, word: Word, text: str) -> str:
        """A word's `text` in this style. What is copied from the source stays as it is."""
        if self.day_first and word.text == DATE:
            return MONTH_FIRST.sub(r"\2 \1", text)
        if self.curly_quotes and not word.verbatim and word.text not in CLASSES:
            return _CURLY.get((word.text, text)) or text.replace("'", "’")
        return text
