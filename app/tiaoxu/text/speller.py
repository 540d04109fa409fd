"""Spells a foreign name that Chinese has written by its sound.

It is an n-gram model of *units*: a character with the letters that stand for it, as in `杜du`
(Li, Zhang and Su 2004).
"""

import heapq
import lzma
import math
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Container
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import kenlm

SPELLING = "spelling.arpa.xz"
LONGEST_NAME = 10  # characters
_UNIGRAM = re.compile(r"^(\S+)\t([^\s<]+)(?:\t\S+)?$", re.MULTILINE)
_UNITS = 10  # that are tried for a character
_BEAM = 8
_MARGIN = 1.5  # in log10; a spelling that is further behind the best is dropped
_LEAST_SHARE = 1e-4  # of a character; a rarer one is not used for its sound
_FAMILIAR = 30  # times as likely is a spelling that English has
_REMEMBERED_STARTS = 1 << 10


class Spelling(NamedTuple):
    """Of one name."""

    english: str
    log10: float  # the chance that a name has these characters, however it is spelt


class _Prefix(NamedTuple):
    log10: float
    letters: str
    state: kenlm.State


class Speller:
    """It prefers a spelling that is among the `english` words, which are in lower case. `read`
    opens an ARPA file."""

    def __init__(
        self, path: Path, english: Container[str], read: Callable[[Path], kenlm.Model]
    ) -> None:
        text = lzma.decompress(path.read_bytes())
        with tempfile.TemporaryDirectory() as scratch:  # KenLM reads only files
            Path(scratch, "units").write_bytes(text)
            self._model = read(Path(scratch, "units"))
        unigrams = _UNIGRAM.findall(text.partition(b"\\2-grams")[0].decode())
        units = defaultdict(list)
        shares = defaultdict[str, float](float)
        for log10, unit in sorted(unigrams, key=lambda each: -float(each[0])):
            units[unit[0]].append(unit)
            shares[unit[0]] += 10 ** float(log10)
        self._units = {each: units[each][:_UNITS] for each in units if shares[each] > _LEAST_SHARE}
        self._english = english
        self._beam = lru_cache(_REMEMBERED_STARTS)(self._search)

    def can_spell(self, word: str) -> bool:
        """Whether it knows all of a word's characters."""
        return len(word) <= LONGEST_NAME and all(map(self._units.__contains__, word))

    def _extended(self, prefix: _Prefix, unit: str, letters: str) -> _Prefix:
        state = kenlm.State()
        log10 = self._model.BaseScore(prefix.state, unit, state)
        return _Prefix(prefix.log10 + log10, prefix.letters + letters, state)

    def _search(self, word: str) -> list[_Prefix]:
        """The best ways to start a name with some characters, best first."""
        if not word:
            state = kenlm.State()
            self._model.BeginSentenceWrite(state)
            return [_Prefix(0.0, "", state)]
        beam, scratch = self._beam(word[:-1]), kenlm.State()
        scored = [
            (prefix.log10 + self._model.BaseScore(prefix.state, unit, scratch), rank, unit)
            for rank, prefix in enumerate(beam)
            for unit in self._units[word[-1]]
        ]
        best = heapq.nlargest(_BEAM, scored)
        near = (each for each in best if each[0] > best[0][0] - _MARGIN)
        return [self._extended(beam[rank], unit, unit[1:]) for _, rank, unit in near]

    def spell(self, word: str) -> Spelling:
        """Of a word that it `can_spell`."""
        chances = defaultdict[str, float](float)
        for prefix in self._beam(word):
            chances[prefix.letters] += 10 ** self._extended(prefix, "</s>", "").log10
        best = max(chances, key=lambda each: chances[each] * _FAMILIAR ** (each in self._english))
        return Spelling(best.capitalize(), math.log10(sum(chances.values())))
