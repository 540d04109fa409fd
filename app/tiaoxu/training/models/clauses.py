"""The corpus clause by clause, each with its English, for finding fuzzy matches in."""

import numpy as np

from tiaoxu.features.fuzzy import Clauses
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.rules.phrases import Phrases, origins_of
from tiaoxu.util.arrays import offsets


def cut_clauses(corpus: Corpus, text: Phrases) -> Clauses:
    """A clause's English runs from its first word to its last, with any of another clause's that
    stand between."""
    starts = np.flatnonzero(text.opens_clause)
    count = len(starts) - 1
    origins = origins_of(text)
    linked = np.flatnonzero(origins != ABSENT)
    owners = np.searchsorted(starts, origins[linked], "right") - 1
    ends = np.zeros(count, np.int64)
    np.maximum.at(ends, owners, linked + 1)
    firsts = ends.copy()
    np.minimum.at(firsts, owners, linked)

    lengths = ends - firsts
    words = np.arange(lengths.sum()) + np.repeat(firsts - offsets(lengths)[:-1], lengths)
    return Clauses(
        source=corpus.source,
        source_lengths=np.diff(starts).astype(np.uint8),
        target=corpus.target[words],
        target_lengths=lengths.astype(np.uint8),
    )
