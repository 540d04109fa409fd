"""Mixes a small corpus's rules and n-grams into a base model's.

Stored models are mixed as they are unpacked, so the arithmetic here is part of their format.
"""

from itertools import zip_longest

import numpy as np

from tiaoxu.grammar.columns import AdaptedColumn, Column
from tiaoxu.grammar.table import (
    NO_NODE,
    PADDING,
    TRIE_ROOT,
    RuleTable,
    build_trie,
    select_rules,
    word_child,
)
from tiaoxu.lm.arpa import Ngrams
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import allocating

COLUMNS = tuple(AdaptedColumn)
OWN_NGRAMS = 0.8  # their share of each probability
_NO_NGRAMS = Ngrams(*np.empty((2, 0), np.int32), *np.empty((2, 0), np.float32))
# A source side that the team's pairs have n times takes this share of n / (n + 0.7) from them.
_OWN_RULES = 0.98
_DOUBT = 0.7


@allocating
def _find(base: RuleTable, own: RuleTable, sources: Array) -> tuple[Array, Array]:
    """For each own rule, the base's node for its source side and the base's equal rule, or -1."""
    nodes = np.full(len(sources), NO_NODE)
    twins = np.full(len(sources), -1)
    for rule in range(len(sources)):
        node = TRIE_ROOT
        for symbol in sources[rule]:
            node = node if node == NO_NODE or symbol == PADDING else word_child(base, node, symbol)  # type: ignore[arg-type]
        if node == NO_NODE or base.first_rule[node] == base.first_rule[node + 1]:
            continue
        nodes[rule] = node
        target = own.symbols[own.first_symbol[rule] : own.first_symbol[rule + 1]]
        for other in range(base.first_rule[node], base.first_rule[node + 1]):
            if np.array_equal(
                target, base.symbols[base.first_symbol[other] : base.first_symbol[other + 1]]
            ):
                twins[rule] = other
    return nodes, twins


def _source_counts(table: RuleTable, rarity: int) -> Array:
    """For each rule, how often the rules of its source side were seen in all."""
    nodes = np.repeat(np.arange(len(table.labels)), np.diff(table.first_rule))
    return np.bincount(nodes, 1 / table.features[:, rarity])[nodes]


def mix_tables(base: RuleTable, own: RuleTable, columns: list[str]) -> RuleTable:
    """The rules of both, with their `columns` and then `COLUMNS`. A rule that both have gets the
    mixed probability of its target side, and otherwise the team's estimates."""
    width = max(base.depth(), own.depth())
    sources = own.sources(width)
    nodes, twins = _find(base, own, sources)
    shared = nodes != NO_NODE
    both = twins >= 0
    forward = columns.index(Column.TARGET_GIVEN_SOURCE)
    rarity = columns.index(Column.RARITY)
    seen = _source_counts(own, rarity)
    trust = np.where(shared, _OWN_RULES * seen / (seen + _DOUBT), 1.0)
    theirs = np.pad(base.features, ((0, 0), (0, len(COLUMNS))))
    ours = np.column_stack([own.features, np.ones(len(seen), np.float32), ~both])
    yielded = np.zeros(len(base.labels), np.float32)
    yielded[nodes[shared]] = np.log1p(-trust[shared])
    theirs[:, forward] += np.repeat(yielded, np.diff(base.first_rule))
    ours[:, forward] += np.log(trust)
    ours[both, forward] = np.logaddexp(ours[both, forward], theirs[twins[both], forward])
    # The base has seen the rule too.
    ours[both, rarity] = np.minimum(ours[both, rarity], theirs[twins[both], rarity])
    kept = np.ones(len(theirs) + len(ours), bool)
    kept[twins[both]] = False
    # The team's come first, since an edge is judged by its first rules.
    rules = np.roll(np.flatnonzero(kept), len(ours)).astype(np.int32)
    trie, order = build_trie(np.concatenate([base.sources(width), sources])[rules])
    return select_rules(
        trie,
        rules[order],
        offsets(np.concatenate([np.diff(base.first_symbol), np.diff(own.first_symbol)])),
        np.concatenate([base.symbols, own.symbols]),
        np.concatenate([base.links, own.links]),
        np.concatenate([theirs, ours])[rules[order]],
    )


def mix_ngrams(base: list[Ngrams], own: list[Ngrams], share: float = OWN_NGRAMS) -> list[Ngrams]:
    """Linear interpolation, exact for the n-grams that either lists. Back-off weights are
    interpolated too: the base's probabilities are rounded, so what they leave over is not known.

    The base's words are the first of `own`'s; `<unk>` is the last of each.
    """
    size = len(own[0].words)
    known = len(base[0].words) - 1
    shares = (1 - share, share)
    rows = np.minimum(np.arange(size), known), np.arange(size)
    chances = [10 ** side[0].log10s[row] for side, row in zip((base, own), rows, strict=True)]
    backoffs = [10 ** side[0].backoffs[row] for side, row in zip((base, own), rows, strict=True)]
    places = [np.arange(known + 1), rows[1]]
    keys = rows[1]
    suffixes = np.zeros(size, np.int64)

    def mixed(parts: list[Array]) -> Array:
        return np.asarray(np.log10(shares[0] * parts[0] + shares[1] * parts[1]), np.float32)

    orders = [own[0]._replace(log10s=mixed(chances), backoffs=mixed(backoffs))]
    for levels in zip_longest(base[1:], own[1:], fillvalue=_NO_NGRAMS):
        listed = [
            place[level.contexts] << 32 | level.words
            for place, level in zip(places, levels, strict=True)
        ]
        union = np.sort(np.concatenate(listed), kind="stable")
        union = union[np.diff(union, prepend=-1) > 0]
        contexts = union >> 32
        words = union.astype(np.int32)
        suffixes = np.searchsorted(keys, suffixes[contexts] << 32 | words)
        keys = union
        for side, level in enumerate(levels):
            places[side] = np.searchsorted(union, listed[side])
            chances[side] = backoffs[side][contexts] * chances[side][suffixes]
            chances[side][places[side]] = 10**level.log10s
            backoffs[side] = np.ones(len(union), np.float32)
            backoffs[side][places[side]] = 10**level.backoffs
        log10s = np.minimum(mixed(chances), 0)
        orders.append(Ngrams(contexts.astype(np.int32), words, log10s, mixed(backoffs)))
    return orders
