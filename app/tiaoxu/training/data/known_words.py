"""What a base model knows of single words, which a small corpus is too thin to teach."""

from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.columns import Column
from tiaoxu.grammar.table import TRIE_ROOT, RuleTable
from tiaoxu.text.english import is_content
from tiaoxu.util.arrays import Array


class KnownWords(NamedTuple):
    """Source words, each with one English word that translates it, and how likely that is."""

    sources: Array
    targets: Array
    chances: Array


NO_KNOWN_WORDS = KnownWords(*np.empty((3, 0), np.int32))


def known_words(table: RuleTable, columns: list[str], target: list[str]) -> KnownWords:
    """From a base's one-word rules."""
    first, end = table.first_child[TRIE_ROOT : TRIE_ROOT + 2]
    rules = np.arange(table.first_rule[first], table.first_rule[end])
    sources = np.repeat(table.labels[first:end], np.diff(table.first_rule[first : end + 1]))
    chances = np.exp(table.features[rules, columns.index(Column.TARGET_GIVEN_SOURCE)])
    lengths = np.diff(table.first_symbol)[rules]
    words = table.symbols[table.first_symbol[rules[0]] :][: lengths.sum()]
    # The "the" of `失败 → the failure` translates nothing.
    kept = np.repeat(lengths == 1, lengths) | np.array(list(map(is_content, target)))[words]
    return KnownWords(
        np.repeat(sources, lengths)[kept],
        words[kept],
        np.repeat(chances, lengths)[kept],
    )
