"""A dictionary's glosses explain a word. These are the translations that they hold."""

import re

_NOTE = re.compile(r"^(?:by extension|fig\.|lit\.|also|esp\.|e\.g\.|i\.e\.),? ")
_PLACE = re.compile(
    r"([A-Z]\S*(?: [A-Z]\S*)*?),? (?:an? )?(?:[a-z-]+ ){0,2}"
    r"(?:city|county|district|township|town|prefecture|banner) (?:in|of) [A-Z].*"
)
_ABBREVIATION = re.compile(r"[A-Z][A-Za-z0-9]*[A-Z0-9]\w*|[a-z]{1,2}|.*\d.*")
_SET_PHRASE = re.compile(
    r"\b(?:sooner|more|life|whether|either|one|two) or |or (?:not|so|else|more|less)$"
)
_LONGEST_WORD = 3  # characters; a longer entry is often a saying, whose comma is its own


def _listed(chinese: str, gloss: str) -> list[str]:
    first, *rest = gloss.split(", ")
    if not rest or re.search("[，,、]", chinese):
        return [gloss]
    # What follows a name only tells it from its namesakes: "Elma, Washington".
    if (first[0].isupper() and rest[0][:1].isupper()) or _ABBREVIATION.fullmatch(rest[0]):
        return [first]
    return [first, *rest] if len(chinese) <= _LONGEST_WORD else [gloss]


def _alternatives(chinese: str, gloss: str) -> list[str]:
    """Of "freight or cargo transport", the longer side has the words that the two share."""
    sides = gloss.removeprefix("or ").split(" or ")
    if len(sides) != 2 or "或" in chinese or _SET_PHRASE.search(gloss):
        return [gloss]
    longest = max(side.count(" ") for side in sides)
    return [side for side in sides if side.count(" ") == longest]


def translations(chinese: str, gloss: str) -> list[str]:
    """What a gloss says that running English could say too."""
    gloss = re.sub(r"\bone's\b", "the", _NOTE.sub("", gloss.strip()))
    if place := _PLACE.fullmatch(gloss):
        return [place[1]]
    parts = _listed(chinese, gloss) if gloss[:1].isalnum() else [gloss]
    return [each for part in parts for each in _alternatives(chinese, part)]
