"""Prunes, quantises and packs a model to a size."""

from collections.abc import Callable
from itertools import compress
from pathlib import Path

import numpy as np

from tiaoxu.decoders.specs import RULE_KINDS
from tiaoxu.errors import InputError
from tiaoxu.grammar.columns import Column, SyntaxColumn
from tiaoxu.grammar.table import PADDING, RuleTable, build_trie, select_rules
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.lm.arpa import Ngrams
from tiaoxu.model import layout, packing
from tiaoxu.syntax.fragments import LEAF, LONGEST_PATH, PAYLOAD
from tiaoxu.text.tokens import CLASSES
from tiaoxu.training.models import ngrams
from tiaoxu.training.rules import syntactic
from tiaoxu.training.rules.hiero import MAX_SOURCE
from tiaoxu.training.rules.scoring import COLUMNS, TABLE, source_counts
from tiaoxu.util.arrays import Array, offsets

# Each syntactic table takes its share of the size, then the rules theirs of what is left, and the
# language model the rest.
_RULE_SHARE = 0.6  # with the word lists
_MANIFEST_BYTES = 20_000  # with room for a model card
# The step that each feature is rounded to.
_STEPS: dict[str, float] = dict.fromkeys([*COLUMNS, *syntactic.STORED_COLUMNS], 1.0) | {
    Column.TARGET_GIVEN_SOURCE: 0.25,
    Column.SOURCE_GIVEN_TARGET: 0.5,
    Column.COHERENCE: 0.5,
    Column.RARITY: 1 / 6,
    Column.SPREAD: 0.7,
    Column.DOMAIN: 0.5,
    SyntaxColumn.TARGET_GIVEN_SOURCE: 0.25,
    SyntaxColumn.SOURCE_GIVEN_TARGET: 0.5,
    SyntaxColumn.COHERENCE: 0.5,
    SyntaxColumn.FRAGMENT_GIVEN_ROOT: 0.5,
}
_LOG10_STEP = 0.1
# The terms of a rule's worth, in nats. Smaller rules can often stand in for one with variables or
# many words; nothing can for a one-word rule.
_NATS: dict[str, float] = {
    Column.TARGET_GIVEN_SOURCE: 0.81,
    Column.SOURCE_GIVEN_TARGET: 0.52,
    Column.LEXICAL_TARGET_GIVEN_SOURCE: 0.3,
    Column.LEXICAL_SOURCE_GIVEN_TARGET: 0.33,
    Column.RARITY: -4.07,
    Column.SWAPS: -0.59,
    Column.DROPPED_WORDS: -0.44,
    Column.SPREAD: 0.37,
    Column.DOMAIN: 0.6,
}
_DISCOUNT = 0.7
_RIVALRY = 1.5
_ONE_WORD_BONUS = 3.0
_REPLACEABLE = 0.7
_SWAP_BONUS = 0.7  # glue can stand in for a syntactic rule that keeps the order
_WIDESPREAD = 0.5  # a rule that many files have is likelier to suit new text
_COMMON_WORDS = 30_000  # these keep their numbers, which is how the networks know them


def save_levels(folder: Path, levels: list[ngrams.Level]) -> None:
    """Keep the counted n-grams until `shrink` prunes them."""
    for order, level in enumerate(levels, 1):
        np.savez(folder / f"{order}.npz", **level._asdict())


def _load_levels(folder: Path) -> list[ngrams.Level]:
    levels = []
    for order in range(1, ngrams.ORDER + 1):
        with np.load(folder / f"{order}.npz") as saved:
            levels.append(ngrams.Level(**saved))
    return levels


def rounded(values: Array, step: Array | float) -> Array:
    """To multiples of a step, which pack well."""
    return np.asarray(np.round(values / step) * step + 0.0, np.float32)


def rounded_ngrams(orders: list[Ngrams], step: float) -> list[Ngrams]:
    """With their log probabilities and back-off weights rounded."""
    return [
        order._replace(log10s=rounded(order.log10s, step), backoffs=rounded(order.backoffs, step))
        for order in orders
    ]


def _fit(budget: float, total: int, bytes_each: float, write: Callable[[int], int]) -> int:
    """Call `write` with a count of items until its size is just under `budget`; return that."""
    count = min(int(budget / bytes_each), total)
    for attempt in range(20):
        size = write(count)
        if size <= budget and (size > 0.95 * budget or count == total or attempt >= 2):
            return size
        count = min(int(count * (0.99 * budget / size) ** 1.15), total)
    raise InputError("--size is too small for even the word lists of this corpus")


def _best(worths: Array, count: int) -> Array:
    """Flags for about `count` items, with no tie broken."""
    if count >= len(worths):
        return worths > -np.inf
    return np.asarray(worths > np.partition(worths, len(worths) - 1 - count)[-1 - count])


def rule_worths(table: RuleTable, sources: Array) -> Array:
    """Roughly the log of how often each rule would change a translation of unseen text."""
    column = dict(zip(COLUMNS, table.features.T, strict=True))
    sizes = np.diff(table.first_rule)
    sizes = sizes[sizes > 0]
    scores = table.features @ np.array([_NATS.get(name, 0) for name in COLUMNS], np.float32)
    behind = np.repeat(np.maximum.reduceat(scores, offsets(sizes)[:-1]), sizes) - scores
    lift = np.maximum(np.maximum(column[Column.IN_LABELS], column[Column.AS_LABEL]), 0)
    behind = np.maximum(behind - lift, 0)
    occurrences = source_counts(table.features)
    worths = np.log(occurrences - _DISCOUNT) + column[Column.DOMAIN] - _RIVALRY * behind
    worths += _ONE_WORD_BONUS * (sources[:, 1] == PADDING) - _REPLACEABLE * column[Column.VARIABLES]
    worths -= _REPLACEABLE * np.maximum(np.count_nonzero(sources > 0, axis=1) - 2, 0)
    worths += _WIDESPREAD * column[Column.SPREAD]
    # Among equals, the rule whose words translate each other best.
    worths += 0.02 * (
        column[Column.LEXICAL_TARGET_GIVEN_SOURCE] + column[Column.LEXICAL_SOURCE_GIVEN_TARGET]
    )
    return np.asarray(worths, np.float32)


def _renumber(numbers: Array, words: list[str]) -> tuple[Array, Array]:
    """`numbers` in a vocabulary of only the words that they use, and flags for those words."""
    used = np.array([word in CLASSES for word in words])
    used[:_COMMON_WORDS] = used[numbers[numbers >= 0]] = True
    places = np.cumsum(used, dtype=np.int32) - 1
    return np.where(numbers >= 0, places[np.maximum(numbers, 0)], numbers), used


def _selected(table: RuleTable, sources: Array, chosen: Array, steps: Array) -> RuleTable:
    trie, order = build_trie(sources)
    features = rounded(table.features[chosen[order]], steps)
    return select_rules(
        trie, chosen[order], table.first_symbol, table.symbols, table.links, features
    )


def _pack_rules(text: Path, table: RuleTable, budget: float, folder: Path) -> Array:
    """Return flags for the target words that are still used."""
    source, target, casing = (Vocabulary.load(text / name).words for name in layout.WORD_LISTS)
    sources = table.sources(MAX_SOURCE)
    worths = rule_worths(table, sources)
    steps = np.array([_STEPS[name] for name in COLUMNS])
    used = np.empty(0, bool)
    before = _size(folder)

    def write(count: int) -> int:
        nonlocal used
        chosen = np.flatnonzero(_best(worths, count)).astype(np.int32)
        labels, known = _renumber(sources[chosen], source)
        kept = _selected(table, labels, chosen, steps)
        symbols, used = _renumber(kept.symbols, target)
        packing.pack_table(folder / f"{TABLE}.npz", kept._replace(symbols=symbols))
        english = list(compress(target, used))
        listed = set(english)
        forms = sorted(form for form in casing if listed.issuperset(form.lower().split()))
        packing.pack_words(folder, [list(compress(source, known)), english, forms])
        return _size(folder) - before

    _fit(budget, len(worths), 7.2, write)
    return used


def _pack_ngrams(levels: list[ngrams.Level], used: Array, budget: float, path: Path) -> None:
    worths = ngrams.usefulness(levels, np.append(used, True))
    everything = np.concatenate(worths[1:])
    ends = offsets([len(each) for each in worths[1:]])[1:-1]

    def write(count: int) -> int:
        keep = [worths[0] > 0, *np.split(_best(everything, count), ends)]
        orders = rounded_ngrams(ngrams.as_ngrams(ngrams.select(levels, keep)), _LOG10_STEP)
        packing.pack_ngrams(path, orders)
        return path.stat().st_size

    _fit(budget, len(everything), 2.01, write)


def _pack_syntactic(table: RuleTable, budget: float, path: Path) -> None:
    """Only rules of common words are kept, so that the table needs no renumbering."""
    column = dict(zip(syntactic.STORED_COLUMNS, table.features.T, strict=True))
    paths = table.sources(LONGEST_PATH)
    worths = (
        _WIDESPREAD * column[Column.SPREAD]
        + column[Column.DOMAIN]
        - np.log(column[Column.RARITY])
        + _SWAP_BONUS * column[SyntaxColumn.SWAPS]
    )
    worths += (
        column[SyntaxColumn.TARGET_GIVEN_SOURCE] / 4
        + 0.02 * column[Column.LEXICAL_TARGET_GIVEN_SOURCE]
    )
    worths[
        ((paths >= 0) & (paths < LEAF) & (paths & PAYLOAD >= _COMMON_WORDS)).any(axis=1)
    ] = -np.inf
    owners = np.repeat(np.arange(len(worths)), np.diff(table.first_symbol))
    worths[owners[table.symbols >= _COMMON_WORDS]] = -np.inf
    steps = np.array([_STEPS[name] for name in column])

    def write(count: int) -> int:
        chosen = np.flatnonzero(_best(worths, count)).astype(np.int32)
        packing.pack_table(path, _selected(table, paths[chosen], chosen, steps))
        return path.stat().st_size

    _fit(budget, len(worths), 6.6, write)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def shrink(
    text: Path, tables: dict[str, Path], counted: Path, megabytes: float, folder: Path
) -> None:
    """Pack what the training stages left into `folder`, which holds the networks already."""
    budget = megabytes * 1e6 - _MANIFEST_BYTES
    if _size(folder) > 0.8 * budget:
        raise InputError(
            f"--size is too small: the parser and the networks take {_size(folder) / 1e6:.1f} MB; "
            "raise it, or train fewer --decoders"
        )
    for name, kind in RULE_KINDS.items():
        if name in tables:
            table = layout.map_table(tables[name])
            _pack_syntactic(table, kind.share * (budget - _size(folder)), folder / f"{name}.npz")
    table = layout.map_table(tables[TABLE])
    used = _pack_rules(text, table, _RULE_SHARE * (budget - _size(folder)), folder)
    _pack_ngrams(_load_levels(counted), used, budget - _size(folder), folder / packing.PACKED_LM)
