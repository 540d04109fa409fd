"""From the aligned corpus to a scored rule table."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tiaoxu.decoders.hiero import MAX_SPAN
from tiaoxu.errors import InputError
from tiaoxu.grammar.columns import Column
from tiaoxu.grammar.table import (
    NO_NODE,
    PADDING,
    TRIE_ROOT,
    RuleTable,
    Trie,
    build_trie,
    select_rules,
    variable_child,
    word_child,
)
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.training.data.alignment import Links, class_words
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.training.data.known_words import NO_KNOWN_WORDS, KnownWords
from tiaoxu.training.rules.evidence import gather_evidence
from tiaoxu.training.rules.filters import make_filters
from tiaoxu.training.rules.hiero import MAX_SOURCE, MAX_TARGET, AlignedCorpus, count_rules
from tiaoxu.training.rules.lexicon import Lexicon, count_lexicon, lexical_weights
from tiaoxu.training.rules.negatives import affixed_negatives, degrees_of
from tiaoxu.training.rules.phrases import find_phrases
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import allocating, inlined
from tiaoxu.util.parallel import CORES, READ_AHEAD

RULE_LIMIT = 20
TABLE = "hiero"  # its name in a model
COLUMNS: list[str] = list(Column)
_FORWARD = COLUMNS.index(Column.TARGET_GIVEN_SOURCE)
_COHERENCE = COLUMNS.index(Column.COHERENCE)
_RARITY = COLUMNS.index(Column.RARITY)
_ANCHORS = 20_000  # in one batch, unless one word has more
CAPACITY = 1 << 20  # rules that one thread counts at a time
# Past this many source tokens, a rule with variables must have been seen twice. Those seen once
# would be most of the table.
LARGE_CORPUS = 250_000
LARGE_ADAPTATION = 750_000  # a team's text repeats itself, so those serve it for longer
# How many instances a source side's usual translations count for beside those in labels.
_IN_LABELS_PRIOR = 4.0
_AS_LABEL_PRIOR = 1.0
_LIFTS = (-3.0, 6.0)
_LABEL_STANDING = 20  # a whole label counts this much more in the choice of the rules to keep


# Scored rules, as an array for each field and for each feature that is known by then.
type _Shard = dict[str, Array]


def _lift(masses: Array, sides: Array, chances: Array, prior: float) -> Array:
    """The log of how much likelier each rule is among some of its source side's instances, which
    have these `masses`, than its `chances` among all. It is zero where there are none."""
    among_them = (masses + prior * chances) / (np.bincount(sides, masses)[sides] + prior)
    return np.asarray(np.clip(np.log(among_them / chances), *_LIFTS))


def _score(rules: Array, lexicon: Lexicon, least_count: int) -> _Shard:
    _, sides = np.unique(rules["source_key"], return_inverse=True)
    totals = np.bincount(sides, rules["count"])[sides]
    variables = np.count_nonzero(rules["source"] == VARIABLE, axis=1)
    wanted = (rules["count"] >= np.where(variables, least_count, 1)) | (totals == 0)
    rules, sides, totals, variables = (each[wanted] for each in (rules, sides, totals, variables))

    counts = np.maximum(rules["count"], 1)
    written = np.arange(MAX_TARGET) < rules["length"][:, None]
    target = np.where(written, rules["target"], 0)
    swapped = (variables == 2) & (np.argmax(target == ~1, 1) < np.argmax(target == ~0, 1))
    forward, backward = lexical_weights(lexicon, rules)
    masses = np.where(rules["count"], rules["mass"], 1)
    chances = masses / np.bincount(sides, masses)[sides]
    features = {
        Column.TARGET_GIVEN_SOURCE: np.log(counts / np.maximum(totals, 1)),
        Column.LEXICAL_TARGET_GIVEN_SOURCE: forward,
        Column.LEXICAL_SOURCE_GIVEN_TARGET: backward,
        Column.RARITY: 1 / counts,
        Column.VARIABLES: variables > 0,
        Column.SWAPS: swapped,
        Column.DROPPED_WORDS: rules["dropped"],
        Column.ADDED_WORDS: rules["added"],
        Column.SPREAD: np.log(rules["files"]),
        Column.DOMAIN: np.log(masses / counts),
        Column.IN_LABELS: _lift(rules["in_labels"], sides, chances, _IN_LABELS_PRIOR),
        Column.AS_LABEL: _lift(rules["as_label"], sides, chances, _AS_LABEL_PRIOR),
    }

    standing = (masses + _LABEL_STANDING * rules["as_label"]) * rules["files"]
    order = np.lexsort((-(forward + backward), -standing, sides))
    ranks = np.arange(len(order)) - np.searchsorted(sides[order], sides[order])
    best = order[ranks < np.where(totals[order], RULE_LIMIT, 2)]
    rules = rules[best]
    written = written[best]
    return {
        "sources": rules["source"].copy(),
        "lengths": rules["length"].copy(),
        "symbols": rules["target"][written],
        "links": rules["links"][written].astype(np.uint16),
        "target_keys": rules["target_key"].copy(),
        "counts": counts[best],
        **{name: values[best].astype(np.float32) for name, values in features.items()},
    }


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
    counts = np.zeros(len(trie.labels), np.int32)
    latest = np.full(len(trie.labels), -1, np.int32)
    stack = np.empty((4 * MAX_SPAN * MAX_SPAN, 2), np.int64)
    stop = 0
    for anchor in range(len(source)):
        while stop <= anchor or not opens_clause[stop]:
            stop += 1
        end = min(stop, anchor + MAX_SPAN)
        depth = _push(stack, 0, TRIE_ROOT, anchor)
        if not opens_clause[anchor]:
            depth = _push(stack, depth, variable_child(trie, TRIE_ROOT), anchor)
        while depth:
            depth -= 1
            place = stack[depth, 1] + 1
            node = word_child(trie, stack[depth, 0], source[place - 1])
            if node == NO_NODE:
                continue
            gap = variable_child(trie, node) if place < end else NO_NODE
            for reached in (node, gap):
                if reached != NO_NODE and latest[reached] != anchor:
                    counts[reached] += 1
                    latest[reached] = anchor
            if place < end:
                depth = _push(stack, depth, node, place)
            for later in range(place + 1, end):
                depth = _push(stack, depth, gap, later)
    return counts


def index_corpus(
    corpus: Corpus,
    links: Links,
    words: tuple[list[str], list[str]],
    known: KnownWords = NO_KNOWN_WORDS,
) -> tuple[AlignedCorpus, Lexicon]:
    """What extracting and weighing rules needs. `words` are both vocabularies."""
    classes = class_words(*words)
    lexicon = count_lexicon(corpus, links, len(words[0]))
    degrees = degrees_of(words[1], affixed_negatives(corpus, links, words))
    filters = make_filters(*words, degrees, lexicon, corpus)
    evidence = gather_evidence(corpus, links, words, filters.droppable, known)
    phrases = find_phrases(corpus, links, classes)
    return AlignedCorpus(phrases, filters, evidence, classes.target), lexicon


def _shards(
    aligned: AlignedCorpus,
    lexicon: Lexicon,
    advance: Callable[[float], None],
    capacity: int,
    least_count: int,
) -> Iterator[_Shard]:
    def work(anchors: Array) -> list[_Shard]:
        parts = count_rules(aligned, anchors, capacity)
        found = [_score(rules, lexicon, least_count) for rules in parts]
        advance(len(anchors))
        return found

    with ThreadPoolExecutor(CORES) as pool:
        for found in pool.map(work, _anchor_batches(aligned.phrases.source), buffersize=READ_AHEAD):
            yield from found


class _Spill:
    """The scored rules on disk, a file for each column, so that only one is in memory at a time."""

    def __init__(self, shards: Iterable[_Shard], folder: Path) -> None:
        self._folder = folder
        self._types = {}
        for shard in shards:
            for name, values in shard.items():
                self._types[name] = values.dtype
                with (folder / name).open("ab") as out:
                    out.write(values.tobytes())

    def __getitem__(self, name: str) -> Array:
        return np.fromfile(self._folder / name, self._types[name])


def _source_given_target(spill: _Spill) -> Array:
    targets = np.unique(spill["target_keys"], return_inverse=True)[1]
    counts = spill["counts"]
    return np.asarray(np.log(counts / np.bincount(targets, counts)[targets]), np.float32)


def _commonest(spill: _Spill, most: int) -> Array:
    """One-word rules come first, since nothing can stand in for them."""
    alone = spill["sources"][1::MAX_SOURCE] == PADDING
    worths = np.where(alone, np.int32(1 << 30), spill["counts"])
    return np.sort(np.argpartition(-worths, most - 1)[:most]).astype(np.int32)


def _index(spill: _Spill, corpus: Corpus, most: int) -> RuleTable:
    backward = _source_given_target(spill)
    kept = _commonest(spill, most)
    trie, order = build_trie(spill["sources"].reshape(-1, MAX_SOURCE)[kept])
    order = kept[order]
    features = np.empty((len(order), len(COLUMNS)), np.float32)
    for column, name in enumerate(COLUMNS):
        if name != Column.COHERENCE:
            values = backward if name == Column.SOURCE_GIVEN_TARGET else spill[name]
            features[:, column] = values[order]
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
    aligned: AlignedCorpus,
    lexicon: Lexicon,
    scratch: Path,
    advance: Callable[[float], None] = lambda _: None,
    capacity: int = CAPACITY,
    limit: Callable[[int], int] = int,
    large: int = LARGE_CORPUS,
) -> RuleTable:
    """`advance` is told of each batch of source tokens, and `limit` says how many to keep of a
    number of rules."""
    least_count = 2 if len(corpus.source) > large else 1
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spill = _Spill(_shards(aligned, lexicon, advance, capacity, least_count), Path(folder))
        if not len(spill["counts"]):
            raise InputError("no rule can be learnt from these pairs; are they translations?")
        return _index(spill, corpus, limit(len(spill["counts"])))
