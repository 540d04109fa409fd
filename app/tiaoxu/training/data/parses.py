"""Gives every clause of the corpus a tree: the user's own where there is one, else the parser's."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.joint import COST_UNIT
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY, Vocabulary
from tiaoxu.model.manifest import TextSettings
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.labels import LABELS, NP, PROJECTS
from tiaoxu.syntax.parser import Network, Parser, analyse
from tiaoxu.syntax.trees import ROOT, Tree, over_tokens
from tiaoxu.text import boundaries
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.training.data.corpus import Corpus
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating
from tiaoxu.util.parallel import CORES, READ_AHEAD

_CLAUSES = 5000
_LABELLED_WORDS = 50_000
_log = logging.getLogger(__name__)


class Parses(NamedTuple):
    """For each source token; a head is a place in the clause."""

    tags: Array
    heads: Array


def as_served(tree: Tree, text: TextSettings) -> list[Tree]:
    """Someone's tree over our tokens, and then cut into our clauses."""
    line = tree.words[0]
    for word in tree.words[1:]:
        both_latin = (line[-1] + word[0]).isascii() and (line[-1] + word[0]).isalnum()
        line += f" {word}" if both_latin else word
    if not (tokens := tokenize(line, text.segmentation)):
        return []
    ours = over_tokens(tree, line, tokens)
    return [ours, *(ours.part(*clause) for clause in boundaries.clauses(tokens, text.clause_marks))]


@allocating
def _parse(network: Network, features: Array, source: Array, bounds: Array, parses: Parses) -> None:
    for number in range(len(bounds) - 1):
        own = slice(bounds[number], bounds[number + 1])
        tags, scores, _ = analyse(network, features[source[own]])
        parses.tags[own] = tags
        parses.heads[own] = best_trees(scores, 1)[0][0]


def _use_own_trees(
    corpus: Corpus, words: Vocabulary, trees: Iterable[Tree], text: TextSettings, parses: Parses
) -> None:
    """A tree belongs to each pair whose Chinese has its tokens."""
    own = {}
    for whole, *clauses in filter(None, (as_served(tree, text) for tree in trees)):
        numbers = [words.ids.get(word, OUT_OF_VOCABULARY) for word in whole.words]
        own[np.array(numbers, np.int32).tobytes()] = clauses
    used = 0
    for pair in range(corpus.pairs if own else 0):
        start, end = corpus.source_starts[pair : pair + 2]
        if clauses := own.get(corpus.source[start:end].tobytes(), []):
            parses.tags[start:end] = [tag for tree in clauses for tag in tree.tags]
            parses.heads[start:end] = [head for tree in clauses for head in tree.heads]
            used += 1
    if own:
        _log.info("%d of %d pairs have a tree of yours; the rest are parsed.", used, corpus.pairs)


def parse_corpus(
    corpus: Corpus,
    words: Vocabulary,
    parser: Parser,
    trees: Iterable[Tree],
    text: TextSettings,
    advance: Callable[[float], None],
) -> Parses:
    """`trees` are the user's own. `advance` is told of each batch of source tokens."""
    size = len(corpus.source)
    parses = Parses(np.zeros(size, np.int32), np.full(size, ROOT, np.int32))
    features = frozen([parser.features(word) for word in words.words], np.int32)
    bounds = np.append(np.flatnonzero(corpus.opens_clause), size)

    def work(start: int) -> int:
        part = bounds[start : start + _CLAUSES + 1]
        _parse(parser.network, features, corpus.source, part, parses)
        return int(part[-1] - part[0])

    with ThreadPoolExecutor(CORES) as threads:
        for done in threads.map(work, range(0, len(bounds) - 1, _CLAUSES), buffersize=READ_AHEAD):
            advance(done)
    _use_own_trees(corpus, words, trees, text, parses)
    return parses


def label_costs(source: Array, tags: Array) -> Array:
    """For `joint`: minus the log probability of each word given its label, in `COST_UNIT`s.
    The last row is for the rarer words, all together."""
    rows = min(_LABELLED_WORDS, max(source.max(), 0) + 2)
    cells = (
        np.where((source < 0) | (source >= rows), rows - 1, source) * len(LABELS) + PROJECTS[tags]
    )
    counts = np.bincount(cells, minlength=rows * len(LABELS)).reshape(rows, -1).astype(float)
    counts[counts < 0.02 * counts.sum(axis=1, keepdims=True)] = 0
    counts[counts.sum(axis=1) == 0, NP] = 1
    with np.errstate(divide="ignore"):
        costs = -np.log(counts / np.maximum(counts.sum(axis=0), 1)) / COST_UNIT
    return np.asarray(np.minimum(costs.round(), 255), np.uint8)
