"""What a translation counts as it goes, for metrics and benchmarks."""

from enum import StrEnum, auto


class Count(StrEnum):
    """Source tokens, and searches that the cache had or lacked."""

    WORDS = auto()
    UNKNOWN_WORDS = auto()
    CLAUSE_HIT = auto()
    CLAUSE_MISS = auto()
    SENTENCE_HIT = auto()
    SENTENCE_MISS = auto()
