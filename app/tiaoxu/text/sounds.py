"""How alike a name sounds in Chinese characters and in Latin letters."""

import re
import unicodedata
from difflib import SequenceMatcher

from tiaoxu.text import names

# Consonants that Chinese spelling takes for one another.
_KINDS = {
    letter: kind[0] for kind in ("pbfvw", "td", "scgjkqxz", "lr", "nm", "h") for letter in kind
}
# Letters that add no sound to their neighbour's.
_SILENT = re.compile(r"(?<=n)g(?![aeiou])|(?<=[cgkpstz])h|s(?=ch)|c(?=k)|[dt](?=[cjsz])|(.)(?=\1)")


def _skeleton(text: str) -> str:
    """Its consonants, and whether a vowel opens it."""
    letters = _SILENT.sub("", unicodedata.normalize("NFD", text.lower()))
    return "a" * (letters[0] in "aeiouy") + "".join(_KINDS.get(each, "") for each in letters)


def likeness(chinese: str, spelling: str) -> float:
    """From 0 to 1."""
    pinyin = " ".join(names.syllables(chinese))
    return SequenceMatcher(None, _skeleton(pinyin), _skeleton(spelling)).ratio()
