"""From the aligned corpus to a scored rule table."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.errors import InputError
from tiaoxu.grammar.table import (
    NO_NODE,
    PADDING,
    ROOT,
    RuleTable,
    Trie,
    build_trie,
    select_rules,
    variable_child,
    word_child,
)
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.kernels import Array, allocating, inlined, offsets
from tiaoxu.progress import cores, in_order
from tiaoxu.training.alignment import Links, class_words
from tiaoxu.training.corpus import Corpus
from tiaoxu.training.extraction import MAX_SOURCE, MAX_TARGET, Material, count_rules
from tiaoxu.training.guards import make_guards
from tiaoxu.training.lexicon import Lexicon, count_lexicon, weigh_rules
from tiaoxu.training.phrases import MAX_SPAN, find_phrases

RULE_LIMIT = 20
COLUMNS = (
    "target_given_source",
    "source_given_target",
    "lexical_target_given_source",
    "lexical_source_given_target",
    "coherence",  # log of the share of the source side's occurrences that gave a rule
    "rarity",  # one over the rule's count
    "variables",
    "swaps",
    "dropped_words",
    "added_words",
    "spread",  # log of the number of files that have the rule
)
_FORWARD, _BACKWARD, _LEXICAL, _COHERENCE, _RARITY = 0, 1, slice(2, 4), 4, 5
_ANCHORS = 20_000  # in one batch, unless one word has more
CAPACITY = 1 << 20  # rules that one thread counts at a time
# Past this many source tokens, a rule with variables must have been seen twice. Those seen once
# would be most of the table.
LARGE_CORPUS = 250_000


class _Shard(NamedTuple):
    sources: Array
    lengths: Array
    symbols: Array
    links: Array
    target_keys: Array
    counts: Array
    features: Array


def _score(rules: Array, lexicon: Lexicon, least_count: int) -> _Shard:
    _, sides = np.unique(rules["source_key"], return_inverse=True)
    totals = np.bincount(sides, rules["count"])[sides]
    variables = np.count_nonzero(rules["source"] == VARIABLE, axis=1)
    wanted = (rules["count"] >= np.where(variables, least_count, 1)) | (totals == 0)
    rules, sides, totals, variables = (each[wanted] for each in (rules, sides, totals, variables))

    features = np.zeros((len(rules), len(COLUMNS)), np.float32)
    weigh_rules(lexicon, rules, features[:, _LEXICAL])
    counts, written = (
        np.maximum(rules["count"], 1),
        np.arange(MAX_TARGET) < rules["length"][:, None],
    )
    variable_order = np.where(written, rules["target"], 0)
    swapped = (variables == 2) & (
        np.argmax(variable_order == ~1, 1) < np.argmax(variable_order == ~0, 1)
    )
    features[:, _FORWARD] = np.log(counts / np.maximum(totals, 1))
    unlinked, spread = (rules["dropped"], rules["added"]), np.log(rules["files"])
    features[:, _RARITY:] = np.stack([1 / counts, variables > 0, swapped, *unlinked, spread], 1)

    order = np.lexsort((-features[:, _LEXICAL].sum(axis=1), -counts * rules["files"], sides))
    ranks = np.arange(len(order)) - np.searchsorted(sides[order], sides[order])
    best = order[ranks < np.where(totals[order], RULE_LIMIT, 2)]
    rules, written = rules[best], written[best]
    return _Shard(
        rules["source"].copy(),
        rules["length"].copy(),
        rules["target"][written],
        rules["links"][written].astype(np.uint16),
        rules["target_key"].copy(),
        counts[best],
        features[best],
    )


def _anchor_batches(source: Array) -> Iterator[Array]:
    order = np.argsort(source, kind="stable")
    words = source[order]
    start = int(np.searchsorted(words, 0))
    while start < len(order):
        end = int(np.searchsorted(words, words[min(start + _ANCHORS, len(order)) - 1], "right"))
        yield order[start:end]
        start = end


@inlined
def _push(stack: Array, depth: int, node: int, place: int) -> int:
    stack[depth, 0], stack[depth, 1] = node, place
    return depth + (node != NO_NODE)


@allocating
def _count_occurrences(trie: Trie, source: Array, opens_clause: Array) -> Array:
    """For each node, at how many anchors of the corpus its source side could have matched."""
    counts, latest = np.zeros(len(trie.labels), np.int32), np.full(len(trie.labels), -1, np.int32)
    stack, stop = np.empty((4 * MAX_SPAN * MAX_SPAN, 2), np.int64), 0
    for anchor in range(len(source)):
        while stop <= anchor or not opens_clause[stop]:
            stop += 1
        end, depth = min(stop, anchor + MAX_SPAN), _push(stack, 0, ROOT, anchor)
        if not opens_clause[anchor]:
            depth = _push(stack, depth, variable_child(trie, ROOT), anchor)
        while depth:
            depth -= 1
            place = stack[depth, 1] + 1
            node = word_child(trie, stack[depth, 0], source[place - 1])
            if node == NO_NODE:
                continue
            gap = variable_child(trie, node) if place < end else NO_NODE
            for reached in (node, gap):
                if reached != NO_NODE and latest[reached] != anchor:
                    counts[reached], latest[reached] = counts[reached] + 1, anchor
            if place < end:
                depth = _push(stack, depth, node, place)
            for later in range(place + 1, end):
                depth = _push(stack, depth, gap, later)
    return counts


def gather_material(
    corpus: Corpus, links: Links, words: tuple[list[str], list[str]]
) -> tuple[Material, Lexicon]:
    classes, lexicon = class_words(*words), count_lexicon(corpus, links, len(words[0]))
    guards = make_guards(*words, lexicon, corpus)
    return Material(find_phrases(corpus, links, classes), guards, classes.target), lexicon


def _shards(
    material: Material, lexicon: Lexicon, advance: Callable[[float], None], capacity: int
) -> Iterator[_Shard]:
    least_count = 2 if len(material.phrases.source) > LARGE_CORPUS else 1

    def work(anchors: Array) -> list[_Shard]:
        parts = count_rules(material, anchors, capacity)
        found = [_score(rules, lexicon, least_count) for rules in parts]
        advance(len(anchors))
        return found

    with ThreadPoolExecutor(cores()) as pool:
        for found in in_order(pool, work, _anchor_batches(material.phrases.source)):
            yield from found


class _Spill:
    """The scored rules on disk, a file for each column, so that only one is in memory at a time."""

    def __init__(self, shards: Iterable[_Shard], folder: Path) -> None:
        self._folder, self._types = folder, {}
        for shard in shards:
            columns = shard._asdict() | dict(zip(COLUMNS, shard.features.T, strict=True))
            del columns["features"]
            for name, values in columns.items():
                self._types[name] = values.dtype
                with (folder / name).open("ab") as out:
                    out.write(values.tobytes())

    def __getitem__(self, name: str) -> Array:
        return np.fromfile(self._folder / name, self._types[name])


def _source_given_target(spill: _Spill) -> Array:
    targets, counts = np.unique(spill["target_keys"], return_inverse=True)[1], spill["counts"]
    return np.asarray(np.log(counts / np.bincount(targets, counts)[targets]), np.float32)


def _commonest(spill: _Spill, most: int) -> Array:
    """One-word rules come first, since nothing can stand in for them."""
    alone = spill["sources"][1::MAX_SOURCE] == PADDING
    worths = np.where(alone, np.int32(1 << 30), spill["counts"])
    return np.sort(np.argpartition(-worths, most - 1)[:most]).astype(np.int32)


def _index(spill: _Spill, corpus: Corpus, most: int) -> RuleTable:
    backward, kept = _source_given_target(spill), _commonest(spill, most)
    trie, order = build_trie(spill["sources"].reshape(-1, MAX_SOURCE)[kept])
    order = kept[order]
    features = np.empty((len(order), len(COLUMNS)), np.float32)
    for column, name in enumerate(COLUMNS):
        features[:, column] = (backward if column == _BACKWARD else spill[name])[order]
    occurrences = _count_occurrences(
        trie, corpus.source, np.append(corpus.opens_clause, np.uint8(1))
    )
    occurrences = np.repeat(np.maximum(occurrences, 1).astype(np.float32), np.diff(trie.first_rule))
    features[:, _COHERENCE] = np.log(np.minimum(source_counts(features) / occurrences, 1))
    return select_rules(
        trie, order, offsets(spill["lengths"]), spill["symbols"], spill["links"], features
    )


def source_counts(features: Array) -> Array:
    """How many instances each rule's source side had."""
    return np.asarray(np.exp(-features[:, _FORWARD]) / features[:, _RARITY])


def extract_table(
    corpus: Corpus,
    links: Links,
    words: tuple[list[str], list[str]],
    scratch: Path,
    advance: Callable[[float], None] = lambda _: None,
    capacity: int = CAPACITY,
    limit: Callable[[int], int] = int,
) -> RuleTable:
    """`words` are both vocabularies. `advance` is told of each batch of source tokens, and
    `limit` says how many to keep of a number of rules."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spill = _Spill(
            _shards(*gather_material(corpus, links, words), advance, capacity), Path(folder)
        )
        if not len(spill["counts"]):
            raise InputError("no rule can be learnt from these pairs; are they translations?")
        return _index(spill, corpus, limit(len(spill["counts"])))
