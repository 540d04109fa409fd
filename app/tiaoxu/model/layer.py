"""An adapted model's *layer*: all that a team's pairs add to its base's words, rules and n-grams.

The model holds its base's packed files unchanged, and the two are mixed when it is unpacked.
"""

import math
from typing import NamedTuple

from tiaoxu.grammar.table import RuleTable
from tiaoxu.lm.arpa import Ngrams
from tiaoxu.model import mixing


class Layer(NamedTuple):
    """Its words are numbered on from the base's, and its table has the base's columns."""

    word_lists: list[list[str]]  # what goes after each of the base's
    table: RuleTable
    ngrams: list[Ngrams]


def merge_layers(older: Layer, newer: Layer, columns: list[str]) -> Layer:
    """One layer for both, so that a model is no slower to unpack for being adapted often."""
    table = mixing.mix_tables(older.table, newer.table, columns)
    # By the square root of their sizes, a few pairs are heard but do not drown out many.
    old, new = (math.sqrt(len(each.ngrams[1].words)) for each in (older, newer))
    return Layer(
        [[*first, *last] for first, last in zip(older.word_lists, newer.word_lists, strict=True)],
        table._replace(features=table.features[:, : older.table.features.shape[1]]),
        mixing.mix_ngrams(older.ngrams, newer.ngrams, new / (old + new)),
    )
