"""How much each training step may hold within a memory budget."""

import logging
from dataclasses import dataclass

from tiaoxu.errors import InputError

# Measured at each step's peak, in bytes.
_PROGRAM = 0.9e9  # Python, torch and the compiled kernels
_SOURCE_WORD = 70
_ENGLISH_WORD = 100
_RULE = 150
_EXAMPLE = 260
_COUNTED_RULE = 700
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    """What is left of `gigabytes` beside a corpus of `source_words`."""

    gigabytes: float
    source_words: int

    def __post_init__(self) -> None:
        if self._spare < 0.25e9:
            needed = self.gigabytes + 0.3 - self._spare / 1e9
            raise InputError(f"--memory: this corpus needs at least {needed:.1f} GB")

    @property
    def _spare(self) -> float:
        return self.gigabytes * 1e9 - _PROGRAM - _SOURCE_WORD * self.source_words

    def _limit(self, wanted: int, bytes_each: float, what: str) -> int:
        most = int(self._spare / bytes_each)
        if most < wanted:
            _log.info("To stay within --memory, %s of %s %s.", f"{most:,}", f"{wanted:,}", what)
        return min(most, wanted)

    def english_words(self, wanted: int) -> int:
        """How many of them the language model may count."""
        return self._limit(wanted, _ENGLISH_WORD, "English words go into the language model")

    def rules(self, wanted: int) -> int:
        """How many of them may be kept."""
        return self._limit(wanted, _RULE, "rules are kept, the commonest")

    def examples(self, wanted: int) -> int:
        """How many reordering examples may be drawn."""
        return self._limit(wanted, _EXAMPLE, "reordering examples are drawn")

    def counting_table(self, wanted: int, threads: int) -> int:
        """The rules that each thread counts at a time: a power of two, as `wanted` is."""
        return min(wanted, 1 << int(self._spare / _COUNTED_RULE / threads).bit_length() - 1)
