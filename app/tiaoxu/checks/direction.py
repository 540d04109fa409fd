"""The direction of a change: what rose must not fall, nor merely be."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tiaoxu.checks.claims import Claim, Kind, any_word
from tiaoxu.checks.senses import Senses

RISING_CHARACTER = re.compile("[涨升增]|提高|上调|上扬|走高")
FALLING_CHARACTER = re.compile("[跌降减]|下滑|下调|回落|缩|走低")
RISING = any_word(
    "rise rises rose risen rising up upward* increas* higher climb* grow* grew hike hikes hiked "
    "rais* soar* jump* gain* surge surges surged surging boost* doubl* tripl* more"
)
FALLING = any_word(
    "fall falls fell fallen falling down downward* decreas* lower* drop* declin* reduc* cut cuts "
    "cutting plung* plummet* slump* shrink* shrank shrunk dip dips dipped slash* tumbl* less "
    "lessen* fewer diminish*"
)


@lru_cache(4096)
def _pattern(usual: re.Pattern[str], equivalents: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join([usual.pattern, *(rf"\b{re.escape(stem)}" for stem in equivalents)]))


def claims(words: Sequence[str], senses: Senses) -> Iterator[Claim]:
    """One for each word that says up or down."""
    for listed, usual in ((senses.rising, RISING), (senses.falling, FALLING)):
        for place, word in enumerate(words):
            if sense := listed.get(word):
                pattern = _pattern(usual, tuple(sense.equivalents))
                yield Claim(Kind.DIRECTION, place, place + 1, pattern, [sense.plain])
