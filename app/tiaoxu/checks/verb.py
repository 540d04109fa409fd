"""The verb of a clause that has nothing else. Rules may drop 来 and 去, which often only give
another verb its direction, but "You?" will not do for 你去吗."""

import re
from collections.abc import Iterator, Sequence

from tiaoxu.checks.claims import Claim, Kind
from tiaoxu.text.segmenter import part_of_speech

_EMPTY = frozenset("我 你 您 他 她 它 我们 你们 他们 她们 它们 了 吗 吧 呢 啊 。 ? ! , ;".split())
_COPULA = "是"
_PRONOUNS = "i|me|you|he|him|she|her|it|we|us|they|them"
_SAYS_MORE = re.compile(rf"(?<!\S)(?!(?:(?:{_PRONOUNS})(?:'\w+)?|am|is|are|was|were)(?!\S))[\w⟦]")


def claims(words: Sequence[str]) -> Iterator[Claim]:
    """One, if a clause is a verb with only pronouns, particles and marks."""
    rest = [place for place, word in enumerate(words) if word not in _EMPTY]
    if len(rest) == 1 and words[rest[0]] != _COPULA and part_of_speech(words[rest[0]]) == "v":
        yield Claim(Kind.VERB, rest[0], rest[0] + 1, _SAYS_MORE, [""])
