"""English words as evidence of meaning: which have any of their own, and which share a stem."""

import re

ARTICLES = ("the", "a", "an")
# Chinese often has no word for these. Negations and gendered subjects are not among them.
_FUNCTION_WORDS = frozenset(ARTICLES) | frozenset(
    "of to in on at by for from with as into onto over about up out off down upon through per via "
    "within across along around among between towards toward back away "
    "and or but so then that which who whom whose what where when while if whether than also "
    "be is are was were been being am do does did done doing have has had having "
    "will would shall should can could may might must "
    "i me my we us our you your it its they them their his her this these those there here "
    "myself yourself itself themselves ourselves one ones some any such all each own other very "
    "more most just get gets got getting make makes made making take takes took taken go goes "
    "went going thing things i'm i've i'll i'd we're we've we'll you're you've you'll you'd "
    "they're they've they'll".split()
)
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|e?s|ed|e|y)$")
_STEM = 6  # letters


def is_content(word: str) -> bool:
    """Whether a word in lower case does more than carry grammar."""
    return word[0].isalpha() and word not in _FUNCTION_WORDS


def stem_of(word: str) -> str:
    """Roughly, what a word's inflections have in common."""
    return _ENDING.sub("", word)[:_STEM]


def uninflected(text: str) -> str:
    """A text's words without case or endings, and with a space on both sides of each."""
    words = re.findall(r"\w+", text.lower())
    return " ".join(["", *(_ENDING.sub("", word) for word in words), ""])
